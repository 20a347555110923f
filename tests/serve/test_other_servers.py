"""Our client against a stand-in for swamp's server, and both ends on a quiet connection."""

import asyncio
import json
import threading
from contextlib import contextmanager

import pytest
from websockets.sync.server import serve

from swamp_shell.operations.request import Caller
from swamp_shell.operations.run import StartRun
from swamp_shell.serve import client, pings
from swamp_shell.serve.address import parse_address
from swamp_shell.serve.unreachable import _remedy
from swamp_shell.stop import Stop

STARTED = {"kind": "started", "runId": "r-1", "workflowName": "flow", "jobs": []}


@contextmanager
def stand_in(*events, ends=True):
    """Answers with those events, and gives its URL and the frames that it gets."""
    received = []

    def answer(socket):
        for text in socket:
            received.append(frame := json.loads(text))
            if frame["type"] != "cancel":
                for event in events:
                    socket.send(json.dumps({"type": "event", "id": frame["id"], "event": event}))
                if ends:
                    socket.send(json.dumps({"type": "done", "id": frame["id"]}))

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", received


def sent(url, timeout=None):
    address = parse_address(url, "token", None).unwrap()
    return client.send(address, StartRun("flow"), Caller(lambda _: None, Stop(timeout))).failure()


def test_a_server_that_ignores_a_cancel_is_left(monkeypatch):
    monkeypatch.setattr(client, "_CANCEL_SECONDS", 0.1)
    with stand_in(STARTED, ends=False) as (url, received):
        told = sent(url, timeout=1)
    assert [frame["type"] for frame in received] == ["workflow.run", "cancel"]
    assert told.code == "cancel_unconfirmed" and "history get r-1" in told.text()


@pytest.mark.parametrize(
    ("event", "code", "words"),
    [
        ({"kind": "error", "error": {"code": "no_model", "message": "Gone"}}, "no_model", "Gone"),
        ({"kind": "completed", "run": {"id": 7}}, "bad_answer", '"completed"'),
    ],
)
def test_an_ending_that_is_not_ours_is_not_a_lost_connection(event, code, words):
    with stand_in(STARTED, event) as (url, _):
        told = sent(url)
    assert told.code == code and words in told.message


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("logs flow --tail 5", "workflow.history.logs"),
        ("search text --input a=1", "workflow.history.search"),
        ("search --limit 1", "x.workflow.history.search"),
    ],
)
def test_fields_that_swamp_knows_go_in_swamps_types(project, words, kind):
    with stand_in() as (url, received):
        project.cli("history", *words.split(), "--server", url, status=1)
    assert received[0]["type"] == kind


def test_validate_has_the_totals_that_swamps_client_prints(project):
    project.write("workflows/broken.yaml", "name: broken")
    verdict = project.json("validate", status=1)
    assert (verdict["totalPassed"], verdict["totalFailed"]) == (0, 1)


def test_a_quiet_connection_is_pinged_until_it_closes(monkeypatch):
    class Socket:
        pinged, closed = 0, False

        async def ping(self):
            self.pinged += 1
            self.closed = self.pinged == 3

    assert pings.PING_SECONDS <= 25
    monkeypatch.setattr(pings, "PING_SECONDS", 0)
    asyncio.run(pings.keep_pinging(socket := Socket()))
    assert socket.pinged == 3


def test_an_authority_without_key_usage_is_told_so():
    no_key_usage = 92
    assert "keyUsage" in _remedy(no_key_usage, "ca.pem")
