"""Which run a command means. With several candidates, none is ever picked."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.control.listing import Listing
from swamp_core.family.relatives import lineage, readable_run, was_replaced
from swamp_core.instants import Instant
from swamp_core.refusals import (
    ACCEPTED,
    AmbiguousRun,
    NoCandidate,
    NoRuns,
    Purpose,
    Refusal,
    RunNotFound,
    UnknownWorkflow,
)
from swamp_core.run.record import RunRef
from swamp_core.run.summary import RunSummary, newest_first
from swamp_core.world import World


def select_run(
    workflow: str, listing: Listing, purpose: Purpose, world: World, now: Instant
) -> Result[RunRef, Refusal]:
    """An unreadable record refuses the selection, since it may be the run that is meant."""
    if listing.unreadable:
        return Failure(listing.unreadable[0])
    candidates = [r for r in listing.runs if r.status in ACCEPTED[purpose] and not r.is_closed]
    if purpose not in ("cancel", "recover"):
        candidates = [run for run in candidates if not _was_replaced(run, world)]
    if candidates:
        return _the_only([_fit_to_list(run, world) for run in candidates], purpose)
    if not listing.runs:
        return Failure(NoRuns(workflow))
    from swamp_core.control.situation import situation_of  # It loads the planner.

    latest = newest_first(listing.runs)[0]
    run = readable_run(latest.ref, world)
    return Failure(
        NoCandidate(purpose, workflow, latest, situation_of(run, world, now) if run else None)
    )


def select_latest(workflow: str, listing: Listing) -> Result[RunRef, Refusal]:
    """For reading, which an unreadable record does not stop."""
    if listing.runs:
        return Success(newest_first(listing.runs)[0].ref)
    return Failure(listing.unreadable[0] if listing.unreadable else NoRuns(workflow))


def choose_not_found_error(as_run: Refusal, as_workflow: Refusal) -> Refusal:
    """For a name that fits neither a run nor a workflow."""
    is_far_off = isinstance(as_workflow, UnknownWorkflow) and not (
        as_workflow.closest or as_workflow.problems
    )
    return as_workflow if isinstance(as_run, RunNotFound) and not is_far_off else as_run


def select_by_prefix(
    listing: Listing, prefix: str, workflow: str | None
) -> Result[RunRef, Refusal]:
    for record in listing.unreadable:
        if prefix and f"workflow-run-{prefix}" in record.path:
            return Failure(record)
    matches = [run for run in listing.runs if prefix and run.run_id.startswith(prefix)]
    return _the_only(matches, None) if matches else Failure(RunNotFound(prefix, workflow))


def _was_replaced(summary: RunSummary, world: World) -> bool:
    run = readable_run(summary.ref, world) if summary.parent_run_id else None
    return run is not None and (
        was_replaced(run, world) or any(above.is_closed for above in lineage(run, world))
    )


def _fit_to_list(run: RunSummary, world: World) -> RunSummary:
    return replace(run, inputs=world.secrets.redactor("output").value(run.inputs, run.inputs))


def _the_only(runs: Sequence[RunSummary], purpose: Purpose | None) -> Result[RunRef, Refusal]:
    if len(runs) == 1:
        return Success(runs[0].ref)
    newest = tuple(newest_first(list(runs))[: limits.LISTED_IN_A_MESSAGE])
    return Failure(AmbiguousRun(purpose, newest, len(runs) - len(newest)))
