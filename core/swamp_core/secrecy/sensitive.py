"""The parts of a value that its JSON Schema marks as secret."""

from collections.abc import Iterator
from itertools import takewhile

from swamp_core.definition.schemas import alternatives, schemas_at
from swamp_core.secrecy.redactor import MASK
from swamp_core.values import Document, KeyPath

Place = tuple[str | int, ...]
"""Keys of maps and indexes of lists."""


def is_marked(schema: Document) -> bool:
    is_flagged = schema.get("writeOnly") is True or schema.get("sensitive") is True
    return is_flagged or schema.get("format") == "password"


def sensitive_parts(schema: Document, value: object) -> list[tuple[Place, object]]:
    def within(schemas: list[Document], value: object, at: Place) -> Iterator[tuple[Place, object]]:
        schemas = [each for one in schemas for each in alternatives(one, schema)]
        if at and any(map(is_marked, schemas)):
            if value is not None:
                yield at, value
        elif schemas and isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from within(schemas_at(schemas, key), item, (*at, key))

    return list(within([schema], value, ())) if marks_anything(schema) else []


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
