"""`model.method` in a guard or an assert.

While the method runs, its step is `running`, so a crash leaves it unknown like any other call.
When the method returns, the step is pending again, and starts over with the result at hand.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from swamp_core.definition.workflow import AssertTask, Step
from swamp_core.execution.methods import call_with_values
from swamp_core.execution.signals import Call
from swamp_core.execution.state import Work
from swamp_core.execution.turn import Turn
from swamp_core.expression.analysis import analyse
from swamp_core.expression.outside import Answer
from swamp_core.expression.scope import Scope
from swamp_core.expression.template import expressions_in
from swamp_core.run import transitions
from swamp_core.run.ledger import StepChanged
from swamp_core.run.outputs import attributes_of, resources_of
from swamp_core.values import Document


def calls_methods(template: Step) -> bool:
    task = template.task
    own = [analyse(task.expr)] if isinstance(task, AssertTask) else []
    return any("model.method" in each.calls for each in (*expressions_in(template.guard), *own))


def call_for_expression(
    turn: Turn, work: Work, part: str, scope: Scope, heard: Sequence[Answer]
) -> None:
    """The last that was heard is the call that is wanted. Raises StepError."""
    model, method, inputs, *_ = (*heard[-1].arguments, {})
    assert isinstance(inputs, dict), "the arguments were checked when it was asked for"
    key, call = work.key, call_with_values(str(model), str(method), inputs, scope)
    waiting = replace(
        work, transcript=tuple(heard), first_called_at=work.first_called_at or turn.now
    )
    turn.update(in_flight=turn.state.in_flight.insert(key, waiting))
    turn.record(StepChanged(key.job, transitions.start_expression_call(turn.step(key), turn.now)))
    turn.effects.append(Call(key, replace(call, step_label=f"__{part}_{key.step}")))


def take_result(turn: Turn, work: Work, output: Document) -> Work:
    """The call's value is the content of the first resource that the method returned."""
    step, world = turn.step(work.key), turn.state.program.world
    turn.record(StepChanged(work.key.job, transitions.reset_step(step, step.child_run)))
    value = next((attributes_of(resource, world) for resource in resources_of(output)), None)
    *earlier, wanted = work.transcript
    return replace(work, transcript=(*earlier, Answer(wanted.function, wanted.arguments, value)))
