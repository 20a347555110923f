"""Holds a resume to the plan that the operator was shown."""

from __future__ import annotations

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.control.notes import Resumption
from swamp_core.control.resume import ResumePlan
from swamp_core.refusals import PlanChanged, Refusal
from swamp_core.results import or_none
from swamp_core.values import digest
from swamp_core.world import World


def digest_of_plan(plan: ResumePlan, about: Resumption, world: World) -> str:
    """It changes with the plan, the run, its later runs, and any workflow that it may execute."""
    run = plan.launch.before or plan.launch.run
    children = (child.workflow_name for _, step in run.steps() if (child := step.child))
    drafts = (
        or_none(world.draft(n)) for n in dict.fromkeys((plan.launch.workflow.name, *children))
    )
    workflows = world.reachable_from(draft.workflow for draft in drafts if draft)
    shown = [replace(plan.preview, inputs_needed=()), about.age, about.warnings]
    return digest([shown, run.status, run.attempt_count, workflows], salt=run.id)


def check_as_shown(
    plan: ResumePlan, about: Resumption, shown: str | None, world: World
) -> Result[None, Refusal]:
    if shown is None or shown == digest_of_plan(plan, about, world):
        return Success(None)
    return Failure(PlanChanged(plan.launch.run.ref))
