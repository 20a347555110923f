"""The call of a step that has no expression, no model file and no globals, as many steps are.

It is what `method_call` gives for such a step, without a scope or any of the rules that would not
apply. A test holds the two equal, over every mix of what could tell them apart.
"""

from __future__ import annotations

from typing import Any

from swamp_core.definition.model import Model
from swamp_core.definition.workflow import MethodTask, Step
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.script import Script
from swamp_core.expression.template import OPENER
from swamp_core.questions import Question, UpgradedModel
from swamp_core.results import or_none
from swamp_core.world import World


def asked_first(step: Step) -> list[Question[Any]]:
    """What starting the step will ask. To have that answered ahead spares a whole pass."""
    task = _naming_its_model(step)
    return [UpgradedModel(task.model_type or "", task.model, is_filed=False)] if task else []


def _naming_its_model(step: Step) -> MethodTask | None:
    task = step.task
    if step.guard or not (isinstance(task, MethodTask) and task.model and task.model_type):
        return None
    return None if OPENER in task.model + task.model_type else task


def plain_call(step: Step, world: World) -> MethodCall | None:
    """None for any other step."""
    if (task := _naming_its_model(step)) is None or world.has_model_file(task.model):
        return None
    model = or_none(world.upgraded(Model(task.model_type or "", "", task.model)))
    if not model or model.global_arguments or model.methods:
        return None
    if task.global_args or step.overrides or step.placement or isinstance(task.inputs, str):
        return None
    signature = None if OPENER in task.method else or_none(world.signature(model.type, task.method))
    if not signature or signature.global_arguments or signature.arguments.marks_a_secret:
        return None
    scripts = {}
    for name, value in task.inputs.items():
        if name not in signature.arguments.names or isinstance(value, (dict, list)):
            return None
        if isinstance(value, str):
            if OPENER in value:
                return None
            scripts[name] = Script((value,))
    return MethodCall(model, task.method, dict(task.inputs), scripts)
