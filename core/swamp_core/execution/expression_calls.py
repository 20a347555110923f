"""`model.method` in a guard or an assert.

While the method runs, its step is `running`, so a crash leaves it unknown like any other call.
When the method returns, the step is pending again, and starts over with the result at hand.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from swamp_core.data.resources import resources_of
from swamp_core.definition.workflow import AssertTask, Step
from swamp_core.evaluation.lookups import WantedCall
from swamp_core.evaluation.scope import Evaluated, Scope
from swamp_core.execution.methods import call_with_values
from swamp_core.execution.signals import Call, MethodCall
from swamp_core.execution.state import LaneStatus, Work
from swamp_core.execution.turn import Turn
from swamp_core.expression.analysis import analyse
from swamp_core.expression.template import expressions_in
from swamp_core.run import transitions
from swamp_core.run.changes import StepChanged
from swamp_core.run.tries import try_of
from swamp_core.values import Document


def calls_methods(template: Step) -> bool:
    task, guard = template.task, template.guard
    if isinstance(task, AssertTask) and "model.method" in analyse(task.expr).calls:
        return True
    return bool(guard) and any("model.method" in each.calls for each in expressions_in(guard))


def call_for_expression(
    turn: Turn, work: Work, part: str, scope: Scope, calls: Sequence[WantedCall]
) -> Evaluated[LaneStatus]:
    """The last of the calls is the one that is wanted."""

    def start(call: MethodCall) -> LaneStatus:
        key = work.key
        waiting = replace(
            work,
            calls=tuple(calls),
            is_in_its_guard=part == "guard",
            first_called_at=work.first_called_at or turn.now,
        )
        turn.update(in_flight=turn.state.in_flight.insert(key, waiting))
        started = transitions.start_expression_call(turn.step(key), turn.now)
        turn.record(StepChanged(key.job, started))
        its_try = try_of(turn.state.run, key, started, f"{part} {len(calls)}")
        label = f"__{part}_{key.step}"
        turn.effects.append(Call(key, replace(call, step_label=label, step=its_try)))
        return "busy"

    wanted = calls[-1]
    return call_with_values(wanted.model, wanted.method, wanted.inputs, scope).map(start)


def take_result(turn: Turn, work: Work, output: Document) -> Work:
    step = turn.step(work.key)
    turn.record(StepChanged(work.key.job, transitions.reset_step(step, step.child_run)))
    *earlier, wanted = work.calls
    return replace(work, calls=(*earlier, replace(wanted, result=next(resources_of(output), None))))
