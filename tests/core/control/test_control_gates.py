"""Approving and rejecting a gate, and listing those that wait."""

import pytest
from control_scenes import (
    AT_THE_EXPIRED_GATE,
    BEGAN,
    CHILD,
    ENDED,
    EXPIRED,
    GRANDCHILD,
    NOW,
    ROOT,
    TIMED_FLOW,
    TIMED_OUT,
    Repository,
    approved,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    key,
    pending,
    record,
    ref,
    rejected,
    running,
    under_the_expired_gate,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure

from builders import gate, job, nested, probe
from swamp_core import questions, refusals
from swamp_core.control.approval import (
    PendingApproval,
    decide,
    decision_lines_above,
    pending_approvals,
)
from swamp_core.run.changes import Decided, StepChanged
from swamp_core.run.history import Commit
from swamp_core.run.log_lines import LogLine
from swamp_core.run.record import ApprovalDecision
from swamp_core.run.summary import summarise

YES, NO = ApprovalDecision(True, "fine", "ann"), ApprovalDecision(False, "not today", "bob")
TWO_GATES = flow(gate("ok"), job("other", gate("ok")))
AT_BOTH = record("suspended", waiting("ok"), in_job("other", waiting("ok")))


def decided(document, run, decision, *others, step="ok", job=None, **named):
    repository = Repository(document, run, *others)
    return repository.ask(decide, defined(document), run, step, job, decision, **named)


def test_an_approval_passes_that_gate_alone_and_leaves_the_run_suspended():
    saved = decided(TWO_GATES, AT_BOTH, YES, job="other", asked_at=BEGAN).unwrap()
    passed = approved("ok", completed_at=NOW, approval_decision=YES)
    assert saved.run == record(
        "suspended", waiting("ok"), in_job("other", passed, status="running")
    )
    assert saved.changes[:-1] == (
        Decided("approve", NOW, "ann", "fine", "other", "ok"),
        StepChanged("other", passed),
    )


def test_a_rejection_fails_the_run_and_abandons_the_child_that_waits_beside_it():
    document = flow(gate("ok", timeout=60), nested("call", "child"))
    run = record("suspended", waiting("ok"), call(running))
    saved = decided(document, run, NO, child("suspended", waiting("ok"))).unwrap()
    assert (saved.run.status, saved.run.completed_at) == ("failed", NOW)
    assert saved.run.jobs[0].steps == (
        waiting("ok", status="failed", completed_at=NOW, error="not today", approval_decision=NO),
        call(pending, is_abandoned=True),
    )
    assert saved.changes[0] == Decided("reject", NOW, "bob", "not today", "main", "ok")


def test_a_name_that_two_jobs_use_needs_the_job():
    refusal = refusals.AmbiguousStep(ROOT, "ok", ("main", "other"))
    assert decided(TWO_GATES, AT_BOTH, YES) == Failure(refusal)


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [
        ({"step": "build"}, refusals.NotWaiting(ROOT, "build", AT_THE_EXPIRED_GATE)),
        ({"job": "other"}, refusals.NotWaiting(ROOT, "ok", AT_THE_EXPIRED_GATE)),
        ({"asked_at": ENDED}, refusals.GateAskedAgain(EXPIRED)),
        ({}, refusals.ApprovalExpired(ROOT, EXPIRED)),
    ],
)
def test_an_approval_needs_a_gate_that_still_waits_with_the_same_question(asked, refusal):
    assert decided(TIMED_FLOW, TIMED_OUT, YES, **asked) == Failure(refusal)


@pytest.mark.parametrize(("decision", "purpose"), [(YES, "approve"), (NO, "reject")])
def test_only_a_suspended_run_takes_a_decision(decision, purpose):
    refusal = refusals.WrongStatus(purpose, CHILD, "failed", under_the_expired_gate("failed"))
    assert decided(TIMED_FLOW, child("failed"), decision, TIMED_OUT) == Failure(refusal)


def test_a_child_that_was_given_up_can_be_rejected_but_not_approved():
    document, run = flow(gate("ok"), name="child"), child("suspended", waiting("ok"))
    refusal = refusals.GivenUp(CHILD, under_the_expired_gate("suspended"))
    assert decided(document, run, YES, TIMED_FLOW, TIMED_OUT) == Failure(refusal)
    assert decided(document, run, NO, TIMED_FLOW, TIMED_OUT).unwrap().run.status == "failed"


def test_a_gate_that_has_become_a_command_can_be_rejected_but_not_approved():
    refusal = refusals.StructureChanged(ROOT, ('step "ok" in job "main" is no longer a gate',))
    assert decided(flow(probe("ok")), TIMED_OUT, YES) == Failure(refusal)
    assert decided(flow(probe("ok")), TIMED_OUT, NO).unwrap().run.status == "failed"


def test_a_rejection_waits_for_a_step_on_a_worker_and_an_approval_does_not():
    document = flow(gate("ok"), probe("far"))
    run = record("suspended", waiting("ok"), pending("far", delivery="d1"))
    assert decided(document, run, NO) == Failure(refusals.StillOnAWorker(ROOT, key("far")))
    assert decided(document, run, YES).unwrap().run.status == "suspended"


def test_a_decision_is_logged_in_each_run_above_that_still_calls_it():
    changes = (Decided("approve", NOW, "ann", "fine", "main", "ok"), Decided("recover", NOW))
    saved = Commit(changes, grandchild("suspended"))
    middle = child("suspended", done("first"), call(running, GRANDCHILD, name="inner"))
    lines = [
        (CHILD, LogLine("INF", key("inner > ok"), "approved by ann", "fine")),
        (ROOT, LogLine("INF", key("call > inner > ok"), "approved by ann", "fine")),
    ]
    for caller, expected in ((call(running), lines), (pending("call"), lines[:1])):
        repository = Repository(middle, record("suspended", caller))
        assert repository.ask(decision_lines_above, saved) == expected


def listed(*contents):
    repository = Repository(*contents)
    return repository.ask(pending_approvals, [summarise(run) for run in repository.runs])


def entry(run=ROOT, **fields):
    usual = {"step_name": "ok", "suspended_at": BEGAN, "prompt": "Go on?", "inputs": {}}
    return PendingApproval(workflow_name=run.workflow_name, run_id=run.run_id, **usual | fields)


def test_waiting_gates_are_listed_newest_first_with_their_runs_current_inputs():
    older = replace(TIMED_OUT, inputs={"env": "prod", "token": "old"}, resume_inputs=("token",))
    newer = replace(AT_BOTH, id="r0", started_at=ENDED)
    approved_already = record("suspended", approved("ok"), ref=ref("r2"), started_at=NOW)
    stopped = record("cancelled", waiting("ok"), ref=ref("r3"))
    assert listed(TIMED_FLOW, older, newer, approved_already, stopped) == [
        entry(ref("r0"), job="main", expired=True),
        entry(ref("r0"), job="other"),
        entry(inputs={"env": "prod"}, resume_inputs=("token",), expired=True),
    ]


def test_a_childs_gate_names_what_has_failed_anywhere_in_the_outermost_run():
    inner = child("suspended", waiting("ok"), failed("lint"))
    outer = record("suspended", failed("build"), call(running))
    assert listed(outer, inner) == [entry(CHILD, failed_steps=("build", "call > lint"))]
    assert listed(inner) == [entry(CHILD, failed_steps=("lint",))]


def test_the_gate_of_a_child_whose_parent_was_rejected_is_not_listed():
    parent = record("failed", rejected("ok"), call(running))
    assert listed(parent, child("suspended", waiting("ok"))) == []


def test_a_prompt_that_swamp_stored_is_listed_without_its_secrets():
    run = record("suspended", waiting("ok", approval_prompt="Use hunter2?"), is_redacted=None)
    assert listed(run, (questions.EverySecret(), ["hunter2"])) == [entry(prompt="Use ***?")]
