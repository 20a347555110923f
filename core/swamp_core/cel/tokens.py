"""CEL's tokens, and the values that its literals spell."""

from __future__ import annotations

import re
from typing import NamedTuple

from returns.result import Failure, Result, Success

STRING = (
    r"""[bB]?[rR][bB]?(?:'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"[^"\n]*")"""
    r"""|[bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""""
    r"""|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""
)
_VAULT_WORD = rf"""\s*(?:{STRING}|[^\s,()'"]+)\s*"""
_TOKEN = (
    rf"(?sa)(?P<string>{STRING})"
    r"|(?P<blank>\s+|//[^\n]*)"
    r"|(?P<hyphenated>(?<![\w.])(?P<root>model|steps)\.(?P<optional>\??)(?P<key>\w+(?:-\w+)+))"
    rf"|(?P<secret>(?<![\w.])vault\.get\s*\((?P<vault>{_VAULT_WORD}),(?P<item>{_VAULT_WORD})\))"
    r"|(?P<name>[A-Za-z_]\w*)"
    r"|(?P<field>`[^`\n]+`)"
    r"|(?P<double>\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)"
    r"|(?P<integer>(?:0[xX][0-9a-fA-F]+|\d+)[uU]?)"
    r"|(?P<mark>[=!<>]=|&&|\|\||.)"
)
_ESCAPE = r"(?s)\\(?:([0-3][0-7]{2})|[xX]([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))"
_ESCAPED = dict(zip("abfnrtv\\?'\"`", "\a\b\f\n\r\t\v\\?'\"`", strict=True))


class Token(NamedTuple):
    kind: str
    """The name of its group in the pattern above."""
    text: str


def tokenise(source: str) -> list[Token]:
    """The tokens, without blanks and comments.

    Two forms of swamp's would read as subtractions, and come out quoted: `model.a-b` as
    `model['a-b']`, and `vault.get(my-vault, api-key)` as `vault.get('my-vault', 'api-key')`.
    """
    tokens: list[Token] = []
    for found in re.finditer(_TOKEN, source):
        if found["hyphenated"]:
            tokens += tokenise(f"{found['root']}[{found['optional']}'{found['key']}']")
        elif found["secret"]:
            vault, item = (_quoted(found[group].strip()) for group in ("vault", "item"))
            tokens += [*tokenise("vault.get("), vault, Token("mark", ","), item, Token("mark", ")")]
        elif found.lastgroup != "blank":
            tokens.append(Token(found.lastgroup or "", found[0]))
    return tokens


def _quoted(word: str) -> Token:
    return Token("string", word if word[-1] in "'\"" else f"r'{word}'")


def string_value(literal: str) -> Result[str | bytes, str]:
    quoted = literal.lstrip("bBrR")
    prefix = literal[: -len(quoted)].lower()
    quotes = 3 if len(quoted) >= 6 and quoted[:3] == quoted[0] * 3 else 1
    body, is_bytes = quoted[quotes:-quotes], "b" in prefix
    if is_bytes:  # In Latin-1, each character stands for one byte.
        body = body.encode().decode("latin-1")
    if "r" not in prefix:
        for escape in re.finditer(_ESCAPE, body):
            if _unescaped(escape, is_bytes) is None:
                return Failure(f"{escape[0]} is not an escape; write \\\\ for a backslash")
        body = re.sub(_ESCAPE, lambda escape: _unescaped(escape, is_bytes) or "", body)
    return Success(body.encode("latin-1") if is_bytes else body)


def _unescaped(escape: re.Match[str], is_bytes: bool) -> str | None:
    octal, byte, short, long, letter = escape.groups()
    if letter:
        return _ESCAPED.get(letter)
    code = int(octal, 8) if octal else int(byte or short or long, 16)
    is_a_character = code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
    return chr(code) if is_a_character and not (is_bytes and (short or long)) else None
