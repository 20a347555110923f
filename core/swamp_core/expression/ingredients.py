"""What an expression's value may look like and be made of, known without evaluating it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from swamp_core.cel import syntax
from swamp_core.cel.parser import COMPARISONS, OUTSIDE_FUNCTIONS
from swamp_core.values import KeyPath

SOMETHING = "?"
"""In an outline, a value of which no more is known."""


def ingredients(node: syntax.Node, at: KeyPath = ()) -> Iterator[KeyPath]:
    """The reads that may make the part of its value under those keys."""
    if path := syntax.path_of(node):
        yield *path, *at
    elif isinstance(node, syntax.Collection) and node.is_map and at:
        for entry in node.entries:
            if _written(entry.key) in (None, at[0]):
                yield from ingredients(entry.value, at[1:])
    else:
        for part in _parts_of(node):
            yield from ingredients(part, at if isinstance(node, syntax.Choice) else ())


def outline(node: syntax.Node, value_of: Callable[[KeyPath], object]) -> object:
    """A value with the keys that its own may have."""
    if path := syntax.path_of(node):
        return value_of(path)
    parts = [outline(part, value_of) for part in _parts_of(node)]
    match node:
        case syntax.Collection(is_map=True):
            named = zip((_written(entry.key) for entry in node.entries), parts, strict=True)
            return {key: part for key, part in named if isinstance(key, str)}
        case syntax.Collection():
            return parts
        case syntax.Member(holder, syntax.Constant(int(index))) if syntax.path_of(holder):
            return _merged(parts[0][index : index + 1] if isinstance(parts[0], list) else ())
        case syntax.Member(_, key):
            return member(parts[0], _written(key))
        case syntax.Macro("map"):
            return [_merged([parts[-1], member(parts[0])])]
        case _:
            return _merged(parts)


def member(collection: object, key: object = None) -> object:
    """The outline of an item of a list, or a value of a map: any, unless the key says which."""
    if isinstance(collection, dict):
        return collection[key] if key in collection else _merged(collection.values())
    return _merged(collection) if isinstance(collection, list) else SOMETHING


def _written(key: syntax.Node | None) -> object:
    return key.value if isinstance(key, syntax.Constant) else None


def _merged(outlines: Iterable[object]) -> object:
    outlines = [each for each in outlines if isinstance(each, (dict, list))]
    if len(outlines) == 1:
        return outlines[0]
    by_key: dict[object, list[object]] = {}
    items: list[object] = []
    for each in outlines:
        for key, value in each.items() if isinstance(each, dict) else ():
            by_key.setdefault(key, []).append(value)
        items += each if isinstance(each, list) else ()
    if by_key:
        return {key: _merged(values) for key, values in by_key.items()}
    return [_merged(items)] if items else SOMETHING


def _parts_of(node: syntax.Node) -> tuple[syntax.Node, ...]:
    """A condition, a key, and the name of what is looked up elsewhere are no part of a value."""
    match node:
        case syntax.Choice(_, then, otherwise):
            return then, otherwise
        case syntax.Member(holder):
            return (holder,)
        case syntax.Collection(_, entries):
            return tuple(entry.value for entry in entries)
        case syntax.Has() | syntax.Logic():
            return ()
        case syntax.Call(function) if function in COMPARISONS or function in OUTSIDE_FUNCTIONS:
            return ()
        case _:
            return syntax.children(node)
