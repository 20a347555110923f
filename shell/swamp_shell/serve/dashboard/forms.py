"""The fields of a form that is made from an input schema, and the inputs that it then sends."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import msgspec
from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.schemas import alternatives, declared_types, listed_values
from swamp_core.secrecy.sensitive import marks_anything
from swamp_core.values import Document, Value, as_text, deep_merge, mapping_at, nested

PREFIX = "input."
OTHERS = "inputs"


class Field(Value):
    name: str
    kind: Literal["text", "secret", "choice", "json"]
    is_required: bool
    description: str
    default: str
    choices: tuple[str, ...]


def fields_of(schema: Document) -> list[Field]:
    properties, listed = mapping_at(schema, "properties"), schema.get("required")

    def field(name: str, own: Document) -> Field:
        schemas = alternatives(own, schema)
        types, choices = declared_types(schemas), listed_values(schemas)
        choices = [True, False] if types == {bool} else [] if types else choices
        is_secret = any(map(marks_anything, schemas))
        kind: Literal["text", "secret", "choice", "json"] = (
            "secret"
            if is_secret
            else "choice"
            if choices
            else "json"
            if types & {list, dict}
            else "text"
        )
        is_required = isinstance(listed, list) and name in listed and "default" not in own
        default = "" if is_secret else as_text(own.get("default"))
        description = as_text(own.get("description"))
        return Field(name, kind, is_required, description, default, tuple(map(as_text, choices)))

    return [field(name, mapping_at(properties, name)) for name in properties]


def inputs_in(form: Mapping[str, str], *, are_paths: bool) -> Result[Document, Refusal]:
    """An empty field is not given. Text is converted as that of `--input` is, by the schema."""
    try:
        inputs = msgspec.json.decode(form.get(OTHERS, "").strip() or "{}", type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return Failure(BadRequest('Other inputs must be a JSON object, such as {"name": "value"}.'))
    merged: Document = inputs
    for key, text in form.items():
        if key.startswith(PREFIX) and text:
            name = key.removeprefix(PREFIX)
            path = tuple(name.split(".", limits.DOCUMENT_DEPTH)) if are_paths else (name,)
            merged = deep_merge(
                merged, nested(path, text.replace("\r\n", "\n"))
            )  # As forms send it.
    return Success(merged)
