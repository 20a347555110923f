"""Reading a JSON Schema: which types it allows, and which part of it describes a key."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import msgspec

from swamp_core.values import Document, mapping_at

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}


def alternatives(schema: Document, root: Document) -> list[Document]:
    """The schema, and all that it is composed of through `anyOf`, `oneOf`, `allOf` and `$ref`."""
    found, seen = [schema], {id(schema)}
    for each in found:
        for part in _parts(each, root):
            if isinstance(part, dict) and id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


def _parts(schema: Document, root: Document) -> Iterator[object]:
    for key in ("anyOf", "oneOf", "allOf"):
        if isinstance(listed := schema.get(key), list):
            yield from listed
    if isinstance(reference := schema.get("$ref"), str) and reference.startswith("#"):
        for key in reference.split("/")[1:]:
            root = mapping_at(root, key.replace("~1", "/").replace("~0", "~"))
        yield root


def schemas_at(schemas: Iterable[Document], key: str | int) -> list[Document]:
    """What those schemas say of one key of a map, or one index of a list."""
    found: list[object] = []
    for schema in schemas:
        if isinstance(key, int):
            listed = schema.get("prefixItems")
            own = listed[key : key + 1] if isinstance(listed, list) else []
            found += own or [schema.get("items")]
        else:
            patterns = mapping_at(schema, "patternProperties")
            found += [inner for pattern, inner in patterns.items() if _fits(pattern, key)]
            properties = mapping_at(schema, "properties")
            found.append(properties.get(key, schema.get("additionalProperties")))
    return [each for each in found if isinstance(each, dict)]


def _fits(pattern: str, key: str) -> bool:
    try:
        return re.search(pattern, key) is not None
    except re.error:  # JSON Schema's dialect is JavaScript's.
        return True


def listed_values(schemas: Iterable[Document]) -> list[object]:
    """Those of `enum` and `const`."""
    values: list[object] = []
    for schema in schemas:
        values += listed if isinstance(listed := schema.get("enum"), list) else ()
        values += [schema["const"]] if "const" in schema else ()
    return values


def declared_types(schemas: Iterable[Document]) -> set[type]:
    """Python's types for those of `type`. A schema that lists its values gives none."""
    stated = (each.get("type") for each in schemas if not listed_values([each]))
    names = (name for types in stated for name in (types if isinstance(types, list) else [types]))
    return {kind for name in names for kind in PYTHON_TYPES.get(str(name), ())}


def coerced(schemas: list[Document], value: object) -> object:
    """Text as the value that it spells in JSON, if that is wanted and text is not."""
    if not isinstance(value, str):
        return value
    types, listed = declared_types(schemas), listed_values(schemas)
    if str in types or value in listed:
        return value
    try:
        decoded = msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return value
    is_listed = decoded in listed and not isinstance(decoded, str)
    return decoded if type(decoded) in types or is_listed else value


def coerce(schema: Document, given: Document, *, deeply: bool = True) -> dict[str, object]:
    """Reads each text as the type that the schema wants. Undeclared keys stay as they are."""

    def within(schemas: list[Document], values: Document) -> dict[str, object]:
        return {key: one(schemas_at(schemas, key), value) for key, value in values.items()}

    def one(declared: list[Document], value: object) -> object:
        schemas = [each for part in declared for each in alternatives(part, schema)]
        value = coerced(schemas, value) if schemas else value
        return within(schemas, value) if deeply and schemas and isinstance(value, dict) else value

    return within(alternatives(schema, schema), given)
