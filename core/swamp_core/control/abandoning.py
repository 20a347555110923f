"""A suspended child that its parent has given up is cancelled, so that its gate waits no more."""

from __future__ import annotations

from collections.abc import Sequence

from swamp_core.family.rejection import children_to_cancel
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Value
from swamp_core.world import World


class Abandoned(Value):
    children: tuple[RunRef, ...]
    reason: str


def abandoned_by(ended: Run, world: World) -> Abandoned:
    what = "was cancelled" if ended.status == "cancelled" else "no longer waits for it"
    what = "was rejected" if any(step.is_rejected for _, step in ended.steps_in("failed")) else what
    return Abandoned(tuple(children_to_cancel(ended, world)), f"its parent run {what}")


def replaced_by_a_retry(children: Sequence[RunRef]) -> Abandoned:
    return Abandoned(tuple(children), "a retry of its parent run replaced it")
