"""A suspended child that its parent has given up is cancelled, so that its gate waits no more."""

from __future__ import annotations

from swamp_core.control.cancellation import cancelled
from swamp_core.control.resume import ResumePlan
from swamp_core.family.rejection import children_to_cancel
from swamp_core.instants import Instant
from swamp_core.run.history import Commit
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Value
from swamp_core.world import World


class Abandoned(Value):
    children: tuple[RunRef, ...]
    reason: str


def abandoned_by(ended: Run, world: World) -> Abandoned:
    what = "cancelled" if ended.status == "cancelled" else "rejected"
    return Abandoned(tuple(children_to_cancel(ended, world)), f"its parent run was {what}")


def replaced_by_a_retry(plan: ResumePlan) -> Abandoned:
    return Abandoned(plan.replaced, "a retry of its parent run replaced it")


def abandonment(child: Run, by: str, reason: str, now: Instant) -> Commit | None:
    """None if someone has gone on with it meanwhile."""
    return cancelled(child, by, reason, now) if child.status == "suspended" else None
