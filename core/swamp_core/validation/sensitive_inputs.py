"""An input that a step hands to a sensitive argument is a secret input."""

from __future__ import annotations

from collections.abc import Iterator

from swamp_core.definition.model import SHELL_TYPE
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import MethodTask, Workflow
from swamp_core.expression.template import OPENER, expressions_in
from swamp_core.results import or_none
from swamp_core.secrecy.sensitive import sensitive_parts
from swamp_core.validation.reads import possible_models
from swamp_core.values import Document, KeyPath
from swamp_core.world import World


def inputs_for_sensitive_arguments(workflow: Workflow, world: World) -> Iterator[KeyPath]:
    for _, step in workflow.steps():
        task = step.task
        if (
            not isinstance(task, MethodTask)
            or task.model_type == SHELL_TYPE
            or OPENER in task.method
        ):
            continue
        own = [each for each in (task.inputs, task.global_args) if not isinstance(each, str)]
        models = list(possible_models(task, world))
        for model_type in {task.model_type} if task.model_type else {m.type for m in models}:
            if signature := or_none(world.signature(model_type or "", task.method)):
                yield from _handed_over(own, signature)
                for model in (each for each in models if each.type == model_type):
                    filed = [model.global_arguments, model.arguments(task.method)]
                    overlaid = {name for each in own for name in each}
                    yield from (p for p in _handed_over(filed, signature) if p[0] not in overlaid)


def _handed_over(sources: list[Document], signature: Signature) -> Iterator[KeyPath]:
    for parameters in filter(None, (signature.arguments, signature.global_arguments)):
        for _, source in (
            part for each in sources for part in sensitive_parts(parameters.schema, each)
        ):
            match list(expressions_in(source)):
                case [only] if (
                    only.is_plain_path and only.reads[0][0] == "inputs" and only.reads[0][1:]
                ):
                    yield only.reads[0][1:]
                case _:
                    pass
