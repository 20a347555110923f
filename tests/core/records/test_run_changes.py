"""A run is the fold of its changes."""

import pytest
from msgspec.structs import replace
from run_records import APPROVAL, REJECTION, at, job, key, link, ref, run, step

from swamp_core.run.attempts import as_an_attempt_left_it
from swamp_core.run.changes import (
    Adopted,
    AttemptStarted,
    Decided,
    Expanded,
    FinallyStarted,
    JobChanged,
    OwnerLost,
    RunChanged,
    StepChanged,
    decision_on,
)
from swamp_core.run.history import Commit, adoption_of, commit, fold
from swamp_core.run.recall import with_its_children, with_its_past
from swamp_core.run.record import ApprovalDecision, Past

A, B, C = step("a", "succeeded", 1, 2), step("b", "failed", 3, 4), step("c")
STARTED = AttemptStarted(at(0), "run", "ann")
ONGOING = run("running", A, B, C)


def test_a_commit_holds_its_causes_then_only_what_has_changed():
    kept = job("kept", "succeeded", A)
    before = run("failed", kept, job("main", "failed", A, B, ended=4), ended=4)
    after = run("running", kept, job("main", "pending", replace(A), step("b")), attempts=2, pid=7)
    changes = STARTED, StepChanged("main", step("b")), JobChanged(job("main", "pending"))
    own = RunChanged("r1-flow", "running", attempts=2, pid=7)
    assert commit(before, after, STARTED) == Commit((*changes, own), after)
    assert fold([Adopted(before), *changes, own]) == after


def test_the_first_change_to_an_interrupted_run_records_that_its_owner_was_lost():
    changes = commit(run("interrupted"), run("suspended"), Decided("recover")).changes
    assert changes == (OwnerLost(), Decided("recover"), RunChanged("r1-flow", "suspended"))


def test_a_job_whose_steps_differ_names_the_finished_ones_that_it_keeps():
    mended = step("b", "succeeded", 5, 6)
    expanded, _ = commit(ONGOING, run("running", A, mended, C, step("d"))).changes
    assert expanded == Expanded("main", ("a", "b", "c"), ("a", mended, C, step("d")))
    assert expanded.names == ["a", "b", "c", "d"]


def test_iterations_stand_in_their_order_where_their_template_stood():
    iterations = [step(f"b-{item}") for item in "zyxwv"]
    first = Expanded("main", ("b",), tuple(iterations))
    again = Expanded("main", ("b-z", "b-y", "b-x", "b-w", "b-v"), ("b-v", step("b-u"), "b-z"))
    assert fold([Adopted(ONGOING), first]) == run("running", A, *iterations, C)
    after = run("running", A, step("b-v"), step("b-u"), step("b-z"), C)
    assert fold([Adopted(ONGOING), first, again]) == after


@pytest.mark.parametrize(
    "change",
    [
        StepChanged("main", step("other")),
        StepChanged("other", A),
        JobChanged(job("other", "failed")),
        Expanded("main", (), (step("d"),)),
        Expanded("main", ("a", "other"), ()),
        Expanded("main", ("a",), ("other",)),
    ],
)
def test_a_change_that_does_not_fit_the_run_is_passed_over(change):
    assert fold([Adopted(ONGOING), change]) == ONGOING


def test_changes_before_any_record_make_no_run():
    assert fold([StepChanged("main", A), RunChanged("r1-flow", "failed"), OwnerLost()]) is None


def test_the_start_of_finally_jobs_settles_the_outcome():
    folded = fold([Adopted(ONGOING), FinallyStarted("cancelled", "late")])
    assert folded == run("running", A, B, C, outcome="cancelled", cancel_reason="late")


def test_a_lost_owner_leaves_the_run_interrupted_and_its_running_steps_unknown():
    changes = [Adopted(ONGOING), StepChanged("main", step("c", "running")), OwnerLost()]
    assert fold(changes) == run("interrupted", A, B, step("c", "unknown"))


def test_history_keeps_no_output_of_swamps_since_it_may_hold_secrets():
    full = replace(A, output={"token": "s3cret"}, extra={"args": "s3cret"})
    assert adoption_of(run("failed", full)) == Adopted(run("failed", A))
    ours = run("failed", full, is_redacted=True)
    assert adoption_of(ours) == Adopted(ours)


def test_a_run_can_be_read_as_an_earlier_attempt_left_it():
    changes = [Adopted(run("pending", step("a"))), STARTED, StepChanged("main", A), STARTED]
    changes.append(StepChanged("main", step("a", "failed")))
    assert as_an_attempt_left_it(changes, 1) == run("pending", A)
    assert as_an_attempt_left_it(changes, 2) is None


def test_an_attempt_that_swamp_made_counts_among_the_earlier_ones():
    changes = [Adopted(run("failed", B)), STARTED, StepChanged("main", step("b")), STARTED]
    assert as_an_attempt_left_it(changes, 1) == run("failed", B)
    assert as_an_attempt_left_it(changes, 2) == run("failed", step("b"))


@pytest.mark.parametrize(
    ("made", "decided"),
    [
        (APPROVAL, ("approve", at(5), "ann", "looks right")),
        (REJECTION, ("reject", at(6), "bob", "not today")),
        (ApprovalDecision(True), ("approve", at(9), None, None)),
    ],
)
def test_a_decision_on_a_gate_is_dated_now_unless_it_has_a_time(made, decided):
    assert decision_on(key("gate"), made, at(9)) == Decided(*decided, "main", "gate")


@pytest.mark.parametrize(("status", "is_closed"), [("cancelled", True), ("failed", None)])
def test_what_swamp_drops_from_a_record_is_recalled_from_history(status, is_closed):
    origin = {"under": ["root"], "callers": (key("call"),), "has_finally": True}
    past = {"main": {"a": Past(tries=2)}}
    changes = [Adopted(run("pending", **origin)), STARTED, RunChanged("r1-flow", "failed"), STARTED]
    changes += [RunChanged("r1-flow", "cancelled", past=past, is_closed=True), Adopted(run(status))]
    recalled = run(status, attempts=2, past=past, is_closed=is_closed, **origin)
    assert with_its_past(run(status, is_closed=True), changes) == recalled


def test_a_record_is_its_own_past_where_history_says_nothing():
    record = run("failed", under=["root"], past={"main": {"a": Past(tries=2)}})
    assert with_its_past(record, [STARTED]) == replace(record, attempts=1)


def test_a_steps_child_is_recalled_only_for_the_try_that_started_it():
    changes = [
        StepChanged("main", step(name, "running", 1, child_run=link(name))) for name in "abc"
    ]
    changes += [STARTED, StepChanged("main", step("a", "failed", 1, 2))]
    changes.append(StepChanged("main", step("d", child_run=link("d"))))
    steps = (
        step("a", "failed", 1),
        step("b", "failed", 5),
        step("c", "failed", 1, child_run=link("new")),
    )
    record = run("failed", *steps, step("d"))
    shown = with_its_children(record, changes)
    assert [each.child for _, each in shown.steps()] == [ref("a"), None, ref("new"), None]
    assert with_its_children(record, []) == record
