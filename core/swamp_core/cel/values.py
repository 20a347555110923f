"""The values that CEL has and JSON lacks, and the absence of a value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Final, Literal, TypeAlias

from swamp_core.values import LARGEST_EXACT_DOUBLE, Value

Ending: TypeAlias = Literal["error", "fatal", "no secret", "stopped", "method wanted"]


class NoValue(Value):
    """Why an expression has no value."""

    reason: str
    """`{value}` in it stands for `about`, which is kept apart since it may be a secret."""
    about: object = None
    ending: Ending = "error"
    """Only a plain error gives way to the other side of `&&` and `||`."""


class Int(int):
    __slots__ = ()


class Uint(int):
    __slots__ = ()


class Maybe(Value):
    """An optional: one value, or none."""

    values: tuple[object, ...]


class Timestamp(Value, order=True):
    nanoseconds: int


class Duration(Value, order=True):
    nanoseconds: int


class Type(Value):
    name: str


class LazyMap(Mapping[str, object]):
    """A map whose values are looked up when they are read.

    `lookup` gives ABSENT for a key that is not there, and NoValue for one that cannot be read.
    """

    def __init__(self, keys: Callable[[], Iterable[str]], lookup: Callable[[str], object]) -> None:
        self._keys = keys
        self.lookup = lookup

    @classmethod
    def of(cls, thunks: Mapping[str, Callable[[], object]]) -> LazyMap:
        return cls(thunks.keys, lambda key: thunks[key]() if key in thunks else ABSENT)

    def __getitem__(self, key: str) -> object:
        if (value := self.lookup(key)) is ABSENT:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        keys = self._keys()
        return len(keys) if isinstance(keys, Sized) else sum(1 for _ in keys)


ABSENT: Final = object()
NOTHING: Final = Maybe(())
NUMBERS: Final = (int, float, Int, Uint)
"""For `type(value) in NUMBERS`, since to `isinstance` a boolean is a number too."""

_TYPES: dict[type, str] = {
    **{type(None): "null", bool: "bool", str: "string", bytes: "bytes"},
    **{Int: "int", Uint: "uint", int: "double", float: "double"},
    **{list: "list", tuple: "list", dict: "map", LazyMap: "map"},
    **{Timestamp: "timestamp", Duration: "duration", Type: "type", Maybe: "optional"},
}
TYPE_NAMES: Final = {
    **{name: name for name in ("bool", "string", "bytes", "int", "uint", "double")},
    **{"list": "list", "map": "map", "type": "type"},
    **{"null_type": "null", "optional_type": "optional"},
    **{"google.protobuf.Timestamp": "timestamp", "google.protobuf.Duration": "duration"},
}


def type_of(value: object) -> str:
    """A number from outside is a double, unless a double would lose some of its digits."""
    if type(value) is int and LARGEST_EXACT_DOUBLE < abs(value) < 2**63:
        return "int"
    return _TYPES.get(type(value)) or next(
        (name for kind, name in _TYPES.items() if isinstance(value, kind)), "unknown"
    )


def whole(value: object) -> int | None:
    """The value as a Python integer, if it is a whole number of any type."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else None


def integer(number: int) -> Int | NoValue:
    return Int(number) if -(2**63) <= number < 2**63 else NoValue("integer overflow")


def unsigned(number: int) -> Uint | NoValue:
    return Uint(number) if 0 <= number < 2**64 else NoValue("unsigned integer overflow")


def not_for(function: str, *arguments: object) -> NoValue:
    return NoValue(f"{function} does not take {' and '.join(map(type_of, arguments)) or 'nothing'}")


def ambiguous(subject: str, kind: str, owners: Iterable[str]) -> NoValue:
    first, second, *others = owners
    named = f'"{first}" and "{second}"' + (f", and {len(others)} more," if others else "")
    return NoValue(f"{subject} is ambiguous: the {kind} {named} each have one", ending="fatal")
