"""Text from users and steps, made harmless to show."""

from __future__ import annotations

import re

COLOURING = r"\x1b\[[0-9;]*m"
INVISIBLE = "\x7f-\x9f\u202a-\u202e\u2066-\u2069"


def printable(text: str, *, keeps_lines: bool = False) -> str:
    """Colour codes are dropped, and other control characters are spelled out."""
    if text.isprintable():
        return text
    controls = f"[\x00-\x08\x0b-\x1f{INVISIBLE}" + ("]" if keeps_lines else "\n]")
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], re.sub(COLOURING, "", text))
