"""A real server process on loopback, and ways to talk to it."""

import http.client
import json
import re
from contextlib import closing

from websockets.sync.client import connect

from project import eventually

TOKEN = "the-test-token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class Server:
    def __init__(self, project, *options, token=TOKEN):
        self.project = project
        setting = [f"SWAMP_SERVER_TOKEN={token}"] if token else []
        self.process = project.start("env", *setting, "swamp", "serve", "--port", "0", *options)
        found = eventually(lambda: re.search(r"wss?://127\.0\.0\.1:(\d+)\n", self.printed))
        self.url, self.port = found[0].strip(), int(found[1])
        self.options = ("--server", self.url, "--token", TOKEN)

    @property
    def printed(self):
        return self.process.output.read_text()

    def cli(self, *words, **options):
        """From outside the repository, so that nothing can be done locally by mistake."""
        return self.project.cli(*words, *self.options, cwd=self.project.trace, **options)

    def start_client(self, *words):
        return self.project.start("swamp", "workflow", *words, *self.options)

    def http(self, method, path, headers=BEARER):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, json.load(response)

    def connect(self, headers=BEARER, path="/", **options):
        return connect(
            self.url + path,
            additional_headers=headers,
            proxy=None,
            max_size=None,
            close_timeout=0.1,
            **options,
        )

    def ask(self, kind, **payload):
        """Every frame of the answer, over a connection of its own."""
        with self.connect() as socket:
            send(socket, kind, **payload)
            return answer(socket)


def send(socket, kind, request_id="r1", **payload):
    socket.send(json.dumps({"type": kind, "id": request_id, "payload": payload}))


def receive(socket):
    return json.loads(socket.recv(timeout=60))


def answer(socket):
    frames = [receive(socket)]
    while frames[-1]["type"] in ("event", "run.attached"):
        frames.append(receive(socket))
    return frames


def events_in(frames):
    return [frame["event"] for frame in frames if frame["type"] == "event"]


def final_run(frames):
    assert frames[-1]["type"] == "done", frames[-1]
    return events_in(frames)[-1]["run"]


def start_run(socket, request_id="r1", workflow="flow"):
    """Gives the run's id."""
    send(socket, "workflow.run", request_id, workflowIdOrName=workflow)
    while (frame := receive(socket))["id"] != request_id or frame["event"]["kind"] != "started":
        pass
    return frame["event"]["runId"]


def status_of(project, run_id):
    return project.library.get_run(run_id).unwrap().status


def retry_line(text):
    (line,) = re.findall(r"(?m)^To retry failed steps:  (.*)$", text)
    return line
