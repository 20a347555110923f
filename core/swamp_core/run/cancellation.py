"""Cancelling a run that has no owner."""

from returns.result import Failure, Result, Success

from swamp_core.instants import Instant
from swamp_core.refusals import BadRequest, Refusal, UnknownOutcome
from swamp_core.run.observation import Observation, stopped
from swamp_core.run.record import Run
from swamp_core.run.selection import check_status
from swamp_core.world import World


def cancel(
    seen: Observation, reason: str | None, world: World, now: Instant
) -> Result[Run, Refusal]:
    def record(run: Run) -> Result[Run, Refusal]:
        if run.status in ("running", "pending"):
            owner = f"Run {run.id} belongs to swamp itself, in process {run.pid}"
            return Failure(BadRequest(f"{owner}. Cancel it with swamp, or end that process."))
        if not seen.is_accounted_for:  # A cancelled record could not say so to `recover`.
            unknown = tuple(key for key, _ in run.steps_in("unknown"))
            return Failure(UnknownOutcome(run.ref, unknown, is_accounted_for=False))
        return Success(stopped(run, now, is_cancel=True, reason=reason))

    return check_status(seen.run, "cancel", world, now).bind(record)
