"""Between CEL's types, and from all of them to JSON's."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from swamp_core.cel import times
from swamp_core.cel.values import (
    Duration,
    Maybe,
    NoValue,
    Timestamp,
    Type,
    integer,
    unsigned,
)
from swamp_core.instants import instant
from swamp_core.values import as_text, with_whole_numbers

_BOOLEANS = {
    **dict.fromkeys(("true", "True", "TRUE", "t", "1"), True),
    **dict.fromkeys(("false", "False", "FALSE", "f", "0"), False),
}


def to_json(value: object) -> object:
    """A plain copy with nothing lazy in it, or the first NoValue that it holds."""
    if type(value) is str:
        return value
    if isinstance(value, Mapping):
        keys = [key if isinstance(key, str) else as_text(to_json(key)) for key in value]
        items = to_json(list(value.values()))
        if not isinstance(items, list):
            return items
        plain = dict(zip(keys, items, strict=True))
        return plain if len(plain) == len(keys) else NoValue("two keys of a map are the same text")
    if isinstance(value, list | tuple):
        items = [to_json(item) for item in value]
        return next((item for item in items if type(item) is NoValue), items)
    return _scalar_to_json(value)


def _scalar_to_json(value: object) -> object:
    match value:
        case bool():
            return value
        case int():
            return int(value)
        case float():
            is_finite = math.isfinite(value)
            return with_whole_numbers(value) if is_finite else NoValue("it is not a finite number")
        case bytes():
            return value.decode(errors="replace")
        case Maybe(values):
            return to_json(values[0]) if values else None
        case Timestamp():
            return instant(times.moment_of(value))
        case Duration(nanoseconds):
            return f"{as_text(nanoseconds / times.SECOND)}s"
        case Type(name):
            return name
        case _:
            return value


def to_string(value: object) -> object:
    match value:
        case Timestamp():
            return times.timestamp_text(value)
        case Duration():
            return times.duration_text(value)
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return NoValue("the bytes are not UTF-8 text")
        case _:
            plain = to_json(value)
            return plain if isinstance(plain, NoValue) else as_text(plain)


def to_integer(value: str | float | Timestamp, *, is_signed: bool) -> object:
    if isinstance(value, Timestamp):
        value = value.nanoseconds // times.SECOND
    is_whole = not isinstance(value, str) or re.fullmatch(r"(?a)\s*[-+]?\d{1,100}\s*", value)
    if not is_whole or (isinstance(value, float) and not math.isfinite(value)):
        return NoValue("{value} is not a whole number", value)
    return (integer if is_signed else unsigned)(int(value))


def to_double(value: str | float) -> object:
    if not isinstance(value, str):
        return float(value)
    if value.isascii() and "_" not in value:
        with suppress(ValueError):
            return float.fromhex(value) if "x" in value.lower() else float(value)
    return NoValue("{value} is not a number", value)


def to_boolean(text: str) -> object:
    return _BOOLEANS.get(text, NoValue("{value} is not true or false", text))


def from_json(content: bytes) -> object:
    try:
        return msgspec.json.decode(content)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return NoValue(f"the bytes are not JSON: {error}")
