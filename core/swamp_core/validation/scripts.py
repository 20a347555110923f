"""What can be said of a shell script before its values are known."""

from __future__ import annotations

import re
from collections.abc import Iterator

from swamp_core.definition.problem import Problem
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.template import OPENER, split, whole_expression
from swamp_core.results import is_successful, or_none
from swamp_core.scripts.interpreter import interpreter_of
from swamp_core.scripts.reparsing import MAY_REPARSE, PLAIN_IN_WORDS


def script_problems(source: object, file: str, path: str) -> Iterator[Problem]:
    if not isinstance(source, str):
        return
    if not is_successful(chosen := interpreter_of(source)):
        yield Problem(file, path, chosen.failure())
    elif OPENER in source and re.search(MAY_REPARSE, source) and not whole_expression(source):
        from swamp_core.scripts.shell_variables import place

        parts = tuple(p if isinstance(p, str) else Hole("0", p.spelling) for p in split(source))
        placed = or_none(place(Script(parts)))
        for spelling in placed.restricted if placed else ():
            why = (
                f"{spelling} is parsed again there, so the step fails if its value has more than "
                + PLAIN_IN_WORDS
            )
            yield Problem(file, path, why, is_warning=True)
