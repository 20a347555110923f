"""A run's changes, read as a timeline of attempts and decisions."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

import msgspec
from msgspec import field
from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.changes import (
    Action,
    Adopted,
    AttemptEnded,
    AttemptStarted,
    Change,
    Decided,
    Expanded,
    FinallyStarted,
    OwnerLost,
    RunChanged,
    StepChanged,
    decision_on,
)
from swamp_core.run.history import fold
from swamp_core.run.record import Run, RunStatus, Status, StepRun
from swamp_core.values import Value


class Try(Value, kw_only=True):
    """One execution of a step, or a skip, which has no number."""

    job: str
    step: str
    number: int | None = field(default=None, name="try")
    status: Status
    started_at: Instant | None = None
    ended_at: Instant | None = None
    error: str | None = None
    last_lines: tuple[str, ...] = ()


class Attempt(Value, kw_only=True):
    number: int
    command: Literal["run", "resume"]
    by: str | None = None
    started_at: Instant | None = None
    ended_at: Instant | None = None
    status: RunStatus
    inputs: tuple[str, ...]
    """The names of those that it overrode."""
    steps: tuple[Try, ...]
    """What it tried or skipped, and not what it kept."""


class RecordedDecision(Value):
    action: Action
    at: Instant | None = None
    by: str | None = None
    reason: str | None = None
    job: str | None = None
    step: str | None = None


class Timeline(Value):
    """Both lists are oldest first."""

    run_id: str
    attempts: tuple[Attempt, ...]
    decisions: tuple[RecordedDecision, ...]


def timeline_of(changes: Iterable[Change], run: Run) -> Timeline:
    """`run` is how it reads now, which says whether an attempt with no end is still going on."""
    reader = _Reader()
    for change in changes:
        reader.read(change)
    if run.status != "running":
        reader.end(None, "interrupted")
    attempts = zip(reader.attempts, reader.tries, strict=True)
    listed = tuple(replace(attempt, steps=tuple(tries.values())) for attempt, tries in attempts)
    return Timeline(run.id, listed, tuple(reader.decisions))


def in_order(timeline: Timeline) -> Iterator[Attempt | RecordedDecision]:
    """As they happened. A decision that comes with a resume is before its attempt."""
    decisions = deque(timeline.decisions)
    for attempt in timeline.attempts:
        began = attempt.started_at or ""
        while decisions and attempt.number > 1 and (decisions[0].at or "") <= began:
            yield decisions.popleft()
        yield attempt
    yield from decisions


def log_span(changes: Iterable[Change], number: int) -> tuple[int, int | None] | None:
    """Where an attempt's lines begin and end. One of swamp's shares those of the attempt before."""
    reader = _Reader()
    for change in changes:
        reader.read(change)
    if not 1 <= number <= len(positions := reader.log_positions):
        return None
    start = positions[number - 1]
    return start, next((later for later in positions[number:] if later > start), None)


def as_an_attempt_left_it(changes: Sequence[Change], number: int) -> Run | None:
    """For a run that has had a later attempt since. Those of swamp count too."""
    reader = _Reader()
    for index, change in enumerate(changes):
        reader.read(change)
        if len(reader.attempts) > number:
            return fold(changes[:index])
    return None


_Tries: TypeAlias = dict[tuple[StepKey, int], Try]
"""By step and number, which is 0 for a skip."""


class _Reader:
    def __init__(self) -> None:
        self.attempts: list[Attempt] = []
        self.tries: list[_Tries] = []
        self.log_positions: list[int] = []
        self.decisions: list[RecordedDecision] = []
        self._counts: Counter[StepKey] = Counter()
        self._unfinished: dict[StepKey, _Tries] = {}
        """For each try that has begun and not ended, the tries of the last attempt that had it."""
        self._known: dict[StepKey, StepRun] = {}
        self._is_cancelled = False
        self._is_in_finally = False
        """After a rejection or a cancel, its tries join those of the last attempt."""

    @property
    def _is_running(self) -> bool:
        return bool(self.attempts) and self.attempts[-1].status == "running"

    def read(self, change: Change) -> None:
        match change:
            case AttemptStarted(at, command, by, inputs, log_position):
                self._begin(command, by, at, inputs, log_position)
            case AttemptEnded(at, status):
                self.end(at, status)
            case FinallyStarted():
                self._is_in_finally = bool(self.attempts)
            case OwnerLost():
                self.end(None, "interrupted")
            case Decided():
                self.decisions.append(RecordedDecision(*msgspec.structs.astuple(change)))
            case StepChanged(job, step, _, last_lines):
                self._step(StepKey(job, step.step_name), step, last_lines)
            case Expanded(job, replaces, steps):
                begun = (s for s in steps if isinstance(s, StepRun) and s.status != "pending")
                for name in {*replaces} - {step.step_name for step in begun}:
                    self._unfinished.pop(StepKey(job, name), None)
            case RunChanged():
                self._is_cancelled = change.status == "cancelled"
            case Adopted(run) if run.status != "pending":
                self._adopt(run)
            case _:
                pass

    def end(self, at: Instant | None, status: RunStatus) -> None:
        if not (self._is_running or self._is_in_finally):
            return
        if self._is_running:
            self.attempts[-1] = replace(self.attempts[-1], ended_at=at, status=status)
        self._is_in_finally = False
        for slot, each in self.tries[-1].items() if status in ("interrupted", "cancelled") else ():
            if each.status == "running":
                self.tries[-1][slot] = replace(each, status="unknown")

    def _begin(
        self,
        command: Literal["run", "resume"],
        by: str | None,
        at: Instant | None,
        inputs: tuple[str, ...],
        log_position: int,
    ) -> None:
        self.end(None, "interrupted")
        number = len(self.attempts) + 1
        self.attempts.append(
            Attempt(
                number=number,
                command=command,
                by=by,
                started_at=at,
                status="running",
                inputs=inputs,
                steps=(),
            )
        )
        self.tries.append({})
        self.log_positions.append(log_position)

    def _step(self, key: StepKey, step: StepRun, last_lines: tuple[str, ...] = ()) -> None:
        was, self._known[key] = self._known.get(key), step
        home = self._unfinished.pop(key, None)
        latest, is_executing = (key, self._counts[key]), self._is_running or self._is_in_finally
        if step.status == "pending" or step.is_marked_done:
            # A method that was never called, or only a guard's, made no try of the step.
            is_released = self._is_in_finally and step.child_run
            is_current = is_executing and home is self.tries[-1] and not is_released
            if home and is_current and home[latest].status == "running":
                del home[latest]
                self._counts[key] -= 1
            return
        earlier = home[latest] if home else None
        if is_executing:
            home = self.tries[-1]
        if home is None or (was and was.status == "unknown" and step.status == "unknown"):
            return
        if earlier is None and step.status != "skipped":
            self._counts[key] += 1
        home[key, 0 if step.status == "skipped" else self._counts[key]] = Try(
            job=key.job,
            step=key.step,
            number=None if step.status == "skipped" else self._counts[key],
            status=step.status,
            started_at=earlier.started_at if earlier else step.started_at,
            ended_at=step.completed_at,
            error=step.error,
            last_lines=step.last_lines or last_lines,
        )
        if step.status in ("running", "waiting_approval"):
            self._unfinished[key] = home

    def _adopt(self, run: Run) -> None:
        """What someone else did can only be inferred, from the steps that are new in the record."""
        news = [(key, step) for key, step in run.steps() if self._is_news(key, step)]
        decided = [(key, made) for key, step in news if (made := step.approval_decision)]
        tried = []
        for key, step in news:
            if (
                step.approval_decision and key in self._unfinished
            ):  # It was asked in an attempt of ours.
                self._step(key, step)
            else:
                tried.append((key, step))
        if tried or not self.attempts:
            is_first = not self.attempts
            began = (
                run.started_at
                if is_first
                else min(filter(None, (s.started_at for _, s in tried)), default=None)
            )
            by, position = (
                run.initiated_by if is_first else None,
                max(self.log_positions, default=0),
            )
            self._begin("run" if is_first else "resume", by, began, (), position)
        for key, step in tried:
            self._step(key, step)
        for key, made in decided:
            self.read(decision_on(key, made))
        if run.status == "cancelled" and not self._is_cancelled:
            self.read(Decided("cancel", run.completed_at, reason=run.cancel_reason))
        self._is_cancelled = run.status == "cancelled"
        if run.status not in ("running", "pending"):
            self.end(run.completed_at, run.status)

    def _is_news(self, key: StepKey, step: StepRun) -> bool:
        if step.status == "pending" or (known := self._known.get(key)) is None:
            return step.status != "pending"
        return (step.started_at, step.completed_at) != (known.started_at, known.completed_at)
