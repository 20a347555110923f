"""`resume --acknowledge-unknown`, and closing a failed run."""

import pytest
from mishaps import assert_histories_fold, crashed_run, define_tree, kill, seen, start_blocked

from builders import gate, job, nested, probe, traced
from outcomes import advice, approve, refusal_of, refused_resume, resume, run, save_as_swamp
from swamp_core import refusals

ACKNOWLEDGED = {"acknowledge_unknown": True}


def test_it_recovers_a_whole_family_and_its_dry_run_writes_nothing(project):
    define_tree(project, concurrency=0)
    crashed_run(project, "deep", "fan-a", "fan-b")
    with project.untouched():
        plan = project.library.plan_resume("flow", **ACKNOWLEDGED).unwrap()
    assert [(each.step, each.status) for each in plan.children[0].reset] == [("deep", "unknown")]
    assert resume(project, **ACKNOWLEDGED) == "succeeded"
    assert (project.calls["inner"], project.calls["deep"], len(project.records("child"))) == (
        1,
        2,
        1,
    )
    assert [d.action for d in project.library.attempts("flow").unwrap().decisions] == ["recover"]
    assert_histories_fold(project)


def test_a_refusal_does_not_even_recover(project):
    project.define(job("main", traced("a")))
    crashed_run(project, "a")
    project.define(job("main", traced("a"), traced("added")))
    assert isinstance(refused_resume(project, **ACKNOWLEDGED), refusals.StructureChanged)


def test_it_refuses_while_a_step_is_alive(project):
    project.define(job("main", traced("a")))
    kill(start_blocked(project, "a"))
    assert isinstance(refused_resume(project, **ACKNOWLEDGED), refusals.StepStillAlive)


def test_a_cancelled_run_must_be_named(project):
    project.define(job("main", gate("ok")))
    run(project)
    project.library.cancel("flow").unwrap()
    assert isinstance(refused_resume(project, **ACKNOWLEDGED), refusals.NoCandidate)
    assert resume(project, run_id=project.record()["id"], **ACKNOWLEDGED) == "suspended"
    approve(project, "ok")
    assert resume(project, **ACKNOWLEDGED) == "succeeded"


def test_steps_that_had_failed_wait_for_the_next_retry_and_it_says_so(project):
    project.define(job("main", traced("a"), traced("b", needs={"a": "always"})))
    project.sabotage("a")
    crashed_run(project, "b")
    said = project.cli("resume", "flow", "--acknowledge-unknown", status=1).stdout
    assert "wait for the next retry: a" in said and project.calls == {"a": 1, "b": 2}


def test_an_unknown_step_can_be_marked_done(project):
    project.define(job("main", traced("a"), traced("b", needs="a")))
    crashed_run(project, "a")
    assert resume(project, mark_done=["a"], reason="it had finished", **ACKNOWLEDGED) == "succeeded"
    assert project.calls == {"a": 1, "b": 1}
    assert_histories_fold(project)


@pytest.fixture
def closed(project):
    project.define(job("main", probe("a")), name="inner")
    project.define(
        job("main", nested("call", "inner")), job("last", probe("z"), **{"finally": True})
    )
    run_id = project.failed_run("a")
    assert isinstance(refusal_of(project, "cancel", "flow"), refusals.NoCandidate)
    project.library.cancel("flow", run_id=run_id, reason="obsolete").unwrap()
    return run_id


def test_closing_runs_nothing_and_leaves_no_candidate(project, closed):
    assert (seen(project)[0], project.calls) == ("cancelled", {"a": 1, "z": 1})
    for verb, name in (("resume", "flow"), ("resume", "inner"), ("recover", "flow")):
        assert isinstance(refusal_of(project, verb, name), refusals.NoCandidate)
    assert len(project.library.prune(older_than=0, keep=0).unwrap().removed) == 2


@pytest.mark.parametrize("verb", ["resume", "recover"])
def test_closing_is_final_even_once_swamp_has_saved_the_run(project, closed, verb):
    save_as_swamp(project, "flow")
    refusal = refusal_of(project, verb, "flow", run_id=closed, **ACKNOWLEDGED)
    assert isinstance(refusal, refusals.RunClosed)


def test_a_mark_after_a_crash_never_lets_a_run_succeed_over_a_rollback(project):
    handlers = traced("back", undoes=["add"]), traced("page", needs="back")
    project.define(
        job("main", traced("add"), traced("fill", needs="add")),
        job("on-failure", *handlers, needs={"main": "failed"}),
    )
    project.sabotage("fill")
    crashed_run(project, "page")
    refusal = refused_resume(project, mark_done=["fill"], reason="by hand", **ACKNOWLEDGED)
    assert refusal.reason == "reset by another"


def test_finally_jobs_that_crashed_are_finished_before_a_step_is_marked(project):
    project.define(job("main", traced("a")), job("last", traced("z"), **{"finally": True}))
    project.sabotage("a")
    crashed_run(project, "z")
    marking = {"mark_done": ["a"], "reason": "by hand"}
    assert refused_resume(project, **marking, **ACKNOWLEDGED).reason == "ending"
    assert (resume(project, **ACKNOWLEDGED), resume(project, **marking)) == ("failed", "succeeded")


def test_a_closed_child_is_replaced_and_one_that_was_finished_points_to_its_parent(project):
    project.define(job("main", probe("a")), name="inner")
    project.define(job("main", nested("call", "inner", keepSucceeded=True)))
    parent = project.failed_run("a")
    project.library.cancel("inner", run_id=project.record("inner")["id"]).unwrap()
    project.sabotage("a")
    assert (resume(project), len(project.records("inner"))) == ("failed", 2)
    report = project.library.resume("inner", mark_done=["a"], reason="by hand").unwrap()
    assert f"resume flow --run {parent}" in advice(report)
    assert (resume(project), project.calls) == ("succeeded", {"a": 2})
