"""From a `model_method` task to a call: which model, and with which arguments."""

from typing import TypeVar

from returns.pipeline import is_successful
from returns.result import Result

from swamp_core.definition.inputs import resolve_inputs
from swamp_core.definition.model import Model
from swamp_core.definition.workflow import MethodTask
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.scope import Scope, Secrecy
from swamp_core.expression.script import Script
from swamp_core.expression.template import (
    OPENER,
    ExpressionError,
    expressions_in,
    whole_expression,
)
from swamp_core.values import Document, KeyPath, Value, mapping_at
from swamp_core.world import Catalog

T = TypeVar("T")


class _Argument(Value):
    value: object
    script: Script | None
    source: object
    """As written, to tell what it read."""


_Arguments = dict[str, _Argument]


def method_call(task: MethodTask, scope: Scope, catalog: Catalog) -> MethodCall:
    """Step inputs override the method's arguments, and those the global ones.

    Raises ExpressionError.
    """
    name, method = scope.text(task.model), scope.text(task.method)
    if not name:
        raise ExpressionError(f"{task.model} gives the model an empty name")
    found = (
        catalog.direct_model(scope.text(task.model_type), name)
        if task.model_type
        else catalog.model(name)
    )
    model = _required(found)
    signature = _required(catalog.signature(model.type, method))

    item = mapping_at(scope.names, "self")
    about = {"id": model.id, "name": model.name, "version": model.version, "tags": model.tags}
    scope = scope.binding(self={**about, "globalArguments": model.global_arguments, **item})
    shared = _evaluated(task.global_args, scope, "globalArgs")
    scope = _with_globals(scope, shared, base=model.global_arguments)
    given = _evaluated(task.inputs, scope, "inputs")

    if model.file:
        scope = _model_scope(
            model, scope.binding(self={**mapping_at(scope.names, "self"), **about}), given
        )
        defaults = {k: v for k, v in model.global_arguments.items() if k not in shared}
        shared |= _evaluated(defaults, scope, "globalArguments", given)
        scope = _with_globals(scope, shared, base={})
        overrides = _overrides(model, method, given)
        own = {k: v for k, v in model.arguments(method).items() if k not in overrides}
        given = _evaluated(own, scope, "arguments", given) | overrides
    arguments = {k: v for k, v in (shared | given).items() if k in signature.names}
    return MethodCall(
        model,
        method,
        {key: argument.value for key, argument in arguments.items()},
        {key: argument.script for key, argument in arguments.items() if argument.script},
    )


def _required(result: Result[T, str]) -> T:
    if not is_successful(result):
        raise ExpressionError(result.failure())
    return result.unwrap()


def _evaluated(
    source: Document | str, scope: Scope, what: str, given: _Arguments | None = None
) -> _Arguments:
    if isinstance(source, str):
        values = scope.resolve_map(source, what)
        return {key: _computed(value, source, scope) for key, value in values.items()}
    return {key: _argument(value, scope, given or {}) for key, value in source.items()}


def _argument(source: object, scope: Scope, given: _Arguments) -> _Argument:
    if not isinstance(source, str):
        return _Argument(scope.resolve(source), None, source)
    if OPENER not in source:
        return _Argument(source, Script((source,)), source)
    alone = whole_expression(source)
    if alone is None:
        script = scope.script(source)
        return _Argument(script.text, script, source)
    value = scope.evaluate(alone)
    # A script that a model only hands on keeps its values apart, as the step wrote them.
    if alone.is_plain_path and len(path := alone.reads[0]) == 2 and path[0] == "inputs":
        handed_on = given.get(path[1])
        if handed_on and handed_on.value == value:
            return _Argument(value, handed_on.script, source)
    return _computed(value, source, scope)


def _computed(value: object, source: str, scope: Scope) -> _Argument:
    if not isinstance(value, str):
        return _Argument(value, None, source)
    is_hidden = any(e.touches(scope.secrecy.hidden) for e in expressions_in(source))
    return _Argument(value, Script((value,), source.strip() if is_hidden else None), source)


def _secrecy(scope: Scope, arguments: _Arguments, under: KeyPath) -> Secrecy:
    secrecy = scope.secrecy
    for key, argument in arguments.items():
        secrecy = secrecy.through(argument.source, (*under, key))
    return secrecy


def _with_globals(scope: Scope, shared: _Arguments, base: Document) -> Scope:
    if not shared:
        return scope
    values = {**base, **{key: argument.value for key, argument in shared.items()}}
    return scope.binding(
        _secrecy(scope, shared, ("self", "globalArguments")),
        self={**mapping_at(scope.names, "self"), "globalArguments": values},
    )


def _model_scope(model: Model, scope: Scope, given: _Arguments) -> Scope:
    """In a model's definition, `inputs` are the run's, overlaid by the step's."""
    inputs = {**mapping_at(scope.names, "inputs"), **{k: a.value for k, a in given.items()}}
    properties = mapping_at(model.inputs, "properties")
    declared = {name: value for name, value in inputs.items() if name in properties}
    checked = resolve_inputs(model.inputs, declared).alt(
        lambda errors: f'The inputs do not fit the model "{model.name}": {"; ".join(errors)}'
    )
    return scope.binding(
        _secrecy(scope, given, ("inputs",)), inputs={**inputs, **_required(checked)}
    )


def _overrides(model: Model, method: str, given: _Arguments) -> _Arguments:
    """An input that the definition declares and reads, say `env`, is not also that argument."""
    declared = mapping_at(model.inputs, "properties")
    expressions = expressions_in([model.global_arguments, model.arguments(method)])
    read = {path[:2] for expression in expressions for path in expression.reads}
    return {k: a for k, a in given.items() if not (k in declared and ("inputs", k) in read)}
