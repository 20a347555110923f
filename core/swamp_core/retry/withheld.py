"""Inputs that a resume supplied, and that a later one must be given again."""

from collections.abc import Iterable, Iterator

from swamp_core.definition.model import Model
from swamp_core.definition.workflow import MethodTask, Step, StepKey, Workflow
from swamp_core.errors import ExpressionError
from swamp_core.expression.secrecy import scope_paths
from swamp_core.expression.template import OPENER, expressions_in
from swamp_core.results import or_none
from swamp_core.run.record import FINISHED, Run
from swamp_core.run.templates import Templates
from swamp_core.values import Document, KeyPath, leaves, overlaps
from swamp_core.world import Catalog


def overridden_paths(stored: Document, overrides: Document) -> frozenset[KeyPath]:
    """An empty map that is merged over a stored one replaces nothing."""
    old = [leaf for leaf, _ in leaves(stored)]
    return frozenset(
        path
        for path, value in leaves(overrides)
        if value != {} or not any(leaf[: len(path)] == path != leaf for leaf in old)
    )


def inputs_needed_again(
    workflow: Workflow, run: Run, catalog: Catalog, supplied: frozenset[KeyPath] = frozenset()
) -> tuple[str, ...]:
    """The withheld inputs that an unfinished step of `run` may read, as `--input` names them."""
    missing = sorted(p for p in run.withheld_inputs() if not _is_supplied(p, run.inputs, supplied))
    if not missing:
        return ()
    templates = Templates(workflow)
    unfinished: list[StepKey] = [
        key
        for key, steps in templates.members(run).items()
        if any(step.status not in FINISHED for step in steps)
    ]
    reads = {path for key in unfinished for path in _reads(templates.by_key[key], catalog)}
    return tuple(
        ".".join(path)
        for path in missing
        if any(overlaps(spelling, reads) for spelling in scope_paths([path]))
    )


def _is_supplied(path: KeyPath, stored: Document, supplied: frozenset[KeyPath]) -> bool:
    """Part of a map is not enough: the merge would fill the rest with old values."""
    old_parts = (leaf for leaf, _ in leaves(stored) if leaf[: len(path)] == path)
    return all(overlaps(part, supplied) for part in (path, *old_parts))


def _reads(step: Step, catalog: Catalog) -> Iterator[KeyPath]:
    for expression in expressions_in(step.sources()):
        yield from expression.reads
        if "model.method" in expression.calls:  # Of any model, since that may be computed.
            for model in catalog.models():
                yield from _model_reads(model, model.methods)
    if not isinstance(step.task, MethodTask):
        return
    yield from (("inputs", name) for each in step.overrides for name in each.vary)
    overlaid = step.task.inputs if isinstance(step.task.inputs, dict) else {}
    for model in _possible_models(step.task, catalog):
        arguments = (
            model.methods if OPENER in step.task.method else model.arguments(step.task.method)
        )
        reads = _model_reads(model, arguments)
        yield from (r for r in reads if not (r[0] == "inputs" and r[1:] and r[1] in overlaid))


def _model_reads(model: Model, arguments: Document) -> list[KeyPath]:
    try:
        expressions = expressions_in([model.global_arguments, arguments])
        return [path for expression in expressions for path in expression.reads]
    except ExpressionError:
        return []  # It would fail before it read anything.


def _possible_models(task: MethodTask, catalog: Catalog) -> Iterable[Model]:
    if OPENER in task.model or OPENER in (task.model_type or ""):
        return catalog.models()
    found = (
        catalog.direct_model(task.model_type, task.model)
        if task.model_type
        else catalog.model(task.model)
    )
    return filter(None, [or_none(found)])
