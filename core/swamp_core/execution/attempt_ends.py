"""The commits that open and close an attempt."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from swamp_core.execution.launch import Launch
from swamp_core.execution.scheduler import conclude
from swamp_core.execution.state import State
from swamp_core.instants import Instant
from swamp_core.run import transitions
from swamp_core.run.changes import (
    Adopted,
    AttemptEnded,
    AttemptStarted,
    Decided,
    FinallyStarted,
    JournalEntry,
)
from swamp_core.run.history import Commit, commit, differences
from swamp_core.run.observation import stopped
from swamp_core.run.record import Run
from swamp_core.values import Value
from swamp_core.world import World


def opening_commit(
    launch: Launch, started: AttemptStarted, *, pid: int, journal_id: str, log_file: str
) -> Commit:
    """It holds the reset, so a resume that is refused or cannot be saved resets nothing."""
    opened = transitions.open_run(launch.run, pid=pid, journal_id=journal_id, log_file=log_file)
    if launch.before:
        return commit(launch.before, opened, *launch.decisions, started)
    return Commit((Adopted(launch.run), *commit(launch.run, opened, started).changes), opened)


def attempt_started(launch: Launch, by: str, now: Instant, log_position: int) -> AttemptStarted:
    command: Literal["run", "resume"] = "resume" if launch.before else "run"
    return AttemptStarted(now, command, by, launch.overridden, log_position)


class Ended(Value):
    """The run at rest, as the scheduler or a stop has left it. It is not saved yet."""

    before: Run
    run: Run
    decisions: tuple[Decided, ...] = ()


def concluded(state: State, now: Instant, world: World) -> Ended:
    run = state.live.to_run()
    return Ended(run, conclude(state, run, now, world))


def cut_short(state: State, now: Instant, is_cancel: bool, reason: str | None, by: str) -> Ended:
    before = state.live.to_run()
    decisions = (Decided("cancel", now, by, reason),) if is_cancel else ()
    return Ended(before, stopped(before, now, is_cancel, reason), decisions)


def closing_commit(ended: Ended, now: Instant) -> Commit:
    return commit(ended.before, ended.run, *ended.decisions, AttemptEnded(now, ended.run.status))


class FinallyJobs(Value):
    """The rest of an attempt, once its other jobs have ended."""

    entries: tuple[JournalEntry, ...]
    launch: Launch


def finally_jobs_after(ended: Ended, launch: Launch) -> FinallyJobs | None:
    run, before = ended.run, ended.before
    if before.outcome or not launch.workflow.finally_jobs or not (start := finally_start(run)):
        return None
    opened = transitions.open_finally(run, pid=before.pid, journal_id=before.journal_id)
    entries = (*ended.decisions, start, *differences(before, run))
    return FinallyJobs(entries, replace(launch, run=opened))


def finally_commit(decided: Commit, *, pid: int, journal_id: str) -> Commit:
    """A rejection or a cancel of a run at rest, with the run left open for its `finally` jobs."""
    opened = transitions.open_finally(decided.run, pid=pid, journal_id=journal_id)
    start = filter(None, [finally_start(decided.run)])
    return Commit((*decided.changes, *start, *commit(decided.run, opened).changes), opened)


def finally_start(ended: Run) -> FinallyStarted | None:
    match ended.status:
        case "succeeded" | "failed" | "cancelled" as outcome:
            return FinallyStarted(outcome, ended.cancel_reason)
        case _:
            return None
