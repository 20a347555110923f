"""Which run a command means. With several candidates, none is ever picked."""

from collections.abc import Sequence

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.advice.next_action import next_action
from swamp_core.instants import Instant
from swamp_core.refusals import (
    AmbiguousRun,
    NoCandidate,
    Purpose,
    Refusal,
    RunNotFound,
    UnreadableRecord,
    WrongStatus,
)
from swamp_core.run.record import Run, RunRef, RunStatus
from swamp_core.run.summary import RunSummary, newest_first
from swamp_core.values import Value
from swamp_core.world import World, readable_run

ACCEPTED: dict[Purpose, tuple[RunStatus, ...]] = {
    "resume": ("failed", "suspended"),
    "resume --from": ("failed",),
    "approve": ("suspended",),
    "reject": ("suspended",),
    "cancel": ("running", "pending", "suspended", "interrupted"),
    "recover": ("interrupted", "cancelled"),
}


class Listing(Value):
    runs: list[RunSummary]
    unreadable: list[UnreadableRecord]


def select_run(
    workflow: str, listing: Listing, purpose: Purpose, world: World, now: Instant
) -> Result[RunRef, Refusal]:
    """An unreadable record refuses the selection, since it may be the run that is meant."""
    if listing.unreadable:
        return Failure(listing.unreadable[0])
    candidates = [run for run in listing.runs if run.status in ACCEPTED[purpose]]
    if candidates:
        return _the_only(candidates, purpose)
    latest = next(iter(newest_first(listing.runs)), None)
    run = readable_run(latest.ref, world) if latest else None
    return Failure(
        NoCandidate(purpose, workflow, latest, next_action(run, world, now) if run else ())
    )


def select_by_prefix(
    listing: Listing, prefix: str, workflow: str | None
) -> Result[RunRef, Refusal]:
    for record in listing.unreadable:
        if prefix and f"workflow-run-{prefix}" in record.path:
            return Failure(record)
    matches = [run for run in listing.runs if prefix and run.run_id.startswith(prefix)]
    return _the_only(matches, None) if matches else Failure(RunNotFound(prefix, workflow))


def check_status(run: Run, purpose: Purpose, world: World, now: Instant) -> Result[Run, Refusal]:
    if run.status in ACCEPTED[purpose]:
        return Success(run)
    return Failure(WrongStatus(purpose, run.ref, run.status, next_action(run, world, now)))


def _the_only(runs: Sequence[RunSummary], purpose: Purpose | None) -> Result[RunRef, Refusal]:
    if len(runs) == 1:
        return Success(runs[0].ref)
    newest = tuple(newest_first(list(runs))[: limits.LISTED_CANDIDATES])
    return Failure(AmbiguousRun(purpose, newest, len(runs) - len(newest)))
