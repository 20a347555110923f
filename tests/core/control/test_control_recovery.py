"""Making a run that was interrupted or cancelled ready for `resume`."""

import pytest
from control_scenes import (
    AT_THE_EXPIRED_GATE,
    BEGAN,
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
    done,
    failed,
    flow,
    grandchild,
    key,
    link,
    pending,
    record,
    ref,
    running,
    unknown,
    waiting,
)
from msgspec.structs import replace
from returns.result import Failure, Success

from builders import probe
from swamp_core import questions, refusals
from swamp_core.control.recovery import (
    Assessment,
    StoppedFamily,
    UnknownStepView,
    assess,
    check_recoverable,
    needs_recovery,
    recover,
    stopped_with,
)
from swamp_core.run.changes import Decided, OwnerLost, ProcessStarted, StepChanged
from swamp_core.run.observation import Observation, Whereabouts
from swamp_core.run.record import Past


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (record("interrupted"), True),
        (record("cancelled"), True),
        (record("cancelled", is_closed=True), False),
        (record("suspended", unknown("a")), True),
        (record("suspended", waiting("a")), False),
        (record("failed", unknown("a")), False),
    ],
)
def test_a_run_needs_recovery_if_it_stopped_part_way_and_is_not_closed(run, expected):
    seen = {ROOT: Observation(run)}
    assert needs_recovery(run) is expected
    assert StoppedFamily(seen).to_recover() == (seen if expected else {})


@pytest.mark.parametrize(
    ("root", "of_the_child", "expected"),
    [
        (record("interrupted", call(unknown)), "interrupted", [CHILD, GRANDCHILD]),
        (record("cancelled", call(pending)), "cancelled", [CHILD, GRANDCHILD]),
        (record("suspended", call(running)), "interrupted", [CHILD, GRANDCHILD]),
        (record("suspended", call(running)), "cancelled", []),
        (record("interrupted", call(unknown)), "failed", []),
        (record("interrupted", call(failed)), "interrupted", []),
        (record("interrupted", call(pending, is_abandoned=True)), "cancelled", []),
        (record("interrupted", call(unknown), outcome="cancelled"), "cancelled", []),
        (record("interrupted", call(unknown, ref("gone"))), "interrupted", []),
        (record("cancelled", call(unknown), call(unknown)), "cancelled", [CHILD, GRANDCHILD]),
    ],
)
def test_the_children_that_stopped_with_a_run_are_recovered_with_it(root, of_the_child, expected):
    below = Repository(child(of_the_child, call(unknown, GRANDCHILD)), grandchild("interrupted"))
    assert below.ask(stopped_with, root) == Success(expected)


def test_every_child_is_found_before_any_grandchild():
    sibling = ref("c2", "child")
    below = Repository(
        child("interrupted", call(unknown, GRANDCHILD)),
        child("interrupted", ref=sibling),
        grandchild("interrupted"),
    )
    root = record("interrupted", call(unknown), call(unknown, sibling, name="other"))
    assert below.ask(stopped_with, root) == Success([CHILD, sibling, GRANDCHILD])


def test_a_child_that_cannot_be_read_refuses_the_recovery():
    damage = Failure(refusals.UnreadableRecord("c1.yaml", "torn"))
    repository = Repository((questions.StoredRun(CHILD), damage))
    assert repository.ask(stopped_with, record("interrupted", call(unknown))) == damage


def test_a_run_at_rest_is_not_recovered():
    refusal = refusals.WrongStatus("recover", ROOT, "suspended", AT_THE_EXPIRED_GATE)
    assert Repository(TIMED_FLOW).ask(check_recoverable, TIMED_OUT) == Failure(refusal)


def test_a_cancelled_run_of_an_exclusive_workflow_is_not_recovered_beside_another():
    repository = Repository(flow(probe("a"), exclusive=True), record("suspended", ref=ref("r2")))
    rival = refusals.AnotherRunIsUnfinished(ref("r2"), "suspended")
    assert repository.ask(check_recoverable, record("cancelled")) == Failure(rival)
    for run in (record("interrupted"), record("cancelled", ref=ref("r2"))):
        assert repository.ask(check_recoverable, run) == Success(run)


ALIVE = [ProcessStarted("main", "a", 41, 1.0), ProcessStarted("main", "sent", 42, 1.0)]
SENT = Whereabouts("db2", "w1", can_be_adopted=True)


def test_an_assessment_lists_each_unknown_step_and_whether_it_would_be_repeated():
    steps = unknown("a"), call(unknown), pending("sent", delivery="d1"), pending("later"), done("z")
    places = {key("a"): Whereabouts("db1"), key("sent"): SENT}
    ended = ProcessStarted("main", "b", 43, 1.0)
    tree = [
        Observation(record("interrupted", *steps), tuple(ALIVE), whereabouts=places),
        Observation(child("interrupted", unknown("b")), (ended,)),
    ]
    views = (
        UnknownStepView("flow", "r1", "main", "a", True, 41, "db1"),
        UnknownStepView("flow", "r1", "main", "call", False),
        UnknownStepView("flow", "r1", "main", "sent", False, None, "db2", "w1", True),
        UnknownStepView("child", "c1", "main", "b", True),
    )
    assert assess(tree, ALIVE) == Assessment("r1", "flow", views, True)


def recovered(*tree, alive=(), acknowledged=False):
    return recover(tree, assess(tree, alive), "ann", NOW, acknowledged=acknowledged)


def test_a_step_whose_process_lives_refuses_even_an_acknowledged_recovery():
    seen = Observation(record("interrupted", unknown("a")), tuple(ALIVE))
    refusal = refusals.StepStillAlive(ROOT, key("a"), 41)
    assert recovered(seen, alive=ALIVE, acknowledged=True) == Failure(refusal)


def test_steps_that_would_be_repeated_need_an_acknowledgement_and_are_named_with_their_places():
    run = record("interrupted", call(unknown), unknown("a"), unknown("b"), unknown("c"))
    seen = Observation(
        run, whereabouts={key("a"): Whereabouts("db1"), key("c"): Whereabouts("db2", "w1")}
    )
    places = {key("a"): "on the host db1", key("c"): 'on the worker "w1" of the host db2'}
    refusal = refusals.UnknownOutcome(ROOT, (key("a"), key("b"), key("c")), True, places)
    assert recovered(seen) == Failure(refusal)


def test_an_incomplete_journal_needs_an_acknowledgement_though_no_step_is_unknown():
    torn = Observation(child("interrupted"), has_complete_journal=False)
    refusal = refusals.UnknownOutcome(ROOT, (), False)
    assert recovered(Observation(record("interrupted")), torn) == Failure(refusal)


def test_children_are_saved_first_and_a_step_that_only_waited_needs_no_acknowledgement():
    root, inner = record("interrupted", call(unknown, retried_failure=ENDED)), child("cancelled")
    first, second = recovered(Observation(root), Observation(inner)).unwrap()
    assert first.run == child("suspended", was_cancelled=True)
    assert second.changes[:-1] == (
        OwnerLost(),
        Decided("recover", NOW, "ann"),
        StepChanged("main", call(pending, retried_failure=ENDED, is_recovered=True)),
    )


CUT_SHORT = Past(3, 1, BEGAN)


@pytest.mark.parametrize(
    ("before", "after", "past"),
    [
        (unknown("a"), pending("a"), CUT_SHORT),
        (unknown("a", delivery="d1"), pending("a"), CUT_SHORT),
        (pending("a", started_at=BEGAN, delivery="d1"), pending("a"), CUT_SHORT),
        (pending("a", started_at=BEGAN, next_try_at=NOW, tries=2), pending("a"), Past(4, 1, BEGAN)),
        (
            unknown("a", child_run=link(), in_expression_call=True),
            call(pending, name="a"),
            CUT_SHORT,
        ),
        (waiting("a"), waiting("a", started_at=NOW), Past(2, 1)),
        (pending("a"), pending("a"), Past(2, 1)),
        (failed("a"), failed("a"), Past(2, 1)),
    ],
)
def test_a_recovery_clears_the_try_that_was_cut_short_and_counts_it(before, after, past):
    run = record("interrupted", before, past={"main": {"a": Past(2, 1)}})
    (saved,) = recovered(Observation(run), acknowledged=True).unwrap()
    assert (saved.run.status, saved.run.jobs[0].steps) == ("suspended", (after,))
    assert saved.run.past == {"main": {"a": past}}


def test_a_step_that_a_worker_still_has_is_left_to_be_adopted():
    sent = unknown("sent", delivery="d1")
    seen = Observation(record("interrupted", sent), whereabouts={key("sent"): SENT})
    (saved,) = recovered(seen).unwrap()
    assert (saved.run.jobs[0].steps, saved.run.past) == ((replace(sent, status="pending"),), {})
