"""The parts of a value that its JSON Schema marks as secret."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from swamp_core.schemas import alternatives, coerce, coerced, schemas_at
from swamp_core.secrecy.redactor import MASK
from swamp_core.values import Document, KeyPath, mapping_at, near_miss

Place = tuple[str | int, ...]
"""Keys of maps and indexes of lists."""
_FLAGS = ("writeOnly", "sensitive")


def is_marked(schema: Document) -> bool:
    return any(schema.get(flag) is True for flag in _FLAGS) or schema.get("format") == "password"


def sensitive_parts(schema: Document, value: object) -> list[tuple[Place, object]]:
    def within(schemas: list[Document], value: object, at: Place) -> Iterator[tuple[Place, object]]:
        schemas = [each for one in schemas for each in alternatives(one, schema)]
        if at and any(map(is_marked, schemas)):
            if value is not None:
                yield at, value
        elif isinstance(value, str) and isinstance(inner := coerced(schemas, value), dict | list):
            if any(within(schemas, inner, at)):  # JSON text, which will be read as what it spells.
                yield at, value
        elif schemas and isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from within(schemas_at(schemas, key), item, (*at, key))

    return list(within([schema], value, ())) if marks_anything(schema) else []


def sensitive_arguments(schema: Document, given: Document) -> list[tuple[Place, object]]:
    """Of the arguments as the method will have them: coerced, and with their defaults."""
    properties = mapping_at(schema, "properties")
    defaults = {name: mapping_at(properties, name).get("default") for name in properties}
    return sensitive_parts(schema, defaults | coerce(schema, given))


def slips_in_marks(schema: Document, at: str) -> Iterator[tuple[str, str]]:
    """The key path of each mark that would protect nothing as it is written, and why."""
    for key, value in schema.items():
        if key in _FLAGS and not isinstance(value, bool):
            yield f"{at}.{key}", "must be true or false"
        elif meant := near_miss(key, _FLAGS):
            yield f"{at}.{key}", f'unknown key "{key}" (did you mean "{meant}"?)'
    properties = mapping_at(schema, "properties")
    for name in properties:
        yield from slips_in_marks(mapping_at(properties, name), f"{at}.{name}")
    if items := mapping_at(schema, "items"):
        yield from slips_in_marks(items, f"{at}.items")


def marks_anything(schema: object) -> bool:
    """Most schemas mark nothing, and then a large value need not be walked."""
    if isinstance(schema, dict):
        return is_marked(schema) or any(map(marks_anything, schema.values()))
    return isinstance(schema, list) and any(map(marks_anything, schema))


def keys_to(place: Place) -> KeyPath:
    """As far as the first list, since a list is stored or withheld whole."""
    return tuple(map(str, takewhile(lambda key: isinstance(key, str), place)))


def replaced(value: object, place: Place, new: object) -> object:
    """A copy of `value`, with `new` at that place."""
    if not place:
        return new
    key, below = place[0], place[1:]
    if isinstance(value, list):
        return [replaced(item, below, new) if at == key else item for at, item in enumerate(value)]
    assert isinstance(value, dict), "the place was found in this value"
    return {**value, key: replaced(value.get(key), below, new)}


def with_sensitive_masked(
    schema: Document, values: object, *, keeps_expressions: bool = False
) -> object:
    """A definition's values, for showing."""
    for place, value in sensitive_parts(schema, values):
        if not (keeps_expressions and isinstance(value, str) and value.startswith("${{")):
            values = replaced(values, place, MASK)
    return values
