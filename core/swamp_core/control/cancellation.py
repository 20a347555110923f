"""Cancelling a run that has no owner."""

from returns.result import Failure, Result, Success

from swamp_core.control.selection import check_status
from swamp_core.instants import Instant
from swamp_core.refusals import CannotCancel, Refusal
from swamp_core.run.observation import Observation, stopped
from swamp_core.run.record import Run
from swamp_core.world import World


def cancel(
    seen: Observation, reason: str | None, world: World, now: Instant
) -> Result[Run, Refusal]:
    def record(run: Run) -> Result[Run, Refusal]:
        if run.status in ("running", "pending"):
            return Failure(CannotCancel(run.ref, "swamp owns it", run.pid))
        if not seen.is_accounted_for:  # A cancelled record could not say so to `recover`.
            return Failure(CannotCancel(run.ref, "it is not accounted for"))
        return Success(stopped(run, now, is_cancel=True, reason=reason))

    return check_status(seen.run, "cancel", world, now).bind(record)
