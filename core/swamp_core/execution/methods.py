"""From a `model_method` task to a call: which model, and with which arguments."""

from collections.abc import Collection

from swamp_core.definition.inputs import resolve_inputs
from swamp_core.definition.model import Model
from swamp_core.definition.workflow import MethodTask
from swamp_core.errors import StepError, required
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.scope import Scope, Secrecy
from swamp_core.expression.script import Script
from swamp_core.expression.template import OPENER, expressions_in, reads_any, whole_expression
from swamp_core.values import Document, KeyPath, Value, mapping_at
from swamp_core.world import Catalog

_GLOBALS: KeyPath = ("self", "globalArguments")


class _Argument(Value):
    value: object
    script: Script | None = None
    is_hidden: bool = False


_Arguments = dict[str, _Argument]


def method_call(task: MethodTask, scope: Scope, catalog: Catalog) -> MethodCall:
    """Step inputs override the method's arguments, and those the global ones.

    Raises StepError.
    """
    model, method = _model(task, scope, catalog), scope.text(task.method)
    signature = required(catalog.signature(model.type, method))
    scope = scope.binding(self={**model.identity, **mapping_at(scope.names, "self")})
    shared = _evaluated(task.global_args, scope, "globalArgs")
    if model.global_arguments:
        shared = _model_globals(task, model, scope, overridden=shared) | shared
    scope = scope.binding(
        _hiding(scope, shared, _GLOBALS),
        self={**mapping_at(scope.names, "self"), "globalArguments": _values(shared)},
    )
    given = _evaluated(task.inputs, scope, "inputs")
    if model.file:
        overrides = _overrides(model, method, given)
        own = {k: v for k, v in model.arguments(method).items() if k not in overrides}
        given = _evaluated(own, _model_scope(model, scope, given), "arguments", given) | overrides
    arguments = {k: v for k, v in (shared | given).items() if k in signature.names}
    scripts = {key: argument.script for key, argument in arguments.items() if argument.script}
    return MethodCall(model, method, _values(arguments), scripts)


def _model(task: MethodTask, scope: Scope, catalog: Catalog) -> Model:
    name = scope.text(task.model)
    if not name:
        raise StepError(f"{task.model} gives the model an empty name")
    if task.model_type:
        return required(catalog.direct_model(scope.text(task.model_type), name))
    return required(catalog.model(name))


def _model_globals(
    task: MethodTask, model: Model, scope: Scope, overridden: Collection[str]
) -> _Arguments:
    """They may read the step's inputs, except those that read them in turn."""
    inputs = task.inputs
    if isinstance(inputs, str):
        inputs = {} if reads_any(inputs, frozenset({_GLOBALS})) else inputs
    else:
        inputs = {k: v for k, v in inputs.items() if not reads_any(v, frozenset({_GLOBALS}))}
    given = _evaluated(inputs, scope, "inputs")
    own = {k: v for k, v in model.global_arguments.items() if k not in overridden}
    not_yet_known = () if inputs == task.inputs else mapping_at(model.inputs, "properties")
    return _evaluated(
        own, _model_scope(model, scope, given, not_yet_known), "globalArguments", given
    )


def _model_scope(
    model: Model, scope: Scope, given: _Arguments, excused: Collection[str] = ()
) -> Scope:
    """In a model's definition, `inputs` are the run's, overlaid by the step's."""
    inputs = {**mapping_at(scope.names, "inputs"), **_values(given)}
    properties = mapping_at(model.inputs, "properties")
    declared = {name: value for name, value in inputs.items() if name in properties}
    checked = resolve_inputs(model.inputs, declared, excused).alt(
        lambda errors: f'The inputs do not fit the model "{model.name}": {"; ".join(errors)}'
    )
    return scope.binding(
        _hiding(scope, given, ("inputs",)),
        inputs={**inputs, **required(checked)},
        self={**mapping_at(scope.names, "self"), **model.identity},
    )


def _overrides(model: Model, method: str, given: _Arguments) -> _Arguments:
    """An input that the definition declares and reads, say `env`, is not also that argument."""
    declared = mapping_at(model.inputs, "properties")
    expressions = expressions_in([model.global_arguments, model.arguments(method)])
    read = {path[:2] for expression in expressions for path in expression.reads}
    return {k: a for k, a in given.items() if not (k in declared and ("inputs", k) in read)}


def _evaluated(
    source: Document | str, scope: Scope, what: str, given: _Arguments | None = None
) -> _Arguments:
    if isinstance(source, str):
        values = scope.resolve_map(source, what)
        return {key: _computed(value, source, scope) for key, value in values.items()}
    return {key: _argument(value, scope, given or {}) for key, value in source.items()}


def _argument(source: object, scope: Scope, given: _Arguments) -> _Argument:
    if not isinstance(source, str):
        return _Argument(scope.resolve(source), None, reads_any(source, scope.secrecy.hidden))
    if OPENER not in source:
        return _Argument(source, Script((source,)))
    alone = whole_expression(source)
    if alone is None:
        script = scope.script(source)
        return _Argument(script.text, script, reads_any(source, scope.secrecy.hidden))
    value = scope.evaluate(alone)
    # A script that a model only hands on keeps its values apart, as the step wrote them.
    if alone.is_plain_path and len(path := alone.reads[0]) == 2 and path[0] == "inputs":
        handed_on = given.get(path[1])
        if handed_on and handed_on.value == value:
            return handed_on
    return _computed(value, source, scope)


def _computed(value: object, source: str, scope: Scope) -> _Argument:
    is_hidden = reads_any(source, scope.secrecy.hidden)
    script = Script((value,), source.strip(), is_hidden) if isinstance(value, str) else None
    return _Argument(value, script, is_hidden)


def _hiding(scope: Scope, arguments: _Arguments, under: KeyPath) -> Secrecy:
    hidden = ((*under, key) for key, argument in arguments.items() if argument.is_hidden)
    return Secrecy(scope.secrecy.withheld, scope.secrecy.hidden.union(hidden))


def _values(arguments: _Arguments) -> Document:
    return {key: argument.value for key, argument in arguments.items()}
