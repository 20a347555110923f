"""Cancelling runs that have no owner, and the children that go with them."""

from __future__ import annotations

from typing import Literal

from returns.result import Failure, Result, Success

from swamp_core.control.situation import check_status
from swamp_core.family.relatives import descendants
from swamp_core.instants import Instant
from swamp_core.refusals import ACCEPTED, CannotCancel, Refusal, WrongStatus
from swamp_core.run.changes import Decided, ProcessStarted
from swamp_core.run.history import Commit, commit
from swamp_core.run.observation import Observation, stopped
from swamp_core.run.record import Run, RunRef
from swamp_core.run.summary import RunSummary, newest_first
from swamp_core.values import Value
from swamp_core.world import World


class CancelPlan(Value):
    commit: Commit
    processes: tuple[ProcessStarted, ...]
    """Those that its dead owner left, which are to be ended first."""


def plan_cancel(
    seen: Observation, by: str, reason: str | None, may_close: bool, world: World, now: Instant
) -> Result[CancelPlan, Refusal]:
    """`may_close` allows a failed run, which only an operator who names it can mean."""

    def plan(run: Run) -> Result[CancelPlan, Refusal]:
        if run.status in ("running", "pending"):
            return Failure(CannotCancel(run.ref, "swamp owns it", run.pid))
        if not seen.has_complete_journal:  # A cancelled record could not say so to `recover`.
            return Failure(CannotCancel(run.ref, "its journal is incomplete"))
        return Success(CancelPlan(cancelled(run, by, reason, now), seen.processes))

    if may_close and seen.run.status == "failed":
        return Success(CancelPlan(cancelled(seen.run, by, reason, now), ()))
    return check_status(seen.run, "cancel", world, now).bind(plan)


def check_attempt(run: Run, shown: int | None) -> Result[Run, Refusal]:
    """A cancel that was meant for one attempt must not stop or close the next."""
    if shown in (None, run.attempt_count):
        return Success(run)
    return Failure(CannotCancel(run.ref, "it has been resumed"))


def cancelled(run: Run, by: str, reason: str | None, now: Instant) -> Commit:
    after = stopped(run, now, is_cancel=True, reason=reason)
    return commit(run, after, Decided("cancel", now, by, reason))


def cancelled_with(run: Run, world: World) -> list[RunRef]:
    """The runs below a cancelled one that have not ended, each parent before its children."""
    steps = (step for _, step in run.steps_in("unknown", "running", "pending"))
    return [child.ref for child in descendants(steps, world) if child.status in ACCEPTED["cancel"]]


def all_to_cancel(runs: list[RunSummary]) -> list[RunRef]:
    """Oldest first, so that a parent stops before it can take its child's end for a failure."""
    return [run.ref for run in reversed(newest_first(runs)) if run.status in ACCEPTED["cancel"]]


def verdict_among_many(refusal: Refusal | None) -> Literal["cancelled", "had ended", "refused"]:
    """A run of `all_to_cancel` may have ended meanwhile, or been cancelled with its parent."""
    if isinstance(refusal, WrongStatus):
        return "cancelled" if refusal.status == "cancelled" else "had ended"
    return "refused" if refusal else "cancelled"
