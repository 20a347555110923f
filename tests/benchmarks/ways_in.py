"""Each operation on one failed run: by the command, the library, a socket and the dashboard."""

import http.client
import json
import time
from contextlib import closing
from urllib.parse import urlsplit

import served
from websockets.sync.client import connect
from workloads import SWAMP, Sample, make_repository, timed

from swamp_shell import Repository

NAMED, TARGET = {"workflowIdOrName": "bench"}, {"runIdOrWorkflow": "bench"}
# The command's words; the library's method; the request; the dashboard's page.
OPERATIONS = {
    "validate": ("workflow validate bench", None, ("validate", NAMED), "/workflow?name=bench"),
    "search": ("workflow history search", "history", ("history.search", {}), ""),
    "get": ("workflow history get bench", "get_run", ("history.get", NAMED), "/runs/bench"),
    "attempts": (
        "workflow history attempts bench",
        "attempts",
        ("history.attempts", TARGET),
        "/runs/bench/attempts",
    ),
    "logs": ("workflow history logs bench", "logs", ("history.logs", TARGET), "/runs/bench/log"),
    "outputs": ("workflow history outputs bench", "outputs", ("history.outputs", TARGET), None),
    "plan": (
        "workflow resume bench --dry-run",
        "plan_resume",
        ("resume.preview", NAMED),
        "/runs/bench/plan",
    ),
    "resume": ("workflow resume bench", "resume", ("resume", NAMED), None),
    "data list": ("data list --workflow bench", None, None, None),
    "data query": ("data query size>200", None, None, None),
    "data gc": ("data gc --dry-run", None, None, None),
}


def _sampled(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return Sample(time.perf_counter() - began, 0)


def _ask(socket, kind, payload):
    socket.send(json.dumps({"type": f"workflow.{kind}", "id": kind, "payload": payload}))
    while (frame := json.loads(socket.recv()))["type"] == "event":
        pass
    assert frame["type"] != "error", frame


def _open(connection, cookie, page):
    connection.request("GET", f"/dashboard{page}", None, {"Cookie": cookie})
    with connection.getresponse() as answer:
        assert answer.read() and answer.status == 200, page


def prepare(folder, count):
    make_repository(folder, count, "chain")
    timed([SWAMP, "workflow", "run", "bench"], folder, 1)


def every_way(folder):
    """By operation and way. The run fails again, so this can be repeated."""
    samples, library = {}, Repository.open(folder).unwrap()
    bearer = {"Authorization": f"Bearer {served.TOKEN}"}
    with served.server(folder) as url:
        origin = urlsplit(url).netloc
        with (
            connect(
                f"ws://{origin}", additional_headers=bearer, proxy=None, max_size=None
            ) as socket,
            closing(http.client.HTTPConnection(origin)) as connection,
        ):
            cookie = served.sign_in(connection, origin)
            for name, (words, method, request, page) in OPERATIONS.items():
                samples[name, "command"] = timed([SWAMP, *words.split()], folder, name == "resume")
                if method:
                    call = getattr(library, method)
                    samples[name, "library"] = _sampled(lambda call: call("bench").unwrap(), call)
                if request:
                    samples[name, "server"] = _sampled(_ask, socket, *request)
                if page is not None:
                    samples[name, "dashboard"] = _sampled(_open, connection, cookie, page)
    return samples
