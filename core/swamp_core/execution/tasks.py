"""Starting and ending one piece of work: guards, gates, asserts, and calls out to the shell."""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.cel.values import NoValue
from swamp_core.data.resources import child_output
from swamp_core.definition.placement import Placement
from swamp_core.definition.workflow import (
    SEVERITIES,
    AssertTask,
    GateTask,
    MethodTask,
    Step,
    StepKey,
    WorkflowTask,
)
from swamp_core.evaluation.scope import Evaluated, Scope
from swamp_core.execution.children import child_call
from swamp_core.execution.deliveries import placement_for
from swamp_core.execution.expression_calls import call_for_expression, calls_methods, take_result
from swamp_core.execution.methods import method_call
from swamp_core.execution.plain_call import plain_call
from swamp_core.execution.signals import (
    Acquire,
    Adopt,
    Call,
    Callee,
    ChildStopped,
    ChildWaits,
    ContinueChild,
    Deliver,
    GaveUp,
    MethodCall,
    NeverCalled,
    Outcome,
    Pool,
    Raised,
    Returned,
    Withdrawn,
    WorkerLost,
)
from swamp_core.execution.state import LaneStatus, Work
from swamp_core.execution.step_scope import step_scope
from swamp_core.execution.trying_again import is_tried_again, wait_for_next_try
from swamp_core.execution.turn import Turn
from swamp_core.expression.analysis import analyse
from swamp_core.family.rejection import holds_a_rejection
from swamp_core.results import is_successful
from swamp_core.run import transitions
from swamp_core.run.changes import StepChanged
from swamp_core.run.record import AssertResult, Run, StepRun
from swamp_core.run.summary import summarise
from swamp_core.run.tries import try_of
from swamp_core.run.view import why_it_never_started
from swamp_core.validation.controls import NO_GATE_IN_FINALLY
from swamp_core.values import digest, is_truthy


def begin(turn: Turn, work: Work) -> LaneStatus:
    if turn.step(work.key).status == "waiting_approval":
        return "waiting_at_gate"
    turn.update(in_flight=turn.state.in_flight.insert(work.key, work))
    turn.effects.append(Acquire(work.key, pool_for(work.template)))
    return "busy"


def pool_for(template: Step) -> Pool:
    if template.placement and not calls_methods(template):
        return "deliveries"
    if isinstance(template.task, WorkflowTask):
        return "children"
    is_a_call = isinstance(template.task, MethodTask) or calls_methods(template)
    return "methods" if is_a_call else "unlimited"


def start(turn: Turn, work: Work) -> LaneStatus:
    """Expressions are evaluated here, at the last moment, so that they read the latest data."""
    if delivery := turn.step(work.key).delivery:
        turn.record(StepChanged(work.key.job, transitions.adopt_delivery(turn.step(work.key))))
        turn.effects.append(Call(work.key, Adopt(delivery)))
        return "busy"
    plain = plain_call(work.template, turn.world)
    if turn.world.is_waiting:
        return "busy"
    has_begun = turn.step(work.key).is_under_way or work.failed_tries > 0
    failed = turn.state.failed_fast.get(StepKey(work.key.job, work.template.name))
    if failed and not has_begun and not _was_cut_short(turn, work.key):
        skipped = transitions.skip_after_a_failure(turn.step(work.key), turn.now, failed)
        turn.record(StepChanged(work.key.job, skipped, why_it_never_started(failed)))
        return "done"
    if plain:
        return _call_method(turn, work, plain)
    scope = step_scope(turn.state, work.key.job, turn.world)
    scope = work.item.bind(scope) if work.item else scope
    judging = scope.calling_methods(work.calls) if calls_methods(work.template) else scope

    def if_a_call_is_wanted(part: str, error: NoValue) -> Evaluated[LaneStatus]:
        if error.ending != "method wanted":
            return Failure(error)
        return call_for_expression(turn, work, part, scope, judging.lookups.calls)

    guard = judging.resolve(not has_begun and work.template.guard)
    if not is_successful(guard):
        started = if_a_call_is_wanted("guard", guard.failure())
    elif is_truthy(guard.unwrap()):
        turn.skip(work.key, "its guard is true")
        return "done"
    else:
        started = _perform(turn, work, scope, judging).lash(partial(if_a_call_is_wanted, "assert"))
    if is_successful(started):
        return started.unwrap()
    allowed = _may_fail(turn, work, in_its_guard=not is_successful(guard))
    turn.fail(work.key, started.failure().reason, allowed=allowed)
    return "done"


def _was_cut_short(turn: Turn, key: StepKey) -> bool:
    """Whether it had started, in this run of its job, before a crash or a cancel."""
    began = turn.state.run.past_of(key).cut_short_at
    return began is not None and began >= (turn.state.live.jobs[key.job].started_at or "")


def end(turn: Turn, work: Work, signal: Outcome) -> LaneStatus:
    """A step that is left `running` in a run that is stopping will read as unknown."""
    key, step = work.key, turn.step(work.key)
    is_halted = turn.state.is_halted
    match signal:
        case NeverCalled() | Withdrawn():
            turn.record(StepChanged(key.job, transitions.never_called(step, turn.now)))
            if isinstance(signal, Withdrawn) and not is_halted:
                return start(turn, work)
        case WorkerLost():
            turn.update(is_halted=True)
        case GaveUp() if not is_halted:  # Its outcome is unknown, so it is not tried again.
            unasked = replace(work, template=replace(work.template, retry=None))
            return end(turn, unasked, Raised(key, "The method stopped unasked"))
        case GaveUp():
            pass
        case Returned() if step.in_expression_call:  # A resume would call the method again.
            return "done" if is_halted else start(turn, take_result(turn, work, signal.output))
        case Returned(_, output, artifacts, last_lines, worker):
            step = transitions.run_by(step, worker)
            succeeded = transitions.succeed_step(step, turn.now, output, artifacts)
            turn.record(StepChanged(key.job, succeeded, last_lines=last_lines))
        case Raised():
            return _after_a_failure(turn, work, signal)
        case ChildWaits():
            return _wait_for_child(turn, work)
        case ChildStopped(_, child):
            return _adopt_outcome(turn, work, child)
    return "done"


def _after_a_failure(turn: Turn, work: Work, raised: Raised) -> LaneStatus:
    step, error = transitions.run_by(turn.step(work.key), raised.worker), raised.error
    again = Success(False) if step.in_expression_call else is_tried_again(turn, work, raised)
    if not is_successful(again):
        error += f"; it was not tried again, because of retry.when: {again.failure().reason}"
    step = transitions.reset_step(step, step.child_run) if step.in_expression_call else step
    step = transitions.with_results(step, raised.output, raised.artifacts, raised.last_lines)
    allowed = _may_fail(turn, work, in_its_guard=work.is_in_its_guard)
    step = transitions.fail_step(step, turn.now, error, allowed=allowed)
    if again.value_or(False):
        wait_for_next_try(turn, work, step)
        return "busy"
    turn.record(StepChanged(work.key.job, step))
    return "done"


def _wait_for_child(turn: Turn, work: Work) -> LaneStatus:
    step = turn.step(work.key)
    if not (turn.state.run.outcome and step.child_run) or turn.state.is_halted:
        return "waiting_at_gate"
    given_up = replace(step, child_run=replace(step.child_run, is_abandoned=True))
    error = f"Its child did not end, and {NO_GATE_IN_FINALLY}"
    failed = transitions.fail_step(given_up, turn.now, error, allowed=work.template.allow_failure)
    turn.record(StepChanged(work.key.job, failed))
    return "done"


def _adopt_outcome(turn: Turn, work: Work, child: Run) -> LaneStatus:
    key = work.key
    if child.status == "succeeded":
        return end(turn, work, Returned(key, child_output(child), ()))
    if child.status == "interrupted":
        turn.update(is_halted=True)
    if turn.state.is_halted and child.status in ("cancelled", "interrupted"):
        return "done"  # It stopped with its parent, and they are recovered together.
    if child.status not in ("failed", "cancelled"):
        return _wait_for_child(turn, work)
    if holds_a_rejection(child, turn.world) and not turn.state.run.outcome:
        adopted = transitions.adopt_rejection(turn.step(key), turn.now, _why_it_ended(child))
        turn.record(StepChanged(key.job, adopted))
        return "waiting_at_gate"
    turn.fail(key, _why_it_ended(child), allowed=work.template.allow_failure)
    return "done"


def _perform(turn: Turn, work: Work, scope: Scope, judging: Scope) -> Evaluated[LaneStatus]:
    """Only `judging` may call `model.method`."""
    key, now, step = work.key, turn.now, turn.step(work.key)

    def ask(prompt: str) -> LaneStatus:
        turn.record(StepChanged(key.job, transitions.ask_approval(step, now, prompt)))
        return "waiting_at_gate"

    match work.template.task:
        case GateTask(prompt):
            return scope.shown_text(prompt, shows_resume_inputs=True).map(ask)
        case AssertTask() as task:
            return _assert(turn, work, task, scope, judging)
        case MethodTask() as task:
            method = method_call(task, scope, work.template.overrides)
            if (placement := work.template.placement) is None:
                return method.map(partial(_call_method, turn, work))
            return Result.do(
                _call_method(turn, work, made, placed)
                for made in method
                for placed in placement_for(placement, scope)
            )
        case WorkflowTask() if work.only_adopts and step.child_run:
            return Success(
                _call(turn, key, step, ContinueChild(step.child_run.run, {}, retries=False))
            )
        case WorkflowTask() as task:
            return child_call(task, key, step, turn.state.run, scope, now).map(
                lambda child: _call(
                    turn, key, transitions.start_child(step, now, child.link), child.callee
                )
            )


def _call_method(
    turn: Turn, work: Work, method: MethodCall, placement: Placement | None = None
) -> LaneStatus:
    key, run = work.key, turn.state.run
    delivery = digest([run.journal_id, key, work.failed_tries], run.id) if placement else None
    started = transitions.start_step(turn.step(key), turn.now, delivery)
    iteration = work.item.suffix if work.item else None
    method = replace(method, iteration=iteration, step=try_of(run, key, started))
    callee = Deliver(delivery, placement, method) if delivery and placement else method
    return _call(turn, key, started, callee)


def _call(turn: Turn, key: StepKey, started: StepRun, callee: Callee) -> LaneStatus:
    turn.record(StepChanged(key.job, started))
    turn.effects.append(Call(key, callee))
    return "busy"


def _assert(
    turn: Turn, work: Work, task: AssertTask, scope: Scope, judging: Scope
) -> Evaluated[LaneStatus]:
    allowed = _may_fail(turn, work, in_its_guard=False)
    result = judging.evaluate(analyse(task.expr)).map(is_truthy).bind(partial(_result, task, scope))
    if is_successful(result):
        step, began = turn.step(work.key), work.first_called_at or turn.now
        judged = transitions.record_assert(step, began, turn.now, result.unwrap(), allowed=allowed)
        turn.record(StepChanged(work.key.job, judged))
    elif result.failure().ending == "method wanted":
        return Failure(result.failure())
    else:
        turn.fail(work.key, result.failure().reason, allowed=allowed)
    return Success("done")


def _may_fail(turn: Turn, work: Work, *, in_its_guard: bool) -> bool:
    """An assert below `--fail-on` may, even if it is a `model.method` in its `expr` that fails."""
    task, threshold = work.template.task, SEVERITIES.index(turn.state.run.fail_on or "low")
    is_minor = isinstance(task, AssertTask) and SEVERITIES.index(task.severity) < threshold
    return (is_minor and not in_its_guard) or work.template.allow_failure


def _result(task: AssertTask, scope: Scope, passed: bool) -> Evaluated[AssertResult]:
    """A message often reads what exists only on failure, which must not fail a true assert."""
    message = scope.shown_text(task.message, shows_resume_inputs=False)
    message = Success(message.value_or(task.message)) if passed else message
    return message.map(lambda text: AssertResult(passed, task.expr, text, task.severity))


def _why_it_ended(child: Run) -> str:
    reason = summarise(child).failure_reason
    return reason or f'The child run {child.id} of "{child.workflow_name}" ended {child.status}'
