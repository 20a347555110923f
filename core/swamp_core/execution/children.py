"""From a `workflow` task to a child run, new or continued. All here raise ExpressionError."""

import uuid

from returns.pipeline import is_successful

from swamp_core.advice.wording import explain
from swamp_core.definition.workflow import StepKey, WorkflowTask
from swamp_core.execution.signals import ContinueChild
from swamp_core.expression.scope import Scope
from swamp_core.expression.template import ExpressionError
from swamp_core.instants import Instant
from swamp_core.run.launch import Launch, Origin, plan_run
from swamp_core.run.record import ChildLink, Run, StepRun
from swamp_core.validation.checks import load_workflow, nesting_error
from swamp_core.values import Document, digest
from swamp_core.world import World


def child_call(
    task: WorkflowTask,
    key: StepKey,
    step: StepRun,
    parent: Run,
    scope: Scope,
    world: World,
    now: Instant,
) -> tuple[ChildLink, Launch | ContinueChild]:
    link = step.child_run
    if link and (step.is_under_way or link.inputs_digest == inputs_digest(task, scope, parent.id)):
        stored = world.archive.run(link.run)
        if not is_successful(stored):
            raise ExpressionError(explain(stored.failure()).message)
        if child := stored.unwrap():
            call = ContinueChild(link.run, withheld_values(task, scope), retries(step, child))
            retried_failure = child.completed_at if call.retries else None
            return ChildLink(link.run, link.inputs_digest, retried_failure), call
    if link and step.status == "running":
        raise ExpressionError(f"The record of the child run {link.run.run_id} is gone")
    # With a link but no record, the owner died between storing the id and starting the child.
    run_id = link.run.run_id if link and link.is_recovered else _new_run_id(parent, key)
    launch = _new_child(task, parent, scope, world, run_id, now)
    return ChildLink(launch.run.ref, inputs_digest(task, scope, parent.id)), launch


def retries(step: StepRun, child: Run) -> bool:
    """A step under way adopts its child's failure, unless a crash kept it from retrying that."""
    retried = step.child_run.retried_failure if step.child_run else None
    return not step.is_under_way or (retried is not None and retried == child.completed_at)


def inputs_digest(task: WorkflowTask, scope: Scope, salt: str) -> str:
    return digest([scope.text(task.workflow), scope.resolve_map(task.inputs, "inputs")], salt)


def withheld_values(task: WorkflowTask, scope: Scope) -> Document:
    """The child's inputs that come from a resume's, and so are not in its record either."""
    if isinstance(task.inputs, str):
        return (
            scope.resolve_map(task.inputs, "inputs") if scope.secrecy.withholds(task.inputs) else {}
        )
    return {k: scope.resolve(v) for k, v in task.inputs.items() if scope.secrecy.withholds(v)}


def _new_run_id(parent: Run, key: StepKey) -> str:
    """As random as the attempt's own id, from which it is derived."""
    seed = digest(list(key), salt=f"{parent.id}:{parent.journal_id}")
    return str(uuid.UUID(seed[:32], version=4))


def _new_child(
    task: WorkflowTask, parent: Run, scope: Scope, world: World, run_id: str, now: Instant
) -> Launch:
    ancestors = (*parent.ancestors, parent.ref)
    origin = Origin(parent.initiated_by, fail_on=parent.fail_on, ancestors=ancestors)
    inputs, withheld = scope.resolve_map(task.inputs, "inputs"), tuple(withheld_values(task, scope))
    planned = load_workflow(scope.text(task.workflow), world).bind(
        lambda workflow: plan_run(workflow, inputs, origin, run_id, now, withheld)
    )
    if not is_successful(planned):
        raise ExpressionError(explain(planned.failure()).message)
    launch = planned.unwrap()
    if error := nesting_error([run.workflow_name for run in ancestors], launch.workflow.name):
        raise ExpressionError(f"The child cannot start: {error}")
    return launch
