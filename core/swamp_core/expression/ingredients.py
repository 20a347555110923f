"""The reads that an expression's value may be made of, without those that only steer it."""

from __future__ import annotations

from collections.abc import Iterator

from swamp_core.cel import syntax
from swamp_core.cel.parser import COMPARISONS, OUTSIDE_FUNCTIONS
from swamp_core.values import KeyPath


def ingredients(tree: syntax.Node) -> list[set[KeyPath]]:
    """A set for each value that it chooses among. `a ? b : c + d` has `{b}` and `{c, d}`."""
    if isinstance(tree, syntax.Choice):
        return [*ingredients(tree.then), *ingredients(tree.otherwise)]
    return [set(_paths_in(tree))]


def _paths_in(node: syntax.Node) -> Iterator[KeyPath]:
    if path := syntax.path_of(node):
        yield path
    else:
        for part in _parts_of(node):
            yield from _paths_in(part)


def _parts_of(node: syntax.Node) -> tuple[syntax.Node, ...]:
    """A condition, a key, and the name of what is looked up elsewhere are no part of a value."""
    match node:
        case syntax.Choice(_, then, otherwise):
            return then, otherwise
        case syntax.Member(holder):
            return (holder,)
        case syntax.Has() | syntax.Logic():
            return ()
        case syntax.Call(function) if function in COMPARISONS or function in OUTSIDE_FUNCTIONS:
            return ()
        case _:
            return syntax.children(node)
