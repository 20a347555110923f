"""JSON-like values, and the few rules that swamp applies to them."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TypeAlias, dataclass_transform

import msgspec

Document: TypeAlias = Mapping[str, object]
KeyPath: TypeAlias = tuple[str, ...]

LARGEST_EXACT_DOUBLE = 2**53
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))
_OBJECT_IDS = uuid.NAMESPACE_OID.bytes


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
    if value is None or isinstance(value, (str, int)):  # The test for a Mapping is slow.
        return value
    if isinstance(value, (list, tuple)):
        return [item if type(item) is str else with_whole_numbers(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT_DOUBLE:
        return int(value)
    if isinstance(value, Mapping):
        return {key: with_whole_numbers(item) for key, item in value.items()}
    return value


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def uuid_from(digest: str, version: int = 4) -> str:
    """A step needs four, and `uuid.UUID` takes several times as long to spell one."""
    variant = _VARIANTS[digest[16]]
    return (
        f"{digest[:8]}-{digest[8:12]}-{version}{digest[13:16]}"
        f"-{variant}{digest[17:20]}-{digest[20:32]}"
    )


def uuid_named(name: str) -> str:
    """As `uuid.uuid5` in the namespace of object ids."""
    return uuid_from(
        hashlib.sha1(_OBJECT_IDS + name.encode(), usedforsecurity=False).hexdigest(), 5
    )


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


def nested(path: KeyPath, value: object) -> Document:
    """A map that has only `value`, at that path."""
    return {path[0]: nested(path[1:], value) if path[1:] else value}


def has_path(value: object, path: KeyPath) -> bool:
    if not path:
        return True
    return isinstance(value, dict) and path[0] in value and has_path(value[path[0]], path[1:])


def value_at(document: Document, path: KeyPath) -> object:
    return value_at(mapping_at(document, path[0]), path[1:]) if path[1:] else document.get(path[0])


def without(document: Document, paths: Collection[KeyPath]) -> Document:
    """A copy that lacks those paths."""
    if not paths:
        return document
    return {
        key: without(value, [path[1:] for path in paths if path[:1] == (key,)])
        if isinstance(value, dict)
        else value
        for key, value in document.items()
        if (key,) not in paths
    }


def overlaps(path: KeyPath, others: Iterable[KeyPath]) -> bool:
    """Whether `path` lies inside, or contains, any of `others`."""
    return any(path[: len(other)] == other[: len(path)] for other in others)


def digest(value: object, salt: str) -> str:
    """Recognises a value later without storing it, as it may be a credential."""
    encoded = msgspec.json.encode([salt, with_whole_numbers(value)], order="sorted")
    return hashlib.sha256(encoded).hexdigest()


def closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    names = list(known)
    return near_miss(word, names) or next(iter(get_close_matches(word, names, n=1)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suffix for a message about the unknown `word`; empty if nothing is close."""
    match = closest(word, known)
    return f' (did you mean "{match}"?)' if match else ""


def near_miss(word: str, known: Collection[str]) -> str | None:
    """The known name that `word` is a slip for, if it is not known itself."""
    if word in known:
        return None
    slips = (name for name in known if _is_slip(_letters(word), _letters(name)))
    return min(slips, key=lambda name: (_letters(name) != _letters(word), name), default=None)


def _letters(name: str) -> str:
    return name.casefold().replace("-", "").replace("_", "")


def _is_slip(one: str, other: str) -> bool:
    """Equal; or, of long names, one letter is changed, missing or swapped, but no ending added."""
    if one == other:
        return True
    short, long = sorted((one, other), key=len)
    if len(short) < 5 or long.startswith(short):
        return False
    at = next(index for index, letter in enumerate(short) if letter != long[index])
    short, long = short[at:], long[at:]
    if len(short) != len(long):
        return short == long[1:] and long[0].isalpha()
    if short[1:] == long[1:]:
        return (short[0] + long[0]).isalpha()
    return short[:2] == long[1::-1] and short[2:] == long[2:] and short[:2].isalpha()
