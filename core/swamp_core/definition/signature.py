"""What a method takes and writes, whichever language its model type is in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Literal, TypeAlias

from swamp_core.definition.output import Spec
from swamp_core.schemas import alternatives, coerced, declared_types, listed_values, schemas_at
from swamp_core.secrecy.sensitive import marks_anything
from swamp_core.values import Document, Value, as_text, kind_of, mapping_at, with_whole_numbers

MethodKind: TypeAlias = Literal["read", "list", "create", "update", "delete", "action"]
_KINDS_BY_NAME: dict[str, MethodKind] = {
    **dict.fromkeys(("get", "read", "describe", "show"), "read"),
    **dict.fromkeys(("list", "search", "find"), "list"),
    **dict.fromkeys(("update", "patch"), "update"),
    **dict.fromkeys(("delete", "destroy", "remove"), "delete"),
}


class Parameters(Value, dict=True):
    """The arguments of a method, or the global arguments of a type."""

    names: frozenset[str]
    required: frozenset[str]
    mismatch: Callable[[str, object], str | None]
    """Why that argument cannot have that value, if it cannot."""
    schema: Document = {}
    others: Literal["dropped", "passed", "passed without globals"] = "dropped"
    """What becomes of an argument that `names` lacks."""

    @cached_property
    def marks_a_secret(self) -> bool:
        return marks_anything(self.schema)

    def takes(self, name: str) -> bool:
        return name in self.names or self.others != "dropped"

    def takes_global(self, name: str) -> bool:
        return name in self.names or self.others == "passed"


class Signature(Value):
    arguments: Parameters
    global_arguments: Parameters | None = None
    """None if the type has none of its own, so that globals only stand in for arguments."""
    specs: Mapping[str, Spec] | None = None
    warnings: tuple[str, ...] = ()


def kind_by_name(method: str) -> MethodKind:
    return _KINDS_BY_NAME.get(method, "action")


def parameters_of(schema: Document) -> Parameters:
    """From a JSON Schema. Only types and listed values are judged: the rest is for the call."""
    forms = alternatives(schema, schema)
    names = frozenset(name for form in forms for name in mapping_at(form, "properties"))
    required = listed if isinstance(listed := schema.get("required"), list) else []

    def mismatch(name: str, value: object) -> str | None:
        wanted = [part for each in schemas_at(forms, name) for part in alternatives(each, schema)]
        value = with_whole_numbers(coerced(wanted, value))
        types, listed = declared_types(wanted), listed_values(wanted)
        if (
            not (types or listed)
            or any(map(_takes_anything, wanted))
            or type(value) in types
            or value in listed
        ):
            return None
        kinds = {"a whole number" if kind is int else kind_of(kind()) for kind in types}
        choices = [*sorted(kinds - {"a whole number"} if float in types else kinds), *listed]
        given = "" if listed else f", not {kind_of(value)}"
        words = ("null" if each is None else as_text(each) or "empty" for each in choices)
        return f"must be {' or '.join(words)}{given}"

    is_open = any(form.get("additionalProperties", False) is not False for form in forms)
    if not is_open and any("properties" in form for form in forms):
        return Parameters(names, frozenset(required), mismatch, schema)
    is_record = any("propertyNames" in form for form in forms)
    others: Literal["passed", "passed without globals"] = (
        "passed without globals" if is_record else "passed"
    )
    return Parameters(names, frozenset(required), mismatch, schema, others)


def _takes_anything(schema: Document) -> bool:
    """`x-coerces` marks a field that converts what it is given by itself."""
    return "x-coerces" in schema or not schema.keys() & {
        "type",
        "enum",
        "const",
        "anyOf",
        "oneOf",
        "allOf",
        "$ref",
    }
