"""From a `workflow` task to a child run, new or continued."""

from __future__ import annotations

from functools import partial

from returns.result import Result, Success

from swamp_core.advice.wording import explain
from swamp_core.cel.values import NoValue
from swamp_core.definition.signature import parameters_of
from swamp_core.definition.workflow import StepKey, Workflow, WorkflowTask
from swamp_core.evaluation.scope import Evaluated, Scope, failed
from swamp_core.execution.launch import Launch, Origin, plan_run
from swamp_core.execution.signals import ContinueChild
from swamp_core.instants import Instant
from swamp_core.refusals import Refusal
from swamp_core.run.record import ChildLink, Run, StepRun
from swamp_core.validation.checks import load_workflow, nesting_error
from swamp_core.values import Document, Value, digest, leaves, uuid_from

_TARGET = ""  # No input has this name, so the digest of the child's workflow can stand under it.


class ChildCall(Value):
    link: ChildLink
    callee: Launch | ContinueChild


def child_call(
    task: WorkflowTask, key: StepKey, step: StepRun, parent: Run, scope: Scope, now: Instant
) -> Evaluated[ChildCall]:
    link = None if step.child_run and step.child_run.is_abandoned else step.child_run

    def go_on(link: ChildLink, child: Run, overrides: Document) -> ChildCall:
        call = ContinueChild(link.run, overrides, retries(step, child))
        digests = link.input_digests | _digests(overrides, parent.id)
        return ChildCall(
            ChildLink(link.run, digests, child.completed_at if call.retries else None), call
        )

    def call(child: Run | None) -> Evaluated[ChildCall]:
        if link and child:
            return overrides_for(child, task, scope).map(partial(go_on, link, child))
        if link and step.status == "running":
            return failed(f"The record of the child run {link.run.run_id} is gone")
        # With a link but no record, the owner died between storing the id and starting the child.
        run_id = link.run.run_id if link and link.is_recovered else _new_run_id(parent, key)
        return Result.do(
            ChildCall(ChildLink(launch.run.ref, digests), launch)
            for launch in _new_child(task, key, parent, scope, run_id, now)
            for digests in input_digests(task, scope, parent.id)
        )

    return _child_to_continue(link, task, step, parent, scope).bind(call)


def _child_to_continue(
    link: ChildLink | None, task: WorkflowTask, step: StepRun, parent: Run, scope: Scope
) -> Evaluated[Run | None]:
    if link is None:
        return Success(None)
    stored = scope.world.run(link.run).alt(_in_words)
    if step.is_under_way:
        return stored
    return input_digests(task, scope, parent.id).bind(
        lambda digests: stored if digests == link.input_digests else Success(None)
    )


def retries(step: StepRun, child: Run) -> bool:
    """A step under way adopts its child's failure, unless a crash kept it from retrying that."""
    retried = step.child_run.retried_failure if step.child_run else None
    return not step.is_under_way or (retried is not None and retried == child.completed_at)


def input_digests(task: WorkflowTask, scope: Scope, salt: str) -> Evaluated[dict[str, str]]:
    """One for each input, since a child that goes on is given only some of them again."""
    return Result.do(
        _digests({**inputs, _TARGET: target}, salt)
        for inputs in scope.resolve_map(task.inputs, "inputs")
        for target in scope.name(task.workflow)
    )


def overrides_for(child: Run, task: WorkflowTask, scope: Scope) -> Evaluated[Document]:
    """The inputs that stay out of a child's record, which its parent gives it each time."""
    secret, withholds = {path[0] for path in child.secret_inputs}, scope.secrecy.withholds
    if not isinstance(task.inputs, str):
        sources = {
            k: source for k, source in task.inputs.items() if k in secret or withholds(source)
        }
        return scope.resolve_map(sources, "inputs")
    if withholds(task.inputs):
        return scope.resolve_map(task.inputs, "inputs")
    return scope.resolve_map(task.inputs if secret else {}, "inputs").map(
        lambda inputs: {name: value for name, value in inputs.items() if name in secret}
    )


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
    return uuid_from(seed)


def _new_child(
    task: WorkflowTask, key: StepKey, parent: Run, scope: Scope, run_id: str, now: Instant
) -> Evaluated[Launch]:
    ancestors = (*parent.ancestors, parent.ref)
    origin = Origin(
        parent.initiated_by,
        fail_on=parent.fail_on,
        ancestors=ancestors,
        callers=(*parent.callers, key),
        past=parent.past_of(key).below,
    )

    def launch(workflow: Workflow, given: Document) -> Evaluated[Launch]:
        if error := nesting_error([run.workflow_name for run in ancestors], workflow.name):
            return failed(f"The child cannot start: {error}")
        inputs = without_nulls(given, workflow.inputs)
        sources = (
            dict.fromkeys(inputs, task.inputs) if isinstance(task.inputs, str) else task.inputs
        )
        withheld = [(name,) for name in inputs if scope.secrecy.withholds(sources[name])]
        secret = [path for path, value in leaves(inputs) if scope.holds_secret(value)]
        planned = plan_run(workflow, inputs, origin, scope.world, run_id, now, withheld, secret)
        return planned.alt(_in_words)

    return Result.do(
        launched
        for name in scope.name(task.workflow)
        for workflow in load_workflow(name, scope.world).alt(_in_words)
        for given in scope.resolve_map(task.inputs, "inputs")
        for launched in launch(workflow, given)
    )


def _in_words(refusal: Refusal) -> NoValue:
    return NoValue(explain(refusal).message)
