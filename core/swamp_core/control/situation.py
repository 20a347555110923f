"""The facts about a run from which its next action is worded."""

from __future__ import annotations

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.control.approved_prompts import check_approvals_above
from swamp_core.control.resume import ResumeOptions, ResumePlan, plan_resume
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.family.gates import gates_below
from swamp_core.family.rejection import is_given_up, steps_over_a_rejection
from swamp_core.family.relatives import descendants, is_superseded, readable_run
from swamp_core.instants import Instant
from swamp_core.refusals import (
    ACCEPTED,
    GivenUp,
    Purpose,
    Refusal,
    RetryOutlook,
    Situation,
    UnfinishedWork,
    WrongStatus,
)
from swamp_core.results import is_successful, or_none
from swamp_core.retry.withheld import inputs_needed_again
from swamp_core.run import transitions
from swamp_core.run.record import Run
from swamp_core.schemas import coerce
from swamp_core.validation.checks import load_workflow
from swamp_core.world import World


def situation_of(
    run: Run, world: World, now: Instant, workflow: Workflow | None = None
) -> Situation:
    """`workflow` saves loading and checking the definition again, where the caller has it."""
    if root := readable_run(run.root, world) if run.ancestors else None:
        return Situation(
            run.ref, run.status, situation_of(root, world, now), is_superseded(run, world)
        )
    if run.status not in ("failed", "suspended"):
        return Situation(run.ref, run.status)
    # A child that was resumed by itself may have crashed, and its parent waits for that.
    below = descendants((step for _, step in run.steps() if step.child_run), world)
    crashed = next((child.ref for child in below if child.status == "interrupted"), None)
    situation = Situation(run.ref, run.status, interrupted_child=crashed)
    if run.status == "suspended":
        current = or_none(load_workflow(run.workflow_id, world)) if run.resume_inputs else None
        return replace(
            situation,
            has_unknown_steps=bool(run.steps_in("unknown")),
            has_rejected_child=bool(steps_over_a_rejection(run, world)),
            gates=tuple(gates_below(run, world, now)),
            inputs_needed=inputs_needed_again(current, run, world) if current else (),
        )
    if not run.failed_steps():
        return situation
    loaded = Success(workflow) if workflow else load_workflow(run.workflow_id, world)
    if not is_successful(loaded):
        return replace(situation, retry=RetryOutlook(refusal=loaded.failure()))
    return _with_retry(
        situation,
        transitions.rename_workflow(run, loaded.unwrap().name),
        loaded.unwrap(),
        world,
        now,
    )


def _with_retry(
    situation: Situation, run: Run, workflow: Workflow, world: World, now: Instant
) -> Situation:
    """All that is said of a retry comes from the planner that `resume` itself uses."""

    def plan(gate: StepKey | None, *, keep: bool = False) -> Result[ResumePlan, Refusal]:
        job, step = gate or (None, None)
        options = ResumeOptions(step, job, keep_succeeded=keep, presumes_inputs=True)
        return plan_resume(workflow, run, options, world, now)

    gate, planned, situation = None, plan(None), replace(situation, run=run.ref)
    if not is_successful(planned) and isinstance(unfinished := planned.failure(), UnfinishedWork):
        planned = plan(gate := unfinished.rejected_gate)
    if not is_successful(planned):
        return replace(situation, retry=RetryOutlook(gate, planned.failure()))
    repeats = planned.unwrap().preview.repeats()
    has_parts = any(step.for_each_template or step.child_run for _, step in run.steps_in("failed"))
    keeping = or_none(plan(gate, keep=True)) if repeats and has_parts else None
    return replace(
        situation,
        retry=RetryOutlook(
            gate, None, repeats, bool(keeping and keeping.preview.repeats() < repeats)
        ),
        inputs_needed=inputs_needed_again(workflow, planned.unwrap().launch.run, world),
    )


def check_status(run: Run, purpose: Purpose, world: World, now: Instant) -> Result[Run, Refusal]:
    if run.status in ACCEPTED[purpose]:
        return Success(run)
    return Failure(WrongStatus(purpose, run.ref, run.status, situation_of(run, world, now)))


def plan_asked_resume(
    workflow: Workflow, run: Run, options: ResumeOptions, world: World, now: Instant
) -> Result[ResumePlan, Refusal]:
    """An operator's own. If it is of a child, the runs above have a say too."""
    if run.status == "suspended" and is_given_up(run, world):
        return Failure(GivenUp(run.ref, situation_of(run, world, now)))
    return (
        check_status(run, options.purpose, world, now)
        .bind(lambda _: check_approvals_above(run, coerce(workflow.inputs, options.inputs), world))
        .bind(lambda _: plan_resume(workflow, run, options, world, now))
    )
