"""The inputs that a step hands to a sensitive argument, or to a child's secret input."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from swamp_core.definition.model import SHELL_TYPE
from swamp_core.definition.signature import Parameters, Signature
from swamp_core.definition.workflow import ForEach, MethodTask, Step, Workflow, WorkflowTask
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


class _Known(NamedTuple):
    """What a step's expressions read, as far as that is known before the run."""

    inputs: Document
    for_each: ForEach | None = None

    def at(self, read: KeyPath) -> object:
        from swamp_core.expression.ingredients import SOMETHING, member

        names, path = self.inputs, input_at(read)
        if self.for_each and read[:2] == ("self", self.for_each.item):
            items = _filled(self.for_each.collection, _Known(self.inputs))
            item = member(items)
            entry = {"value": item} if isinstance(items, dict) else item
            names, path = {self.for_each.item: entry}, read[1:]
        if path is None or not has_path(names, path):
            return SOMETHING
        return value_at(names, path) if path else dict(names)


def inputs_handed_over_as_secrets(
    workflow: Workflow, given: Document, world: World, callers: tuple[str, ...] = ()
) -> Iterator[Handed]:
    """`given` must be coerced, since JSON text may hold the secret."""
    for _, step in workflow.steps() if given else ():
        known = _Known(given, step.for_each)
        match task := step.task:
            case MethodTask() if task.model_type != SHELL_TYPE and OPENER not in task.method:
                reads = _for_a_method(task, known, world)
            case WorkflowTask():
                reads = _for_a_child(task, known, world, callers)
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


def _for_a_method(task: MethodTask, known: _Known, world: World) -> Iterator[Handed]:
    models = list(possible_models(task, world))
    for model_type in {task.model_type} if task.model_type else {m.type for m in models}:
        if not (signature := or_none(world.signature(model_type or "", task.method))):
            continue
        if not (marking := _marking_a_secret(signature)):
            continue
        yield from _sensitive_reads([task.inputs, task.global_args], marking, known)
        own = _filled_map(task.inputs, known)
        for model in (each for each in models if each.type == model_type):
            filed: list[object] = [model.global_arguments, model.arguments(task.method)]
            for read in _sensitive_reads(filed, marking, _Known({**known.inputs, **own})):
                if read.path[0] == "inputs" and any(name in own for name in read.path[1:2]):
                    yield from _reads_at(task.inputs, read.path[1:], known.inputs, read.is_secret)
                else:
                    yield read


def _for_a_child(
    task: WorkflowTask, known: _Known, world: World, callers: tuple[str, ...]
) -> Iterator[Handed]:
    name, written = _filled(task.workflow, known), _filled_map(task.inputs, known)
    if not (written and isinstance(name, str)) or OPENER in name or name in callers:
        return
    if not (draft := or_none(world.draft(name))):
        return
    child, passed = draft.workflow, coerce(draft.workflow.inputs, written)
    for place, _ in sensitive_parts(child.inputs, passed):
        yield from _reads_at(task.inputs, place, known.inputs)
    for each in inputs_handed_over_as_secrets(child, passed, world, (*callers, name)):
        yield from _reads_at(task.inputs, each.path, known.inputs, each.is_secret)


def _marking_a_secret(signature: Signature) -> list[Parameters]:
    both = (signature.arguments, signature.global_arguments)
    return [each for each in both if each and each.marks_a_secret]


def _sensitive_reads(
    sources: list[object], marking: list[Parameters], known: _Known
) -> Iterator[Handed]:
    for parameters in marking:
        for source in sources:
            for place, _ in sensitive_parts(parameters.schema, _filled_map(source, known)):
                yield from _reads_at(source, place, known.inputs)


def _filled_map(source: object, known: _Known) -> Document:
    return filled if isinstance(filled := _filled(source, known), dict) else {}


def _filled(source: object, known: _Known) -> object:
    """With an outline in the place of each whole expression, since a part may be the secret."""
    if isinstance(source, dict):
        return {key: _filled(item, known) for key, item in source.items()}
    if isinstance(source, list):
        return [_filled(item, known) for item in source]
    if not (isinstance(source, str) and (alone := whole_expression(source)) and alone.tree):
        return source
    from swamp_core.expression.ingredients import outline  # It loads the parser.

    return outline(alone.tree, known.at)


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
        yield from _ingredients_of(source, place, inputs, is_secret)


def _ingredients_of(
    source: object, place: Place, inputs: Document, is_secret: bool
) -> Iterator[Handed]:
    """Only a text that makes the secret by itself is masked: `***` would spoil a user's name."""
    from swamp_core.expression.ingredients import ingredients

    expressions = list(expressions_in(source))
    is_secret = is_secret and not place and [len(each.reads) for each in expressions] == [1]
    for tree in (each.tree for each in expressions if each.tree):
        for read in ingredients(tree, keys_to(place)):
            if (path := input_at(read)) == ():  # As in `inputs[name]`.
                yield from (Handed(("inputs", name), is_secret=False) for name in inputs)
            is_text = isinstance(value_at(inputs, path or ("",)), str)
            yield Handed(read, is_secret and is_text)
