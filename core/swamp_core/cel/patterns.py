"""Regular expressions, read as RE2 and JavaScript both read them, with look-ahead too."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import regex

from swamp_core import limits
from swamp_core.cel.values import NoValue

_PIECE = r"(?s)\\Q(.*?)(?:\\E|\Z)|\\x\{([0-9a-fA-F]{1,6})\}|\[:\^?\w+:\]|\[\^?\]?|\\.|."
_ASCII_CLASSES = {
    "d": "0-9",
    "w": "0-9A-Za-z_",
    "s": r"\t\n\f\r ",
    "D": r"\D\P{ASCII}",
    "W": r"\W\P{ASCII}",
    "S": r"\x00-\x08\x0b\x0e-\x1f!-\U0010ffff",
}


def matches(text: str, pattern: str, is_stopping: Callable[[], bool]) -> bool | NoValue:
    """A match cannot be interrupted, so it is tried briefly first, and then for longer."""
    try:
        compiled = _compiled(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError):
        return NoValue("{value} is not a regular expression", pattern)
    for seconds in (0.5, 2, limits.MATCH_SECONDS):
        with suppress(TimeoutError):
            return compiled.search(text, timeout=seconds, concurrent=True) is not None
        if is_stopping():
            return NoValue("it was stopped", ending="stopped")
    return NoValue(f"a match passed the limit of {limits.MATCH_SECONDS} s", ending="fatal")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    """To Python, `$` also matches before a last newline, and `\\w` takes in all of Unicode."""
    is_multiline = re.search(r"\(\?[a-z]*m[a-z]*[-:)]", pattern)
    pieces, is_in_class = [], False
    for found in re.finditer(_PIECE, pattern):
        piece = found[0]
        if found[1] is not None or found[2]:
            piece = regex.escape(chr(int(found[2], 16)) if found[2] else found[1])
        elif is_in_class:
            is_in_class = piece not in ("]", "[]", "[^]")
            piece = _ASCII_CLASSES.get(piece[1:], piece) if piece[0] == "\\" else piece
        elif piece[0] == "[":
            is_in_class = not piece.endswith(":]")
        elif re.fullmatch(r"\\[dwsbDWSB]", piece):
            piece = f"(?a:{piece})"
        elif piece == r"\z" or (piece == "$" and not is_multiline):
            piece = r"\Z"
        pieces.append(piece)
    return regex.compile("".join(pieces))
