"""The inputs that a step hands to a sensitive argument, or to a child's secret input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from swamp_core.definition.model import SHELL_TYPE
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import MethodTask, Step, Workflow, WorkflowTask
from swamp_core.expression.template import OPENER, expressions_in, whole_expression
from swamp_core.results import or_none
from swamp_core.schemas import coerce
from swamp_core.secrecy.sensitive import Place, keys_to, sensitive_parts
from swamp_core.validation.reads import input_at, possible_models
from swamp_core.values import Document, KeyPath, has_path, value_at
from swamp_core.world import World


class Handed(NamedTuple):
    path: KeyPath
    is_secret: bool = True
    """Else it may only hold one, as a list may: it is not stored, but nor is all of it masked."""


def inputs_handed_over_as_secrets(
    workflow: Workflow, given: Document, world: World, callers: tuple[str, ...] = ()
) -> Iterator[Handed]:
    """`given` must be coerced, since JSON text may hold the secret."""
    for _, step in workflow.steps() if given else ():
        match task := step.task:
            case MethodTask() if task.model_type != SHELL_TYPE and OPENER not in task.method:
                reads = _for_a_method(task, given, world)
            case WorkflowTask() if OPENER not in task.workflow and task.workflow not in callers:
                reads = _for_a_child(task, given, world, callers)
            case _:
                continue
        for read in (each for found in reads for each in _through_its_item(found, step)):
            if (path := input_at(read.path)) and has_path(given, path):
                yield Handed(path, read.is_secret)


def _through_its_item(read: Handed, step: Step) -> Iterator[Handed]:
    if step.for_each and read.path[:2] == ("self", step.for_each.item):
        for collection in expressions_in(step.for_each.collection):
            yield from (Handed(path, is_secret=False) for path in collection.reads)
    else:
        yield read


def _for_a_method(task: MethodTask, given: Document, world: World) -> Iterator[Handed]:
    models = list(possible_models(task, world))
    for model_type in {task.model_type} if task.model_type else {m.type for m in models}:
        if not (signature := or_none(world.signature(model_type or "", task.method))):
            continue
        yield from _sensitive_reads([task.inputs, task.global_args], signature, given)
        own = _filled_map(task.inputs, given)
        for model in (each for each in models if each.type == model_type):
            filed: list[object] = [model.global_arguments, model.arguments(task.method)]
            for read in _sensitive_reads(filed, signature, {**given, **own}):
                if read.path[0] == "inputs" and any(name in own for name in read.path[1:2]):
                    yield from _reads_at(task.inputs, read.path[1:], given, read.is_secret)
                else:
                    yield read


def _for_a_child(
    task: WorkflowTask, given: Document, world: World, callers: tuple[str, ...]
) -> Iterator[Handed]:
    written = _filled_map(task.inputs, given)
    if not (written and (draft := or_none(world.draft(task.workflow)))):
        return
    child, passed = draft.workflow, coerce(draft.workflow.inputs, written)
    for place, _ in sensitive_parts(child.inputs, passed):
        yield from _reads_at(task.inputs, place, given)
    for each in inputs_handed_over_as_secrets(child, passed, world, (*callers, task.workflow)):
        yield from _reads_at(task.inputs, each.path, given, each.is_secret)


def _sensitive_reads(
    sources: list[object], signature: Signature, inputs: Document
) -> Iterator[Handed]:
    for parameters in filter(None, (signature.arguments, signature.global_arguments)):
        for source in sources if parameters.marks_a_secret else ():
            for place, _ in sensitive_parts(parameters.schema, _filled_map(source, inputs)):
                yield from _reads_at(source, place, inputs)


def _filled_map(source: object, inputs: Document) -> Document:
    return filled if isinstance(filled := _filled(source, inputs), dict) else {}


def _filled(source: object, inputs: Document) -> object:
    """With each input that is handed over whole in its place, since a part may be the secret."""
    if isinstance(source, dict):
        return {key: _filled(item, inputs) for key, item in source.items()}
    if isinstance(source, list):
        return [_filled(item, inputs) for item in source]
    alone = whole_expression(source) if isinstance(source, str) else None
    path = input_at(alone.reads[0]) if alone and alone.is_plain_path else None
    if path is None or not has_path(inputs, path):
        return source
    return value_at(inputs, path) if path else dict(inputs)


def _reads_at(
    source: object, place: Place, inputs: Document, is_secret: bool = True
) -> Iterator[Handed]:
    """What makes the value at that place."""
    if place and isinstance(source, dict):
        yield from _reads_at(source.get(place[0]), place[1:], inputs, is_secret)
    elif place and isinstance(source, list) and isinstance(place[0], int):
        yield from _reads_at(source[place[0]], place[1:], inputs, is_secret)
    elif isinstance(source, str) and (alone := whole_expression(source)) and alone.is_plain_path:
        keys = keys_to(place)
        yield Handed((*alone.reads[0], *keys), is_secret and len(keys) == len(place))
    else:
        yield from _ingredients_of(source, inputs, is_secret)


def _ingredients_of(source: object, inputs: Document, is_secret: bool) -> Iterator[Handed]:
    from swamp_core.expression.ingredients import ingredients  # It loads the parser.

    trees = [each.tree for each in expressions_in(source) if each.tree]
    for reads in (each for tree in trees for each in ingredients(tree)):
        if any(input_at(read) == () for read in reads):  # Such as `inputs[name]`.
            yield from (Handed(("inputs", name), is_secret=False) for name in inputs)
        for read in sorted(reads):
            is_text = isinstance(value_at(inputs, input_at(read) or ("",)), str)
            yield Handed(read, is_secret and is_text and len(trees) == len(reads) == 1)
