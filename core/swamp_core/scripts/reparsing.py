"""The commands that parse their text again, and which of their words that text is."""

from __future__ import annotations

import re
from typing import Literal, TypeAlias

from swamp_core.scripts.interpreter import SHELLS

MAY_REPARSE = r"\b(trap|eval|sh|bash|dash|ssh)\b"
PLAIN = r"[A-Za-z0-9_./:@=+,-]*"
"""Text that means nothing to a shell, however often it is parsed."""
PLAIN_IN_WORDS = "letters, digits and -_./:@=+,"

Reader: TypeAlias = Literal["this shell", "sh", "dash", "bash", "remote"]
_BEFORE_A_COMMAND = r"[A-Za-z_]\w*(\[.*\])?\+?=.*|exec|command|builtin|time|-p"
_LOCAL: dict[str, Reader] = {"sh": "sh", "dash": "dash", "bash": "bash"}


class Command:
    """The words of one simple command, as far as they have been scanned."""

    def __init__(self) -> None:
        self.name: str | None = None
        self.arguments: list[str] = []

    def add(self, word: str) -> None:
        unquoted = re.sub(r"""["'\\]""", "", word)
        if self.name is not None:
            self.arguments.append(unquoted)
        elif not re.fullmatch(_BEFORE_A_COMMAND, word, re.DOTALL):
            self.name = unquoted.rpartition("/")[2]

    def reader_of_next_word(self) -> Reader | None:
        if self.name == "ssh":
            return "remote"
        if self.name == "eval" or (self.name == "trap" and self.arguments in ([], ["--"])):
            return "this shell"
        if self.name not in SHELLS:
            return None
        flags, has_operand, awaits_name = self._options()
        return _LOCAL[self.name] if "c" in flags and not (has_operand or awaits_name) else None

    def reader_of_input(self) -> Reader | None:
        if self.name == "ssh":
            return "remote"
        if self.name not in SHELLS:
            return None
        flags, has_operand, _ = self._options()
        is_from_input = not has_operand or "s" in flags or "/dev/stdin" in self.arguments
        return _LOCAL[self.name] if is_from_input and "c" not in flags else None

    def _options(self) -> tuple[str, bool, bool]:
        """A shell's letters, whether an operand follows them, and whether `-o` awaits a name."""
        flags, awaits_name = "", False
        for word in self.arguments:
            if awaits_name:
                awaits_name = False
            elif word[:1] not in ("-", "+"):
                return flags, True, False
            elif word.startswith("--"):
                awaits_name = word in ("--rcfile", "--init-file")
            else:
                flags, awaits_name = flags + word[1:], word[-1] in "oO"
        return flags, False, awaits_name
