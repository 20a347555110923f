"""The commands that parse their text again, and which of their words that text is."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple, TypeAlias

from swamp_core.scripts.interpreter import SHELLS

MAY_REPARSE = r"\b(trap|eval|sh|bash|dash|ssh)\b"
PLAIN = r"[A-Za-z0-9_./:@=+,-]*"
"""Text that means nothing to a shell, however often it is parsed."""
PLAIN_IN_WORDS = "letters, digits and -_./:@=+,"

Reader: TypeAlias = Literal["this shell", "sh", "dash", "bash", "unknown"]
"""An unknown one cannot be made to read a value from the environment."""
_BEFORE_A_COMMAND = r"[A-Za-z_]\w*(\[.*\])?\+?=.*|exec|command|builtin|coproc|time|-p"
_EXPANSION = r"-?(\0|\$(\w+|[@*]|\{.*\}|\(.*\))|`.*`)"
_INPUT = r"/dev/stdin|/dev/fd/\d|/proc/self/fd/\d"
_HANDS_ON_INPUT = rf"(?<![\w.-])(eval|sh|bash|dash|ssh)(?![\w.-])|(\.|source) +({_INPUT})"
_LOCAL: dict[str, Reader] = {"sh": "sh", "dash": "dash", "bash": "bash"}


class _Options(NamedTuple):
    """Those of a shell, as far as its words go."""

    letters: str = ""
    has_operand: bool = False
    awaits_name: bool = False
    """After `-o`."""
    unknown: str = ""
    """The last word that is only an expansion, and so may be flags or a script's name."""


class Command:
    """The words of one simple command, as far as they have been scanned."""

    def __init__(self) -> None:
        self.name: str | None = None
        self.arguments: list[str] = []
        self._as_written: list[str] = []

    def add(self, word: str) -> None:
        word = word.replace("\\\n", "")
        unquoted = re.sub(r"""["'\\]""", "", word)
        if self.name is not None:
            self.arguments.append(unquoted)
            self._as_written.append(word)
        elif not re.fullmatch(_BEFORE_A_COMMAND, word, re.DOTALL):
            self.name = unquoted.rpartition("/")[2]

    @property
    def may_be_before_a_keyword(self) -> bool:
        """As in `function f {` and `for x do`."""
        is_a_head = self.name in ("function", "for", "select") and len(self.arguments) <= 1
        return self.name is None or is_a_head

    def reader_of_next_word(self) -> Reader | None:
        if self.name == "ssh":
            return "unknown"
        if self.name == "eval" or (self.name == "trap" and self.arguments in ([], ["--"])):
            return "this shell"
        if self.name not in SHELLS:
            return None
        letters, has_operand, awaits_name, unknown = self._options()
        if has_operand or awaits_name:
            return None
        if unknown:  # In quotes, it is taken for a script's name unless `-c` is in sight.
            return "unknown" if "c" in letters or unknown[0] != '"' else None
        return _LOCAL[self.name] if "c" in letters else None

    def reader_of_input(self) -> Reader | None:
        if self.name == "ssh":
            return "unknown"
        if self.name not in (*SHELLS, "eval"):
            return None
        letters, has_operand, _, unknown = self._options()
        if self.name == "eval" or "c" in letters:
            return "unknown" if re.search(_HANDS_ON_INPUT, " ".join(self.arguments)) else None
        if not has_operand or "s" in letters or any(re.match(_INPUT, a) for a in self.arguments):
            return "unknown" if unknown else _LOCAL[self.name]
        return None

    def _options(self) -> _Options:
        letters, awaits_name, unknown = "", False, ""
        for word, written in zip(self.arguments, self._as_written, strict=True):
            if awaits_name:
                awaits_name = False
            elif re.fullmatch(_EXPANSION, word, re.DOTALL) and "c" not in letters:
                unknown = written
            elif word[:1] not in ("-", "+"):
                return _Options(letters, True, False, unknown)
            elif word.startswith("--"):
                awaits_name = word in ("--rcfile", "--init-file")
            else:
                letters, awaits_name = letters + word[1:], word[-1] in "oO"
        return _Options(letters, False, awaits_name, unknown)
