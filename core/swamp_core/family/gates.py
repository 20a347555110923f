"""The gates that a run is waiting at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from swamp_core.definition.workflow import GateTask, Workflow
from swamp_core.family.relatives import child_of
from swamp_core.instants import Instant, milliseconds_between
from swamp_core.refusals import Gate
from swamp_core.results import or_none
from swamp_core.run.record import Run
from swamp_core.run.templates import templates_of
from swamp_core.world import World


def waiting_gates(run: Run, workflow: Workflow | None, now: Instant) -> Iterator[Gate]:
    """Deadlines come from the definition, so without one no gate is expired."""
    waiting = run.steps_in("waiting_approval")
    templates = templates_of(workflow, run) if workflow and waiting else None
    uses = Counter(key.step for key, _ in waiting)
    for key, step in waiting:
        template = templates.of(key.job, step) if templates else None
        timeout = (
            template.task.timeout if template and isinstance(template.task, GateTask) else None
        )
        waited = milliseconds_between(step.started_at, now) or 0
        yield Gate(
            run.ref,
            key.job,
            key.step,
            step.approval_prompt or "",
            asked_at=step.started_at,
            is_expired=timeout is not None and waited > timeout * 1000,
            needs_job=uses[key.step] > 1,
        )


def current_workflow(run: Run, world: World) -> Workflow | None:
    return or_none(world.draft(run.workflow_id).map(lambda draft: draft.workflow))


def gates_below(run: Run, world: World, now: Instant) -> Iterator[Gate]:
    """The run's own waiting gates, then those of its suspended children at any depth."""
    yield from waiting_gates(run, current_workflow(run, world), now)
    for _, step in run.steps_in("running", "pending"):
        child = child_of(step, world)
        if child and child.status == "suspended":
            yield from gates_below(child, world, now)
