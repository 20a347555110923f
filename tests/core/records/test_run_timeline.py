"""A run's changes, read as attempts, tries and decisions."""

import pytest
from msgspec.structs import replace
from run_records import APPROVAL, at, caller, job, link, run, step

from swamp_core.run.attempts import (
    Attempt,
    RecordedDecision,
    Timeline,
    Try,
    in_order,
    log_span,
    timeline_of,
)
from swamp_core.run.changes import (
    Adopted,
    AttemptEnded,
    AttemptStarted,
    Decided,
    Expanded,
    FinallyStarted,
    JobChanged,
    OwnerLost,
    RunChanged,
    StepChanged,
)

RUN, RESUME = AttemptStarted(at(0), "run", "ann"), AttemptStarted(at(10), "resume", "bob", (), 40)
FAILS, SUSPENDS = AttemptEnded(at(8), "failed"), AttemptEnded(at(8), "suspended")


def now(*args, **fields):
    return StepChanged("main", step(*args, **fields))


def tried(name, number, status, began=None, ended=None, **fields):
    times = {"started_at": at(began), "ended_at": at(ended)}
    return Try(job="main", step=name, number=number, status=status, **times, **fields)


def attempt(number, status, *steps, by=None, began=None, ended=None, inputs=()):
    command = "run" if number == 1 else "resume"
    times = {"started_at": at(began), "ended_at": at(ended)}
    return Attempt(
        number=number, command=command, by=by, status=status, inputs=inputs, steps=steps, **times
    )


def timeline(*changes, status="running"):
    return timeline_of(changes, run(status))


def tries(*changes):
    """Of each attempt."""
    return [list(each.steps) for each in timeline(*changes).attempts]


def test_each_attempt_lists_what_it_tried_or_skipped_and_tries_count_over_the_run():
    changes = [
        Adopted(run("pending", step("a"), step("b"))),
        RUN,
        JobChanged(job("main", "running")),
        now("a", "running", 1),
        now("a", "failed", 2, 3, error="boom", last_lines=("no route",)),
        now("b", "skipped", ended=4),
        FAILS,
        replace(RESUME, inputs=("token",)),
        *(now("a"), now("b")),
        now("a", "running", 11),
        StepChanged("main", step("a", "succeeded", 11, 12), last_lines=("done",)),
        now("b", "succeeded", 13, 14),
        AttemptEnded(at(15), "succeeded"),
    ]
    failed = tried("a", 1, "failed", 1, 3, error="boom", last_lines=("no route",))
    again = tried("a", 2, "succeeded", 11, 12, last_lines=("done",))
    first = failed, tried("b", None, "skipped", ended=4)
    second = again, tried("b", 1, "succeeded", 13, 14)
    attempts = (
        attempt(1, "failed", *first, by="ann", began=0, ended=8),
        attempt(2, "succeeded", *second, by="bob", began=10, ended=15, inputs=("token",)),
    )
    assert timeline(*changes, status="succeeded") == Timeline("r1", attempts, ())


def test_a_skip_does_not_hide_a_try_of_the_same_attempt():
    changes = RUN, now("a", "failed", 1, 2), now("a"), now("a", "skipped", ended=3)
    assert tries(*changes) == [
        [tried("a", 1, "failed", 1, 2), tried("a", None, "skipped", ended=3)]
    ]


@pytest.mark.parametrize(
    ("after", "reads_as", "status", "ended", "of_its_try"),
    [
        ([], "running", "running", None, "running"),
        ([], "interrupted", "interrupted", None, "unknown"),
        ([OwnerLost()], "running", "interrupted", None, "unknown"),
        ([RESUME], "running", "interrupted", None, "unknown"),
        ([AttemptEnded(at(8), "cancelled")], "cancelled", "cancelled", 8, "unknown"),
        ([SUSPENDS], "suspended", "suspended", 8, "running"),
    ],
)
def test_an_attempt_that_stops_leaves_its_tries_in_flight_unknown(
    after, reads_as, status, ended, of_its_try
):
    changes = RUN, now("a", "succeeded", 1, 2), now("b", "running", 3), *after
    steps = tried("a", 1, "succeeded", 1, 2), tried("b", 1, of_its_try, 3)
    expected = attempt(1, status, *steps, by="ann", began=0, ended=ended)
    assert timeline(*changes, status=reads_as).attempts[0] == expected


def test_a_gate_is_listed_with_its_outcome_in_the_attempt_that_asked():
    decided = Decided("approve", at(9), "cy", "fine", "main", "gate")
    changes = RUN, now("gate", "waiting_approval", 1), SUSPENDS, decided
    changes += (now("gate", "succeeded", 1, 9), RESUME)
    assert tries(*changes) == [[tried("gate", 1, "succeeded", 1, 9)], []]
    recorded = RecordedDecision("approve", at(9), "cy", "fine", "main", "gate")
    assert timeline(*changes).decisions == (recorded,)


def test_a_step_that_waits_for_its_child_is_one_try_in_each_attempt():
    changes = RUN, now("a", "running", 1), SUSPENDS, RESUME, now("a", "succeeded", 1, 12)
    assert tries(*changes) == [[tried("a", 1, "running", 1)], [tried("a", 1, "succeeded", 1, 12)]]


def test_a_start_whose_method_was_never_called_is_no_try():
    changes = (
        RUN,
        now("a", "failed", 1, 2),
        now("a", "running", 3),
        now("a"),
        now("a", "running", 4),
    )
    assert tries(*changes) == [[tried("a", 1, "failed", 1, 2), tried("a", 2, "running", 4)]]
    assert tries(RUN, now("a", "running", 1), now("a", child_run=link("c"))) == [[]]


@pytest.mark.parametrize(
    ("status", "between"),
    [
        ("running", [SUSPENDS]),
        ("running", [SUSPENDS, RESUME]),
        ("waiting_approval", []),
    ],
)
def test_a_reset_erases_no_try_that_was_made(status, between):
    assert tries(RUN, now("a", status, 1), *between, now("a"))[0] == [tried("a", 1, status, 1)]


def test_marking_a_step_done_is_no_try():
    changes = RUN, now("a", "failed", 1, 2), FAILS, RESUME
    marked = now("a", "succeeded", 10, 10, is_marked_done=True)
    assert tries(*changes, marked) == [[tried("a", 1, "failed", 1, 2)], []]


def test_a_step_that_is_recorded_as_unknown_again_is_still_one_try():
    changes = RUN, now("a", "running", 1), now("a", "unknown", 1), now("a", "unknown", 1)
    assert tries(*changes) == [[tried("a", 1, "unknown", 1)]]


def test_finally_steps_after_a_rejection_join_the_last_attempt_and_leave_its_end():
    changes = RUN, now("call-c", "running", 1), SUSPENDS, FinallyStarted("failed")
    changes += (StepChanged("main", caller("c", "pending")), now("tidy", "succeeded", 20, 21))
    changes += (now("unlock", "running", 22), now("unlock"), AttemptEnded(at(23), "failed"))
    steps = tried("call-c", 1, "running", 1), tried("tidy", 1, "succeeded", 20, 21)
    expected = attempt(1, "suspended", *steps, by="ann", began=0, ended=8)
    assert timeline(*changes, now("late", "failed", 30, 31)).attempts == (expected,)


def test_steps_outside_any_attempt_are_not_listed():
    assert tries(FinallyStarted("cancelled"), now("tidy", "succeeded", 1, 2), FAILS) == []


@pytest.mark.parametrize(
    ("in_its_place", "number", "began"),
    [(step("a"), 2, 11), ("b", 2, 11), (step("a", "running", 1), 1, 1)],
)
def test_an_iteration_that_expands_afresh_begins_a_new_try(in_its_place, number, began):
    expanded = Expanded("main", ("a", "b"), (in_its_place,))
    changes = RUN, now("a", "running", 1), SUSPENDS, RESUME, expanded, now("a", "running", 11)
    assert tries(*changes)[1] == [tried("a", number, "running", began)]


def test_a_run_of_swamps_reads_as_one_attempt_with_its_decisions():
    steps = step("gate", "succeeded", 2, 5, approval_decision=APPROVAL), step("b", "failed", 6, 7)
    record = run("failed", *steps, step("c"), began=1, ended=8, initiated_by="ann")
    listed = tried("gate", 1, "succeeded", 2, 5), tried("b", 1, "failed", 6, 7)
    assert timeline(Adopted(record)) == Timeline(
        "r1",
        (attempt(1, "failed", *listed, by="ann", began=1, ended=8),),
        (RecordedDecision("approve", at(5), "ann", "looks right", "main", "gate"),),
    )


def test_a_run_that_swamp_is_running_has_an_attempt_with_no_end():
    adopted = Adopted(run("running", step("a"), began=1))
    assert timeline(adopted).attempts == (attempt(1, "running", began=1),)


def test_a_resume_by_swamp_is_inferred_from_the_steps_that_are_new():
    ours = (
        RUN,
        now("a", "succeeded", 1, 2),
        now("b", "failed", 3, 4),
        now("e", "failed", 3, 4),
        FAILS,
    )
    new = (
        step("b", "succeeded", 22, 23),
        step("c", "skipped", ended=24),
        step("d", "failed", 21, 25),
    )
    steps = step("a", "succeeded", 1, 2), *new, step("e")
    adopted = Adopted(run("failed", *steps, began=0, ended=26, initiated_by="ann"))
    listed = tried("b", 2, "succeeded", 22, 23), tried("c", None, "skipped", ended=24)
    listed += (tried("d", 1, "failed", 21, 25),)
    inferred = attempt(2, "failed", *listed, began=21, ended=26)
    assert timeline(*ours, adopted).attempts[1:] == (inferred,)


def test_an_attempt_of_swamps_that_only_skipped_has_no_start():
    adopted = Adopted(run("succeeded", step("a", "skipped", ended=20), ended=21))
    inferred = attempt(2, "succeeded", tried("a", None, "skipped", ended=20), ended=21)
    assert timeline(RUN, FAILS, adopted).attempts[1:] == (inferred,)


def test_steps_that_are_pending_in_swamps_record_make_no_attempt():
    adopted = Adopted(run("suspended", step("a"), step("b")))
    assert tries(RUN, now("a", "failed", 1, 2), FAILS, adopted) == [[tried("a", 1, "failed", 1, 2)]]


def test_swamps_approval_of_a_gate_that_we_asked_is_no_attempt():
    adopted = Adopted(run("suspended", step("gate", "succeeded", 1, 5, approval_decision=APPROVAL)))
    changes = RUN, now("gate", "waiting_approval", 1), SUSPENDS, adopted
    assert tries(*changes) == [[tried("gate", 1, "succeeded", 1, 5)]]
    assert [made.action for made in timeline(*changes).decisions] == ["approve"]


CANCELLED = Adopted(run("cancelled", ended=9, cancel_reason="late"))


@pytest.mark.parametrize(
    ("before", "inferred"),
    [
        ([], 1),
        ([CANCELLED], 1),
        ([RunChanged("r1-flow", "cancelled")], 0),
        ([RunChanged("r1-flow", "suspended")], 1),
        ([CANCELLED, Adopted(run("suspended"))], 2),
    ],
)
def test_a_cancel_by_swamp_is_inferred_once(before, inferred):
    decisions = timeline(RUN, SUSPENDS, *before, CANCELLED).decisions
    assert decisions == (RecordedDecision("cancel", at(9), reason="late"),) * inferred


def test_a_decision_that_comes_with_a_resume_is_shown_before_its_attempt():
    first, second = attempt(1, "failed", began=1), attempt(2, "failed", began=10)
    undated = attempt(3, "failed")
    unknown, with_it, later = (RecordedDecision("recover", at(each)) for each in (None, 10, 11))
    listed = in_order(Timeline("r1", (first, second, undated), (unknown, with_it, later)))
    assert list(listed) == [first, unknown, with_it, second, undated, later]


@pytest.mark.parametrize(
    ("number", "span"),
    [(0, None), (1, (0, 40)), (2, (40, 90)), (3, (40, 90)), (4, (90, None)), (5, None)],
)
def test_an_attempts_lines_end_where_the_next_of_ours_begins(number, span):
    swamps = Adopted(run("failed", step("a", "failed", 20, 21)))
    assert log_span([RUN, RESUME, swamps, replace(RESUME, log_position=90)], number) == span


def test_the_lines_of_a_run_that_swamp_began_start_at_the_top_of_the_log():
    assert log_span([Adopted(run("failed")), RESUME], 1) == (0, 40)
