"""Places values in a shell script as variables.

A value never enters the script's text, so it cannot be syntax whatever the scanner concludes. The
scanner only decides how to spell the variable so that it expands at that spot, and what the value
must be where a shell would go on to evaluate it.
"""

from __future__ import annotations

import re

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.expression.script import Hole, Script
from swamp_core.scripts.interpreter import Interpreter, interpreter_of
from swamp_core.scripts.reparsing import PLAIN, PLAIN_IN_WORDS
from swamp_core.values import Value

_INTEGER = r"\s*[-+]?(\d+|0[xX][0-9a-fA-F]+)\s*"


class PlacedScript(Value):
    source: str
    variables: dict[str, str]
    interpreter: Interpreter | None = None
    """The shell that its first line chooses."""
    restricted: tuple[str, ...] = ()
    """The expressions whose values are parsed again, and so must be plain."""


def place(script: Script, *, sh_is_bash: bool = False) -> Result[PlacedScript, str]:
    """For the shell that its first line chooses, else for `sh`, which on some systems is bash."""
    holes = [part for part in script.parts if isinstance(part, Hole)]
    text = "".join([part if isinstance(part, str) else "\0" for part in script.parts])
    if text.count("\0") > len(holes):
        return Failure("The script holds a NUL character, which a shell cannot be given")
    if len(text.encode(errors="replace")) > limits.SHELL_TEXT_BYTES:
        return Failure(_too_large(script.spelling or "The script"))
    return interpreter_of(text).bind(lambda chosen: _placed(text, holes, chosen, sh_is_bash))


def _placed(
    text: str, holes: list[Hole], chosen: Interpreter | None, sh_is_bash: bool
) -> Result[PlacedScript, str]:
    if not holes:
        return Success(PlacedScript(text, {}, chosen))
    from swamp_core.scripts.scanner import Needs, Scanner, variable_name

    needs: Needs = []
    try:
        source = Scanner(text, needs, chosen.name if chosen else "sh", sh_is_bash).scanned()
    except RecursionError:
        return Failure("The script nests its quotes and substitutions past the limit")
    if "nothing" in needs:
        return Failure("An expression cannot be the delimiter of a here-document")
    for hole, need in zip(holes, needs, strict=True):
        if why := _unfit(hole, need):
            return Failure(why)
    variables = {variable_name(number): hole.text for number, hole in enumerate(holes, 1)}
    restricted = (hole.spelling for hole, need in zip(holes, needs, strict=True) if need == "plain")
    return Success(PlacedScript(source, variables, chosen, tuple(dict.fromkeys(restricted))))


def _unfit(hole: Hole, need: str | None) -> str | None:
    if need == "number" and not re.fullmatch(_INTEGER, hole.text, re.ASCII):
        return f"{hole.spelling} is in shell arithmetic and is not a whole number"
    if need == "subscript" and re.search(r"[$`\[]", hole.text):
        return (
            f"{hole.spelling} is a subscript or a name, which bash evaluates, and holds $, ` or ["
        )
    if need == "plain" and not re.fullmatch(PLAIN, hole.text):
        return (
            f"{hole.spelling} would be parsed again by another shell, so it may hold only "
            f"{PLAIN_IN_WORDS}. Send it on standard input instead, or quote it for that shell"
        )
    if "\0" in hole.text:
        return f"{hole.spelling} holds a NUL character, which a shell cannot take"
    is_too_large = len(hole.text.encode(errors="replace")) > limits.SHELL_TEXT_BYTES
    return _too_large(hole.spelling) if is_too_large else None


def _too_large(what: str) -> str:
    return f"{what} is too large to pass to a shell (the limit is 128 KiB); use a file instead"
