"""The keys and controls of a retry work through `--server` as at home."""

import signal

import pytest
from mishaps import crashed_run, seen
from serving import TOKEN

from builders import gate, job, shell, traced
from project import eventually

LAST = job("last", traced("tidy"), **{"finally": True})


@pytest.fixture
def remote(project, server):
    project.env |= {"SWAMP_SERVE_URL": server.url, "SWAMP_SERVER_TOKEN": TOKEN}
    return project


def test_tries_are_shown_and_steps_are_chosen_and_marked(remote):
    flaky = shell("flaky", 'test "$SWAMP_TRY" = 2', retry={"tries": 2, "delay": "1ms"})
    remote.define(job("main", flaky, traced("push", each="['a', 'b']")))
    remote.sabotage("push-a", "push-b")
    assert "try 2 of 2 in" in remote.cli("run", "flow", status=1).stdout
    remote.repair()
    remote.cli("resume", "flow", "--only", "push-a", status=1)
    marking = ("resume", "flow", "--mark-done", "push-b", "--reason", "x", "--keep-succeeded")
    assert remote.json(*marking, "--dry-run")["markedDone"] == [{"job": "main", "step": "push-b"}]
    remote.cli(*marking)
    assert remote.calls == {"push-a": 2, "push-b": 1}


def test_a_crashed_run_is_resumed_and_a_failed_one_closed(project, server):
    project.define(job("main", traced("a")))
    run_id = crashed_run(project, "a")
    project.sabotage("a")
    there = ("--server", server.url, "--token", TOKEN)
    project.cli("resume", "flow", "--acknowledge-unknown", *there, status=1)
    project.cli("cancel", "flow", "--run", run_id, *there)
    assert (seen(project)[0], project.calls) == ("cancelled", {"a": 2})


def test_a_rejection_runs_the_finally_jobs_and_ctrl_c_stops_them(remote):
    remote.define(job("main", gate("ok")), LAST)
    remote.cli("run", "flow")
    remote.block("tidy")
    client = remote.start("swamp", "workflow", "reject", "flow", "ok")
    eventually(lambda: remote.calls)
    client.send_signal(signal.SIGINT)
    client.wait(30)
    assert "was stopped" in client.output.read_text()


def test_a_clients_second_ctrl_c_stops_them(remote):
    remote.define(job("main", traced("slow")), LAST)
    remote.block("slow", "tidy")
    client = remote.start("swamp", "workflow", "run", "flow")
    for step in ("slow", "tidy"):
        eventually(lambda step=step: remote.calls[step])
        client.send_signal(signal.SIGINT)
    assert (client.wait(30), seen(remote)[1]["tidy"]) == (1, "unknown")
