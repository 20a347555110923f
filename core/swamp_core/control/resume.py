"""Everything that `resume` decides, for a run of any status and for its children."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.advice.wording import explain
from swamp_core.control.approved_prompts import asking_afresh, check_approvals_cover
from swamp_core.control.finally_jobs import without_old_inputs
from swamp_core.control.left_on_workers import check_deliveries_stand
from swamp_core.control.pasts import run_with_its_past
from swamp_core.control.plan_time_evaluator import PlanTimeEvaluator
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.children import retries, without_nulls
from swamp_core.execution.exclusion import can_wait_out, check_exclusion
from swamp_core.execution.launch import Launch, check_inputs, check_workers_can_be_used
from swamp_core.execution.signals import ChildStopped, ChildWaits, ContinueChild, Outcome, Raised
from swamp_core.family.gates import waiting_gates
from swamp_core.family.rejection import steps_over_a_rejection, suspended_below
from swamp_core.family.relatives import child_of, descendants, nested_steps, readable_run
from swamp_core.instants import Instant
from swamp_core.refusals import (
    ACCEPTED,
    AwaitingApproval,
    ChildRefused,
    InputsNeeded,
    ItemDisplaced,
    Purpose,
    Refusal,
    RunOwned,
    UnknownOutcome,
    WrongStatus,
)
from swamp_core.results import all_of, is_successful
from swamp_core.retry.marking import Marking
from swamp_core.retry.plan import RetryPlan, plan_continuation, plan_retry
from swamp_core.retry.preview import Preview, ReplacedChild
from swamp_core.retry.structure import check_kinds_of_step
from swamp_core.retry.withheld import inputs_needed_again, overridden_paths
from swamp_core.run import transitions
from swamp_core.run.history import Commit
from swamp_core.run.record import Run, RunRef, StepRun
from swamp_core.schemas import coerce
from swamp_core.validation.checks import load_workflow
from swamp_core.values import Document, KeyPath, Value, deep_merge, value_at
from swamp_core.world import World


class ResumeOptions(Value):
    from_step: str | None = None
    job: str | None = None
    inputs: Document = {}
    keep_succeeded: bool = False
    presumes_inputs: bool = False
    """For advice: plans as if every input that must be given again were."""
    only: tuple[str, ...] = ()
    mark_done: tuple[str, ...] = ()
    reason: str | None = None
    acknowledges_unknown: bool = False
    were_unknown: frozenset[StepKey] | None = None
    """None unless this resume also recovers the run, or a child."""

    @property
    def purpose(self) -> Purpose:
        if self.from_step is not None or self.only:
            return "resume --only" if self.only else "resume --from"
        if self.acknowledges_unknown:
            return "resume --acknowledge-unknown"
        return "resume --mark-done" if self.mark_done else "resume"

    def for_a_child(self, inputs: Document, *, retries: bool) -> ResumeOptions:
        recovering = None if self.were_unknown is None else frozenset[StepKey]()
        return ResumeOptions(
            None, None, inputs, retries, self.presumes_inputs, were_unknown=recovering
        )


class ResumePlan(Value):
    launch: Launch
    preview: Preview
    replaced: tuple[RunRef, ...] = ()
    """The suspended children that it replaces, which are to be cancelled."""
    recovered_children: tuple[Commit, ...] = ()


def plan_resume(
    workflow: Workflow, run: Run, options: ResumeOptions, world: World, now: Instant
) -> Result[ResumePlan, Refusal]:
    stored, run = run, transitions.rename_workflow(run, workflow.name)
    if run.status not in ACCEPTED[options.purpose]:
        return Failure(WrongStatus(options.purpose, run.ref, run.status))
    if (adopting := steps_over_a_rejection(run, world)) and options.mark_done:
        return Failure(WrongStatus("resume --mark-done", run.ref, run.status))
    overrides = coerce(workflow.inputs, options.inputs)
    supplied = overridden_paths(run.inputs, overrides)

    def plan(inputs: Inputs) -> Result[ResumePlan, Refusal]:
        withholding = transitions.withhold_inputs(run, supplied)
        for path in withholding.withheld_inputs():
            world.secrets.learn("resume input", value_at(inputs.values, path))
        if adopting:
            launch = Launch(workflow, withholding, inputs, stored, tuple(overrides))
            return _plan_adoption(launch, adopting, options, supplied, world)
        evaluator = PlanTimeEvaluator(Launch(workflow, withholding, inputs), world)
        return Result.do(
            _resume_plan(
                Launch(workflow, retry.run, inputs, stored, tuple(overrides)), retry, below, world
            )
            for reset in _plan_reset(workflow, withholding, options, supplied, evaluator, now)
            for after in Success(asking_afresh(workflow, run_with_its_past(reset, world), supplied))
            for retry in Success(replace(reset, run=after))
            for _ in check_kinds_of_step(workflow, retry.run)
            for _ in check_workers_can_be_used(workflow, world)
            for _ in check_deliveries_stand(workflow, retry.run, run, overrides, world)
            for _ in _check_inputs_supplied(workflow, retry.run, options, supplied, world)
            for _ in check_approvals_cover(
                Launch(workflow, retry.run, inputs), run, supplied, world
            )
            for _ in _check_no_failure_displaced(retry, evaluator)
            for _ in _check_old_children_at_rest(retry, world)
            for below in _plan_children(retry.run, options, evaluator, world, now)
        )

    merged, unstored = deep_merge(run.inputs, overrides), run.withheld_inputs()
    return check_inputs(workflow, merged, world, unstored, run.secret_inputs, run.inputs).bind(plan)


def _plan_adoption(
    launch: Launch,
    adopting: Collection[StepKey],
    options: ResumeOptions,
    supplied: frozenset[KeyPath],
    world: World,
) -> Result[ResumePlan, Refusal]:
    """A gate below was rejected. All that is left is to record that, and run the `finally` jobs.

    A child is given no inputs for that, so a step of it that lacks one fails, as after `reject`.
    """
    workflow, run = launch.workflow, launch.run

    def plan(retry: RetryPlan) -> ResumePlan:
        steps = tuple(step for step in retry.preview.reset if (step.job, step.step) in adopting)
        preview = replace(retry.preview, reset=steps, undecided=())
        return ResumePlan(without_old_inputs(launch, world, supplied), preview)

    asking = replace(options, presumes_inputs=True) if run.ancestors else options
    return Result.do(
        plan(retry)
        for _ in check_kinds_of_step(workflow, run)
        for retry in plan_continuation(workflow, run, frozenset())
        for _ in _check_inputs_supplied(workflow, run, asking, supplied, world)
        for _ in check_approvals_cover(launch, launch.before or run, supplied, world)
    )


def continue_child(
    key: StepKey, call: ContinueChild, world: World, now: Instant
) -> Launch | Outcome:
    """The child is planned again when its step is reached, since it may have changed by then."""
    child = readable_run(call.run, world)
    if child is None:
        return ChildWaits(key)
    planned = _plan_continued(call, child, ResumeOptions(), world, now)
    if is_successful(planned):
        plan = planned.unwrap()
        return plan.launch if plan else ChildStopped(key, child)
    is_final = child.status == "failed"
    return Raised(key, explain(planned.failure()).message) if is_final else ChildWaits(key)


def _plan_continued(
    call: ContinueChild, child: Run, above: ResumeOptions, world: World, now: Instant
) -> Result[ResumePlan | None, Refusal]:
    """None if the child has ended, and its parent is to adopt the outcome."""
    has_ended = ("succeeded",) if call.retries else ("succeeded", "failed", "cancelled")
    if child.status in has_ended:
        return Success(None)

    def plan(workflow: Workflow) -> Result[ResumePlan, Refusal]:
        inputs = without_nulls(call.overrides, workflow.inputs)
        options = above.for_a_child(inputs, retries=call.retries)
        return plan_resume(workflow, child, options, world, now)

    return load_workflow(child.workflow_id, world).bind(plan)


def _plan_reset(
    workflow: Workflow,
    run: Run,
    options: ResumeOptions,
    supplied: frozenset[KeyPath],
    evaluator: PlanTimeEvaluator,
    now: Instant,
) -> Result[RetryPlan, Refusal]:
    marking = Marking(options.mark_done, options.job, now, options.were_unknown or frozenset())
    if run.status == "failed":
        return plan_retry(
            workflow,
            run,
            from_step=options.from_step,
            job=options.job,
            keep_succeeded=options.keep_succeeded,
            only=options.only,
            marking=marking,
            overridden=supplied,
            still_matches=evaluator.still_matches,
        )
    if unknown := run.steps_in("unknown"):
        return Failure(UnknownOutcome(run.ref, tuple(key for key, _ in unknown)))
    gates = list(waiting_gates(run, workflow, now))
    expired = frozenset(StepKey(gate.job, gate.step) for gate in gates if gate.is_expired)

    def unless_it_must_wait(retry: RetryPlan) -> Result[RetryPlan, Refusal]:
        still = dict(retry.run.steps_in("waiting_approval"))
        waiting = tuple(gate for gate in gates if (gate.job, gate.step) in still)
        # A gate cannot be answered until its run is recovered, so it must not hold that up.
        if waiting and not expired and options.were_unknown is None and not run.deliveries():
            return Failure(AwaitingApproval(run.root, waiting))
        return Success(retry)

    return plan_continuation(workflow, run, expired, marking).bind(unless_it_must_wait)


def _check_inputs_supplied(
    workflow: Workflow, run: Run, options: ResumeOptions, supplied: frozenset[KeyPath], world: World
) -> Result[Run, Refusal]:
    names = inputs_needed_again(workflow, run, world, supplied)
    if not names or options.presumes_inputs:
        return Success(run)
    given = (name for name in inputs_needed_again(workflow, run, world) if name not in names)
    return Failure(InputsNeeded(run.ref, names, tuple(given)))


def _check_no_failure_displaced(
    retry: RetryPlan, evaluator: PlanTimeEvaluator
) -> Result[Run, Refusal]:
    """Objects are named by position, so removing a failed one hands its name to a neighbour."""
    for template in sorted(retry.must_keep_failed_items):
        if step := next(evaluator.displaced(template, retry.members[template]), None):
            key = StepKey(template.job, step.step_name)
            return Failure(ItemDisplaced(retry.run.ref, key, template.step))
    return Success(retry.run)


def _reset_child_steps(retry: RetryPlan) -> Iterator[tuple[StepKey, StepRun]]:
    for each in retry.step_resets:
        if each.is_reset and each.before.child_run:
            yield StepKey(each.job, each.before.step_name), each.before


def _check_old_children_at_rest(retry: RetryPlan, world: World) -> Result[Run, Refusal]:
    """An old child may have been resumed by itself, and a new one would run beside its steps."""
    for key, step in _reset_child_steps(retry):
        for child in descendants([step], world):
            if child.status in ("running", "interrupted"):
                crashed = WrongStatus("resume", child.ref, child.status)
                cause = RunOwned(child.ref) if child.status == "running" else crashed
                return Failure(ChildRefused(retry.run.ref, key, cause))
    return Success(retry.run)


def _resume_plan(
    launch: Launch, retry: RetryPlan, below: tuple[ResumePlan, ...], world: World
) -> ResumePlan:
    """With the children that go on in place, and those that new ones replace."""
    links = [
        (key, step, step.child_run)
        for key, step in retry.run.steps_with_a_child()
        if step.child_run
    ]
    going_on = {link.run for _, _, link in links if not link.is_abandoned}
    abandoned = ((key, step) for key, step, link in links if link.is_abandoned)
    replaced, suspended = [], [ref for plan in below for ref in plan.replaced]
    for key, step in (*_reset_child_steps(retry), *abandoned):
        if (child := child_of(step, world)) and child.ref not in going_on:
            done = (k.step for k, inner in nested_steps(child, world) if _did_work(inner))
            replaced.append(ReplacedChild(*key, tuple(done)))
            suspended += suspended_below([step], world)
    children = tuple(plan.preview for plan in below)
    preview = replace(retry.preview, children=children, replaced_children=tuple(replaced))
    if sent := retry.run.deliveries():
        steps = (
            replace(s, reason="on-worker") if (s.job, s.step) in sent else s for s in preview.reset
        )
        preview = replace(preview, reset=tuple(steps))
    return ResumePlan(launch, preview, tuple(suspended))


def _did_work(step: StepRun) -> bool:
    """A workflow step does none of its own."""
    return step.status == "succeeded" and step.child_run is None


def _plan_children(
    run: Run, options: ResumeOptions, evaluator: PlanTimeEvaluator, world: World, now: Instant
) -> Result[tuple[ResumePlan, ...], Refusal]:
    plans = (
        _plan_child_of(key.job, step, options, evaluator, world, now).alt(
            partial(ChildRefused, run.ref, key)
        )
        for key, step in run.steps_in("running", "pending")
        if step.child_run and not run.outcome
    )
    return all_of(plans).map(lambda planned: tuple(filter(None, planned)))


def _plan_child_of(
    job: str,
    step: StepRun,
    options: ResumeOptions,
    evaluator: PlanTimeEvaluator,
    world: World,
    now: Instant,
) -> Result[ResumePlan | None, Refusal]:
    if step.child_run is None or step.child_run.is_abandoned:
        return Success(None)

    def plan(child: Run | None) -> Result[ResumePlan | None, Refusal]:
        if child is None:
            return Success(None)
        overrides = evaluator.child_overrides(job, step, child)
        call = ContinueChild(child.ref, overrides, retries(step, child))
        return _plan_continued(call, child, options, world, now).bind(
            partial(_if_not_excluded, world)
        )

    return world.run(step.child_run.run).bind(plan)


def _if_not_excluded(world: World, child: ResumePlan | None) -> Result[ResumePlan | None, Refusal]:
    if child is None or is_successful(checked := check_exclusion(child.launch, world)):
        return Success(child)
    return Success(child) if can_wait_out(checked.failure()) else Failure(checked.failure())
