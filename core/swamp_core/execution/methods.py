"""From a `model_method` task to a call: which model, and with which arguments."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msgspec.structs import replace
from returns.result import Result, Success

from swamp_core.cel.values import NoValue
from swamp_core.definition.model import SHELL_TYPE, Model
from swamp_core.definition.output import Override
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import MethodTask
from swamp_core.evaluation.inputs import settle_inputs
from swamp_core.evaluation.scope import Evaluated, Scope, failed
from swamp_core.execution.arguments import (
    Argument,
    Arguments,
    as_stored,
    evaluated,
    evaluated_globals,
    secrecy_with,
    values_of,
)
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.template import escaped, expressions_in, reads_any
from swamp_core.results import all_of
from swamp_core.secrecy.kinds import likely_secrets
from swamp_core.secrecy.sensitive import sensitive_arguments
from swamp_core.validation.arguments import (
    literal_secrets,
    method_slips,
    routed,
    slips,
    unknown_global,
)
from swamp_core.validation.reads import model_reads, names_under
from swamp_core.values import Document, KeyPath, Value, as_text, did_you_mean, mapping_at
from swamp_core.world import World

_GLOBALS: KeyPath = ("self", "globalArguments")


class _Target(Value):
    model: Model
    method: str
    signature: Signature

    @property
    def keeps_globals(self) -> bool:
        """Whether a step's globals are stored in its automatic definition."""
        return self.signature.global_arguments is not None and self.model.file is None


class _Given(Value):
    own_globals: Arguments
    """The step's."""
    shared: Arguments
    """The model's globals, overlaid by those."""
    inputs: Arguments
    """The step's."""
    arguments: Arguments
    """The method's in the model's file, overlaid by those."""


def method_call(
    task: MethodTask, scope: Scope, overrides: Sequence[Override] = ()
) -> Evaluated[MethodCall]:
    """Step inputs override the method's arguments, and those the global ones."""

    def call(target: _Target) -> Evaluated[MethodCall]:
        own = scope.binding(self={**target.model.identity, **mapping_at(scope.names, "self")})
        return Result.do(
            _call(target, given, arguments, tuple(varied), own)
            for routed_task in _routed(task, target, own)
            for given in _given(routed_task, target, own)
            for arguments in _taken(routed_task, target, given, scope.world)
            for varied in all_of(
                _varied(o, given.own_globals | given.inputs, own) for o in overrides
            )
        )

    return _target(task, scope).bind(call)


def call_with_values(
    model: str, method: str, inputs: Document, scope: Scope, model_type: str | None = None
) -> Evaluated[MethodCall]:
    """A call that no step describes: from an expression, another method or the command line."""
    names = (as_text(escaped(name)) for name in (model, method))
    templates = {key: escaped(value) for key, value in inputs.items()}
    return method_call(MethodTask(next(names), next(names), model_type, templates), scope)


def call_by_itself(
    name: str, method: str, inputs: Document, scope: Scope, model_type: str | None
) -> Evaluated[MethodCall]:
    """As `call_with_values`, but an input that nothing would use is refused."""

    def checked(call: MethodCall) -> Evaluated[MethodCall]:
        model = call.model
        parameters = scope.world.signature(model.type, method).unwrap().arguments
        read = names_under(("inputs",), model_reads(model, model.arguments(method)))
        used = {*mapping_at(model.inputs, "properties"), *read}
        used.update(call.global_arguments if model_type else ())
        for key in inputs:
            if key not in used and not parameters.takes(key):
                return failed(
                    f'{method} has no argument "{key}"{did_you_mean(key, parameters.names)}'
                )
        return Success(call)

    return call_with_values(name, method, inputs, scope, model_type).bind(checked)


def _target(task: MethodTask, scope: Scope) -> Evaluated[_Target]:
    def find(names: list[str]) -> Evaluated[_Target]:
        world, (name, model_type, method) = scope.world, names
        if not name:
            return failed(f"{task.model} gives the model an empty name")
        found = (
            world.filed_model(model_type, name).map(lambda m: m or Model(model_type, "", name))
            if model_type
            else world.model(name)
        )
        return (
            found.bind(world.upgraded)
            .bind(
                lambda model: world.signature(model.type, method).map(
                    partial(_Target, model, method)
                )
            )
            .alt(NoValue)
        )

    return all_of(map(scope.name, (task.model, task.model_type or "", task.method))).bind(find)


def _routed(task: MethodTask, target: _Target, scope: Scope) -> Evaluated[MethodTask]:
    """With a type and no `globalArgs`, the inputs that the method does not take are globals."""
    if not task.model_type or task.global_args or target.signature.global_arguments is None:
        return Success(task)

    def route(inputs: Document) -> Evaluated[MethodTask]:
        for_method, for_globals, refused = routed(inputs, target.model, target.signature)
        if refused:
            return failed(next(iter(refused.values())))
        return Success(replace(task, inputs=for_method, global_args=for_globals))

    if not isinstance(task.inputs, str):
        return route(task.inputs)
    return evaluated(task.inputs, scope, "inputs").bind(
        lambda inputs: route({key: each.source for key, each in inputs.items()})
    )


def _given(task: MethodTask, target: _Target, scope: Scope) -> Evaluated[_Given]:
    def reading(shared: Arguments) -> Scope:
        about_self = {**mapping_at(scope.names, "self"), "globalArguments": values_of(shared)}
        return scope.binding(secrecy_with(shared, _GLOBALS, scope), self=about_self)

    if not (task.global_args or target.model.file or target.model.global_arguments):
        # Most steps have only their own inputs.
        return evaluated(task.inputs, reading({}), "inputs").map(
            lambda own: _Given({}, {}, own, own)
        )
    return Result.do(
        _Given(own, shared, inputs, arguments)
        for own in evaluated_globals(task.global_args, scope, "globalArgs")
        for shared in _with_model_globals(own, task, target, scope)
        for with_globals in Success(reading(shared))
        for inputs in evaluated(task.inputs, with_globals, "inputs")
        for arguments in _with_model_arguments(inputs, target, with_globals)
    )


def _with_model_globals(
    own: Arguments, task: MethodTask, target: _Target, scope: Scope
) -> Evaluated[Arguments]:
    """They may read the step's inputs, except those that read them in turn."""
    model, inputs = target.model, task.inputs
    if not model.global_arguments or not (model.file or (target.keeps_globals and not own)):
        return Success(own)
    if isinstance(inputs, str):
        inputs = {} if reads_any(inputs, frozenset({_GLOBALS})) else inputs
    else:
        inputs = {k: v for k, v in inputs.items() if not reads_any(v, frozenset({_GLOBALS}))}
    sources = {k: v for k, v in model.global_arguments.items() if k not in own}
    not_yet_known = () if inputs == task.inputs else mapping_at(model.inputs, "properties")
    return Result.do(
        shared | own
        for given in evaluated(inputs, scope, "inputs")
        for inside in _model_scope(model, scope, given, not_yet_known)
        for shared in evaluated_globals(sources, inside, "globalArguments", given)
    )


def _with_model_arguments(inputs: Arguments, target: _Target, scope: Scope) -> Evaluated[Arguments]:
    model, method = target.model, target.method
    if not model.file:
        return Success(inputs)
    # swamp's own types get every input, as they do there.
    overriding = inputs if target.signature.global_arguments else _overriding(model, method, inputs)
    sources = {k: v for k, v in model.arguments(method).items() if k not in overriding}
    return Result.do(
        arguments | overriding
        for inside in _model_scope(model, scope, inputs)
        for arguments in evaluated(sources, inside, "arguments", inputs)
    )


def _model_scope(
    model: Model, scope: Scope, given: Arguments, excused: Collection[str] = ()
) -> Evaluated[Scope]:
    """In a model's definition, `inputs` are the run's, overlaid by the step's."""
    inputs = {**mapping_at(scope.names, "inputs"), **values_of(given)}
    properties = mapping_at(model.inputs, "properties")
    declared = {name: value for name, value in inputs.items() if name in properties}
    settled = settle_inputs(model.inputs, declared, scope.world, excused=[(n,) for n in excused])
    return settled.map(
        lambda checked: scope.binding(
            secrecy_with(given, ("inputs",), scope),
            inputs={**inputs, **checked.values},
            self={**mapping_at(scope.names, "self"), **model.identity},
        )
    ).alt(lambda why: NoValue(f'The inputs do not fit the model "{model.name}": {"; ".join(why)}'))


def _overriding(model: Model, method: str, given: Arguments) -> Arguments:
    """An input that the definition declares and reads, say `env`, is not also that argument."""
    declared = mapping_at(model.inputs, "properties")
    expressions = expressions_in([model.global_arguments, model.arguments(method)])
    read = {path[:2] for expression in expressions for path in expression.reads}
    return {k: a for k, a in given.items() if not (k in declared and ("inputs", k) in read)}


def _taken(task: MethodTask, target: _Target, given: _Given, world: World) -> Evaluated[Arguments]:
    """What the method gets, unless something is wrong with that or with the globals."""
    model, signature = target.model, target.signature
    parameters = signature.arguments
    arguments = {key: each for key, each in given.shared.items() if parameters.takes_global(key)}
    arguments |= {key: each for key, each in given.arguments.items() if parameters.takes(key)}
    lacking = {k: each.value for k, each in arguments.items() if isinstance(each.value, NoValue)}
    problems = (
        *slips((*given.arguments, *given.shared), task, model, target.method, signature).values(),
        *(method_slips(model, target.method, signature, world).values() if model.methods else ()),
        *(why.reason for key, why in lacking.items() if key in parameters.names),
        *_global_problems(target, given),
    )
    if problems:
        return failed(problems[0])
    return Success({key: each for key, each in arguments.items() if key not in lacking})


def _global_problems(target: _Target, given: _Given) -> Iterator[str]:
    if parameters := target.signature.global_arguments:
        yield from filter(
            None, (unknown_global(k, target.model.type, parameters) for k in given.shared)
        )
        sources = {key: argument.source for key, argument in given.own_globals.items()}
        yield from literal_secrets(sources, parameters).values()


def _call(
    target: _Target,
    given: _Given,
    arguments: Arguments,
    overrides: tuple[Override, ...],
    scope: Scope,
) -> MethodCall:
    shared, own = given.shared, given.own_globals
    secret = _learn_secrets(target.model, target.signature, arguments, shared, scope)
    return MethodCall(
        target.model,
        target.method,
        values_of(arguments),
        {key: argument.script for key, argument in arguments.items() if argument.script},
        {k: a.value for k, a in shared.items() if not isinstance(a.value, NoValue)},
        {k: a.value.reason for k, a in shared.items() if isinstance(a.value, NoValue)},
        _to_store(own, secret, scope) if target.keeps_globals and own else None,
        secret.union(k for each in (shared, arguments) for k, a in each.items() if a.is_hidden),
        overrides,
    )


def _learn_secrets(
    model: Model, signature: Signature, arguments: Arguments, shared: Arguments, scope: Scope
) -> frozenset[str]:
    """Returns the names of the sensitive arguments and globals."""
    names = set()
    for parameters, given in (
        (signature.arguments, arguments),
        (signature.global_arguments, shared),
    ):
        if not (parameters and parameters.marks_a_secret):
            continue
        values = {k: a.value for k, a in given.items() if not isinstance(a.value, NoValue)}
        for place, value in sensitive_arguments(parameters.schema, values):
            scope.world.secrets.learn("declared", value)
            names.add(str(place[0]))
    if model.type == SHELL_TYPE and "env" in arguments:
        variables = mapping_at(values_of(arguments), "env")
        scope.world.secrets.learn("likely", likely_secrets(variables))
    return frozenset(names)


def _to_store(own: Arguments, secret: Collection[str], scope: Scope) -> Document:
    return {
        key: argument.source if key in secret else as_stored(argument.source, scope)
        for key, argument in own.items()
    }


def _varied(override: Override, inputs: Arguments, scope: Scope) -> Evaluated[Override]:
    """With the values of its `vary` inputs: the step's, else the run's."""
    values = []
    for name in override.vary:
        source = f"${{{{ inputs[{name!r}] }}}}"
        argument = inputs.get(name) or Argument(mapping_at(scope.names, "inputs").get(name), source)
        about = f'dataOutputOverrides varies "{override.spec_name}" by the input "{name}"'
        if argument.value is None or isinstance(argument.value, NoValue):
            return failed(f"{about}, which neither the step nor the run has")
        if reads_any(argument.source, scope.secrecy.suspect) and scope.holds_secret(argument.value):
            return failed(f"{about}, which would put a secret into a name")
        values.append(as_text(argument.value))
    return Success(replace(override, vary=tuple(values)))
