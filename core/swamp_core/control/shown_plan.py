"""Holds a resume to the plan that the operator was shown."""

from __future__ import annotations

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.control.notes import Resumption
from swamp_core.control.resume import ResumePlan
from swamp_core.definition.workflow import Workflow, WorkflowTask
from swamp_core.refusals import PlanChanged, Refusal
from swamp_core.results import or_none
from swamp_core.values import digest
from swamp_core.world import World


def digest_of_plan(plan: ResumePlan, about: Resumption, world: World) -> str:
    """It changes with the plan, the run, its later runs, and any workflow that it may execute."""
    run = plan.launch.before or plan.launch.run
    children = [child.workflow_name for _, step in run.steps() if (child := step.child)]
    workflows = _reachable([plan.launch.workflow.name, *children], world)
    shown = [replace(plan.preview, inputs_needed=()), about.age, about.warnings]
    return digest([shown, run.status, run.attempt_count, workflows], salt=run.id)


def check_as_shown(
    plan: ResumePlan, about: Resumption, shown: str | None, world: World
) -> Result[None, Refusal]:
    if shown is None or shown == digest_of_plan(plan, about, world):
        return Success(None)
    return Failure(PlanChanged(plan.launch.run.ref))


def _reachable(names: list[str], world: World) -> dict[str, Workflow | None]:
    found: dict[str, Workflow | None] = {}
    while names:
        if (name := names.pop()) in found:
            continue
        draft = or_none(world.draft(name))
        found[name] = draft.workflow if draft else None
        tasks = (step.task for _, step in draft.workflow.steps()) if draft else ()
        names += (task.workflow for task in tasks if isinstance(task, WorkflowTask))
    return found
