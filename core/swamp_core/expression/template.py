"""Text with `${{ }}` expressions in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeAlias

import msgspec

from swamp_core.cel.tokens import STRING
from swamp_core.expression.analysis import Expression, analyse
from swamp_core.values import KeyPath

OPENER = "${{"

Part: TypeAlias = str | Expression


def split(text: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    position = 0
    while (start := text.find(OPENER, position)) >= 0:
        if (end := _closer(text, start)) is None:
            rest = text[start + len(OPENER) :]
            unclosed = Expression(rest[:40].strip(), syntax_error='it is never closed by "}}"')
            return tuple(part for part in (*parts, text[position:start], unclosed) if part != "")
        parts += [text[position:start], analyse(text[start + len(OPENER) : end])]
        position = end + 2
    return tuple(part for part in (*parts, text[position:]) if part != "")


def _closer(text: str, start: int) -> int | None:
    """Braces inside strings and map literals do not close an expression."""
    depth = 0
    for found in re.compile(rf"(?s){STRING}|[{{}}]").finditer(text, start + len(OPENER)):
        if found[0] == "}" and depth == 0 and text.startswith("}}", found.start()):
            return found.start()
        depth = max(0, depth + {"{": 1, "}": -1}.get(found[0], 0))
    return None


def whole_expression(text: str) -> Expression | None:
    """The expression, if `text` is one alone, whitespace aside."""
    match split(text.strip()):
        case [Expression() as alone]:
            return alone
        case _:
            return None


def mentions(value: object, text: str) -> bool:
    """Whether a nested value has that plain text anywhere. It is far quicker than a walk."""
    return text.encode() in msgspec.json.encode(value)


def templates_in(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a nested value that holds an expression, with its key path."""
    if isinstance(value, str):
        if OPENER in value:
            yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from templates_in(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from templates_in(item, f"{path}[{index}]")


def expressions_in(value: object) -> Iterator[Expression]:
    for _, text in templates_in(value):
        yield from (part for part in split(text) if isinstance(part, Expression))


def reads_any(value: object, paths: frozenset[KeyPath]) -> bool:
    return any(expression.touches(paths) for expression in expressions_in(value))


def escaped(value: object) -> object:
    """The templates that evaluate to just this value, whatever `${{` it holds."""
    if isinstance(value, str) and OPENER in value:
        return f"{OPENER} {msgspec.json.encode(value).decode()} }}}}"
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    return [escaped(item) for item in value] if isinstance(value, list) else value
