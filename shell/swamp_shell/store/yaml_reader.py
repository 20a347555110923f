"""YAML 1.2 core, built from libyaml's events.

PyYAML's own loader is YAML 1.1, recurses, and expands aliases before any limit could apply.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn

import yaml
from yaml._yaml import CParser

from swamp_core import limits
from swamp_shell.store.document_error import DocumentError

_WORDS: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = (
    r"(?P<decimal>[-+]?[0-9]{1,1000})|(?P<based>0o[0-7]{1,1000}|0x[0-9a-fA-F]{1,1000})"
    r"|(?P<real>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
    r"|(?P<special>[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))"
)
# Numbers in YAML 1.2 that swamp takes for text, and so writes without quotes.
_TEXT_TO_SWAMP = r"[-+]?0([0-9]*[89][0-9]*|[0-9]+[.eE].*)|0o.*|[-+]\.[0-9].*"
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", f"{_TAG}str")
_CORE_TAGS = {f"{_TAG}{name}" for name in ("int", "float", "bool", "null", "map", "seq")}
# An alias of long text counts as many nodes, or it could multiply a file's size unchecked.
_CHARACTERS_PER_NODE = 256
_MERGE = object()
_NO_KEY = object()


def load_yaml(
    content: bytes, *, max_depth: int, counts_every_node: bool, may_be_swamps: bool = False
) -> object:
    """Raises DocumentError. Unless `counts_every_node`, only aliased nodes count to the limit."""
    plain = _as_swamp_reads if may_be_swamps else plain_scalar
    try:
        return _Builder(CParser(content), max_depth, counts_every_node, plain).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        assert mark is not None
        if "nesting" in str(error.problem):  # libyaml scans ahead, and meets its own limit first.
            raise DocumentError(f"line {mark.line + 1}: {_too_deep(max_depth)}") from None
        line = b"".join(content.splitlines()[mark.line : mark.line + 1])
        hint = " (indent with spaces, not tabs)" if re.match(rb" *\t", line) else ""
        raise DocumentError(f"line {mark.line + 1}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        number = content.count(b"\n", 0, error.position) + 1
        raise DocumentError(f"line {number}: {error.reason}; save it as UTF-8 text") from None


class _Open:
    """A map or list that has not ended yet."""

    __slots__ = ("anchor", "deepest", "items", "key", "merged", "nodes_before")

    def __init__(
        self, items: dict[str, object] | list[object], anchor: str | None, nodes_before: int
    ) -> None:
        self.items = items
        self.anchor = anchor
        self.nodes_before = nodes_before
        self.deepest = 0
        self.key = _NO_KEY
        self.merged: dict[str, object] | None = None


class _Builder:
    def __init__(
        self,
        parser: CParser,
        max_depth: int,
        counts_every_node: bool,
        plain: Callable[[str], object],
    ) -> None:
        self.plain = plain
        self.parser = parser
        self.max_depth = max_depth
        self.counts_every_node = counts_every_node
        self.nodes = self.aliased_nodes = 0
        self.anchors: dict[str, tuple[object, int, int]] = {}

    def document(self) -> object:
        documents: list[object] = []
        top = _Open(documents, None, 0)
        stack: list[_Open] = []
        for event in iter(self.parser.get_event, None):
            is_key = top.key is _NO_KEY and type(top.items) is dict
            if type(event) is yaml.ScalarEvent:
                self.nodes += 1
                value, height = self._scalar(event, is_key), 0
            elif isinstance(event, yaml.CollectionStartEvent):
                self._check_tag(event.tag, event)
                stack.append(top)
                is_map = type(event) is yaml.MappingStartEvent
                top = _Open({} if is_map else [], event.anchor, self.nodes)
                self.nodes += 1
                self._check_depth(len(stack), event)
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                value, height = self._close(top), top.deepest + 1
                top = stack.pop()
            elif isinstance(event, yaml.AliasEvent):
                value, height = self._alias(event)
                self._check_depth(len(stack) + height, event)
            else:
                continue
            if self.nodes > limits.DOCUMENT_NODES:
                self._check_nodes(event)
            if height > top.deepest:
                top.deepest = height
            self._add(top, value, event)
        filled = [document for document in documents if document is not None]
        if len(filled) > 1:
            raise DocumentError("holds more than one YAML document")
        return filled[0] if filled else None

    def _scalar(self, event: yaml.ScalarEvent, is_key: bool) -> object:
        text: str = event.value
        value: object = text
        if is_key:
            value = _MERGE if text == "<<" and not event.style else text
        elif event.tag is None:
            value = text if event.style else self.plain(text)
        elif event.tag not in _TEXT_TAGS:
            self._check_tag(event.tag, event)
            value = plain_scalar(text)
        self.nodes += len(text) // _CHARACTERS_PER_NODE
        if event.anchor:
            self.anchors[event.anchor] = (value, 1 + len(text) // _CHARACTERS_PER_NODE, 0)
        return value

    def _alias(self, event: yaml.AliasEvent) -> tuple[object, int]:
        if event.anchor not in self.anchors:
            _fail(event, f"the alias *{event.anchor} has no anchor before it")
        value, nodes, height = self.anchors[event.anchor]
        self.nodes += nodes
        self.aliased_nodes += nodes
        return value, height

    def _close(self, closed: _Open) -> object:
        value = closed.items
        if closed.merged is not None and isinstance(value, dict):
            value = closed.merged | value
        if closed.anchor:
            nodes = self.nodes - closed.nodes_before
            self.anchors[closed.anchor] = (value, nodes, closed.deepest + 1)
        return value

    def _add(self, into: _Open, value: object, event: yaml.Event) -> None:
        key, items = into.key, into.items
        if isinstance(items, list):
            items.append(value)
        elif key is _NO_KEY:
            if not isinstance(value, str) and value is not _MERGE:
                _fail(event, "a key must be text; quote a value that starts with { or [")
            if value in items:
                _fail(event, f'the key "{value}" is duplicated')
            into.key = value
        elif isinstance(key, str):
            items[key] = value
            into.key = _NO_KEY
        else:
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    _fail(event, "<< merges a map, or a list of maps")
                into.merged = source | (into.merged or {})
            into.key = _NO_KEY

    def _check_tag(self, tag: str | None, event: yaml.Event) -> None:
        if tag is not None and tag not in _CORE_TAGS:
            _fail(event, f"the tag {tag} is not supported; quote text that starts with !")

    def _check_depth(self, depth: int, event: yaml.Event) -> None:
        if depth > self.max_depth:
            _fail(event, _too_deep(self.max_depth))

    def _check_nodes(self, event: yaml.Event) -> None:
        if self.counts_every_node or self.aliased_nodes > limits.DOCUMENT_NODES:
            _fail(event, f"passes the limit of {limits.DOCUMENT_NODES:,} nodes after aliases")


def plain_scalar(text: str) -> object:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if len(text) < 20 and text.isascii() and text.isdecimal():
        return int(text)
    number = re.fullmatch(_NUMBER, text)
    if number is None:
        return text
    if number["decimal"] or number["based"]:
        return int(text, 10 if number["decimal"] else 0)
    return float(text.replace(".", "") if number["special"] else text)


def _as_swamp_reads(text: str) -> object:
    return text if text[:1] in "0+-" and re.fullmatch(_TEXT_TO_SWAMP, text) else plain_scalar(text)


def _too_deep(max_depth: int) -> str:
    return f"nesting passes the limit of {max_depth} levels"


def _fail(event: yaml.Event, reason: str) -> NoReturn:
    line = event.start_mark.line + 1 if event.start_mark else 0
    raise DocumentError(f"line {line}: {reason}")
