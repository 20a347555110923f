"""How far a step's call to a worker has got."""

from __future__ import annotations

from typing import Literal, TypeAlias

from swamp_core.run.changes import ProcessStarted
from swamp_core.run.observation import Whereabouts
from swamp_core.values import Value

Stage: TypeAlias = Literal["queued", "running", "stopping", "ended", "refused", "lost"]
"""`refused` never ran. `lost` has no outcome: its worker was lost, or stopped it part-way."""


class DeliveryStatus(Value):
    stage: Stage
    worker: str | None = None
    host: str | None = None
    process: ProcessStarted | None = None
    """Its latest, if that was on this host."""
    result: bytes | None = None


def whereabouts_of(status: DeliveryStatus | None) -> Whereabouts:
    """A delivery that is absent was never taken, since one that was stays while its step waits."""
    if status is None:
        return Whereabouts(can_be_adopted=True)
    return Whereabouts(status.host, status.worker, status.stage not in ("stopping", "lost"))
