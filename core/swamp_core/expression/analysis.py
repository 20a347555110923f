"""What an expression may read, known without evaluating it."""

import re
from functools import lru_cache

from swamp_core.expression.tokens import Token, tokenise
from swamp_core.values import KeyPath, Value, overlaps

_KEYWORDS = frozenset({"true", "false", "null", "in"})
_UNBUILT_CALLS = {
    "vault.get": "put the secret in the environment and read env.NAME",
    "model.method": "call the method in a step of its own and read steps.NAME.outputs",
    "data.query": "use data.latest, data.findBySpec or data.findByTag",
}
_PADDING = [Token("blank", "")] * 4


class Expression(Value):
    source: str
    reads: tuple[KeyPath, ...]
    """Each path stops where it becomes computed, so `inputs[k]` reads all of `inputs`."""
    calls: frozenset[str]
    """Calls on a bare name, such as `vault.get`."""
    is_plain_path: bool

    @property
    def spelling(self) -> str:
        return "${{ " + self.source + " }}"

    def unbuilt_calls(self) -> list[str]:
        unbuilt = sorted(self.calls & _UNBUILT_CALLS.keys())
        return [f"{call} is not built yet: {_UNBUILT_CALLS[call]}" for call in unbuilt]

    def touches(self, paths: frozenset[KeyPath]) -> bool:
        return bool(paths) and any(overlaps(path, paths) for path in self.reads)


@lru_cache(maxsize=4096)
def analyse(source: str) -> Expression:
    source = source.strip()
    tokens = [token for token in tokenise(source) if token.kind != "blank"]
    count = len(tokens)
    tokens += _PADDING
    reads: dict[KeyPath, None] = {}
    calls: set[str] = set()
    is_plain_path = False
    for index in range(count):
        if not _starts_a_path(tokens, index):
            continue
        path, end = _path_from(tokens, index)
        if tokens[end].text == "(":
            calls.add(".".join(path))
            path = path[:-1]
        elif index == 0 and end == count:
            is_plain_path = all(token.text != "?" for token in tokens)
        if path:
            reads[path] = None
    return Expression(source, tuple(reads), frozenset(calls), is_plain_path)


def _starts_a_path(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    if token.kind != "name" or token.text in _KEYWORDS:
        return False
    dot = index - 2 if tokens[index - 1].text == "?" else index - 1
    if tokens[dot].text != ".":
        return True
    # A dot with no operand before it is CEL's root-scope prefix: `.inputs` is `inputs`.
    operand = tokens[dot - 1]
    return operand.text in ("", "in") or (operand.kind == "mark" and operand.text not in ")]}")


def _path_from(tokens: list[Token], index: int) -> tuple[KeyPath, int]:
    path = [tokens[index].text]
    index += 1
    while tokens[index].text in (".", "["):
        at = index + 2 if tokens[index + 1].text == "?" else index + 1
        key = tokens[at]
        if tokens[index].text == "." and key.kind == "name":
            path.append(key.text.strip("`"))
            index = at + 1
        elif _is_simple_string(key) and tokens[at + 1].text == "]":
            path.append(key.text[1:-1])
            index = at + 2
        else:
            break
    return tuple(path), index


def _is_simple_string(token: Token) -> bool:
    return token.kind == "string" and re.fullmatch(r"""(['"])[^'"\\]*\1""", token.text) is not None
