"""How a crashed run reads, and what `recover` asks for."""

import os
import signal

import pytest
from mishaps import (
    await_steps,
    beside_records,
    crashed_run,
    define_tree,
    kill,
    printed,
    recover_and_resume,
    seen,
    start_blocked,
    step_processes,
    with_mishap,
)

from builders import job, nested, traced
from project import steps_of
from swamp_core.refusals import UnknownOutcome

MIDWAY = {"a": "succeeded", "b": "unknown", "c": "pending"}


@pytest.fixture(autouse=True)
def chain(project):
    project.define(job("main", traced("a"), traced("b", needs="a"), traced("c", needs="b")))


def journal_of(project, run_id):
    return project.record_path(run_id).with_suffix(".journal")


def mark_as_swamp_would(project, run_id):
    """Its server fails a run whose pid is gone, and its save drops our keys."""
    with project.rewriting(run_id) as record:
        del record["journalId"]
        record["status"], record["completedAt"] = "failed", record["startedAt"]
        record["tags"]["interrupt_reason"] = "server_crash"


def swamps_running_record(project, pid):
    run_id = project.failed_run("b")
    with project.rewriting(run_id) as record:
        record |= {"status": "running", "pid": pid}
        record["jobs"][0] |= {"status": "running"}
        record["jobs"][0]["steps"][1:] = [{"stepName": n, "status": "pending"} for n in "bc"]
    return run_id


def test_each_refusal_after_a_crash_prints_the_command_that_leads_on(project):
    crashed_run(project, "b")
    with project.untouched():
        refused = project.cli("resume", "flow", status=1).stderr
        warned = project.sh(printed(refused, "To see what is unknown"), status=1).stderr
    assert "is interrupted" in refused
    assert 'step "b" in job "main"' in warned
    recovered = project.sh(printed(warned, "Check what they did")).stdout
    assert seen(project) == ("suspended", MIDWAY | {"b": "pending"})
    assert beside_records(project) == {".yaml", ".log", ".history"}
    project.sh(printed(recovered, "To go on"))
    assert project.calls == {"a": 1, "b": 2, "c": 1}
    assert project.record()["status"] == "succeeded"


def test_an_assessment_lists_the_unknown_steps_of_every_level_and_writes_nothing(project):
    define_tree(project, concurrency=0)
    crashed_run(project, "deep", "fan-a", "fan-b")
    with project.untouched():
        found = project.json("recover", "flow", "--assess-only")
    listed = {
        s["step"]: (s["workflowName"], s["needsAcknowledgement"]) for s in found["unknownSteps"]
    }
    assert listed == {
        "call": ("flow", False),
        "fan-a": ("flow", True),
        "fan-b": ("flow", True),
        "deep": ("child", True),
    }


def test_recovery_goes_on_with_the_stored_runs_three_levels_down(project):
    project.define(job("main", traced("a"), traced("b", needs="a")), name="leaf")
    project.define(job("main", nested("down", "leaf")), name="middle")
    project.define(job("main", nested("call", "middle")))
    crashed_run(project, "b")
    assert recover_and_resume(project) == "succeeded"
    assert [project.record(name)["status"] for name in ("middle", "leaf")] == ["succeeded"] * 2
    assert project.calls == {"a": 1, "b": 2}


def test_a_crash_just_before_a_failed_child_is_reopened_does_not_drop_its_retry(project):
    project.define(job("inside", traced("a"), traced("b", needs="a")), name="child")
    project.define(job("main", nested("call", "child")))
    project.failed_run("b")
    words = ("resume", "flow", "--keep-succeeded")
    with_mishap(project, "kill:OwnedRunFiles.save:before:2", *words, status=-signal.SIGKILL)
    assert recover_and_resume(project) == "succeeded"
    assert project.calls == {"a": 1, "b": 2}


def test_recover_refuses_while_a_step_outlives_its_owner_and_cancel_ends_it(project):
    kill(start_blocked(project, "b"))
    with project.untouched():
        refusal = project.cli("recover", "flow", "--acknowledge-unknown", status=1).stderr
    assert f"process group {(project.trace / 'b.pid').read_text().strip()}" in refusal
    project.sh(printed(refusal, "Or, to end it"))
    assert step_processes(project) == []
    assert seen(project) == ("cancelled", MIDWAY)
    project.repair()
    assert recover_and_resume(project) == "succeeded"


def test_a_pid_that_has_been_reused_does_not_make_a_crashed_run_live(project):
    run_id = crashed_run(project, "b")
    with project.rewriting(run_id) as record:
        record["pid"] = os.getpid()
    assert seen(project) == ("interrupted", MIDWAY)


def test_a_torn_last_line_is_ignored(project):
    journal = journal_of(project, crashed_run(project, "b"))
    with journal.open("a") as file:
        file.write('{"type":"step","job":"main","step":{"stepName":"b","status":"succeeded"')
    assert seen(project) == ("interrupted", MIDWAY)
    assert recover_and_resume(project) == "succeeded"
    assert project.calls == {"a": 1, "b": 2, "c": 1}


@pytest.mark.parametrize("damage", ["a bad line", "a bad header", "emptied", "deleted"])
def test_without_a_whole_journal_recover_warns_that_pending_steps_may_have_run(project, damage):
    journal = journal_of(project, crashed_run(project, "b"))
    header, _, rest = journal.read_bytes().partition(b"\n")
    contents = {"a bad line": header + b"\n\0\0\n" + rest, "a bad header": b"\0\n" + rest}
    journal.write_bytes(contents.get(damage, b""))
    if damage == "deleted":
        journal.unlink()
    assert seen(project)[0] == "interrupted"
    with project.untouched():
        assert "pending may have run" in project.cli("recover", "flow", status=1).stderr


@pytest.mark.parametrize("newer", ["recovered", "failed", "crashed again"])
def test_a_journal_is_never_replayed_over_a_newer_record(project, newer):
    run_id = crashed_run(project, "a")
    journal = journal_of(project, run_id)
    stale = journal.read_bytes()
    project.library.recover("flow", acknowledge_unknown=True).unwrap()
    if newer != "recovered":
        project.sabotage("b")
        project.library.resume("flow").unwrap()
    if newer == "crashed again":
        kill(start_blocked(project, "b", words=("resume", "flow")))
        project.repair()
        await_steps(project)
    journal.write_bytes(stale)
    status, steps = seen(project)
    assert (status, steps["a"]) == {
        "recovered": ("suspended", "pending"),
        "failed": ("failed", "succeeded"),
        "crashed again": ("interrupted", "succeeded"),
    }[newer]


def test_a_crash_that_swamp_marked_failed_is_still_interrupted_with_its_progress(project):
    mark_as_swamp_would(project, crashed_run(project, "b"))
    assert seen(project) == ("interrupted", MIDWAY)
    assert project.library.history(status="failed").unwrap() == ()
    assert recover_and_resume(project) == "succeeded"
    assert project.calls == {"a": 1, "b": 2, "c": 1}
    assert project.record()["tags"] == {}


def test_the_journal_is_void_once_swamp_has_run_steps_of_the_marked_run(project):
    run_id = crashed_run(project, "b")
    mark_as_swamp_would(project, run_id)
    with project.rewriting(run_id) as record:
        record["jobs"][0]["status"] = "failed"
        for name, step in steps_of(record).items():
            status = "failed" if name == "c" else "succeeded"
            step |= {"status": status, "startedAt": record["startedAt"]}
    assert seen(project) == ("failed", {"a": "succeeded", "b": "succeeded", "c": "failed"})


def test_swamps_running_record_is_left_alone_while_its_pid_lives(project):
    swamp = project.start("sleep", "600")
    run_id = swamps_running_record(project, swamp.pid)
    assert seen(project)[0] == "running"
    with project.untouched():
        assert project.library.resume("flow", run_id=run_id).failure().status == "running"
        refusal = project.library.recover("flow", run_id=run_id, acknowledge_unknown=True)
        assert refusal.failure().status == "running"
        assert f"process {swamp.pid}" in project.cli("cancel", "flow", status=1).stderr
    assert swamp.poll() is None


def test_swamps_dead_run_needs_the_acknowledgement_even_with_no_step_in_flight(project):
    swamp = project.start("true")
    swamp.wait()
    swamps_running_record(project, swamp.pid)
    assert seen(project) == ("interrupted", MIDWAY | {"b": "pending"})
    assert isinstance(project.library.recover("flow").failure(), UnknownOutcome)
    assert recover_and_resume(project) == "succeeded"
    assert project.calls["a"] == 1
