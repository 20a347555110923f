"""From a `model_method` task to a call: which model, and with which arguments."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from swamp_core.cel.values import NoValue
from swamp_core.definition.model import SHELL_TYPE, Model
from swamp_core.definition.output import Override
from swamp_core.definition.signature import Parameters, Signature
from swamp_core.definition.workflow import MethodTask
from swamp_core.errors import StepError, required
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
from swamp_core.expression.scope import Scope
from swamp_core.expression.template import escaped, expressions_in, reads_any
from swamp_core.run.inputs import settle_inputs
from swamp_core.secrecy.kinds import likely_secrets
from swamp_core.secrecy.sensitive import sensitive_arguments
from swamp_core.validation.arguments import literal_secrets, routed, slips, unknown_global
from swamp_core.validation.reads import model_reads, names_under
from swamp_core.values import Document, KeyPath, as_text, did_you_mean, mapping_at

_GLOBALS: KeyPath = ("self", "globalArguments")


def method_call(
    task: MethodTask, scope: Scope, overrides: Sequence[Override] = (), iteration: str | None = None
) -> MethodCall:
    """Step inputs override the method's arguments, and those the global ones.

    Raises StepError.
    """
    model, method = _model(task, scope), scope.name(task.method)
    signature = required(scope.world.catalog.signature(model.type, method))
    scope = scope.binding(self={**model.identity, **mapping_at(scope.names, "self")})
    task = _routed(task, model, signature, scope)
    own_globals = evaluated_globals(task.global_args, scope, "globalArgs")
    keeps_globals = signature.global_arguments is not None and model.file is None
    shared = own_globals
    if model.global_arguments and (model.file or (keeps_globals and not own_globals)):
        shared = _model_globals(task, model, scope, overridden=own_globals) | own_globals
    step_scope = scope.binding(
        secrecy_with(shared, _GLOBALS, scope),
        self={**mapping_at(scope.names, "self"), "globalArguments": values_of(shared)},
    )
    inputs = given = evaluated(task.inputs, step_scope, "inputs")
    if model.file:
        # swamp's own types get every input, as they do there.
        overriding = inputs if signature.global_arguments else _overriding(model, method, inputs)
        own = {k: v for k, v in model.arguments(method).items() if k not in overriding}
        given = evaluated(own, _model_scope(model, step_scope, inputs), "arguments", inputs)
        given |= overriding
    for why in slips((*given, *shared), task, model, method, signature).values():
        raise StepError(why)
    arguments = _taken(signature.arguments, shared, given)
    secret = _learn_secrets(model, signature, arguments, shared, scope)
    _check_globals(model, signature, shared, own_globals)
    return MethodCall(
        model,
        method,
        values_of(arguments),
        {key: argument.script for key, argument in arguments.items() if argument.script},
        {k: a.value for k, a in shared.items() if not isinstance(a.value, NoValue)},
        {k: a.value.reason for k, a in shared.items() if isinstance(a.value, NoValue)},
        _to_store(own_globals, secret, scope) if keeps_globals and own_globals else None,
        secret.union(k for each in (shared, arguments) for k, a in each.items() if a.is_hidden),
        tuple(_varied(each, own_globals | inputs, scope) for each in overrides),
        iteration=iteration,
    )


def call_with_values(
    model: str, method: str, inputs: Document, scope: Scope, model_type: str | None = None
) -> MethodCall:
    """A call that no step describes: from an expression, another method or the command line."""
    names = (as_text(escaped(name)) for name in (model, method))
    templates = {key: escaped(value) for key, value in inputs.items()}
    return method_call(MethodTask(next(names), next(names), model_type, templates), scope)


def call_by_itself(
    name: str, method: str, inputs: Document, scope: Scope, model_type: str | None
) -> MethodCall:
    """As `call_with_values`, but an input that nothing would use is refused. Raises StepError."""
    call = call_with_values(name, method, inputs, scope, model_type)
    model = call.model
    parameters = required(scope.world.catalog.signature(model.type, method)).arguments
    read = names_under(("inputs",), model_reads(model, model.arguments(method)))
    used = {*mapping_at(model.inputs, "properties"), *read}
    for key in inputs.keys() - used - (call.global_arguments.keys() if model_type else set()):
        if not parameters.takes(key):
            raise StepError(
                f'{method} has no argument "{key}"{did_you_mean(key, parameters.names)}'
            )
    return call


def _model(task: MethodTask, scope: Scope) -> Model:
    catalog, name = scope.world.catalog, scope.name(task.model)
    if not name:
        raise StepError(f"{task.model} gives the model an empty name")
    model_type = task.model_type and scope.name(task.model_type)
    found = catalog.direct_model(model_type, name) if model_type else catalog.model(name)
    return required(found.bind(catalog.upgraded))


def _routed(task: MethodTask, model: Model, signature: Signature, scope: Scope) -> MethodTask:
    """With a type and no `globalArgs`, the inputs that the method does not take are globals."""
    if not task.model_type or task.global_args or signature.global_arguments is None:
        return task
    inputs = task.inputs
    if isinstance(inputs, str):
        inputs = {key: each.source for key, each in evaluated(inputs, scope, "inputs").items()}
    for_method, for_globals, refused = routed(inputs, model, signature)
    if refused:
        raise StepError(next(iter(refused.values())))
    return replace(task, inputs=for_method, global_args=for_globals)


def _model_globals(
    task: MethodTask, model: Model, scope: Scope, overridden: Collection[str]
) -> Arguments:
    """They may read the step's inputs, except those that read them in turn."""
    inputs = task.inputs
    if isinstance(inputs, str):
        inputs = {} if reads_any(inputs, frozenset({_GLOBALS})) else inputs
    else:
        inputs = {k: v for k, v in inputs.items() if not reads_any(v, frozenset({_GLOBALS}))}
    given = evaluated(inputs, scope, "inputs")
    own = {k: v for k, v in model.global_arguments.items() if k not in overridden}
    not_yet_known = () if inputs == task.inputs else mapping_at(model.inputs, "properties")
    return evaluated_globals(
        own, _model_scope(model, scope, given, not_yet_known), "globalArguments", given
    )


def _model_scope(
    model: Model, scope: Scope, given: Arguments, excused: Collection[str] = ()
) -> Scope:
    """In a model's definition, `inputs` are the run's, overlaid by the step's."""
    inputs = {**mapping_at(scope.names, "inputs"), **values_of(given)}
    properties = mapping_at(model.inputs, "properties")
    declared = {name: value for name, value in inputs.items() if name in properties}
    checked = settle_inputs(
        model.inputs, declared, scope.world, excused=[(name,) for name in excused]
    ).alt(lambda errors: f'The inputs do not fit the model "{model.name}": {"; ".join(errors)}')
    return scope.binding(
        secrecy_with(given, ("inputs",), scope),
        inputs={**inputs, **required(checked).values},
        self={**mapping_at(scope.names, "self"), **model.identity},
    )


def _overriding(model: Model, method: str, given: Arguments) -> Arguments:
    """An input that the definition declares and reads, say `env`, is not also that argument."""
    declared = mapping_at(model.inputs, "properties")
    expressions = expressions_in([model.global_arguments, model.arguments(method)])
    read = {path[:2] for expression in expressions for path in expression.reads}
    return {k: a for k, a in given.items() if not (k in declared and ("inputs", k) in read)}


def _taken(parameters: Parameters, shared: Arguments, given: Arguments) -> Arguments:
    arguments = {key: each for key, each in shared.items() if parameters.takes_global(key)}
    arguments |= {key: each for key, each in given.items() if parameters.takes(key)}
    for key, argument in list(arguments.items()):
        if isinstance(argument.value, NoValue):
            if key in parameters.names:
                raise StepError(argument.value.reason)
            del arguments[key]
    return arguments


def _learn_secrets(
    model: Model, signature: Signature, arguments: Arguments, shared: Arguments, scope: Scope
) -> frozenset[str]:
    """Returns the names of the sensitive arguments and globals."""
    names = set()
    for parameters, given in (
        (signature.arguments, arguments),
        (signature.global_arguments, shared),
    ):
        values = {k: a.value for k, a in given.items() if not isinstance(a.value, NoValue)}
        for place, value in sensitive_arguments(parameters.schema if parameters else {}, values):
            scope.world.secrets.learn("declared", value)
            names.add(str(place[0]))
    if model.type == SHELL_TYPE and "env" in arguments:
        variables = mapping_at(values_of(arguments), "env")
        scope.world.secrets.learn("likely", likely_secrets(variables))
    return frozenset(names)


def _check_globals(model: Model, signature: Signature, shared: Arguments, own: Arguments) -> None:
    if (parameters := signature.global_arguments) is None:
        return
    unknown = (unknown_global(key, model.type, parameters) for key in shared)
    sources = {key: argument.source for key, argument in own.items()}
    for problem in filter(None, (*unknown, *literal_secrets(sources, parameters).values())):
        raise StepError(problem)


def _to_store(own: Arguments, secret: Collection[str], scope: Scope) -> Document:
    return {
        key: argument.source if key in secret else as_stored(argument.source, scope)
        for key, argument in own.items()
    }


def _varied(override: Override, inputs: Arguments, scope: Scope) -> Override:
    """With the values of its `vary` inputs: the step's, else the run's."""
    values = []
    for name in override.vary:
        source = f"${{{{ inputs[{name!r}] }}}}"
        argument = inputs.get(name) or Argument(mapping_at(scope.names, "inputs").get(name), source)
        about = f'dataOutputOverrides varies "{override.spec_name}" by the input "{name}"'
        if argument.value is None or isinstance(argument.value, NoValue):
            raise StepError(f"{about}, which neither the step nor the run has")
        if reads_any(argument.source, scope.secrecy.suspect) and scope.holds_secret(argument.value):
            raise StepError(f"{about}, which would put a secret into a name")
        values.append(as_text(argument.value))
    return replace(override, vary=tuple(values))
