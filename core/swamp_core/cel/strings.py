"""The functions on text that are more than one of Python's."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from swamp_core.cel.conversions import to_string
from swamp_core.cel.values import Int, NoValue, Timestamp, not_for, type_of, whole

# Unicode's white space. Python's own idea of it includes four control characters too.
WHITE_SPACE = (
    " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)
_QUOTED = str.maketrans(
    {raw: f"\\{letter}" for raw, letter in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)}
)


def substring(text: str, start: int, end: int | None = None) -> str | NoValue:
    end = len(text) if end is None else end
    return text[start:end] if 0 <= start <= end <= len(text) else _outside(text, start, end)


def char_at(text: str, index: int) -> str | NoValue:
    return text[index : index + 1] if 0 <= index <= len(text) else _outside(text, index)


def index_of(text: str, part: str, start: int = 0) -> Int | NoValue:
    return Int(text.find(part, start)) if 0 <= start <= len(text) else _outside(text, start)


def last_index_of(text: str, part: str, latest: int | None = None) -> Int | NoValue:
    latest = len(text) if latest is None else latest
    is_inside = 0 <= latest <= len(text)
    return Int(text.rfind(part, 0, latest + len(part))) if is_inside else _outside(text, latest)


def _outside(text: str, *indexes: int) -> NoValue:
    return NoValue(f"{{value}} is out of range for text of size {len(text)}", list(indexes))


def split(text: str, separator: str, most: int = -1) -> list[str]:
    """Into at most `most` parts, the last of which is all the rest."""
    if most == 0:
        return []
    if separator:
        return text.split(separator, max(most - 1, -1))
    cut = max(0, min(most if most > 0 else len(text), len(text)) - 1)
    return [*text[:cut], text[cut:]]


def join(parts: Sequence[Any], separator: str = "") -> str | NoValue:
    other = [part for part in parts if not isinstance(part, str)]
    return NoValue(f"join takes text, not {type_of(other[0])}") if other else separator.join(parts)


def quote(text: str) -> str:
    return f'"{text.translate(_QUOTED)}"'


def formatted(template: str, values: Sequence[object]) -> object:
    """CEL's `format`: %s, %d, %f, %e, %b, %o, %x and %X."""
    pieces = re.split(r"(?s)%(\.\d{1,3}[fe]|.?)", template)
    parts: list[object] = [*pieces]
    remaining = list(reversed(values))
    for index in range(1, len(pieces), 2):
        if pieces[index] != "%":
            if not remaining:
                return NoValue("format has more clauses than values")
            parts[index] = _clause(pieces[index], remaining.pop())
    return _joined(parts, "", "{}")


def _clause(clause: str, value: Any) -> object:
    kind, number = type_of(value), whole(value)
    if clause == "s":
        return _spelled(value)
    if kind in ("int", "uint", "double") and clause[-1:] in ("d", "f", "e"):
        if not math.isfinite(value):
            return _spelled(value)
        is_decimal = clause == "d"
        return (
            str(number)
            if is_decimal and number is not None
            else format(float(value), "f" if is_decimal else clause)
        )
    if clause in ("b", "o", "x", "X") and (number is not None or (kind, clause) == ("bool", "b")):
        return format(int(value), clause)
    if clause in ("x", "X") and kind in ("string", "bytes"):
        digits = (value.encode() if kind == "string" else value).hex()
        return digits.upper() if clause == "X" else digits
    if clause.isdecimal():
        return NoValue("format takes no width, as in %05d")
    return not_for(f"%{clause} in format", value)


def _spelled(value: object) -> object:
    match value:
        case None:
            return "null"
        case float() if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        case float() if whole(value) is None or abs(value) >= 1e18:
            return format(value, "g")
        case float():
            return str(int(value))
        case Timestamp():
            return re.sub(r"(\.\d*?)0+Z$", r"\1Z", str(to_string(value)))
        case list() | tuple():
            return _joined([_spelled(item) for item in value], ", ", "[{}]")
        case Mapping():
            keys = sorted(value, key=lambda key: str(_spelled(key)))
            entries = [_joined([_spelled(key), _spelled(value[key])], ": ", "{}") for key in keys]
            return _joined(entries, ", ", "{{{}}}")
        case _:
            return to_string(value)


def _joined(parts: Sequence[Any], separator: str, around: str) -> object:
    failed = next((part for part in parts if isinstance(part, NoValue)), None)
    return failed or around.format(separator.join(parts))
