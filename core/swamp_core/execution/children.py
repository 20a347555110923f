"""From a `workflow` task to a child run, new or continued."""

import uuid
from typing import TypeVar

from returns.result import Result

from swamp_core.advice.wording import explain
from swamp_core.definition.signature import parameters_of
from swamp_core.definition.workflow import StepKey, WorkflowTask
from swamp_core.errors import StepError, required
from swamp_core.execution.signals import ContinueChild
from swamp_core.expression.scope import Scope
from swamp_core.instants import Instant
from swamp_core.refusals import Refusal
from swamp_core.run.launch import Launch, Origin, plan_run
from swamp_core.run.record import ChildLink, Run, StepRun
from swamp_core.validation.checks import load_workflow, nesting_error
from swamp_core.values import Document, digest, leaves
from swamp_core.world import World

T = TypeVar("T")

_TARGET = ""  # No input has this name, so the digest of the child's workflow can stand under it.


def child_call(
    task: WorkflowTask,
    key: StepKey,
    step: StepRun,
    parent: Run,
    scope: Scope,
    world: World,
    now: Instant,
) -> tuple[ChildLink, Launch | ContinueChild]:
    """Raises StepError."""
    link = None if step.child_run and step.child_run.is_abandoned else step.child_run
    goes_on = link and (
        step.is_under_way or link.input_digests == input_digests(task, scope, parent.id)
    )
    if link and goes_on and (child := _required(world.archive.run(link.run))):
        call = ContinueChild(link.run, overrides_for(child, task, scope), retries(step, child))
        digests = link.input_digests | _digests(call.overrides, parent.id)
        return ChildLink(link.run, digests, child.completed_at if call.retries else None), call
    if link and step.status == "running":
        raise StepError(f"The record of the child run {link.run.run_id} is gone")
    # With a link but no record, the owner died between storing the id and starting the child.
    run_id = link.run.run_id if link and link.is_recovered else _new_run_id(parent, key)
    launch = _new_child(task, parent, scope, world, run_id, now)
    return ChildLink(launch.run.ref, input_digests(task, scope, parent.id)), launch


def retries(step: StepRun, child: Run) -> bool:
    """A step under way adopts its child's failure, unless a crash kept it from retrying that."""
    retried = step.child_run.retried_failure if step.child_run else None
    return not step.is_under_way or (retried is not None and retried == child.completed_at)


def input_digests(task: WorkflowTask, scope: Scope, salt: str) -> dict[str, str]:
    """One for each input, since a child that goes on is given only some of them again."""
    inputs = scope.resolve_map(task.inputs, "inputs")
    return _digests({**inputs, _TARGET: scope.name(task.workflow)}, salt)


def overrides_for(child: Run, task: WorkflowTask, scope: Scope) -> Document:
    """The inputs that stay out of a child's record, which its parent gives it each time."""
    secret = {path[0] for path in child.secret_inputs}
    if isinstance(task.inputs, str):
        is_withheld = scope.secrecy.withholds(task.inputs)
        inputs = scope.resolve_map(task.inputs, "inputs") if is_withheld or secret else {}
        return {name: value for name, value in inputs.items() if is_withheld or name in secret}
    return {
        name: scope.resolve(source)
        for name, source in task.inputs.items()
        if name in secret or scope.secrecy.withholds(source)
    }


def without_nulls(inputs: Document, schema: Document) -> Document:
    """A null that is passed to a child counts as not given, unless its schema allows null."""
    if None not in inputs.values():
        return inputs
    mismatch = parameters_of(schema).mismatch
    return {k: v for k, v in inputs.items() if v is not None or mismatch(k, None) is None}


def _digests(values: Document, salt: str) -> dict[str, str]:
    return {name: digest(value, salt) for name, value in values.items()}


def _new_run_id(parent: Run, key: StepKey) -> str:
    """As random as the attempt's own id, from which it is derived."""
    seed = digest(list(key), salt=f"{parent.id}:{parent.journal_id}")
    return str(uuid.UUID(seed[:32], version=4))


def _new_child(
    task: WorkflowTask, parent: Run, scope: Scope, world: World, run_id: str, now: Instant
) -> Launch:
    ancestors = (*parent.ancestors, parent.ref)
    workflow = _required(load_workflow(scope.name(task.workflow), world))
    if error := nesting_error([run.workflow_name for run in ancestors], workflow.name):
        raise StepError(f"The child cannot start: {error}")
    origin = Origin(parent.initiated_by, fail_on=parent.fail_on, ancestors=ancestors)
    inputs = without_nulls(scope.resolve_map(task.inputs, "inputs"), workflow.inputs)
    sources = dict.fromkeys(inputs, task.inputs) if isinstance(task.inputs, str) else task.inputs
    withheld = [(name,) for name in inputs if scope.secrecy.withholds(sources[name])]
    secret = [path for path, value in leaves(inputs) if scope.holds_secret(value)]
    return _required(plan_run(workflow, inputs, origin, world, run_id, now, withheld, secret))


def _required(result: Result[T, Refusal]) -> T:
    return required(result.alt(lambda refusal: explain(refusal).message))
