"""A run's attempts and decisions as text, in the order in which they happened."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from swamp_core.instants import duration, milliseconds_between
from swamp_core.run.attempts import Attempt, RecordedDecision, Timeline, Try, in_order
from swamp_core.run.changes import decision_in_words
from swamp_shell.cli import render
from swamp_shell.cli.render import Branch
from swamp_shell.cli.terminal import Channel
from swamp_shell.text import printable


def timeline_lines(timeline: Timeline, out: Channel) -> Iterator[str]:
    yield out.paint(printable(f"Run {timeline.run_id}"), "bold")
    for each in in_order(timeline):
        yield from _attempt(each, out) if isinstance(each, Attempt) else [_decision(each, out)]


def _attempt(attempt: Attempt, out: Channel) -> Iterator[str]:
    by = f" by {attempt.by}" if attempt.by else ""
    inputs = f", with new {', '.join(attempt.inputs)}" if attempt.inputs else ""
    opening = printable(
        f"{attempt.started_at or ''}  Attempt {attempt.number}: {attempt.command}{by}{inputs}"
    )
    took = duration(milliseconds_between(attempt.started_at, attempt.ended_at))
    yield f"{out.mark(attempt.status)} {opening}  {attempt.status}  {took}".rstrip()
    yield from render.tree(map(partial(_try, out=out), attempt.steps))


def _try(each: Try, out: Channel) -> Branch:
    number = f"try {each.number}" if each.number else ""
    took = duration(milliseconds_between(each.started_at, each.ended_at))
    label = render.words(f"{each.job}/{each.step}", number, each.status, took, each.error or "")
    shown = () if each.status == "succeeded" else each.last_lines
    printed = tuple(Branch(out.paint(printable(line), "dim")) for line in shown)
    return Branch(f"{out.mark(each.status)} {label}", printed)


def _decision(made: RecordedDecision, out: Channel) -> str:
    what = f"{made.job}/{made.step}" if made.step else "The run"
    told = f"{made.at or ''}  {what} {decision_in_words(made.action, made.by)}"
    return (
        f"{out.paint('◆', 'cyan')} {printable(told + (f': {made.reason}' if made.reason else ''))}"
    )
