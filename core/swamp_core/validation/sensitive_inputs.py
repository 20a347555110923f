"""An input that a step hands to a sensitive argument, or to a child's secret input, is secret."""

from __future__ import annotations

from collections.abc import Iterator

from swamp_core.definition.model import SHELL_TYPE
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import MethodTask, Workflow, WorkflowTask
from swamp_core.expression.template import OPENER, expressions_in, whole_expression
from swamp_core.results import or_none
from swamp_core.secrecy.sensitive import Place, keys_to, sensitive_parts
from swamp_core.validation.reads import possible_models
from swamp_core.values import Document, KeyPath, has_path, value_at
from swamp_core.world import World


def inputs_handed_over_as_secrets(
    workflow: Workflow, given: Document, world: World, callers: tuple[str, ...] = ()
) -> Iterator[KeyPath]:
    for _, step in workflow.steps():
        match task := step.task:
            case MethodTask() if task.model_type != SHELL_TYPE and OPENER not in task.method:
                reads = _for_a_method(task, given, world)
            case WorkflowTask() if OPENER not in task.workflow and task.workflow not in callers:
                reads = _for_a_child(task, given, world, callers)
            case _:
                continue
        yield from filter(None, map(_input_at, reads))


def _for_a_method(task: MethodTask, given: Document, world: World) -> Iterator[KeyPath]:
    models = list(possible_models(task, world))
    for model_type in {task.model_type} if task.model_type else {m.type for m in models}:
        if not (signature := or_none(world.signature(model_type or "", task.method))):
            continue
        yield from _sensitive_reads([task.inputs, task.global_args], signature, given)
        own = _filled_map(task.inputs, given)
        for model in (each for each in models if each.type == model_type):
            filed: list[object] = [model.global_arguments, model.arguments(task.method)]
            for read in _sensitive_reads(filed, signature, {**given, **own}):
                is_the_steps = read[0] == "inputs" and any(name in own for name in read[1:2])
                yield from _read_at(task.inputs, read[1:]) if is_the_steps else [read]


def _for_a_child(
    task: WorkflowTask, given: Document, world: World, callers: tuple[str, ...]
) -> Iterator[KeyPath]:
    if (passed := _filled_map(task.inputs, given)) and (
        child := or_none(world.draft(task.workflow))
    ):
        places = (
            *(place for place, _ in sensitive_parts(child.workflow.inputs, passed)),
            *inputs_handed_over_as_secrets(
                child.workflow, passed, world, (*callers, task.workflow)
            ),
        )
        yield from (read for place in places for read in _read_at(task.inputs, place))


def _sensitive_reads(
    sources: list[object], signature: Signature, inputs: Document
) -> Iterator[KeyPath]:
    for parameters in filter(None, (signature.arguments, signature.global_arguments)):
        for source in sources if parameters.marks_a_secret else ():
            for place, _ in sensitive_parts(parameters.schema, _filled_map(source, inputs)):
                yield from _read_at(source, place)


def _filled_map(source: object, inputs: Document) -> Document:
    return filled if isinstance(filled := _filled(source, inputs), dict) else {}


def _filled(source: object, inputs: Document) -> object:
    """With each input that is handed over whole in its place, since a part may be the secret."""
    if isinstance(source, dict):
        return {key: _filled(item, inputs) for key, item in source.items()}
    if isinstance(source, list):
        return [_filled(item, inputs) for item in source]
    alone = whole_expression(source) if isinstance(source, str) else None
    path = _input_at(alone.reads[0]) if alone and alone.is_plain_path else None
    if path is None or not has_path(inputs, path):
        return source
    return value_at(inputs, path) if path else dict(inputs)


def _read_at(source: object, place: Place) -> Iterator[KeyPath]:
    """The one name, if there is one, that gives the value at that place."""
    if place and isinstance(source, dict):
        yield from _read_at(source.get(place[0]), place[1:])
    elif place and isinstance(source, list) and isinstance(place[0], int):
        yield from _read_at(source[place[0]], place[1:])
    elif len(found := list(expressions_in(source))) == 1 and found[0].is_plain_path:
        is_whole = isinstance(source, str) and whole_expression(source)
        yield (*found[0].reads[0], *(keys_to(place) if is_whole else ()))


def _input_at(read: KeyPath) -> KeyPath | None:
    """Empty for all the inputs, and None for what is no input."""
    path = read[1:] if read[:2] == ("run", "inputs") else read
    return path[1:] if path[0] == "inputs" else None
