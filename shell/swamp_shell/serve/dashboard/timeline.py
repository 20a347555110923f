"""A run's attempts and decisions as rows, with a bar for each try."""

from __future__ import annotations

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import milliseconds_between
from swamp_core.run.attempts import Attempt, RecordedDecision, Timeline, Try, in_order
from swamp_core.values import Value
from swamp_shell.clock import now

_MOST_TRIES = 40


class Bar(Value):
    made: Try
    took: int | None
    start: float
    length: float
    """Both are in hundredths of the attempt."""


class Row(Value):
    attempt: Attempt | None = None
    bars: tuple[Bar, ...] = ()
    left_out: int = 0
    decision: RecordedDecision | None = None


def rows_of(timeline: Timeline, only: StepKey | None = None) -> list[Row]:
    """Oldest first. With `only`, just what concerns that step."""
    rows = (
        _of_attempt(each, only) if isinstance(each, Attempt) else Row(decision=each)
        for each in in_order(timeline)
    )
    return [
        row
        for row in rows
        if only is None
        or row.bars
        or (row.decision and (row.decision.job, row.decision.step) == only)
    ]


def _of_attempt(attempt: Attempt, only: StepKey | None) -> Row:
    tries = [each for each in attempt.steps if only in (None, (each.job, each.step))]
    by_urgency = sorted(
        range(len(tries)), key=lambda i: tries[i].status in ("succeeded", "skipped")
    )
    last = attempt.ended_at or (now() if attempt.status == "running" else None)
    last = last or max((each.ended_at or each.started_at or "" for each in tries), default=None)
    span = milliseconds_between(attempt.started_at, last) or 1

    def bar(made: Try) -> Bar:
        began = made.started_at or made.ended_at
        start = min(99, max(0, 100 * (milliseconds_between(attempt.started_at, began) or 0) / span))
        length = 100 * (milliseconds_between(began, made.ended_at or last) or 0) / span
        took = milliseconds_between(made.started_at, made.ended_at)
        return Bar(made, took, round(start, 1), round(min(100 - start, max(1, length)), 1))

    bars = tuple(bar(tries[index]) for index in sorted(by_urgency[:_MOST_TRIES]))
    return Row(attempt, bars, len(tries) - len(bars))
