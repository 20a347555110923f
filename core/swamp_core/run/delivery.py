"""How far a step's call to a worker has got."""

from __future__ import annotations

from typing import Literal, TypeAlias

from swamp_core.run.changes import ProcessStarted
from swamp_core.run.observation import Whereabouts
from swamp_core.values import Value

Stage: TypeAlias = Literal["queued", "running", "stopping", "ended", "refused", "stopped", "lost"]
"""`refused` never ran. The last two have no outcome: its worker ended it part-way, or was lost."""


class DeliveryStatus(Value):
    stage: Stage
    worker: str | None = None
    host: str | None = None
    process: ProcessStarted | None = None
    """Its latest, if that was on this host."""
    result: bytes | None = None
    has_output: bool = False
    """That no owner has taken yet."""


def whereabouts_of(status: DeliveryStatus | None) -> Whereabouts:
    """A delivery that is absent was never taken, since one that was stays while its step waits."""
    if status is None:
        return Whereabouts(can_be_adopted=True)
    is_unheard = status.stage in ("stopping", "lost")
    return Whereabouts(
        status.host, status.worker, not is_unheard and status.stage != "stopped", is_unheard
    )
