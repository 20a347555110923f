"""Cancel, `--timeout` and signals: the right status, and no process left behind."""

import os
import select
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from mishaps import (
    assert_records_open,
    beside_records,
    crashed_run,
    define_tree,
    printed,
    recover_and_resume,
    seen,
    start_blocked,
    step_processes,
)

from builders import gate, job, nested, probe, shell, traced
from project import eventually

IN_FLIGHT = ("deep", "fan-a", "fan-b")
READY = 'touch "$TRACE/ready"'
STUBBORN = {
    "ignores TERM": f"trap '' TERM; {READY}; while :; do sleep 1; done",
    "exits 0 on TERM": f"trap 'exit 0' TERM; {READY}; sleep 600 & wait",
    "has background children": f"sleep 600 & (sleep 600 &); {READY}; wait",
    "forks as it dies": f"trap 'sleep 600 & exit' TERM; {READY}; sleep 600 & wait",
    "is stopped": f"{READY}; kill -STOP $$",
    "uses timeout": f"timeout 600 sh -c '{READY}; sleep 600'; true",
    "uses setsid": f"setsid sh -c '{READY}; sleep 600' & wait",
}


@pytest.fixture(autouse=True)
def tidy(project):
    yield
    for process in step_processes(project):
        with suppress(psutil.NoSuchProcess):  # It may have ended since it was listed.
            process.kill()


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("cancel", "cancelled"),
        (signal.SIGINT, "cancelled"),
        (signal.SIGTERM, "interrupted"),
        (signal.SIGHUP, "interrupted"),
    ],
)
def test_a_stop_reaches_children_and_iterations_and_the_run_can_go_on(project, how, status):
    define_tree(project, concurrency=0)
    owner = start_blocked(project, *IN_FLIGHT)
    if how == "cancel":
        project.cli("cancel", "flow", "--reason", "wrong version")
        assert project.record()["cancelReason"] == "wrong version"
        assert step_processes(project) == []
    else:
        owner.send_signal(how)
    assert owner.wait(30) == 1

    assert step_processes(project) == []
    assert_records_open(project)
    unknown = dict.fromkeys(["call", "fan-a", "fan-b"], "unknown")
    assert seen(project) == (status, {"first": "succeeded", **unknown, "last": "pending"})
    assert seen(project, "child") == (status, {"inner": "succeeded", "deep": "unknown"})
    assert "swamp workflow recover flow --run" in owner.output.read_text()

    project.repair()
    assert recover_and_resume(project) == "succeeded"
    assert project.calls == {"first": 1, "inner": 1, "last": 1} | dict.fromkeys(IN_FLIGHT, 2)
    assert project.record("child")["status"] == "succeeded"
    assert beside_records(project) == {".yaml", ".log", ".history"}


@pytest.mark.parametrize("verb", ["run", "resume"])
def test_a_timeout_cancels_the_whole_tree(project, verb):
    define_tree(project, concurrency=0)
    if verb == "resume":
        project.failed_run("first")
    project.block(*IN_FLIGHT)
    assert "timed out after 1s" in project.cli(verb, "flow", "--timeout", "1", status=1).stdout
    assert step_processes(project) == []
    assert {run.status for run in project.library.history().unwrap()} == {"cancelled"}


@pytest.mark.parametrize("kind", STUBBORN)
def test_a_stubborn_script_is_ended_and_never_counts_as_finished(project, kind):
    if kind.startswith("uses") and not shutil.which(tool := kind.split()[1]):
        pytest.skip(f"{tool} is not installed")
    project.define(job("main", shell("work", STUBBORN[kind]), traced("next", needs="work")))
    owner = project.start("swamp", "workflow", "run", "flow")
    eventually((project.trace / "ready").exists)
    owner.terminate()
    assert owner.wait(30) == 1
    assert step_processes(project) == []
    assert seen(project) == ("interrupted", {"work": "unknown", "next": "pending"})


def test_a_steps_own_timeout_ends_all_its_processes_and_fails_it(project):
    project.define(job("main", shell("work", "sleep 600 & (sleep 600 &); wait", {"timeout": 200})))
    assert "timed out" in project.cli("run", "flow", status=1).stdout
    assert step_processes(project) == []
    assert seen(project) == ("failed", {"work": "failed"})


def test_a_cancel_starts_neither_queued_iterations_nor_cleanup_steps(project):
    fan = traced("fan", each="['a', 'b']", concurrency=1)
    project.define(job("main", fan, traced("tidy", needs={"fan": "always"})))
    start_blocked(project, "fan-a")
    project.library.cancel("flow").unwrap()
    assert seen(project)[1] == {"fan-a": "unknown", "fan-b": "pending", "tidy": "pending"}
    assert project.calls == {"fan-a": 1}


def test_a_reader_that_has_stalled_does_not_keep_steps_from_being_ended(project):
    project.define(job("main", shell("loud", "yes"), traced("short")))
    project.block("short")
    unread, output = os.pipe()
    command = ["swamp", "workflow", "run", "flow"]
    options = {"cwd": project.root, "env": project.env, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, stdout=output, **options) as owner:
        try:
            eventually(lambda: not select.select([], [output], [], 0)[1])
            project.repair()
            eventually(lambda: seen(project)[1]["short"] == "succeeded")
            owner.terminate()
            eventually(lambda: {each.pid for each in step_processes(project)} <= {owner.pid})
        finally:
            os.close(unread)
            os.close(output)
        assert owner.stderr.read() == b""
    assert seen(project) == ("interrupted", {"loud": "unknown", "short": "succeeded"})


def test_a_python_method_that_ignores_a_stop_is_left_unknown(project, monkeypatch):
    monkeypatch.setattr("swamp_core.limits.STOP_PATIENCE_SECONDS", 0.1)
    project.define(job("main", probe("deaf")))
    project.block("deaf")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(project.library.run, "flow")
        eventually(lambda: project.calls)
        project.library.cancel("flow").unwrap()
    assert running.result().unwrap().run.status == "cancelled"
    assert seen(project) == ("cancelled", {"deaf": "unknown"})


def test_under_nohup_a_hangup_changes_nothing(project):
    project.define(job("main", traced("work")))
    project.block("work")
    owner = project.start("sh", "-c", "trap '' HUP; exec swamp workflow run flow")
    eventually(lambda: project.calls)
    owner.send_signal(signal.SIGHUP)
    project.repair()
    assert owner.wait(30) == 0


def test_cancelling_only_the_child_fails_the_parents_step(project):
    project.define(job("inside", traced("inner")), name="child")
    project.define(job("main", nested("call", "child")))
    owner = start_blocked(project, "inner")
    project.library.cancel("child").unwrap()
    assert owner.wait(30) == 1
    assert seen(project) == ("failed", {"call": "failed"})
    assert "cancelled" in project.steps()["call"]["error"]


def test_cancelling_a_suspended_run_withdraws_its_childs_gate_until_it_is_recovered(project):
    project.define(job("inside", gate("ask"), probe("after", needs="ask")), name="child")
    project.define(job("main", nested("call", "child")))
    project.library.run("flow").unwrap()
    project.library.cancel("flow", reason="not today").unwrap()
    assert [project.record(name)["status"] for name in ("flow", "child")] == ["cancelled"] * 2
    assert project.json("approvals") == {"approvals": []}

    project.library.recover("flow").unwrap()
    project.library.decide("child", "ask", approve=True).unwrap()
    assert project.library.resume("flow").unwrap().run.status == "succeeded"
    assert project.calls == {"after": 1}


def test_cancelling_an_interrupted_run_keeps_its_progress_and_its_doubts(project):
    define_tree(project, concurrency=0)
    crashed_run(project, *IN_FLIGHT)
    _, before = seen(project)
    project.library.cancel("flow").unwrap()
    assert seen(project) == ("cancelled", before)
    assert seen(project, "child") == ("cancelled", {"inner": "succeeded", "deep": "unknown"})
    assert beside_records(project) == {".yaml", ".log", ".history"}
    assert project.library.recover("flow").failure().steps


def test_a_cancel_request_that_was_left_behind_does_not_cancel_the_next_resume(project):
    project.define(job("main", probe("work")))
    project.record_path(project.failed_run("work")).with_suffix(".cancel").write_text("old")
    assert project.library.resume("flow").unwrap().run.status == "succeeded"


@pytest.mark.parametrize(
    ("status", "label", "verb", "refused"),
    [
        ("running", "To cancel it", "cancel", "recover"),
        ("suspended", "To approve", "approve", "recover"),
        ("failed", "To retry failed steps", "resume", "cancel"),
        ("interrupted", "To see what is unknown", "recover", "resume"),
        ("cancelled", "To see what is unknown", "recover", "resume"),
        ("succeeded", "To start a new run", "run", "resume"),
    ],
)
def test_every_status_has_a_next_action_which_a_refusal_prints_too(
    project, status, label, verb, refused
):
    project.define(job("main", gate("ask") if status == "suspended" else traced("work")))
    if status == "running":
        start_blocked(project, "work")
    elif status == "failed":
        project.failed_run("work")
    elif status in ("interrupted", "cancelled"):
        crashed_run(project, "work")
    else:
        project.library.run("flow").unwrap()
    if status == "cancelled":
        project.library.cancel("flow").unwrap()

    action = printed(project.cli("history", "get", "flow").stdout, label)
    assert action.startswith(f"swamp workflow {verb} flow")
    refusal = project.cli(refused, "flow", status=1).stderr
    assert f"is {status}" in refusal
    assert printed(refusal, label) == action
