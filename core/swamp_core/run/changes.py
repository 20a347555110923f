"""Every change to a run, as a value. They are kept for good, and are its history."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypeAlias

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.record import (
    FINISHED,
    ApprovalDecision,
    JobRun,
    Pasts,
    Run,
    RunOutcome,
    RunStatus,
    StepRun,
)
from swamp_core.values import Document, KeyPath, Value

Action: TypeAlias = Literal["approve", "reject", "cancel", "recover", "mark-done"]


class NextTry(Value):
    number: int
    of: int
    """Both count within the attempt."""
    in_ms: int


class StepChanged(Value, tag="step"):
    job: str
    step: StepRun
    note: str | None = None
    """Why it was skipped."""
    last_lines: tuple[str, ...] = ()
    """Of what its method printed, if it succeeded. A failed step has its own."""
    next_try: NextTry | None = None
    """Set on a failure that is not its last."""


class JobChanged(Value, tag="job"):
    job: JobRun
    """Without its steps."""


class Expanded(Value, tag="expanded"):
    """A forEach was reached or reset: `steps` take the place of those named in `replaces`."""

    job: str
    replaces: tuple[str, ...]
    steps: tuple[StepRun | str, ...]
    """A name stands for that step as it was, so that what a retry keeps is not written again."""

    @classmethod
    def of(cls, job: str, before: Iterable[StepRun], after: Iterable[StepRun]) -> Expanded:
        old = {step.step_name: step for step in before}
        steps = (
            s.step_name if s.status in FINISHED and old.get(s.step_name) == s else s for s in after
        )
        return cls(job, tuple(old), tuple(steps))

    @property
    def names(self) -> list[str]:
        return [step if isinstance(step, str) else step.step_name for step in self.steps]


class ProcessStarted(Value, tag="process"):
    job: str
    step: str
    group: int
    at: float
    """Seconds since the epoch. A process that began later has only reused the id."""

    @property
    def key(self) -> StepKey:
        return StepKey(self.job, self.step)


class FinallyStarted(Value, tag="finally"):
    """The other jobs have ended, or the run was rejected or cancelled."""

    outcome: RunOutcome
    cancel_reason: str | None = None


class RunChanged(Value, tag="run"):
    """The new values of all the run's own fields that can change."""

    workflow_name: str
    status: RunStatus
    completed_at: Instant | None = None
    attempts: int | None = None
    resume_inputs: tuple[str, ...] = ()
    resume_input_paths: tuple[KeyPath, ...] = ()
    tags: dict[str, str] = {}
    pid: int | None = None
    journal_id: str | None = None
    log_file: str | None = None
    cancel_reason: str | None = None
    workflow_data_artifacts: tuple[Document, ...] | None = None
    past: Pasts = {}
    outcome: RunOutcome | None = None
    was_cancelled: bool | None = None
    is_closed: bool | None = None


class Adopted(Value, tag="adopted"):
    """The whole run: a new one, or a record that someone else has saved, which wins."""

    run: Run


class OwnerLost(Value, tag="owner lost"):
    """The attempt was interrupted. Whoever next changes the run records that."""


class AttemptStarted(Value, tag="attempt started"):
    at: Instant
    command: Literal["run", "resume"]
    by: str
    inputs: tuple[str, ...] = ()
    """The names of those that it overrode."""
    log_position: int = 0


class AttemptEnded(Value, tag="attempt ended"):
    at: Instant
    status: RunStatus


class Decided(Value, tag="decided"):
    """A person's decision. The changes that follow it are its effect."""

    action: Action
    at: Instant | None = None
    by: str | None = None
    reason: str | None = None
    job: str | None = None
    step: str | None = None


Progressed: TypeAlias = StepChanged | JobChanged | Expanded
JournalEntry: TypeAlias = Progressed | ProcessStarted | FinallyStarted | Decided
Cause: TypeAlias = AttemptStarted | AttemptEnded | Decided
Change: TypeAlias = JournalEntry | Cause | RunChanged | Adopted | OwnerLost


def decision_on(gate: StepKey, made: ApprovalDecision, now: Instant | None = None) -> Decided:
    action: Action = "approve" if made.approved else "reject"
    return Decided(action, made.decided_at or now, made.decided_by, made.reason, *gate)


def decision_in_words(action: Action, by: str | None) -> str:
    irregular = {"approve": "approved", "cancel": "cancelled", "mark-done": "marked done"}
    done = irregular.get(action, f"{action}ed")
    return f"{done} by {by}" if by else done
