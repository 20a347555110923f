"""A rejection stops every run above the gate, and abandons the children that wait beside it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.family.relatives import child_of, descendants, lineage, nested_steps, was_replaced
from swamp_core.instants import Instant
from swamp_core.run import transitions
from swamp_core.run.record import Run, RunRef, StepRun
from swamp_core.world import World


def holds_a_rejection(run: Run, world: World) -> bool:
    return any(step.is_rejected for _, step in nested_steps(run, world))


def steps_over_a_rejection(run: Run, world: World) -> list[StepKey]:
    """The steps that wait for a child in which a gate has since been rejected."""
    if run.status not in ("suspended", "running"):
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
    """The run at its end. A step whose child is suspended is pending again, with that abandoned."""

    def released(_: StepKey, step: StepRun) -> StepRun:
        is_waiting = step.status in ("running", "pending") and step.is_under_way
        child = child_of(step, world) if is_waiting else None
        if not (step.child_run and child and child.status == "suspended"):
            return step
        link = replace(step.child_run, is_abandoned=True, is_recovered=False)
        return transitions.reset_step(step, link)

    return transitions.end_by_rejection(transitions.map_steps(run, released), now)


def suspended_below(steps: Iterable[StepRun], world: World) -> list[RunRef]:
    return [run.ref for run in descendants(steps, world) if run.status == "suspended"]


def children_to_cancel(run: Run, world: World) -> list[RunRef]:
    """The suspended runs below one that was cancelled or rejected: their gates must not wait on."""
    steps = (step for _, step in run.steps_in("pending", "running", "unknown") if step.child_run)
    if run.status != "cancelled":
        steps = (step for step in steps if step.child_run and step.child_run.is_abandoned)
    return suspended_below(steps, world)


def is_abandoned(run: Run, world: World) -> bool:
    """Whether a run above it has given it up. It should be cancelled, but a crash may intervene."""
    return was_replaced(run, world) or any(
        _has_given_up(parent, child.ref) for child, parent in pairwise(lineage(run, world))
    )


def _has_given_up(parent: Run, child: RunRef) -> bool:
    """A failed step is another matter: the operator has resumed its child by itself."""
    has_ended = parent.status == "cancelled" or (
        parent.status == "failed" and any(step.is_rejected for _, step in parent.steps())
    )
    return any(
        link.run.run_id == child.run_id and (link.is_abandoned or has_ended)
        for _, step in parent.steps_in("pending", "running", "unknown")
        if (link := step.child_run)
    )
