"""Starting and ending one piece of work: guards, gates, asserts, and calls out to the shell."""

from swamp_core.definition.workflow import (
    SEVERITIES,
    AssertTask,
    GateTask,
    MethodTask,
    WorkflowTask,
)
from swamp_core.errors import MethodWanted, StepError
from swamp_core.execution.children import child_call
from swamp_core.execution.expression_calls import call_for_expression, calls_methods, take_result
from swamp_core.execution.methods import method_call
from swamp_core.execution.signals import (
    Acquire,
    Call,
    ChildStopped,
    ChildWaits,
    ContinueChild,
    NeverCalled,
    Outcome,
    Raised,
    Returned,
)
from swamp_core.execution.state import Standing, Work
from swamp_core.execution.step_scope import step_scope
from swamp_core.execution.turn import Turn
from swamp_core.expression.analysis import analyse
from swamp_core.expression.scope import Scope
from swamp_core.run import transitions
from swamp_core.run.ledger import StepChanged
from swamp_core.run.outputs import child_output
from swamp_core.run.record import AssertResult, Run
from swamp_core.run.rejection import holds_a_rejection
from swamp_core.run.summary import summarise
from swamp_core.values import is_truthy


def begin(turn: Turn, work: Work) -> Standing:
    if turn.step(work.key).status == "waiting_approval":
        return "parked"
    task = work.template.task
    if isinstance(task, GateTask | AssertTask) and not calls_methods(work.template):
        return start(turn, work)
    turn.update(in_flight=turn.state.in_flight.insert(work.key, work))
    turn.effects.append(
        Acquire(work.key, "children" if isinstance(task, WorkflowTask) else "methods")
    )
    return "busy"


def start(turn: Turn, work: Work) -> Standing:
    """Expressions are evaluated here, at the last moment, so that they read the latest data."""
    scope = step_scope(turn.state, work.key.job)
    scope = work.item.bind(scope) if work.item else scope
    judging = scope.calling_methods(work.transcript) if calls_methods(work.template) else scope
    part = "guard"
    try:
        try:
            is_under_way = turn.step(work.key).is_under_way
            if not is_under_way and is_truthy(judging.resolve(work.template.guard)):
                turn.skip(work.key, "its guard is true")
                return "done"
            part = "assert"
            return _perform(turn, work, scope, judging)
        except MethodWanted:
            call_for_expression(turn, work, part, scope, judging.lookups.heard)
            return "busy"
    except StepError as error:
        turn.fail(work.key, str(error), allowed=work.template.allow_failure)
        return "done"


def end(turn: Turn, work: Work, signal: Outcome) -> Standing:
    key, allowed, step = work.key, work.template.allow_failure, turn.step(work.key)
    match signal:
        case NeverCalled():
            turn.record(StepChanged(key.job, transitions.reset_step(step, step.child_run)))
        case Returned() if step.in_expression_call:
            # If the run is stopping, the step stays unknown: a resume would call the method again.
            is_halted = turn.state.is_halted
            return "done" if is_halted else start(turn, take_result(turn, work, signal.output))
        case Returned(_, output, artifacts):
            succeeded = transitions.succeed_step(step, turn.now, output, artifacts)
            turn.record(StepChanged(key.job, succeeded))
        case Raised(_, error, output, artifacts):
            step = transitions.reset_step(step, step.child_run) if step.in_expression_call else step
            step = transitions.with_results(step, output, artifacts)
            turn.record(
                StepChanged(key.job, transitions.fail_step(step, turn.now, error, allowed=allowed))
            )
        case ChildWaits():
            return "parked"
        case ChildStopped(_, child):
            if child.status == "succeeded":
                return end(turn, work, Returned(key, child_output(child), ()))
            if child.status not in ("failed", "cancelled"):
                return "parked"
            if holds_a_rejection(child, turn.state.program.world):
                adopted = transitions.adopt_rejection(step, turn.now, _why_it_ended(child))
                turn.record(StepChanged(key.job, adopted))
                return "parked"
            turn.fail(key, _why_it_ended(child), allowed=allowed)
    return "done"


def _perform(turn: Turn, work: Work, scope: Scope, judging: Scope) -> Standing:
    """Only `judging` may call `model.method`."""
    key, now, step = work.key, turn.now, turn.step(work.key)
    world = turn.state.program.world
    match work.template.task:
        case GateTask(prompt):
            text = scope.shown_text(prompt, shows_resume_inputs=True)
            asking = transitions.ask_approval(step, now, text)
            turn.record(StepChanged(key.job, asking))
            return "parked"
        case AssertTask() as task:
            _assert(turn, work, task, scope, judging)
            return "done"
        case MethodTask() as task:
            iteration = work.item.suffix if work.item else None
            call = method_call(task, scope, work.template.overrides, iteration=iteration)
            turn.record(StepChanged(key.job, transitions.start_step(step, now)))
            turn.effects.append(Call(key, call))
            return "busy"
        case WorkflowTask() if work.only_adopts and step.child_run:
            turn.effects.append(Call(key, ContinueChild(step.child_run.run, {}, retries=False)))
            return "busy"
        case WorkflowTask() as task:
            link, child = child_call(task, key, step, turn.state.run, scope, world, now)
            turn.record(StepChanged(key.job, transitions.start_child(step, now, link)))
            turn.effects.append(Call(key, child))
            return "busy"


def _assert(turn: Turn, work: Work, task: AssertTask, scope: Scope, judging: Scope) -> None:
    threshold = turn.state.run.fail_on or "low"
    is_minor = SEVERITIES.index(task.severity) < SEVERITIES.index(threshold)
    allowed = is_minor or work.template.allow_failure
    try:
        passed = is_truthy(judging.evaluate(analyse(task.expr)))
        message = _assert_message(task, scope, passed)
    except StepError as error:
        turn.fail(work.key, str(error), allowed=allowed)
        return
    result = AssertResult(passed, task.expr, message, task.severity)
    began = work.first_called_at or turn.now
    judged = transitions.record_assert(
        turn.step(work.key), began, turn.now, result, allowed=allowed
    )
    turn.record(StepChanged(work.key.job, judged))


def _assert_message(task: AssertTask, scope: Scope, passed: bool) -> str:
    """A message often reads what exists only on failure, which must not fail a true assert."""
    try:
        return scope.shown_text(task.message, shows_resume_inputs=False)
    except StepError:
        if passed:
            return task.message
        raise


def _why_it_ended(child: Run) -> str:
    reason = summarise(child).failure_reason
    return reason or f'The child run {child.id} of "{child.workflow_name}" ended {child.status}'
