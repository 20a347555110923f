"""An approval covers what its prompt said, so a resume's inputs may not change a kept one."""

from __future__ import annotations

from collections.abc import Iterator

from returns.result import Failure, Result, Success

from swamp_core.control.plan_time_evaluator import PlanTimeEvaluator
from swamp_core.definition.workflow import GateTask, Step, StepKey, WorkflowTask
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.expression.secrecy import scope_paths
from swamp_core.expression.template import reads_any
from swamp_core.family.gates import current_workflow
from swamp_core.family.relatives import child_of, nested_key
from swamp_core.refusals import ApprovalOutdated, Refusal
from swamp_core.results import or_none
from swamp_core.retry.withheld import overridden_paths
from swamp_core.run import transitions
from swamp_core.run.record import Run, StepRun
from swamp_core.run.templates import templates_of
from swamp_core.schemas import coerce
from swamp_core.values import KeyPath, deep_merge
from swamp_core.world import World


def check_approvals_cover(
    launch: Launch, before: Run, supplied: frozenset[KeyPath], world: World
) -> Result[Launch, Refusal]:
    """`launch` is after the reset, with the new inputs. Gates in kept children count too."""
    for template, gate in _outdated(launch, before, supplied, world):
        asks_again = template if before.status == "failed" else None
        return Failure(ApprovalOutdated(before.ref, gate, asks_again))
    return Success(launch)


def _outdated(
    launch: Launch, before: Run, supplied: frozenset[KeyPath], world: World
) -> Iterator[tuple[StepKey, StepKey]]:
    """Each such gate, after the template of this run that holds it."""
    if not supplied:
        return
    templates, now = templates_of(launch.workflow, launch.run), PlanTimeEvaluator(launch, world)
    then = PlanTimeEvaluator(
        Launch(launch.workflow, launch.run, Inputs(before.inputs, launch.inputs.secret)), world
    )
    for key, steps in templates.members(launch.run).items():
        template = templates.by_key[key]
        approved = [step for step in steps if step.status == "succeeded" and step.approval_decision]
        if approved and _may_change(template, supplied):
            is_as_stored = not _may_change(template, before.withheld_inputs())
            if changed := _changed(key, steps, now, then if is_as_stored else None):
                yield key, StepKey(key.job, changed)
        elif isinstance(template.task, WorkflowTask) and _may_change(template, supplied):
            for step in steps:
                caller = StepKey(key.job, step.step_name)
                yield from (
                    (key, nested_key(caller, gate)) for gate in _in_child(key.job, step, now, world)
                )


def _may_change(template: Step, inputs: frozenset[KeyPath]) -> bool:
    task = template.task
    own = (
        task.prompt
        if isinstance(task, GateTask)
        else task.inputs
        if isinstance(task, WorkflowTask)
        else None
    )
    return reads_any([own, template.for_each and template.for_each.collection], scope_paths(inputs))


def _changed(
    template: StepKey, steps: list[StepRun], now: PlanTimeEvaluator, then: PlanTimeEvaluator | None
) -> str | None:
    """The first that would ask something new. What data or an edit has changed does not count."""
    if (prompts := or_none(now.prompts(template))) is None:
        return template.step
    asked = set(((then and or_none(then.prompts(template))) or {}).values())
    asked.update(step.approval_prompt or "" for step in steps)
    not_approved = {step.step_name for step in steps if step.status in ("skipped", "pending")}
    return next(
        (name for name, text in prompts.items() if text not in asked and name not in not_approved),
        None,
    )


def _in_child(job: str, step: StepRun, parent: PlanTimeEvaluator, world: World) -> Iterator[str]:
    is_kept = step.status != "pending" or step.is_under_way
    child = child_of(step, world) if is_kept else None
    if child is None or (workflow := current_workflow(child, world)) is None:
        return
    overrides = coerce(workflow.inputs, parent.child_overrides(job, step, child))
    supplied = overridden_paths(child.inputs, overrides)
    inputs = Inputs(deep_merge(child.inputs, overrides), frozenset(child.secret_inputs))
    launch = Launch(workflow, transitions.withhold_inputs(child, supplied), inputs)
    yield from (gate.step for _, gate in _outdated(launch, child, supplied, world))
