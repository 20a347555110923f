"""How a stored run reads: `interrupted` and `unknown` are derived here, never stored."""

from __future__ import annotations

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.changes import ProcessStarted
from swamp_core.run.journal import may_have_crashed, replay
from swamp_core.run.record import FINISHED, Run
from swamp_core.run.transitions import (
    cancel_run,
    interrupt_run,
    lose_step,
    map_steps,
    still_running,
)
from swamp_core.values import Value


class Whereabouts(Value):
    """Where a step with no recorded outcome ran, as a store that many hosts share knows it."""

    host: str | None = None
    worker: str | None = None
    can_be_adopted: bool = False
    """No worker has taken it, or one still runs it, or its result is waiting."""
    may_be_running: bool = False
    """Its worker has not said that it has stopped."""


class Observation(Value):
    run: Run
    processes: tuple[ProcessStarted, ...] = ()
    """The processes that its unknown steps started on this host."""
    has_complete_journal: bool = True
    """False if its journal is missing or damaged, so that even a pending step may have run."""
    whereabouts: dict[StepKey, Whereabouts] = {}

    @property
    def to_be_adopted(self) -> set[StepKey]:
        return {key for key, where in self.whereabouts.items() if where.can_be_adopted}


class Journal(Value):
    """As a store finds it beside a record. A missing one is empty."""

    content: bytes = b""
    is_held: bool = False
    """An owner holds it, and so is alive."""


def observe(record: Run, journal: Journal, pid_is_alive: bool = False) -> Observation:
    """`pid_is_alive` counts only for a run of swamp's, which keeps no journal."""
    replayed = replay(record, journal.content)
    run = replayed.run if replayed else record
    is_stale_cancel = record.status == "cancelled" and bool(journal.content or record.journal_id)
    if not (may_have_crashed(record) or is_stale_cancel):
        return Observation(_at_rest(run))
    if replayed or (journal.is_held and record.journal_id):
        owner_is_alive = journal.is_held
    else:
        has_ended = record.status in ("failed", "cancelled")
        owner_is_alive = not has_ended and pid_is_alive
    if owner_is_alive and record.status != "interrupted":
        return Observation(still_running(run), has_complete_journal=replayed is not None)
    if record.status == "failed" and replayed is None and _is_complete(run):
        return Observation(run)
    run = without_its_owner(run)
    unknown = dict(run.steps_in("unknown"))
    processes = tuple(p for p in replayed.processes if p.key in unknown) if replayed else ()
    return Observation(run, processes, has_complete_journal=bool(replayed and replayed.is_whole))


def without_its_owner(run: Run) -> Run:
    return _losing_steps(run if run.status in ("interrupted", "cancelled") else interrupt_run(run))


def stopped(run: Run, now: Instant, is_cancel: bool, reason: str | None) -> Run:
    """How a run reads once it has been stopped part-way."""
    return _losing_steps(cancel_run(run, now, reason) if is_cancel else interrupt_run(run))


def _is_complete(run: Run) -> bool:
    return all(step.status in FINISHED for _, step in run.steps())


def _at_rest(run: Run) -> Run:
    if run.status == "cancelled":
        return _losing_steps(run)
    if run.status == "suspended" and any(step.is_in_flight for _, step in run.steps_in("running")):
        return map_steps(run, lambda _, step: lose_step(step) if step.is_in_flight else step)
    return run


def _losing_steps(run: Run) -> Run:
    return map_steps(run, lambda _, step: lose_step(step) if step.status == "running" else step)
