"""A resource's sensitive fields, which go to a vault and leave a reference in their place."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from swamp_core.data.stored import DataKey
from swamp_core.definition.output import Spec
from swamp_core.secrecy.redactor import Redactor
from swamp_core.secrecy.sensitive import Place, replaced, sensitive_parts
from swamp_core.values import digest, mapping_at

_REFERENCE = r"\$\{\{ vault\.get\('([^']*)', '(.*)'\) \}\}"


def spelt_as_key(text: str) -> str:
    return re.sub(r"[/\\\0']|\.\.+", "-", text.replace("@", ""))


def vault_key(key: DataKey, method: str, spec: str, place: Place, version: int) -> str:
    """swamp's, with the version after it, so that an older version keeps its own value."""
    name, field = key.name, ".".join(map(str, place))
    is_unambiguous = spelt_as_key(name) == name and all(
        re.fullmatch(r"\w+", str(part)) for part in (method, spec, *place)
    )
    if not is_unambiguous:  # Another field could be spelt the same, and would take its value.
        name += "-" + digest([method, spec, name, place], salt="")[:12]
    parts = (key.model_type, key.model_id, method, spec, name, field)
    return spelt_as_key("-".join((*parts, str(version))))


def reference(vault: str, secret_key: str) -> str:
    return f"${{{{ vault.get('{vault}', '{secret_key}') }}}}"


def references(content: object, key: DataKey, at: Place = ()) -> Iterator[tuple[Place, str, str]]:
    """Each place that refers to a vault, with that vault and key.

    Only a key that was made for such a field of this very model counts. Any other such text is
    data, or a step could read any secret by printing its name.
    """
    if isinstance(content, dict | list):
        for name, item in content.items() if isinstance(content, dict) else enumerate(content):
            yield from references(item, key, (*at, name))
    elif isinstance(content, str) and (found := re.fullmatch(_REFERENCE, content)):
        own, field = (
            re.escape(spelt_as_key(text))
            for text in (f"{key.model_type}-{key.model_id}", ".".join(map(str, at)))
        )
        if re.fullmatch(rf"{own}-.*-{field}(-\d+)?", found[2]):
            yield at, found[1], found[2]


def with_secrets(content: object, key: DataKey, read: Callable[[str, str], object]) -> object:
    """The content, with `read(vault, key)` in place of each reference."""
    for place, vault, secret_key in list(references(content, key)):
        content = replaced(content, place, read(vault, secret_key))
    return content


def sensitive_fields(content: object, spec: Spec) -> list[tuple[Place, object]]:
    if spec.sensitive_output and isinstance(content, dict):
        return [((name,), value) for name, value in content.items() if value is not None]
    return sensitive_parts(spec.schema, content) if spec.needs_a_vault else []


def masked(content: object, spec: Spec, fields: Iterable[Place], redactor: Redactor) -> object:
    """A resource without declared secrets. The names of its fields, and its times, stay whole."""
    if not redactor:
        return content
    own_keys = {*_property_names(spec.schema), *(str(key) for place in fields for key in place)}
    result = redactor.value(content, own_keys)
    properties = mapping_at(spec.schema, "properties")
    for name, value in content.items() if isinstance(content, dict) else ():
        if mapping_at(properties, name).get("format") == "date-time":
            result = replaced(result, (name,), value)
    return result


def _property_names(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from mapping_at(schema, "properties")
    if isinstance(schema, dict | list):
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from _property_names(inner)
