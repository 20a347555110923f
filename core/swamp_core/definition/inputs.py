"""Input schemas: reading one, applying its defaults, and validating against it."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NoReturn

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.definition.fields import Fields
from swamp_core.expression.template import templates_in
from swamp_core.schemas import PYTHON_TYPES, coerce, coerced
from swamp_core.secrecy.sensitive import slips_in_marks
from swamp_core.values import (
    Document,
    KeyPath,
    deep_merge,
    has_path,
    is_unicode,
    leaves,
    mapping_at,
    nested,
    without,
)

if TYPE_CHECKING:
    from jsonschema_rs import Validator


def read_schema(fields: Fields) -> Document:
    """The `inputs` of a workflow or model, as a standard JSON Schema."""
    declared = fields.mapping("inputs")
    if not declared:
        return {}
    schema = _standard(declared if _is_schema(declared) else {"properties": declared})
    try:
        _validator(schema)
    except ValueError as error:
        path = [str(key) for key in getattr(error, "instance_path", [])]
        reason = f"is not a valid JSON Schema: {str(error).splitlines()[0]}"
        if path[-1:] == ["type"]:
            reason = f"must be one of {', '.join(PYTHON_TYPES)}"
        fields.report(".".join(["inputs", *path[not _is_schema(declared) :]]), reason)
        return {}
    for where, why in slips_in_marks(schema, "inputs"):
        fields.report(where, why)
    return schema


def _is_schema(declared: Document) -> bool:
    """Bare properties are all maps, and an input named `properties` has a `type` of its own."""
    if any(isinstance(declared.get(key), str | list) for key in ("type", "required", "$schema")):
        return True
    properties = declared.get("properties")
    return isinstance(properties, dict) and not isinstance(properties.get("type"), str)


def _standard(schema: Document) -> Document:
    """Moves each `required: true` on a property to its parent's list."""
    standard = {k: v for k, v in schema.items() if not (k == "required" and isinstance(v, bool))}
    if items := mapping_at(schema, "items"):
        standard["items"] = _standard(items)
    if properties := mapping_at(schema, "properties"):
        standard["properties"] = {
            name: _standard(inner) if isinstance(inner, dict) else {} if inner is None else inner
            for name, inner in properties.items()
        }
        flagged = [n for n in properties if mapping_at(properties, n).get("required") is True]
        listed = standard.get("required", [])
        if flagged and isinstance(listed, list):
            standard["required"] = [*listed, *(name for name in flagged if name not in listed)]
    return standard


def computed_defaults(schema: Document, given: Document) -> Iterator[tuple[KeyPath, object]]:
    """The defaults that apply and that hold expressions, each with its place in the inputs."""
    for path, value in leaves(_with_defaults(schema, given)):
        if not has_path(given, path) and any(templates_in(value)):
            yield path, value


def resolve_inputs(
    schema: Document,
    given: Document,
    excused: Collection[KeyPath] = (),
    computed: Mapping[KeyPath, object] = {},
) -> Result[Document, tuple[str, ...]]:
    """The inputs with their defaults, coerced and checked. No message quotes a value.

    `excused` inputs may be absent, since they were never stored. `computed` has the values of
    `computed_defaults`, of which a null is no default.
    """
    if unstorable := next(_unstorable(given, "", 0), None):
        return Failure((unstorable,))
    if not schema:
        return Success(given)
    inputs = without(_with_defaults(schema, coerce(schema, given)), computed)
    for path, value in computed.items():
        inputs = inputs if value is None else deep_merge(inputs, nested(path, value))
    inputs = coerce(schema, inputs)
    errors = tuple(
        _about(error.instance_path, given) + error.message
        for error in _validator(_excusing(schema, excused)).iter_errors(inputs)
    )
    return Failure(errors) if errors else Success(inputs)


def _excusing(schema: Document, excused: Collection[KeyPath]) -> Document:
    names, required = {path[0] for path in excused if path}, schema.get("required")
    if not names:
        return schema
    properties = {
        name: _excusing(inner, [path[1:] for path in excused if path[:1] == (name,)])
        for name, inner in mapping_at(schema, "properties").items()
        if isinstance(inner, dict)
    }
    return {
        **schema,
        "properties": {**mapping_at(schema, "properties"), **properties},
        "required": [n for n in required if n not in names] if isinstance(required, list) else [],
    }


def _about(path: Sequence[str | int], given: Document) -> str:
    origin = "" if not path or path[0] in given else "the default of "
    return f'{origin}input "{".".join(map(str, path))}": ' if path else ""


def _with_defaults(schema: Document, given: Document) -> dict[str, object]:
    inputs = dict(given)
    for name, declared in mapping_at(schema, "properties").items():
        if not isinstance(declared, dict):
            continue
        if name not in inputs and "default" in declared:
            inputs[name] = coerced([declared], declared["default"])
        if isinstance(inner := inputs.get(name), dict):
            inputs[name] = _with_defaults(declared, inner)
    return inputs


def _unstorable(value: object, path: str, depth: int) -> Iterator[str]:
    if depth > limits.DOCUMENT_DEPTH:
        yield f"the inputs nest past the limit of {limits.DOCUMENT_DEPTH} levels"
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str) or not is_unicode(key):
                yield f'input "{path}" has a key that is not text'
            yield from _unstorable(item, f"{path}.{key}" if path else str(key), depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _unstorable(item, path, depth + 1)
    elif isinstance(value, str) and not is_unicode(value):
        yield f'input "{path}" is not valid Unicode text'
    elif isinstance(value, float) and not math.isfinite(value):
        yield f'input "{path}" is not a finite number'
    elif not isinstance(value, str | int | float | None):
        yield f'input "{path}" is a {type(value).__name__}, which JSON cannot hold'


def _validator(schema: Document) -> Validator:
    import jsonschema_rs  # Only workflows that declare inputs pay for loading it.

    return jsonschema_rs.validator_for(dict(schema), mask="the value", retriever=_no_retrieval)


def _no_retrieval(uri: str) -> NoReturn:
    raise ValueError(f"{uri} is outside this file")
