"""What an expression may read and call, known without evaluating it."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from swamp_core.results import is_successful
from swamp_core.values import KeyPath, Value, overlaps

if TYPE_CHECKING:
    from swamp_core.cel.syntax import Node

VAULT: KeyPath = ("vault",)
"""What a call of `vault.get` counts as reading."""
DATA: KeyPath = ("data",)
"""The same for `data.*` and `file.contents`."""


class Expression(Value):
    source: str
    tree: Node | None = None
    syntax_error: str | None = None
    reads: tuple[KeyPath, ...] = ()
    """Each path stops where it becomes computed, so `inputs[k]` reads all of `inputs`."""
    calls: frozenset[str] = frozenset()
    is_plain_path: bool = False
    vault_keys: tuple[tuple[str, str], ...] = ()
    """Each vault and key that it names."""

    @property
    def spelling(self) -> str:
        return "${{ " + self.source + " }}"

    def touches(self, paths: frozenset[KeyPath]) -> bool:
        return bool(paths) and any(overlaps(path, paths) for path in self.reads)


@lru_cache(maxsize=4096)
def analyse(source: str) -> Expression:
    from swamp_core.cel import parser, syntax  # A workflow with no expression needs neither.

    source = source.strip()
    parsed = parser.parse(source)
    if not is_successful(parsed):
        return Expression(source, syntax_error=parsed.failure())
    tree = parsed.unwrap()
    reads: dict[KeyPath, None] = {}
    calls, vault_keys, unvisited = set(), [], [tree]
    while unvisited:
        node = unvisited.pop()
        if path := syntax.path_of(node):
            reads[path] = None
        elif isinstance(node, syntax.Has) and (path := syntax.path_of(node.holder)):
            reads[*path, node.key] = None
        else:
            unvisited += reversed(syntax.children(node))
        match node:
            case syntax.Call("vault.get", [syntax.Constant(str(vault)), syntax.Constant(str(key))]):
                vault_keys.append((vault, key))
            case _:
                pass
        if isinstance(node, syntax.Call):
            calls.add(node.function)
    if "vault.get" in calls:
        reads[VAULT] = None
    if any(call.startswith(("data.", "file.")) for call in calls):
        reads[DATA] = None
    is_plain_path = syntax.path_of(tree) is not None
    return Expression(
        source, tree, None, tuple(reads), frozenset(calls), is_plain_path, tuple(vault_keys)
    )
