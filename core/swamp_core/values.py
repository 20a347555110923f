"""JSON-like values, and the few rules that swamp applies to them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias, dataclass_transform

import msgspec

Document: TypeAlias = Mapping[str, object]
KeyPath: TypeAlias = tuple[str, ...]

LARGEST_EXACT_DOUBLE = 2**53


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Value(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """The base of our structs: immutable, and spelled as swamp spells them when encoded."""


def is_truthy(value: object) -> bool:
    """Empty lists and maps are truthy, as in swamp."""
    return value not in (None, False, 0, "")


def as_text(value: object) -> str:
    """How a value reads inside text."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return msgspec.json.encode(with_whole_numbers(value)).decode()


def with_whole_numbers(value: object) -> object:
    if isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT_DOUBLE:
        return int(value)
    if isinstance(value, Mapping):
        return {key: with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_whole_numbers(item) for item in value]
    return value


def is_unicode(text: str) -> bool:
    """False for the lone surrogates that stand for undecodable bytes, which no record can hold."""
    return text.isascii() or text.encode(errors="replace").decode() == text


def kind_of(value: object) -> str:
    """A value's type, as a message names it."""
    match value:
        case None:
            return "null"
        case bool():
            return "a boolean"
        case int() | float():
            return "a number"
        case str():
            return "text"
        case Mapping():
            return "a map"
        case _:
            return "a list"


def mapping_at(document: Document | None, key: str) -> Document:
    """The map under `key`; an empty one if anything else is there."""
    found = document.get(key) if document else None
    return found if isinstance(found, dict) else {}


def deep_merge(base: Document, overrides: Document) -> dict[str, object]:
    merged = dict(base)
    for key, value in overrides.items():
        old = merged.get(key)
        both_maps = isinstance(old, dict) and isinstance(value, dict)
        merged[key] = (
            deep_merge(mapping_at(merged, key), mapping_at(overrides, key)) if both_maps else value
        )
    return merged


def leaves(document: Document, above: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    """What a deep merge of `document` would replace, with the path to each."""
    for key, value in document.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*above, key))
        else:
            yield (*above, key), value


def overlaps(path: KeyPath, others: Iterable[KeyPath]) -> bool:
    """Whether `path` lies inside, or contains, any of `others`."""
    return any(path[: len(other)] == other[: len(path)] for other in others)


def digest(value: object, salt: str) -> str:
    """Recognises a value later without storing it, as it may be a credential."""
    encoded = msgspec.json.encode([salt, with_whole_numbers(value)], order="sorted")
    return hashlib.sha256(encoded).hexdigest()


def closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(known), n=1)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suffix for a message about the unknown `word`; empty if nothing is close."""
    match = closest(word, known)
    return f' (did you mean "{match}"?)' if match else ""
