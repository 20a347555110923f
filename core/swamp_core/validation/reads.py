"""What a step may read, through its own expressions and those of its model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from swamp_core.definition.model import Model
from swamp_core.definition.workflow import MethodTask, Step
from swamp_core.expression.template import OPENER, expressions_in
from swamp_core.results import or_none
from swamp_core.values import Document, KeyPath
from swamp_core.world import World


def step_reads(step: Step, world: World) -> Iterator[KeyPath]:
    for expression in expressions_in(step.sources()):
        yield from expression.reads
        if "model.method" in expression.calls:  # Of any model, since that may be computed.
            for model in world.models():
                yield from model_reads(model, model.methods)
    if not isinstance(step.task, MethodTask):
        return
    yield from (("inputs", name) for each in step.overrides for name in each.vary)
    overlaid = step.task.inputs if isinstance(step.task.inputs, dict) else {}
    for model in possible_models(step.task, world):
        arguments = (
            model.methods if OPENER in step.task.method else model.arguments(step.task.method)
        )
        reads = model_reads(model, arguments)
        yield from (r for r in reads if not (r[0] == "inputs" and r[1:] and r[1] in overlaid))


def model_reads(model: Model, arguments: Document) -> list[KeyPath]:
    expressions = expressions_in([model.global_arguments, arguments])
    return [path for expression in expressions for path in expression.reads]


def possible_models(task: MethodTask, world: World) -> Iterable[Model]:
    if OPENER in task.model or OPENER in (task.model_type or ""):
        return world.models()
    found = (
        world.direct_model(task.model_type, task.model)
        if task.model_type
        else world.model(task.model)
    )
    return filter(None, [or_none(found)])


def names_under(prefix: KeyPath, reads: Iterable[KeyPath]) -> Iterator[str]:
    """The keys that are read directly below `prefix`. `run.inputs` counts as `inputs`."""
    for path in map(_without_run, reads):
        if path[: len(prefix)] == prefix and len(path) > len(prefix):
            yield path[len(prefix)]


def input_at(read: KeyPath) -> KeyPath | None:
    """Empty for all the inputs, and None for what is no input."""
    path = _without_run(read)
    return path[1:] if path[0] == "inputs" else None


def _without_run(read: KeyPath) -> KeyPath:
    return read[1:] if read[:2] == ("run", "inputs") else read
