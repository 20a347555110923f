"""The gates that a run is waiting at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from swamp_core.definition.workflow import GateTask, StepKey, Workflow
from swamp_core.family.relatives import child_of
from swamp_core.instants import Instant, milliseconds_between
from swamp_core.refusals import Gate
from swamp_core.results import or_none
from swamp_core.run.history import Commit, commit
from swamp_core.run.record import Run, RunRef, StepRun
from swamp_core.run.templates import templates_of
from swamp_core.run.transitions import map_steps, start_clock
from swamp_core.world import World


def waiting_gates(run: Run, workflow: Workflow | None, now: Instant) -> Iterator[Gate]:
    """Deadlines come from the definition, so without one no gate is expired."""
    waiting = [] if run.outcome else run.steps_in("waiting_approval")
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
            has_deadline=timeout is not None,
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


def children_with_early_clocks(run: Run, began: Instant, world: World) -> list[RunRef]:
    """Those that asked during the attempt. The operator hears of them only as the run suspends."""
    gates = (gate for gate in gates_below(run, world, began) if gate.run != run.ref)
    fresh = (gate for gate in gates if gate.has_deadline and (gate.asked_at or "") >= began)
    return list(dict.fromkeys(gate.run for gate in fresh))


def clocks_restarted(child: Run, began: Instant, now: Instant) -> Commit | None:
    def restarted(_: StepKey, step: StepRun) -> StepRun:
        is_fresh = step.status == "waiting_approval" and (step.started_at or "") >= began
        return start_clock(step, now) if is_fresh else step

    return commit(child, map_steps(child, restarted)) if child.status == "suspended" else None
