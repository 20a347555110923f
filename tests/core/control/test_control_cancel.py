"""Cancelling a run that has no owner, the children that go with it, and its `finally` jobs."""

import pytest
from control_scenes import (
    CHILD,
    ENDED,
    GRANDCHILD,
    NOW,
    ROOT,
    TIMED_FLOW,
    TIMED_OUT,
    Repository,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    key,
    last,
    pending,
    record,
    rejected,
    running,
    under_the_expired_gate,
    unknown,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import expr, gate, probe
from swamp_core.control.abandoning import Abandoned, abandoned_by, replaced_by_a_retry
from swamp_core.control.cancellation import (
    all_to_cancel,
    cancelled_with,
    check_attempt,
    plan_cancel,
    verdict_among_many,
)
from swamp_core.control.finally_jobs import plan_finally, told_after
from swamp_core.control.left_on_workers import told_of_unconfirmed_stops
from swamp_core.control.told import Told
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.refusals import CannotCancel, RunOwned, WrongStatus
from swamp_core.run.changes import Decided, ProcessStarted, StepChanged
from swamp_core.run.observation import Observation, Whereabouts
from swamp_core.run.summary import summarise

PROCESSES = (ProcessStarted("main", "a", 41, 1.0),)


def cancel(run, may_close=False, **seen):
    observed = Observation(run, PROCESSES, **seen)
    return Repository(TIMED_FLOW, TIMED_OUT).ask(plan_cancel, observed, "ann", "enough", may_close)


@pytest.mark.parametrize("may_close", [False, True])
def test_a_cancel_says_who_and_why_and_ends_the_processes_that_were_left(may_close):
    plan = cancel(record("suspended", running("a")), may_close).unwrap()
    ended = record("cancelled", unknown("a"), completed_at=NOW, cancel_reason="enough")
    assert (plan.commit.run, plan.processes) == (ended, PROCESSES)
    assert plan.commit.changes[:-1] == (
        Decided("cancel", NOW, "ann", "enough"),
        StepChanged("main", unknown("a")),
    )


def test_a_failed_run_is_closed_only_for_an_operator_who_names_it():
    plan = cancel(child("failed"), may_close=True).unwrap()
    closed = child("cancelled", completed_at=NOW, cancel_reason="enough", is_closed=True)
    assert (plan.commit.run, plan.processes) == (closed, ())
    assert plan.commit.changes[0] == Decided("cancel", NOW, "ann", "enough")
    refusal = WrongStatus("cancel", CHILD, "failed", under_the_expired_gate("failed"))
    assert cancel(child("failed")) == Failure(refusal)


@pytest.mark.parametrize(
    ("status", "refusal"),
    [
        ("running", CannotCancel(ROOT, "swamp owns it", 77)),
        ("pending", CannotCancel(ROOT, "swamp owns it", 77)),
        ("interrupted", CannotCancel(ROOT, "its journal is incomplete")),
    ],
)
def test_a_run_with_no_whole_journal_cannot_be_cancelled(status, refusal):
    assert cancel(record(status, pid=77), has_complete_journal=False) == Failure(refusal)


def test_a_cancel_that_was_meant_for_an_earlier_attempt_is_refused():
    run = record("running", attempts=2)
    assert check_attempt(run, None) == check_attempt(run, 2) == Success(run)
    assert check_attempt(run, 1) == Failure(CannotCancel(ROOT, "it has been resumed"))


@pytest.mark.parametrize(
    ("make", "status", "expected"),
    [
        (unknown, "interrupted", [CHILD, GRANDCHILD]),
        (running, "suspended", [CHILD, GRANDCHILD]),
        (pending, "failed", [GRANDCHILD]),
        (failed, "suspended", []),
    ],
)
def test_the_unfinished_runs_that_it_waits_for_are_cancelled_with_it(make, status, expected):
    below = Repository(child(status, call(running, GRANDCHILD)), grandchild("suspended"))
    assert below.ask(cancelled_with, record("cancelled", call(make))) == expected


def test_cancelling_all_takes_the_unfinished_runs_oldest_first():
    runs = child("running", started_at=ENDED), record("suspended"), grandchild("failed")
    assert all_to_cancel([summarise(run) for run in runs]) == [ROOT, CHILD]


@pytest.mark.parametrize(
    ("refusal", "verdict"),
    [
        (None, "cancelled"),
        (WrongStatus("cancel", ROOT, "cancelled"), "cancelled"),
        (WrongStatus("cancel", ROOT, "succeeded"), "had ended"),
        (RunOwned(ROOT), "refused"),
    ],
)
def test_a_run_that_ended_while_all_were_being_cancelled_is_no_refusal(refusal, verdict):
    assert verdict_among_many(refusal) == verdict


@pytest.mark.parametrize(
    ("status", "beside", "reason"),
    [
        ("cancelled", waiting("ok"), "its parent run was cancelled"),
        ("failed", rejected("ok"), "its parent run was rejected"),
        ("failed", failed("build"), "its parent run no longer waits for it"),
    ],
)
def test_a_suspended_child_is_told_why_it_is_cancelled(status, beside, reason):
    ended = record(status, beside, call(pending, is_abandoned=True))
    assert Repository(child("suspended")).ask(abandoned_by, ended) == Abandoned((CHILD,), reason)


def test_a_replaced_child_is_told_of_the_retry():
    reason = "a retry of its parent run replaced it"
    assert replaced_by_a_retry([CHILD]) == Abandoned((CHILD,), reason)


def test_a_step_whose_worker_has_not_confirmed_the_stop_is_named():
    steps = {
        key("a"): Whereabouts("db1", "w1", may_be_running=True),
        key("b"): Whereabouts("db2", "w2"),
    }
    warning = (
        'The step "a" in job "main" may still be running: the worker "w1" of the host db1 '
        "has not said that it stopped."
    )
    assert told_of_unconfirmed_stops(steps) == Told(warnings=(warning,))


def test_what_is_told_of_several_runs_keeps_its_order():
    assert Told(("a",), ("b",)) + Told(("c",), ("d",)) == Told(("a", "c"), ("b", "d"))


TIDIES = flow(gate("ok"), last(probe("tidy")))
TO_TIDY = in_job("last", pending("tidy"))
CANCELLED = record("cancelled", waiting("ok"), TO_TIDY, has_finally=True)


@pytest.mark.parametrize("status", ["cancelled", "failed"])
def test_finally_jobs_run_with_the_inputs_that_are_still_known_whatever_else_was_edited(status):
    reads = probe("tidy", expr("inputs.token + inputs.pin + inputs.env")), probe("plain")
    document = flow(
        probe("new"), last(*reads), inputs={"pin": {"type": "string", "required": True}}
    )
    ended = record(
        *(status, waiting("ok"), in_job("last", pending("tidy"), pending("plain"))),
        inputs={"env": "prod", "token": "old", "tokem": "stored"},
        resume_inputs=("token", "pin", "unread"),
        secret_inputs=(("pin",),),
    )
    launch = Repository(document).ask(plan_finally, TIMED_OUT, ended).unwrap()
    assert launch == Launch(
        replace(defined(document), findings=launch.workflow.findings),
        ended,
        Inputs({"env": "prod", "tokem": "stored"}, frozenset({("pin",)})),
        lacking={key("tidy", "last"): ("pin", "token"), key("plain", "last"): ()},
    )


@pytest.mark.parametrize(
    ("documents", "ended"),
    [
        ([TIDIES], replace(CANCELLED, status="suspended")),
        ([TIDIES], replace(CANCELLED, is_closed=True)),
        ([TIDIES], record("cancelled", waiting("ok"), in_job("last", done("tidy")))),
        ([flow(gate("ok"))], CANCELLED),
        ([], replace(CANCELLED, has_finally=None)),
    ],
)
def test_nothing_is_said_where_no_finally_job_is_due(documents, ended):
    assert Repository(*documents).ask(plan_finally, TIMED_OUT, ended) == Failure(Told())


@pytest.mark.parametrize(
    ("documents", "outcome", "why"),
    [
        ([TIDIES], "failed", "they had been stopped part-way."),
        ([], None, f'There is no workflow "{ROOT.workflow_id}".'),
        (
            [flow(gate("ok"), last(probe("tidy"), probe("more")))],
            None,
            'The workflow no longer matches run r1:\n  step "more" in job "last" was added',
        ),
    ],
)
def test_the_operator_is_told_why_finally_jobs_did_not_run(documents, outcome, why):
    planned = Repository(*documents).ask(
        plan_finally, replace(TIMED_OUT, outcome=outcome), CANCELLED
    )
    warning = f"The finally jobs of run r1 of flow did not run: {why}"
    assert planned == Failure(Told(warnings=(warning,)))


TIDY = 'The finally step "tidy" in job "last" of run r1 of flow'
ALL_WELL = Told(("The finally jobs of run r1 of flow succeeded.",))


@pytest.mark.parametrize(
    ("documents", "step", "told"),
    [
        ([TIDIES], done("tidy"), ALL_WELL),
        ([TIDIES], failed("tidy", allowed_failure=True), ALL_WELL),
        ([TIDIES], failed("tidy"), Told((), (f"{TIDY} failed: it broke",))),
        ([TIDIES], unknown("tidy"), Told((), (f"{TIDY} was stopped, and is unknown.",))),
        ([TIDIES], pending("tidy"), Told((), (f"{TIDY} was stopped, and is pending.",))),
        ([flow(gate("ok"))], done("tidy"), Told()),
        ([], done("tidy"), Told()),
    ],
)
def test_the_operator_is_told_how_finally_jobs_went(documents, step, told):
    run = record("failed", rejected("ok"), in_job("last", step))
    assert Repository(*documents).ask(told_after, run) == told
