"""The facts about a run from which its next action is worded."""

from __future__ import annotations

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.control.resume import ResumeOptions, ResumePlan, plan_resume
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.execution.exclusion import check_exclusion
from swamp_core.family.gates import gates_below
from swamp_core.family.rejection import steps_over_a_rejection
from swamp_core.family.relatives import descendants, is_superseded, readable_run
from swamp_core.instants import Instant
from swamp_core.refusals import (
    ACCEPTED,
    Purpose,
    Refusal,
    RetryOutlook,
    RunClosed,
    Situation,
    UnfinishedWork,
    WrongStatus,
)
from swamp_core.results import is_successful, or_none
from swamp_core.retry.withheld import inputs_needed_again
from swamp_core.run import transitions
from swamp_core.run.record import Run
from swamp_core.validation.checks import load_workflow
from swamp_core.world import World


def situation_of(
    run: Run, world: World, now: Instant, workflow: Workflow | None = None
) -> Situation:
    """`workflow` saves loading and checking the definition again, where the caller has it."""
    if root := readable_run(run.root, world) if run.ancestors else None:
        return Situation(
            run.ref,
            run.status,
            situation_of(root, world, now),
            is_superseded(run, world),
            bool(run.is_closed),
        )
    if run.status not in ("failed", "suspended"):
        return Situation(run.ref, run.status, is_closed=bool(run.is_closed))
    # A child that was resumed by itself may have crashed, and its parent waits for that.
    below = descendants((step for _, step in run.steps_with_a_child()), world)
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
        planned = plan_resume(workflow, run, options, world, now)
        return planned.bind(lambda made: check_exclusion(made.launch, world).map(lambda _: made))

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
            gate,
            None,
            repeats,
            bool(keeping and keeping.preview.repeats() < repeats),
            planned.unwrap().preview.all_handlers(),
        ),
        inputs_needed=inputs_needed_again(workflow, planned.unwrap().launch.run, world),
    )


def check_status(run: Run, purpose: Purpose, world: World, now: Instant) -> Result[Run, Refusal]:
    if run.is_closed:
        return Failure(RunClosed(run.ref))
    if run.status in ACCEPTED[purpose]:
        return Success(run)
    return Failure(WrongStatus(purpose, run.ref, run.status, situation_of(run, world, now)))
