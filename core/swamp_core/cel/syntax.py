"""The tree that an expression parses to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from swamp_core.values import Value


class Constant(Value):
    value: object


class Name(Value):
    """A top-level name, such as `inputs`."""

    name: str


class Variable(Value):
    """A name that a macro binds. Its slot is the number of such macros around that one."""

    slot: int


class Member(Value):
    """`holder.key` or `holder[key]`."""

    holder: Node
    key: Node
    is_optional: bool = False


class Has(Value):
    holder: Node
    key: str


class Call(Value):
    """A function or an operator. `a.f(b)` is `f(a, b)`."""

    function: str
    arguments: tuple[Node, ...]


class Logic(Value):
    """A run of `||`, which `true` decides, or of `&&`, which `false` does."""

    decider: bool
    operands: tuple[Node, ...]


class Choice(Value):
    condition: Node
    then: Node
    otherwise: Node


class Entry(Value):
    """Of a list, which has no keys, or of a map. One marked `?` is left out when it is empty."""

    key: Node | None
    value: Node
    is_optional: bool


class Collection(Value):
    is_map: bool
    entries: tuple[Entry, ...]


class Macro(Value):
    """Binds a variable to `subject`, or to each of its items, for `bodies`."""

    name: str
    subject: Node
    slot: int
    bodies: tuple[Node, ...]


Node: TypeAlias = (
    Constant | Name | Variable | Member | Has | Call | Logic | Choice | Collection | Macro
)


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Constant() | Name() | Variable():
            return ()
        case Member(holder, key):
            return holder, key
        case Has(holder):
            return (holder,)
        case Call(_, operands) | Logic(_, operands):
            return operands
        case Choice(condition, then, otherwise):
            return condition, then, otherwise
        case Collection(_, entries):
            return tuple(part for entry in entries for part in (entry.key, entry.value) if part)
        case Macro(_, subject, _, bodies):
            return subject, *bodies


def levels(root: Node) -> Iterator[list[Node]]:
    """The root, then its children, then theirs."""
    level = [root]
    while level:
        yield level
        level = [child for node in level for child in children(node)]


def path_of(node: Node) -> tuple[str, ...] | None:
    """`a.b["c"]` as its three names; None for anything but such a path."""
    match node:
        case Name(name):
            return (name,)
        case Member(holder, Constant(str() as key)) if above := path_of(holder):
            return *above, key
        case _:
            return None
