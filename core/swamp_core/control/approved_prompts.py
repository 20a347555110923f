"""An approval covers what its prompt said, so a resume's inputs may not change a kept one."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import pairwise

from returns.result import Failure, Result, Success

from swamp_core.control.plan_time_evaluator import PlanTimeEvaluator
from swamp_core.definition.workflow import GateTask, Step, StepKey, Workflow, WorkflowTask
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.expression.secrecy import scope_paths
from swamp_core.expression.template import expressions_in, reads_any, whole_expression
from swamp_core.family.gates import current_workflow
from swamp_core.family.relatives import child_of, lineage, nested_key, nested_steps
from swamp_core.refusals import ApprovalOutdated, Refusal
from swamp_core.results import or_none
from swamp_core.retry.withheld import overridden_paths
from swamp_core.run import transitions
from swamp_core.run.record import Run, StepRun
from swamp_core.run.templates import templates_of
from swamp_core.schemas import coerce
from swamp_core.validation.reads import names_under
from swamp_core.values import Document, KeyPath, deep_merge, digest
from swamp_core.world import World

_ALL_INPUTS = frozenset({("inputs",), ("run", "inputs"), ("run",)})


def check_approvals_cover(
    launch: Launch, before: Run, supplied: frozenset[KeyPath], world: World
) -> Result[Launch, Refusal]:
    """`launch` is after the reset, with the new inputs. Gates in kept children count too."""
    for template, gate in _outdated(launch, before, supplied, world):
        asks_again = template if before.status == "failed" else None
        return Failure(ApprovalOutdated(before.ref, gate, asks_again))
    return Success(launch)


def check_approvals_above(child: Run, inputs: Document, world: World) -> Result[Run, Refusal]:
    """A child that is resumed by itself may not replace what was approved, and then passed down."""
    changed: Collection[str] | None = None
    for inner, parent in pairwise(lineage(child, world) if inputs else ()):
        caller = next(((k, s) for k, s in parent.steps() if s.child == inner.ref), None)
        workflow = current_workflow(parent, world)
        if caller is None or workflow is None:
            break
        if changed is None:
            changed = _unlike_those_passed(inputs, child, caller[1], parent)
        templates = templates_of(workflow, parent)
        fed = _inputs_passed_as(changed, templates.of(caller[0].job, caller[1]), parent)
        for key, step in parent.steps_in("succeeded"):
            gate = templates.of(key.job, step) if step.approval_decision else None
            if gate and _may_change(gate, frozenset((name,) for name in fed)):
                return Failure(ApprovalOutdated(parent.ref, key, None))
        changed = fed
    return Success(child)


def _unlike_those_passed(inputs: Document, child: Run, caller: StepRun, parent: Run) -> list[str]:
    passed = caller.child_run.input_digests if caller.child_run else {}
    merged, secret = deep_merge(child.inputs, inputs), {path[0] for path in child.secret_inputs}
    current = child.current_inputs()
    return [
        name
        for name in inputs.keys() - secret
        if merged[name] != current.get(name) and digest(merged[name], parent.id) != passed.get(name)
    ]


def _inputs_passed_as(names: Collection[str], caller: Step | None, parent: Run) -> set[str]:
    """The parent's inputs from which those of its child are made."""
    if not (names and caller and isinstance(task := caller.task, WorkflowTask)):
        return set()
    given = [task.inputs if isinstance(task.inputs, str) else task.inputs.get(n) for n in names]
    if caller.for_each and reads_any(given, frozenset({("self",)})):
        given.append(caller.for_each.collection)
    reads = [path for expression in expressions_in(given) for path in expression.reads]
    alone = whole_expression(task.inputs) if isinstance(task.inputs, str) else None
    if _ALL_INPUTS.intersection(reads) and not (alone and alone.is_plain_path):
        return {*parent.inputs, *parent.resume_inputs}
    return {*names_under(("inputs",), reads), *(names if isinstance(task.inputs, str) else ())}


def asking_afresh(workflow: Workflow, run: Run, supplied: frozenset[KeyPath]) -> Run:
    """A gate that still waits asks again, if the new inputs may change its prompt."""
    if not supplied:
        return run
    templates = templates_of(workflow, run)

    def afresh(key: StepKey, step: StepRun) -> StepRun:
        gate = templates.of(key.job, step) if step.status == "waiting_approval" else None
        is_stale = gate and isinstance(gate.task, GateTask) and _may_change(gate, supplied)
        return transitions.reset_step(step) if is_stale else step

    return transitions.map_steps(run, afresh)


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
            each = template.for_each
            may_grow = each and reads_any(each.collection, scope_paths(supplied))
            has_grown = bool(may_grow) and now.has_new_items(key, steps)
            for step in steps:
                caller = StepKey(key.job, step.step_name)
                gates = _in_child(key.job, step, now, has_grown, world)
                yield from ((key, nested_key(caller, gate)) for gate in gates)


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
    stored = {step.step_name: step for step in steps}
    earlier = (then and or_none(then.prompts(template))) or {}
    asked_of_any = {*earlier.values(), *(step.approval_prompt for step in steps)}

    def is_covered(name: str, text: str) -> bool:
        if (step := stored.get(name)) is None:
            return text in asked_of_any
        return step.status != "succeeded" or text in (step.approval_prompt, earlier.get(name))

    return next((name for name, text in prompts.items() if not is_covered(name, text)), None)


def _in_child(
    job: str, step: StepRun, parent: PlanTimeEvaluator, has_new_siblings: bool, world: World
) -> Iterator[str]:
    """A kept forEach starts no child for a new item, so no gate would ask about that."""
    is_kept = step.status != "pending" or step.is_under_way
    child = child_of(step, world) if is_kept else None
    if child is None or (workflow := current_workflow(child, world)) is None:
        return
    if has_new_siblings:
        yield from (key.step for key, s in nested_steps(child, world) if s.approval_decision)
    overrides = coerce(workflow.inputs, parent.child_overrides(job, step, child))
    supplied = overridden_paths(child.inputs, overrides)
    inputs = Inputs(deep_merge(child.inputs, overrides), frozenset(child.secret_inputs))
    launch = Launch(workflow, transitions.withhold_inputs(child, supplied), inputs)
    yield from (gate.step for _, gate in _outdated(launch, child, supplied, world))
