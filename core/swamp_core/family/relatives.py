"""A run's children and ancestors. One whose record is gone or damaged is passed over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.results import or_none
from swamp_core.run.log_lines import LogLine
from swamp_core.run.record import ApprovalDecision, Run, RunRef, Status, StepRun
from swamp_core.values import Value
from swamp_core.world import World

NESTING = " > "


class FailureCause(Value):
    path: StepKey
    """From the run that was asked about, as in `call > build`."""
    run: RunRef
    step: StepKey
    error: str
    last_lines: tuple[str, ...]
    decision: ApprovalDecision | None
    """If it is a gate that was rejected."""


def readable_run(ref: RunRef, world: World) -> Run | None:
    return or_none(world.run(ref))


def child_of(step: StepRun, world: World) -> Run | None:
    return readable_run(step.child_run.run, world) if step.child_run else None


def descendants(steps: Iterable[StepRun], world: World) -> Iterator[Run]:
    """The runs below these steps that have not succeeded, each parent before its children."""
    frontier, seen = list(steps), set()
    while frontier:
        step = frontier.pop()
        child = None if step.status == "succeeded" else child_of(step, world)
        if child and child.id not in seen and child.status != "succeeded":
            seen.add(child.id)
            yield child
            frontier += (inner for _, inner in child.steps_with_a_child())


def nested_key(caller: StepKey, inner: str) -> StepKey:
    """A child's step is keyed by its path, as in `call > build`."""
    return StepKey(caller.job, f"{caller.step}{NESTING}{inner}")


def nested_line(caller: StepKey, line: LogLine) -> LogLine:
    return replace(line, key=nested_key(caller, line.key.step) if line.key else caller)


def nested_steps(
    run: Run, world: World, status: Status | None = None, below: frozenset[str] = frozenset()
) -> Iterator[tuple[StepKey, StepRun]]:
    """Its steps at every depth: all, or those with that status."""
    for job in run.jobs:
        for step in job.steps:
            if status in (None, step.status):
                yield StepKey(job.job_name, step.step_name), step
            if step.child_run and (child := child_of(step, world)) and child.id not in below:
                for inner, stored in nested_steps(child, world, status, below | {run.id}):
                    yield nested_key(StepKey(job.job_name, step.step_name), inner.step), stored


def failed_so_far(run: Run, world: World) -> Iterator[tuple[StepKey, StepRun]]:
    """Its failed steps, and those of the children that it waits for."""
    for key, step in run.steps_in("failed", "running"):
        if step.is_failure:
            yield key, step
        elif step.status == "running" and (child := child_of(step, world)):
            yield from ((nested_key(key, k.step), s) for k, s in failed_so_far(child, world))


def is_superseded(run: Run, world: World) -> bool:
    """Whether a retry of its parent has started another child in its place."""
    parent = readable_run(run.ancestors[-1], world) if run.ancestors else None
    links = [step.child_run for _, step in parent.steps() if step.child_run] if parent else []
    keeps_links = bool(links or (parent and parent.is_redacted))  # swamp drops them as it saves.
    return keeps_links and all(link.run.run_id != run.id for link in links)


def lineage(run: Run, world: World) -> Iterator[Run]:
    """The run, its parent, and so on up to the root."""
    yield run
    yield from filter(None, (readable_run(ref, world) for ref in reversed(run.ancestors)))


def was_replaced(run: Run, world: World) -> bool:
    """Whether a retry has replaced it, or a run that it is nested in."""
    return any(is_superseded(each, world) for each in lineage(run, world))


def causes_of_failure(run: Run, world: World) -> Iterator[FailureCause]:
    """A workflow step stands for the steps that have failed inside it, if any have."""
    for key, step in run.steps_in("failed", "running"):
        child = child_of(step, world) if step.status == "running" or step.is_failure else None
        inner = list(causes_of_failure(child, world)) if child and child.id != run.id else []
        yield from (replace(each, path=nested_key(key, each.path.step)) for each in inner)
        if step.is_failure and not inner:
            yield FailureCause(
                key, run.ref, key, step.error or "", step.last_lines or (), step.approval_decision
            )
