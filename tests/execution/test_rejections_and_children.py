"""A rejection stops every run above it, and no gate waits on for a parent that has gone."""

import pytest

from builders import expr, gate, job, nested, probe, traced
from outcomes import approve, refusal_of, refused_resume, reject, resume, run, values, words
from project import eventually
from swamp_core.refusals import GivenUp


def waiting(project):
    return [each["stepName"] for each in project.json("approvals")["approvals"]]


@pytest.fixture
def gated(project):
    project.define(job("main", gate("inner-ok"), probe("go", needs="inner-ok")), name="inner")
    return project


def test_a_rejection_two_levels_down_leaves_later_work_pending(gated):
    gated.define(job("main", nested("deeper", "inner", allowFailure=True)), name="middle")
    cleanup = probe("cleanup", needs={"call": "always"})
    gated.define(
        job("main", nested("call", "middle"), cleanup),
        job("later", probe("z"), needs={"main": "always"}),
    )
    run(gated)
    reject(gated, "inner-ok", name="inner")
    assert resume(gated) == "failed"
    assert gated.statuses() == {"call": "failed", "cleanup": "pending", "z": "pending"}
    assert (gated.record("middle")["status"], gated.calls) == ("failed", {})


def test_a_rejection_in_one_child_cancels_its_waiting_sibling(gated):
    gated.define(job("main", gate("other-ok")), name="other")
    gated.define(job("main", nested("call", "inner"), nested("ask", "other")))
    run(gated)
    reject(gated, "other-ok", name="other")
    assert resume(gated) == "failed"
    assert (gated.record("inner")["status"], waiting(gated)) == ("cancelled", [])


@pytest.mark.parametrize("ending", ["reject", "cancel"])
def test_a_waiting_child_is_cancelled_with_its_parent(gated, ending):
    gated.define(job("main", gate("ok"), nested("call", "inner")))
    run(gated)
    reject(gated, "ok") if ending == "reject" else gated.library.cancel("flow").unwrap()
    assert (gated.record("inner")["status"], waiting(gated)) == ("cancelled", [])
    refusal_of(gated, "decide", "inner", "inner-ok", approve=True)


def test_a_waiting_child_is_cancelled_when_its_live_parent_is(gated):
    gated.define(job("main", gate("inner-ok")), name="inner")
    gated.define(job("main", traced("slow"), nested("call", "inner")))
    gated.block("slow")
    process = gated.start("swamp", "workflow", "run", "flow")
    eventually(lambda: waiting(gated))
    gated.cli("cancel", "flow")
    process.wait(30)
    assert (gated.record("inner")["status"], waiting(gated)) == ("cancelled", [])


def test_asking_again_after_a_rejection_starts_a_new_child(gated):
    gated.define(job("main", gate("ok"), nested("call", "inner")))
    run(gated)
    reject(gated, "ok")
    assert resume(gated, from_step="ok") == "suspended"
    assert [each["status"] for each in gated.records("inner")] == ["cancelled", "suspended"]
    approve(gated, "ok")
    approve(gated, "inner-ok", name="inner")
    assert (resume(gated), gated.calls) == ("succeeded", {"go": 1})


def test_a_retry_cancels_the_waiting_child_that_it_replaces(project):
    project.define(job("main", probe("a"), gate("ok", needs="a")), name="inner")
    project.define(job("main", nested("call", "inner")))
    project.failed_run("a")
    assert resume(project, "inner") == "suspended"
    assert resume(project) == "suspended"
    assert [each["status"] for each in project.records("inner")] == ["cancelled", "suspended"]


def test_failures_beside_a_gate_are_named_at_every_depth(project):
    project.define(job("main", probe("smoke"), gate("ok")), name="inner")
    project.define(job("main", probe("canary"), nested("call", "inner")))
    project.sabotage("smoke", "canary")
    failures = project.library.run("flow").unwrap().failures
    assert [each.step for each in failures] == ["canary", "call > smoke"]
    assert project.json("approvals")["approvals"][0]["failedSteps"] == ["canary", "call > smoke"]


def test_a_gates_clock_starts_when_the_run_suspends(project):
    project.define(job("main", gate("ok", timeout=60), traced("build")))
    project.cli("run", "flow")
    steps = project.steps()
    assert steps["ok"]["startedAt"] >= steps["build"]["completedAt"]


def test_a_cancelled_run_shows_nothing_running_or_waiting(project):
    project.define(job("main", gate("ok"), traced("slow")), job("asks", gate("also")))
    project.block("slow")
    view = project.json("run", "flow", "--timeout", "1.5s", status=1)
    shown = {each["name"]: each["status"] for j in view["jobs"] for each in (j, *j["steps"])}
    assert shown == {
        "main": "unknown",
        "ok": "pending",
        "slow": "unknown",
        "asks": "pending",
        "also": "pending",
    }
    assert "timed out" in view["cancelReason"]
    assert "timed out" in project.cli("history", "get", "flow").stdout


def test_a_null_passed_to_a_child_is_not_given_unless_null_is_allowed(project):
    schema = {
        "limit": {"type": "integer", "default": 5},
        "note": {"type": ["string", "null"], "default": "x"},
    }
    project.define(job("main", probe("a", expr("inputs"))), name="inner", inputs=schema)
    project.define(
        job("main", nested("call", "inner", dict.fromkeys(schema, expr("inputs.?none"))))
    )
    assert run(project) == "succeeded"
    assert values(project, "inner") == {"a": {"limit": 5, "note": None}}


@pytest.fixture
def siblings(gated):
    gated.define(job("main", gate("other-ok")), name="other")
    gated.define(job("main", nested("call", "inner"), nested("ask", "other")))
    run(gated)
    return gated


def test_a_rejection_stops_a_sibling_before_the_parent_has_recorded_it(siblings):
    reject(siblings, "other-ok", name="other")
    assert waiting(siblings) == []
    assert isinstance(refusal_of(siblings, "decide", "inner", "inner-ok", approve=True), GivenUp)


def test_a_sibling_that_was_approved_first_cannot_go_on_either(siblings):
    approve(siblings, "inner-ok", name="inner")
    reject(siblings, "other-ok", name="other")
    assert isinstance(refusal_of(siblings, "resume", "inner"), GivenUp)


def test_a_sibling_that_had_ended_is_not_shown_running_and_is_not_repeated(siblings):
    approve(siblings, "inner-ok", name="inner")
    resume(siblings, "inner")
    reject(siblings, "other-ok", name="other")
    assert (resume(siblings), siblings.statuses()["call"]) == ("failed", "pending")
    assert resume(siblings, from_step="ask") == "suspended"
    assert (siblings.statuses()["call"], siblings.calls) == ("succeeded", {"go": 1})


def test_a_childs_gate_counts_from_when_the_outermost_run_suspends(project):
    project.define(job("main", gate("ok", timeout=60)), name="inner")
    project.define(job("main", nested("call", "inner"), traced("build")))
    project.block("build")
    process = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: waiting(project))
    project.repair()
    assert process.wait(30) == 0
    assert project.steps("inner")["ok"]["startedAt"] >= project.steps()["build"]["completedAt"]


def test_inputs_that_were_given_to_a_child_are_asked_of_that_child(project):
    steps = gate("one"), gate("two", needs="one"), probe("go", expr("inputs.v"), needs="two")
    project.define(job("main", *steps), name="inner")
    project.define(job("main", nested("call", "inner", {"v": "1.0"})))
    run(project)
    approve(project, "one", name="inner")
    resume(project, "inner", inputs={"v": "2.0"})
    approve(project, "two", name="inner")
    child = project.record("inner")["id"]
    assert f"resume inner --run {child} --input v=VALUE" in words(
        refusal_of(project, "resume", "flow")
    )


def test_a_step_is_not_marked_done_in_a_run_that_only_has_a_rejection_to_record(project):
    project.define(job("main", gate("ok")), name="child")
    project.define(job("main", nested("call", "child"), probe("bad")))
    project.sabotage("bad")
    assert run(project) == "suspended"
    reject(project, "ok", "child")
    marks = {"mark_done": ["bad"], "reason": "by hand", "acknowledge_unknown": True}
    assert "--mark-done takes a run that is failed" in words(refused_resume(project, **marks))
