"""Places values in a shell script as variables.

A value never enters the script's text, so it cannot be syntax whatever this scanner concludes.
The scanner only decides how to spell the variable so that it expands at that spot.
"""

import re
from typing import Literal, NamedTuple

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.expression.script import Hole, Script
from swamp_core.values import Value

_HOLE = "\0"
_INTEGER = r"\s*[-+]?(\d+|0[xX][0-9a-fA-F]+)\s*"
_HERE_DOCUMENT = r"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\])+)"""
_KEYWORD = r"(?:case|esac|if|then|elif|else|while|until|do|[{!])(?![^\s;&|()<>`])"
_PATTERN_REMOVAL = r"\$\{(?:\w+|[@*])[#%]"

_Quoting = Literal["none", "double", "here"]


class PlacedScript(Value):
    source: str
    variables: dict[str, str]


class _HereDocument(NamedTuple):
    delimiter: str
    strips_tabs: bool
    is_quoted: bool
    spelled_at: int


class _Unplaceable(Exception):
    pass


def place(script: Script) -> Result[PlacedScript, str]:
    holes = [part for part in script.parts if isinstance(part, Hole)]
    if any(isinstance(part, str) and _HOLE in part for part in script.parts):
        return Failure("The script holds a NUL character, which a shell cannot be given")
    text = "".join(part if isinstance(part, str) else _HOLE for part in script.parts)
    if len(text.encode(errors="replace")) > limits.SHELL_TEXT_BYTES:
        return Failure(_too_large(script.spelling or "The script"))
    if not holes:
        return Success(PlacedScript(text, {}))
    scanner = _Scanner(text, holes)
    try:
        scanner.commands(until="")
    except _Unplaceable as error:
        return Failure(str(error))
    except RecursionError:
        return Failure("The script nests its quotes and substitutions past the limit")
    return Success(PlacedScript("".join(scanner.output), scanner.variables))


def _too_large(what: str) -> str:
    return f"{what} is too large to pass to a shell (the limit is 128 KiB); use a file instead"


class _Scanner:
    """Copies the script to `output`, one method for each of the shell's quoting contexts."""

    def __init__(self, text: str, holes: list[Hole]) -> None:
        self.text = text
        self.end = len(text)
        self.position = 0
        self.holes = holes
        self.output: list[str] = []
        self.variables: dict[str, str] = {}
        self.awaited: list[_HereDocument] = []

    def commands(self, until: str) -> None:
        """The `)` of a case pattern closes nothing, so `case` is tracked along with `(`."""
        opened: list[str] = []
        at_word = at_command = True
        while char := self._peek():
            if char == until and (until == "`" or not opened):
                return self._copy()
            if at_word and char == "#":
                self._comment(until)
            elif at_command and (keyword := self._match(_KEYWORD)):
                if keyword[0] == "case":
                    opened.append("case")
                elif keyword[0] == "esac" and opened[-1:] == ["case"]:
                    opened.pop()
                at_word, at_command = False, keyword[0] != "case"
                self._copy(len(keyword[0]))
            elif self._at("\\\n") or self._at("<<<"):
                self._copy(2 if char == "\\" else 3)
            elif char == "<" and (redirection := self._match(_HERE_DOCUMENT)):
                self._announce(redirection)
                at_word = at_command = False
            else:
                if char == "(":
                    opened.append(char)
                elif char == ")" and opened[-1:] == ["("]:
                    opened.pop()
                at_word = char in " \t\n;&|()<>"
                at_command = char in "\n;&|()" or (at_command and char in " \t")
                self._piece("none", numeric=False)
                if char == "\n":
                    self._here_documents()
        return None

    def _piece(self, quoting: _Quoting, numeric: bool) -> None:
        """One character, or one whole construct that starts here."""
        char = self._peek()
        if char == _HOLE:
            self.output.append(self._variable(numeric))
        elif char in "\\$" and self._at(char + _HOLE):
            # Left alone, either would join with the `$` of our variable.
            self.output.append("\\")
            self._copy()
        elif char == "\\" or self._at("$$"):
            self._copy(2)
        elif self._at("$(("):
            self._arithmetic()
        elif self._at("$(") or char == "`":
            self._copy(1 if char == "`" else 2)
            self.commands(until="`" if char == "`" else ")")
        elif self._at("${"):
            quotes_are_live = quoting == "none" or self._match(_PATTERN_REMOVAL)
            self._enclosed("${", "}", "none" if quotes_are_live else "double", numeric)
        elif char == "'" and quoting == "none":
            self._single_quoted(numeric)
        elif char == '"' and quoting == "none":
            self._enclosed('"', '"', "double", numeric)
        else:
            self._copy()

    def _enclosed(self, opener: str, closer: str, quoting: _Quoting, numeric: bool) -> None:
        self._copy(len(opener))
        while self._peek() not in ("", closer):
            self._piece(quoting, numeric)
        self._copy()

    def _single_quoted(self, numeric: bool) -> None:
        self._copy()
        while (char := self._peek()) not in ("", "'"):
            if char == _HOLE:
                self.output.append(f"'\"{self._variable(numeric)}\"'")
            else:
                self._copy()
        self._copy()

    def _arithmetic(self) -> None:
        self._copy(3)
        depth = 2
        while depth and (char := self._peek()):
            depth += (char == "(") - (char == ")")
            self._piece("double", numeric=True)

    def _comment(self, until: str) -> None:
        while (char := self._peek()) not in ("", "\n") and not char == until == "`":
            if char == _HOLE:
                self.output.append(self._variable(numeric=False))
            else:
                self._copy()

    def _announce(self, redirection: re.Match[str]) -> None:
        strips_tabs, word = redirection.groups()
        if _HOLE in word:
            raise _Unplaceable("An expression cannot be the delimiter of a here-document")
        delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", word)
        document = _HereDocument(delimiter, bool(strips_tabs), word != delimiter, len(self.output))
        self.awaited.append(document)
        self._copy(len(redirection[0]))

    def _here_documents(self) -> None:
        awaited, self.awaited = self.awaited, []
        for document in awaited:
            tabs = r"\t*" if document.strips_tabs else ""
            last_line = re.compile(rf"(?m)^{tabs}{re.escape(document.delimiter)}$\n?|\Z")
            closer = last_line.search(self.text, self.position, self.end)
            assert closer is not None
            if _HOLE not in self.text[self.position : closer.start()]:
                self._copy(closer.end() - self.position)
            elif document.is_quoted:
                self._unquote(document, closer)
            else:
                outer_end, self.end = self.end, closer.start()
                while self._peek():
                    self._piece("here", numeric=False)
                self.end = outer_end
                self._copy(closer.end() - self.position)

    def _unquote(self, document: _HereDocument, closer: re.Match[str]) -> None:
        """Nothing expands in a quoted here-document, so it becomes an escaped, unquoted one."""
        body = re.sub(r"([\\$`])", r"\\\1", self.text[self.position : closer.start()])
        delimiter = "SWAMP_END"
        while delimiter in body:
            delimiter += "_"
        self.output[document.spelled_at] = f"<<{'-' * document.strips_tabs}{delimiter}"
        self.output.append(re.sub(_HOLE, lambda _: self._variable(numeric=False), body))
        self.output.append(f"{delimiter}\n" if closer[0] else "")
        self.position = closer.end()

    def _variable(self, numeric: bool) -> str:
        hole = self.holes[len(self.variables)]
        if numeric and not re.fullmatch(_INTEGER, hole.text, re.ASCII):
            raise _Unplaceable(f"{hole.spelling} is in shell arithmetic and is not a whole number")
        if _HOLE in hole.text:
            raise _Unplaceable(f"{hole.spelling} holds a NUL character, which a shell cannot take")
        if len(hole.text.encode(errors="replace")) > limits.SHELL_TEXT_BYTES:
            raise _Unplaceable(_too_large(hole.spelling))
        name = f"SWAMP_VALUE_{len(self.variables) + 1}"
        self.variables[name] = hole.text
        self.position += 1
        return f"${{{name}}}"

    def _peek(self) -> str:
        return self.text[self.position] if self.position < self.end else ""

    def _at(self, prefix: str) -> bool:
        return self.text.startswith(prefix, self.position, self.end)

    def _match(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.position, self.end)

    def _copy(self, count: int = 1) -> None:
        stop = min(self.position + count, self.end)
        self.output.append(self.text[self.position : stop])
        self.position = stop
