"""The commits that open and close an attempt."""

from __future__ import annotations

from typing import Literal

from swamp_core.execution.launch import Launch
from swamp_core.execution.state import State
from swamp_core.instants import Instant
from swamp_core.run import transitions
from swamp_core.run.changes import Adopted, AttemptEnded, AttemptStarted, Decided
from swamp_core.run.history import Commit, commit
from swamp_core.run.record import Run


def opening_commit(
    launch: Launch, started: AttemptStarted, *, pid: int, journal_id: str, log_file: str
) -> Commit:
    """It holds the reset, so a resume that is refused or cannot be saved resets nothing."""
    opened = transitions.open_run(launch.run, pid=pid, journal_id=journal_id, log_file=log_file)
    if launch.before:
        return commit(launch.before, opened, started)
    return Commit((Adopted(launch.run), *commit(launch.run, opened, started).changes), opened)


def attempt_started(launch: Launch, by: str, now: Instant, log_position: int) -> AttemptStarted:
    command: Literal["run", "resume"] = "resume" if launch.before else "run"
    return AttemptStarted(now, command, by, launch.overridden, log_position)


def closing_commit(
    state: State, ended: Run, now: Instant, cancelled_by: str | None = None
) -> Commit:
    cancel = Decided("cancel", now, cancelled_by, ended.cancel_reason)
    decided = (cancel,) if ended.status == "cancelled" else ()
    return commit(state.live.to_run(), ended, *decided, AttemptEnded(now, ended.status))
