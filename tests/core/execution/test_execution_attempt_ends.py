"""The commits that open and close an attempt."""

from functools import partial

import pytest
from execution_bench import LATER, NOW, Attempt, flow, stored
from msgspec.structs import replace

from builders import job, probe, workflow
from swamp_core.execution.attempt_ends import (
    Ended,
    FinallyJobs,
    attempt_started,
    closing_commit,
    concluded,
    cut_short,
    finally_commit,
    finally_jobs_after,
    opening_commit,
)
from swamp_core.run.changes import (
    Adopted,
    AttemptEnded,
    AttemptStarted,
    Decided,
    FinallyStarted,
    RunChanged,
    StepChanged,
)
from swamp_core.run.history import Commit
from swamp_core.run.record import StepRun

OWNER = {"pid": 42, "journal_id": "journal-2"}
CANCEL = Decided("cancel", LATER, "ada", "too slow")
PENDING, RUNNING, UNKNOWN = (
    StepRun("a", "pending"),
    *(StepRun("a", s, NOW) for s in ("running", "unknown")),
)
PLAIN = flow(probe("a"))
WITH_FINALLY = workflow(job("main", probe("a")), job("last", probe("b"), **{"finally": True}))


def launch_of(document=PLAIN, step=PENDING, **fields):
    return Attempt(document, stored(step), **fields).launch


def test_a_new_run_is_adopted_whole_as_its_first_attempt_opens():
    launch = launch_of(status="pending")
    started = attempt_started(launch, "ada", NOW, 0)
    own = {"status": "running", "attempts": 1, "log_file": "run.log", **OWNER}
    assert opening_commit(launch, started, log_file="run.log", **OWNER) == Commit(
        (Adopted(launch.run), AttemptStarted(NOW, "run", "ada"), RunChanged("flow", **own)),
        replace(launch.run, **own),
    )


def test_a_resume_saves_its_decisions_and_its_reset_as_it_opens():
    before, marked = (
        launch_of(step=StepRun("a", "failed"), status="failed").run,
        Decided("mark-done"),
    )
    launch = replace(
        launch_of(status="failed"), before=before, overridden=("n",), decisions=(marked,)
    )
    started = attempt_started(launch, "ada", NOW, 120)
    assert started == AttemptStarted(NOW, "resume", "ada", ("n",), 120)
    own = {"status": "running", "attempts": 2, "log_file": "run.log", **OWNER}
    assert opening_commit(launch, started, log_file="run.log", **OWNER) == Commit(
        (marked, started, StepChanged("main", PENDING), RunChanged("flow", **own)),
        replace(launch.run, **own),
    )


def test_an_attempt_that_ends_by_itself_closes_with_the_runs_status():
    attempt = Attempt(PLAIN)
    attempt.play()
    ended = attempt.site.decide(partial(concluded, attempt.state, LATER))
    assert closing_commit(ended, LATER) == Commit(
        (AttemptEnded(LATER, "succeeded"), RunChanged("flow", "succeeded", LATER)),
        attempt.conclude(),
    )


@pytest.mark.parametrize(
    ("is_cancel", "decisions", "own"),
    [
        (True, [CANCEL], RunChanged("flow", "cancelled", LATER, cancel_reason="too slow")),
        (False, [], RunChanged("flow", "interrupted", journal_id="journal-1")),
    ],
)
def test_a_stop_leaves_the_steps_in_flight_unknown_and_only_a_cancel_is_a_decision(
    is_cancel, decisions, own
):
    attempt = Attempt(PLAIN)
    attempt.start("a")
    ended = cut_short(attempt.state, LATER, is_cancel, "too slow", "ada")
    changes = (*decisions, AttemptEnded(LATER, own.status), StepChanged("main", UNKNOWN), own)
    assert closing_commit(ended, LATER).changes == changes


@pytest.mark.parametrize("status", ["succeeded", "failed", "cancelled"])
def test_finally_jobs_follow_in_the_same_attempt_with_the_outcome_settled(status):
    launch = launch_of(WITH_FINALLY, RUNNING, **OWNER)
    ended = launch_of(WITH_FINALLY, UNKNOWN, status=status, cancel_reason="too slow").run
    assert finally_jobs_after(Ended(launch.run, ended, (CANCEL,)), launch) == FinallyJobs(
        (CANCEL, FinallyStarted(status, "too slow"), StepChanged("main", UNKNOWN)),
        replace(launch, run=replace(ended, status="running", outcome=status, **OWNER)),
    )


@pytest.mark.parametrize(
    ("document", "outcome", "status"),
    [
        (PLAIN, None, "failed"),
        (WITH_FINALLY, "failed", "failed"),
        (WITH_FINALLY, None, "suspended"),
        (WITH_FINALLY, None, "interrupted"),
    ],
)
def test_finally_jobs_run_once_and_only_when_the_run_has_ended(document, outcome, status):
    launch = launch_of(document, outcome=outcome)
    assert finally_jobs_after(Ended(launch.run, replace(launch.run, status=status)), launch) is None


def test_a_cancel_of_a_run_at_rest_leaves_it_open_for_its_finally_jobs():
    cancelled = launch_of(WITH_FINALLY, status="cancelled", cancel_reason="too slow").run
    own = {"status": "running", "outcome": "cancelled", "cancel_reason": "too slow", **OWNER}
    assert finally_commit(Commit((CANCEL,), cancelled), **OWNER) == Commit(
        (CANCEL, FinallyStarted("cancelled", "too slow"), RunChanged("flow", **own)),
        replace(cancelled, **own),
    )
