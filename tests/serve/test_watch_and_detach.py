"""Leaving a run, and coming back to it."""

import re
import signal

import pytest
from mishaps import crashed_run, seen, start_blocked

from builders import gate, job, nested, shell, traced
from project import eventually
from swamp_shell import events


def timeless(text):
    return sorted(re.sub(r"in [\d.]+ m?s", "", text).splitlines())


def test_it_shows_what_run_showed_and_exits_as_that_did(project):
    project.define(job("inside", shell("deep", "echo below")), name="inner")
    flaky = shell("flaky", 'echo "a: (b)"; test $SWAMP_TRY = 2', retry={"tries": 2, "delay": 0})
    alike = (
        shell(name, "echo out", model=f"m{i}") for i, name in enumerate(["a", "a (arm)", "a: x"])
    )
    steps = shell("bad", "echo why >&2; false"), shell("never", "true", needs="bad")
    project.define(job("a/b", nested("call", "inner"), flaky, *alike, *steps))
    shown = project.cli("run", "flow", status=1).stdout
    assert timeless(project.cli("watch", "flow", status=1).stdout) == timeless(shown)
    assert project.json("watch", "flow", status=1) == project.json("history", "get", "flow")


def test_it_starts_at_the_latest_attempt_and_ends_at_a_gate(project):
    project.define(job("main", traced("kept", "echo old"), traced("a"), gate("ok", needs="a")))
    project.failed_run("a")
    project.cli("resume", "flow")
    shown = project.cli("watch", "flow").stdout
    assert "main/a succeeded" in shown and "To approve" in shown and "old" not in shown


def test_the_library_hears_a_live_run_to_its_end(project):
    project.define(job("main", traced("a", "echo late")))
    start_blocked(project, "a")
    heard = []

    def hear(event):
        heard.append(type(event))
        if isinstance(event, events.StepStarted):
            project.repair()

    assert project.library.watch("flow", on_event=hear).unwrap().run.status == "succeeded"
    assert {events.MethodOutput, events.JobCompleted, events.Completed} <= set(heard)


def test_a_crashed_run_ends_the_watch(project):
    project.define(job("main", traced("a")))
    crashed_run(project, "a")
    assert "interrupted" in project.cli("watch", "flow", status=1).stdout


@pytest.mark.parametrize("is_remote", [False, True])
def test_ctrl_c_leaves_the_run_alone(project, server, is_remote):
    project.define(job("main", traced("a")))
    project.block("a")
    started = server.cli("run", "flow", "--detach").stdout
    (command,) = re.findall(r"To watch it:  swamp workflow (watch \S+) --server", started)
    watcher = project.start("swamp", "workflow", *command.split(), *server.options * is_remote)
    eventually(lambda: "main/a started" in watcher.output.read_text())
    watcher.send_signal(signal.SIGINT)
    assert (watcher.wait(30), seen(project)[0]) == (1, "running")
    project.repair()
    server.cli("watch", "flow")


def test_a_detached_run_is_refused_like_any_and_keeps_its_timeout(project, server):
    project.define(job("main", traced("a")))
    assert "has no runs" in server.cli("resume", "flow", "--detach", status=1).stderr
    project.block("a")
    server.cli("run", "flow", "--detach", "--timeout", "1s")
    assert "timed out" in server.cli("watch", "flow", status=1).stdout


def test_it_needs_a_server(project):
    project.define(job("main", traced("a")))
    with project.untouched():
        assert "--server" in project.cli("run", "flow", "--detach", status=1).stderr
