"""Equality, order, arithmetic and membership."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from swamp_core.cel.times import duration_of, timestamp_of
from swamp_core.cel.values import (
    ABSENT,
    NUMBERS,
    Int,
    LazyMap,
    Maybe,
    NoValue,
    integer,
    not_for,
    type_of,
    unsigned,
    whole,
)

_NUMERIC = ("int", "uint", "double")
_ORDERED = ("string", "bytes", "bool", "timestamp", "duration")
_TIME_RESULTS = {
    ("timestamp", "+", "duration"): timestamp_of,
    ("duration", "+", "timestamp"): timestamp_of,
    ("timestamp", "-", "duration"): timestamp_of,
    ("timestamp", "-", "timestamp"): duration_of,
    ("duration", "+", "duration"): duration_of,
    ("duration", "-", "duration"): duration_of,
}


def member(holder: object, key: object) -> object:
    """`holder[key]`, or ABSENT."""
    if isinstance(holder, dict):
        if type(key) is str:
            return holder.get(key, ABSENT)
        if type_of(key) not in (*_NUMERIC, "bool", "string"):
            return NoValue(f"a map has no key of the type {type_of(key)}")
        # To Python, true is 1.
        is_confused = key in (0, 1) and not any(equals(key, each) for each in holder)
        return ABSENT if is_confused else holder.get(key, ABSENT)
    if isinstance(holder, LazyMap):
        return holder.lookup(key) if isinstance(key, str) else ABSENT
    if isinstance(holder, list | tuple) and (index := whole(key)) is not None:
        return holder[index] if 0 <= index < len(holder) else ABSENT
    return NoValue(f"{type_of(holder)} has no {{value}}", key)


def equals(left: object, right: object) -> bool | NoValue:
    if type(left) is str or (type(left) in NUMBERS and type(right) in NUMBERS):
        return right if isinstance(right, NoValue) else left == right
    for side in (left, right):
        if isinstance(side, NoValue):
            return side
    if type_of(left) != type_of(right):
        return False
    if isinstance(left, Maybe) and isinstance(right, Maybe):
        return equals(left.values, right.values)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and _all_equal(zip(left, right, strict=True))
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        pairs = ((left[key], member(right, key)) for key in left)
        return len(left) == len(right) and _all_equal(pairs)
    return left == right


def _all_equal(pairs: Iterable[tuple[object, object]]) -> bool | NoValue:
    return next((same for pair in pairs if (same := equals(*pair)) is not True), True)


def _differs(left: object, right: object) -> bool | NoValue:
    same = equals(left, right)
    return same if isinstance(same, NoValue) else not same


def _is_in(item: object, holder: object) -> bool | NoValue:
    if isinstance(holder, Mapping):
        found = member(holder, item)
        return found if isinstance(found, NoValue) else found is not ABSENT
    if not isinstance(holder, list | tuple):
        return not_for("in", item, holder)
    if type(item) is str or (type(item) in NUMBERS and item not in (0, 1)):
        return item in holder
    return next((same for each in holder if (same := equals(item, each)) is not False), False)


def _comparison(mark: str, holds: Callable[[Any, Any], bool]) -> Callable[..., object]:
    def compare(left: object, right: object) -> object:
        are_numbers = type(left) in NUMBERS and type(right) in NUMBERS
        if are_numbers or (type_of(left) == type_of(right) and type_of(left) in _ORDERED):
            return holds(left, right)
        return not_for(mark, left, right)

    return compare


def _arithmetic(
    mark: str, on_doubles: Callable[[Any, Any], Any], on_integers: Callable[[int, int], int]
) -> Callable[..., object]:
    def apply(left: Any, right: Any) -> object:
        first, second = type_of(left), type_of(right)
        if first in _NUMERIC and second in _NUMERIC:
            if not right and (mark == "%" or (mark == "/" and not first == second == "double")):
                return NoValue("division by zero")
            if "double" in (first, second):
                return on_doubles(float(left), float(right))
            if first == second:
                return (integer if first == "int" else unsigned)(on_integers(left, right))
        elif mark == "+" and first == second and first in ("string", "bytes", "list"):
            return [*left, *right] if first == "list" else left + right
        elif result := _TIME_RESULTS.get((first, mark, second)):
            return result(on_integers(left.nanoseconds, right.nanoseconds))
        return not_for(mark, left, right)

    return apply


def _divided(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _quotient(left: int, right: int) -> int:
    """Rounded towards zero, where Python rounds down."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: float, right: float) -> float:
    return math.fmod(left, right) if math.isfinite(left) else math.nan


def _negated(value: Any) -> object:
    if type_of(value) == "double":
        return -float(value)
    return integer(-Int(value)) if type_of(value) == "int" else not_for("-", value)


UNARY: dict[str, Callable[..., object]] = {
    "!": lambda value: not value if isinstance(value, bool) else not_for("!", value),
    "-": _negated,
}
BINARY: dict[str, Callable[..., object]] = {
    "==": equals,
    "!=": _differs,
    "in": _is_in,
    "<": _comparison("<", operator.lt),
    "<=": _comparison("<=", operator.le),
    ">": _comparison(">", operator.gt),
    ">=": _comparison(">=", operator.ge),
    "+": _arithmetic("+", operator.add, operator.add),
    "-": _arithmetic("-", operator.sub, operator.sub),
    "*": _arithmetic("*", operator.mul, operator.mul),
    "/": _arithmetic("/", _divided, _quotient),
    "%": _arithmetic("%", _remainder, lambda left, right: left - right * _quotient(left, right)),
}
