"""Everything that `resume` decides, for a run of any status and for its children."""

from msgspec.structs import replace
from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core.control.foresight import Foresight
from swamp_core.control.selection import check_status
from swamp_core.definition.inputs import coerce
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.execution.children import retries
from swamp_core.execution.signals import ContinueChild
from swamp_core.instants import Instant
from swamp_core.refusals import (
    AwaitingApproval,
    BadRequest,
    ChildRefused,
    InputsNeeded,
    ItemDisplaced,
    Purpose,
    Refusal,
    RunOwned,
    UnknownOutcome,
)
from swamp_core.retry.plan import RetryPlan, plan_continuation, plan_retry
from swamp_core.retry.preview import Preview
from swamp_core.retry.withheld import inputs_needed_again, overridden_paths
from swamp_core.run import transitions
from swamp_core.run.gates import waiting_gates
from swamp_core.run.launch import Launch, check_inputs
from swamp_core.run.record import Run, StepRun
from swamp_core.validation.checks import load_workflow
from swamp_core.values import Document, KeyPath, Value, deep_merge
from swamp_core.world import World, child_of


class ResumeOptions(Value):
    from_step: str | None = None
    job: str | None = None
    inputs: Document = {}
    keep_succeeded: bool = False


class ResumePlan(Value):
    launch: Launch
    preview: Preview


def plan_resume(
    workflow: Workflow, run: Run, options: ResumeOptions, world: World, now: Instant
) -> Result[ResumePlan, Refusal]:
    if options.job is not None and options.from_step is None:
        return Failure(
            BadRequest("--job says which job the --from step is in, so it needs --from.")
        )
    run = transitions.rename_workflow(run, workflow.name)
    overrides = coerce(workflow.inputs, options.inputs)
    supplied = overridden_paths(run.inputs, overrides)

    def plan(inputs: Document) -> Result[ResumePlan, Refusal]:
        withholding = transitions.withhold_inputs(run, supplied)
        foresight = Foresight(Launch(workflow, withholding, inputs), world)
        return Result.do(
            ResumePlan(Launch(workflow, retry.run, inputs), replace(retry.preview, children=below))
            for retry in _plan_reset(workflow, withholding, options, supplied, foresight, now)
            for _ in _check_inputs_supplied(workflow, retry.run, supplied, world)
            for _ in _check_no_failure_displaced(retry, foresight)
            for _ in _check_no_live_child(run, retry, world)
            for below in _plan_children(retry.run, foresight, world, now)
        )

    purpose: Purpose = "resume" if options.from_step is None else "resume --from"
    merged = deep_merge(run.inputs, overrides)
    return (
        check_status(run, purpose, world, now)
        .bind(lambda _: check_inputs(workflow, merged, excused=run.resume_inputs))
        .bind(plan)
    )


def plan_child(
    call: ContinueChild, child: Run, world: World, now: Instant
) -> Result[ResumePlan | None, Refusal]:
    """None if the child has ended, and its parent is to adopt the outcome."""
    has_ended = ("succeeded",) if call.retries else ("succeeded", "failed", "cancelled")
    if child.status in has_ended:
        return Success(None)
    options = ResumeOptions(inputs=call.overrides, keep_succeeded=call.retries)
    return load_workflow(child.workflow_id, world).bind(
        lambda workflow: plan_resume(workflow, child, options, world, now)
    )


def _plan_reset(
    workflow: Workflow,
    run: Run,
    options: ResumeOptions,
    supplied: frozenset[KeyPath],
    foresight: Foresight,
    now: Instant,
) -> Result[RetryPlan, Refusal]:
    if run.status == "failed":
        return plan_retry(
            workflow,
            run,
            from_step=options.from_step,
            job=options.job,
            keep_succeeded=options.keep_succeeded,
            overridden=supplied,
            still_matches=foresight.still_matches,
        )
    if unknown := run.steps_in("unknown"):
        return Failure(UnknownOutcome(run.ref, tuple(key for key, _ in unknown)))
    gates = list(waiting_gates(run, workflow, now))
    expired = frozenset(StepKey(gate.job, gate.step) for gate in gates if gate.is_expired)
    if gates and not expired:
        return Failure(AwaitingApproval((*run.ancestors, run.ref)[0], tuple(gates)))
    return plan_continuation(workflow, run, expired)


def _check_inputs_supplied(
    workflow: Workflow, run: Run, supplied: frozenset[KeyPath], world: World
) -> Result[Run, Refusal]:
    names = inputs_needed_again(workflow, run, world.catalog, supplied)
    return Failure(InputsNeeded(run.ref, names)) if names else Success(run)


def _check_no_failure_displaced(retry: RetryPlan, foresight: Foresight) -> Result[Run, Refusal]:
    """Objects are named by position, so removing a failed one hands its name to a neighbour."""
    for template, step in retry.owed:
        if foresight.is_displaced(template, step, retry.members[template]):
            key = StepKey(template.job, step.step_name)
            return Failure(ItemDisplaced(retry.run.ref, key, template.step))
    return Success(retry.run)


def _check_no_live_child(before: Run, retry: RetryPlan, world: World) -> Result[Run, Refusal]:
    """Someone may be resuming the old child directly, and a new one would run beside it."""
    for template in retry.reset_set.entries | retry.reset_set.dependents:
        for step in retry.members[template]:
            child = child_of(step, world)
            if child and child.status == "running":
                key = StepKey(template.job, step.step_name)
                return Failure(ChildRefused(before.ref, key, RunOwned(child.ref)))
    return Success(before)


def _plan_children(
    run: Run, foresight: Foresight, world: World, now: Instant
) -> Result[tuple[Preview, ...], Refusal]:
    previews = []
    for key, step in run.steps_in("running", "pending"):
        planned = _plan_child_of(key.job, step, foresight, world, now)
        if not is_successful(planned):
            return Failure(ChildRefused(run.ref, key, planned.failure()))
        if plan := planned.unwrap():
            previews.append(plan.preview)
    return Success(tuple(previews))


def _plan_child_of(
    job: str, step: StepRun, foresight: Foresight, world: World, now: Instant
) -> Result[ResumePlan | None, Refusal]:
    if step.child_run is None:
        return Success(None)

    def plan(child: Run | None) -> Result[ResumePlan | None, Refusal]:
        if child is None:
            return Success(None)
        call = ContinueChild(child.ref, foresight.child_overrides(job, step), retries(step, child))
        return plan_child(call, child, world, now)

    return world.archive.run(step.child_run.run).bind(plan)
