"""Whether what a step gives to a method fits it, as far as that is known from the text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from swamp_core.definition.model import Model
from swamp_core.definition.output import Override
from swamp_core.definition.problem import Problem
from swamp_core.definition.signature import Parameters, Signature
from swamp_core.definition.workflow import MethodTask
from swamp_core.expression.template import expressions_in, templates_in
from swamp_core.results import is_successful
from swamp_core.secrecy.sensitive import sensitive_parts
from swamp_core.validation.reads import model_reads, names_under
from swamp_core.values import Document, closest, did_you_mean, mapping_at, near_miss
from swamp_core.world import World


def routed(
    inputs: Document, model: Model, signature: Signature
) -> tuple[Document, Document, dict[str, str]]:
    """The inputs for the method, those for the globals, and why any other is for neither."""
    arguments, shared = signature.arguments, signature.global_arguments or signature.arguments
    declared = mapping_at(model.inputs, "properties")
    for_method, for_globals, refused = {}, {}, {}
    for name, value in inputs.items():
        is_own = name in arguments.names or name in declared
        if is_own or (arguments.takes(name) and name not in shared.names):
            for_method[name] = value
        elif shared.takes(name):
            for_globals[name] = value
        else:
            hint = did_you_mean(name, arguments.names | shared.names)
            refused[name] = f'"{name}" is no argument of the method, nor a global one{hint}'
    return for_method, for_globals, refused


def unknown_global(name: str, model_type: str, parameters: Parameters) -> str | None:
    if parameters.takes(name):
        return None
    return f'{model_type} has no global argument "{name}"{did_you_mean(name, parameters.names)}'


def literal_secrets(sources: Document, parameters: Parameters) -> dict[str, str]:
    """Why each sensitive global that is written out is refused: it would be stored so."""
    return {
        str(place[0]): (
            f'The global argument "{place[0]}" is sensitive, so it cannot be a literal, which '
            "would be stored in clear. Put it in a vault, and in the definition or the step write "
            "${{ vault.get(VAULT, KEY) }}"
        )
        for place, source in sensitive_parts(parameters.schema, sources)
        if source != "" and not any(each.reads or each.calls for each in expressions_in(source))
    }


def argument_problems(
    task: MethodTask, model: Model, signature: Signature, file: str, path: str
) -> Iterator[Problem]:
    """`path` is the task's. Its expressions must parse."""
    inputs, own_globals, globals_key = task.inputs, task.global_args, "globalArgs"
    shared, parameters = signature.global_arguments, signature.arguments
    if task.model_type and shared and not own_globals and not isinstance(inputs, str):
        (inputs, own_globals, refused), globals_key = routed(inputs, model, signature), "inputs"
        yield from (Problem(file, f"{path}.inputs.{name}", why) for name, why in refused.items())
    if shared and not isinstance(own_globals, str):
        where = f"{path}.{globals_key}"
        yield from global_problems(own_globals, model.type, shared, file, where)
        for name, why in literal_secrets(own_globals, shared).items():
            yield Problem(file, f"{where}.{name}", why)
    for key in task.other_keys:
        if misplaced := _misplaced(key, task.method, parameters, "inputs"):
            yield Problem(file, f"{path}.{key}", misplaced)
    misspelt: set[str] = set()
    for key, given in (("inputs", inputs), (globals_key, {} if shared else own_globals)):
        if given and not isinstance(given, str):
            for name, why in slips(given, task, model, task.method, signature).items():
                misspelt.add(name)
                yield Problem(file, f"{path}.{key}.{name}", why)
    if isinstance(inputs, str):
        return
    declared = mapping_at(model.inputs, "properties")
    for name, value in inputs.items():
        if name in declared or name in misspelt:
            continue
        if not parameters.takes(name):
            if model.file is None:
                hint = did_you_mean(name, parameters.names)
                message = f'{task.method} has no argument "{name}"{hint}'
                yield Problem(file, f"{path}.inputs.{name}", message, is_warning=True)
        elif mismatch := _mismatch(name, value, parameters):
            yield Problem(file, f"{path}.inputs.{name}", mismatch)
    if not isinstance(own_globals, str):
        sources = (inputs, own_globals, model.global_arguments, model.arguments(task.method))
        for name in sorted(parameters.required.difference(*sources)):
            if not (shared and name in shared.names):  # A global may have a default.
                yield Problem(file, f"{path}.inputs", f'{task.method} needs the argument "{name}"')


def slips(
    names: Iterable[str], task: MethodTask, model: Model, method: str, signature: Signature
) -> dict[str, str]:
    """Why each of those arguments or globals is a near miss. One that is read by name is none."""
    shared = signature.global_arguments.names if signature.global_arguments else ()
    known = {*signature.arguments.names, *shared, *mapping_at(model.inputs, "properties")}
    if not (unknown := [name for name in names if name not in known]):
        return {}
    reads = model_reads(model, {"own": model.arguments(method), "step": task.inputs})
    known |= {*names_under(("self", "globalArguments"), reads)}
    known |= {*names_under(("inputs",), model_reads(model, model.arguments(method)))}
    meant = ((name, near_miss(name, known)) for name in unknown)
    return {
        name: f'{method} has no "{name}": did you mean "{other}"?' for name, other in meant if other
    }


def method_slips(model: Model, method: str, signature: Signature, world: World) -> dict[str, str]:
    """By key path, why a part of the file that is meant for the method would not be read."""
    found = {
        f"methods.{name}": f'{model.type} has no method "{name}": did you mean "{method}"?'
        for name in model.methods
        if near_miss(name, [method]) and not is_successful(world.signature(model.type, name))
    }
    for key in mapping_at(model.methods, method).keys() - {"arguments"}:
        if why := _misplaced(key, method, signature.arguments, "arguments"):
            found[f"methods.{method}.{key}"] = why
        elif closest(key, ["arguments"]) or key in ("args", "inputs"):
            found[f"methods.{method}.{key}"] = f'unknown key "{key}" (did you mean "arguments"?)'
    return found


def _misplaced(key: str, method: str, parameters: Parameters, home: str) -> str | None:
    name = key if key in parameters.names else near_miss(key, parameters.names)
    return name and f'"{name}" is an argument of {method}: put it under {home}'


def global_problems(
    sources: Document, model_type: str, parameters: Parameters, file: str, path: str
) -> Iterator[Problem]:
    for name, value in sources.items():
        why = unknown_global(name, model_type, parameters) or _mismatch(name, value, parameters)
        if why:
            yield Problem(file, f"{path}.{name}", why)


def override_problems(
    overrides: Sequence[Override], signature: Signature, file: str, path: str
) -> Iterator[Problem]:
    """`path` is the step's."""
    for index, override in enumerate(overrides):
        name, specs = override.spec_name, signature.specs
        if name and specs is not None and name not in specs:
            why = f'the model type has no spec "{name}"{did_you_mean(name, specs)}'
            yield Problem(file, f"{path}.dataOutputOverrides[{index}].specName", why)


def _mismatch(name: str, value: object, parameters: Parameters) -> str | None:
    is_known = name in parameters.names and not any(templates_in(value))
    return parameters.mismatch(name, value) if is_known else None
