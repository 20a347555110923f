"""CEL's functions, by name and by the types of their arguments."""

from __future__ import annotations

import binascii
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from swamp_core.cel import conversions, strings, times
from swamp_core.cel.values import (
    NOTHING,
    Duration,
    Int,
    Maybe,
    NoValue,
    Timestamp,
    Type,
    not_for,
    type_of,
    whole,
)

_ALIASES = {"number": "int|uint|double", "whole": "int|uint|double"}


def _same(value: object) -> object:
    return value


def _byte_at(content: bytes, index: int) -> object:
    is_inside = 0 <= index < len(content)
    return Int(content[index]) if is_inside else NoValue("the bytes have no index {value}", index)


def _unless_zero(value: Any) -> Maybe:
    is_zero = not (value.nanoseconds if isinstance(value, Timestamp | Duration) else value)
    return NOTHING if is_zero else Maybe((value,))


# A name, its parameters' types and its body. `whole` is any whole number, and `?` marks a default.
_OVERLOADS: list[tuple[str, str, Callable[..., object]]] = [
    ("size", "string|bytes|list|map", lambda value: Int(len(value))),
    ("type", "any", lambda value: Type(type_of(value))),
    ("dyn", "any", _same),
    ("string", "string|bytes|bool|number|timestamp|duration", conversions.to_string),
    ("int", "string|bool|number|timestamp", partial(conversions.to_integer, is_signed=True)),
    ("uint", "string|number", partial(conversions.to_integer, is_signed=False)),
    ("double", "string|number", conversions.to_double),
    ("bool", "bool", _same),
    ("bool", "string", conversions.to_boolean),
    ("bytes", "bytes", _same),
    ("bytes", "string", str.encode),
    ("json", "bytes", conversions.from_json),
    ("base64", "bytes", lambda content: binascii.b2a_base64(content, newline=False).decode()),
    ("hex", "bytes", bytes.hex),
    ("at", "bytes whole", _byte_at),
    ("contains", "string string", str.__contains__),
    ("startsWith", "string string", str.startswith),
    ("endsWith", "string string", str.endswith),
    ("charAt", "string whole", strings.char_at),
    ("indexOf", "string string whole?", strings.index_of),
    ("lastIndexOf", "string string whole?", strings.last_index_of),
    ("substring", "string whole whole?", strings.substring),
    ("lowerAscii", "string", lambda text: text.encode().lower().decode()),
    ("upperAscii", "string", lambda text: text.encode().upper().decode()),
    ("trim", "string", lambda text: text.strip(strings.WHITE_SPACE)),
    ("reverse", "string", lambda text: text[::-1]),
    ("replace", "string string string whole?", str.replace),
    ("split", "string string whole?", strings.split),
    ("join", "list string?", strings.join),
    ("format", "string list", strings.formatted),
    ("strings.quote", "string", strings.quote),
    ("timestamp", "timestamp", _same),
    ("timestamp", "string", times.parse_timestamp),
    ("timestamp", "whole", lambda seconds: times.timestamp_of(seconds * times.SECOND)),
    ("duration", "duration", _same),
    ("duration", "string", times.parse_duration),
    *((n, "timestamp string?", partial(times.calendar_field, n)) for n in times.CALENDAR_FIELDS),
    *((n, "duration", partial(times.duration_field, n)) for n in times.DURATION_FIELDS),
    ("optional.none", "", lambda: NOTHING),
    ("optional.of", "any", lambda value: Maybe((value,))),
    ("optional.ofNonZeroValue", "any", _unless_zero),
    ("hasValue", "optional", lambda maybe: bool(maybe.values)),
    ("value", "optional", lambda maybe: (*maybe.values, NoValue("the optional is empty"))[0]),
    ("first", "list", lambda items: Maybe(tuple(items[:1]))),
    ("last", "list", lambda items: Maybe(tuple(items[-1:]))),
]


@cache
def argument_counts() -> dict[str, set[int]]:
    """Every function here, and those that the evaluator has, with a receiver counted."""
    counts: dict[str, set[int]] = {"matches": {2}, "or": {2}, "orValue": {2}}
    for name, parameters, _ in _OVERLOADS:
        most = len(parameters.split())
        counts.setdefault(name, set()).update({most, most - parameters.endswith("?")})
    return counts


def call(function: str, arguments: Sequence[object]) -> object:
    found = _overload(function, tuple(map(type_of, arguments)))
    if found is None:
        is_known = function in argument_counts()
        return not_for(function, *arguments) if is_known else NoValue(f"{function} does not exist")
    body, whole_at = found
    given = list(arguments)
    for index in whole_at:
        given[index] = whole(given[index])
        if given[index] is None:
            return NoValue(f"{function} needs a whole number, not {{value}}", arguments[index])
    return body(*given)


@cache
def _overload(
    function: str, types: tuple[str, ...]
) -> tuple[Callable[..., object], list[int]] | None:
    """Its body, and the places of the arguments that must be whole."""
    for name, parameters, body in _OVERLOADS:
        wanted = parameters.rstrip("?").split()
        if parameters.endswith("?") and len(types) < len(wanted):
            wanted.pop()
        if name == function and len(wanted) == len(types) and all(map(_fits, types, wanted)):
            return body, [index for index, each in enumerate(wanted) if each == "whole"]
    return None


def _fits(actual: str, parameter: str) -> bool:
    accepted = "|".join(_ALIASES.get(each, each) for each in parameter.split("|"))
    return parameter == "any" or actual in accepted.split("|")
