"""A rejection stops every run above the gate, and abandons the children that wait beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.family.relatives import (
    child_of,
    descendants,
    lineage,
    nested_steps,
    readable_run,
    was_replaced,
)
from swamp_core.instants import Instant
from swamp_core.run import transitions
from swamp_core.run.record import Run, RunRef, StepRun
from swamp_core.world import World


def holds_a_rejection(run: Run, world: World) -> bool:
    return any(step.is_rejected for _, step in nested_steps(run, world))


def steps_over_a_rejection(run: Run, world: World) -> list[StepKey]:
    """The steps that wait for a child in which a gate has since been rejected."""
    if run.status not in ("suspended", "running") or run.outcome:
        return []
    waiting = ((key, step) for key, step in run.steps_in("running", "pending") if step.is_under_way)
    return [key for key, step in waiting if step.waits_for_child and _is_rejected(step, world)]


def _is_rejected(step: StepRun, world: World) -> bool:
    child = child_of(step, world)
    if child is None or child.status == "suspended":
        return bool(child and steps_over_a_rejection(child, world))
    is_being_retried = step.child_run and step.child_run.retried_failure == child.completed_at
    return child.status == "failed" and not is_being_retried and holds_a_rejection(child, world)


def rejected(run: Run, world: World, now: Instant) -> Run:
    """The run at its end. A step that waited for a child is pending again.

    A suspended child is abandoned. The outcome of any other is adopted if the run is retried.
    """

    def released(_: StepKey, step: StepRun) -> StepRun:
        is_waiting = step.status in ("running", "pending") and step.is_under_way
        child = child_of(step, world) if is_waiting else None
        if not (step.child_run and child):
            return step
        is_suspended = child.status == "suspended"
        link = replace(step.child_run, is_abandoned=is_suspended, is_recovered=not is_suspended)
        return transitions.reset_step(step, link)

    return transitions.end_by_rejection(transitions.map_steps(run, released), now)


def suspended_below(steps: Iterable[StepRun], world: World) -> list[RunRef]:
    return [run.ref for run in descendants(steps, world) if run.status == "suspended"]


def children_to_cancel(run: Run, world: World) -> list[RunRef]:
    """The suspended runs below one that was cancelled or rejected: their gates must not wait on."""
    steps = (
        step
        for _, step in run.steps_in("pending", "running", "unknown", "failed")
        if (link := step.child_run)
        and (link.is_abandoned or (run.status == "cancelled" and step.status != "failed"))
    )
    return suspended_below(steps, world)


def is_stopped_by_a_rejection(ref: RunRef, world: World) -> bool:
    """One of its own or, though it has yet to record that, one in a child."""
    run = readable_run(ref, world)
    if run is None or run.status != "failed":
        return bool(run and steps_over_a_rejection(run, world))
    return any(step.is_rejected for _, step in run.steps_in("failed"))


def is_abandoned(
    run: Run, world: World, has_stopped: Callable[[RunRef], bool] | None = None
) -> bool:
    """It should be cancelled, but a crash may intervene, or its parent's resume is yet to come."""
    return was_replaced(run, world) or is_given_up(run, world, has_stopped)


def is_given_up(
    run: Run, world: World, has_stopped: Callable[[RunRef], bool] | None = None
) -> bool:
    """By a run above it. A failed step is another matter: its child may be resumed by itself.

    `has_stopped` is `is_stopped_by_a_rejection`, from a caller that remembers its answers.
    """
    has_stopped = has_stopped or partial(is_stopped_by_a_rejection, world=world)
    return any(
        link.is_abandoned
        or parent.status == "cancelled"
        or parent.outcome
        or has_stopped(parent.ref)
        for child, parent in pairwise(lineage(run, world))
        for _, step in parent.steps_in("pending", "running", "unknown")
        if (link := step.child_run) and link.run.run_id == child.id
    )
