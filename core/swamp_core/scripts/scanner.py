"""Copies a script, with a variable for each NUL in it: one method for each context of the shell."""

from __future__ import annotations

import re
import shlex
from typing import Literal, NamedTuple, TypeAlias

from swamp_core.scripts.reparsing import Command, Reader

Need: TypeAlias = Literal["number", "subscript", "plain", "nothing"] | None
Needs: TypeAlias = list[Need]
"""What each value must be, in the order of the script."""

_HOLE = "\0"
_HERE_DOCUMENT = r"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\])+)"""
_REDIRECTION = r"&>>?|\d*(?:<<<|>>|[<>]&|>\||<>|<(?![<(])|>(?!\())"
_KEYWORD = r"(?:case|esac|if|then|elif|else|while|until|do|[{!])(?![^\s;&|()<>`])"
_PATTERN_REMOVAL = r"\$\{(?:\w+|[@*])[#%]"
_BASH_PATTERN = r"\$\{(?:\w+(?:\[[@*]\])?|[@*])[/^,]"
# A word whose text is certain: nothing in it expands, and any value is in single quotes.
_PIECE = r"""'([^']*)'|\\\n|\\([^\0\n])|"([^"$`\\\0]*)"|([^\s;&|<>()'"\\$`*?\[{~#\0])"""
_CERTAIN = rf"(?:{_PIECE})+(?![^\s;&|<>)`])"
_CERTAIN_WORDS = rf"{_CERTAIN}(?:[ \t]+(?!\d+[<>]){_CERTAIN})*(?=[ \t]*(?:\Z|[\n;&|)`#]|\d*[<>]))"
_SPECIAL = r"[\\$`]"
_BEFORE_A_SUBSCRIPT = r"[A-Za-z_]\w*(?=\[[^\n;]*\]\+?=)|(?=\[[^\s\]]*\]\+?=)"
_COMPARES_NUMBERS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_DECLARES = ("declare", "typeset", "local")
_BLANKS_AND_MARKS = " \t\n;&|()<>"

_Quoting = Literal["none", "double", "here"]


class _HereDocument(NamedTuple):
    delimiter: str
    strips_tabs: bool
    is_quoted: bool
    spelled_at: int
    command: Command
    is_parsed_again: bool
    """It is inside a substitution whose output is a script."""


def _escaped(text: str) -> str:
    return re.sub(_SPECIAL, r"\\\g<0>", text)


def _escaped_in_backticks(text: str) -> str:
    """They take one layer of backslashes off first. Shells differ over a quote's, so that stays."""
    return re.sub(
        rf'\\"|\\?({_SPECIAL})', lambda m: _escaped(_escaped(m[1])) if m[1] else m[0], text
    )


def variable_name(number: int) -> str:
    return f"SWAMP_VALUE_{number}"


class Scanner:
    def __init__(self, text: str, needs: Needs, shell: str, sh_is_bash: bool) -> None:
        self.text = text
        self.end = len(text)
        self.position = 0
        self.needs = needs
        self.shell = shell
        self.sh_is_bash = sh_is_bash
        self.is_bash = shell == "bash" or (shell == "sh" and sh_is_bash)
        self.output: list[str] = []
        self.awaited: list[_HereDocument] = []
        self.own_values: list[int] = []
        """Those of the word at hand, without any in its substitutions."""
        self.is_parsed_again = self.is_in_a_script_word = self.is_in_backticks = False

    def scanned(self) -> str:
        self._commands(until="")
        return "".join(self.output)

    def _commands(self, until: str) -> None:
        """The `)` of a case pattern closes nothing, so `case` is tracked along with `(`."""
        opened: list[str] = []
        command, is_target, gets_input = Command(), False, False
        while char := self._peek():
            if char == until and (until == "`" or not opened):
                return self._copy()
            if char == "#":
                self._comment(until)
            elif command.may_be_before_a_keyword and (keyword := self._match(_KEYWORD)):
                command = Command()
                if keyword[0] == "case":
                    opened.append("case")
                    command.add("case")
                elif keyword[0] == "esac" and opened[-1:] == ["case"]:
                    opened.pop()
                self._copy(len(keyword[0]))
            elif (
                self.is_bash
                and command.name in (None, "for")
                and self._at("((")
                and self._is_arithmetic()
            ):
                self._bracketed("((", "()", "number")
            elif self.is_bash and command.name is None and self._match(r"\[\[(\\\n)*\s"):
                self._test(until)
            elif self._at("\\\n"):
                self._copy(2)
            elif redirection := self._match(_HERE_DOCUMENT):
                self._announce(redirection, command)
            elif redirection := self._match(_REDIRECTION):
                is_target, gets_input = True, redirection[0].endswith("<<<")
                self._copy(len(redirection[0]))
            elif self._match(r"\d+<<"):
                self._copy()
            elif char in _BLANKS_AND_MARKS:
                if char == "(":
                    opened.append(char)
                elif char == ")" and opened[-1:] == ["("]:
                    opened.pop()
                command = Command() if char in "\n;&|()" else command
                self._copy()
                if char == "\n":
                    self._here_documents()
            elif is_target:
                self._argument(command.reader_of_input() if gets_input else None, None, until)
                is_target = False
            else:
                reader, need = command.reader_of_next_word(), self._need_in(command)
                # eval joins its words, so its text is certain only if all of them are.
                joined = None if command.arguments else _CERTAIN_WORDS
                command.add(
                    self._argument(
                        reader, need, until, joined if command.name == "eval" else _CERTAIN
                    )
                )
        return None

    def _need_in(self, command: Command) -> Need:
        is_integer = command.name in _DECLARES and any(
            re.fullmatch(r"-\w*i\w*", word) for word in command.arguments
        )
        return "number" if self.is_bash and (command.name == "let" or is_integer) else None

    def _argument(
        self, reader: Reader | None, need: Need, until: str, pattern: str | None = _CERTAIN
    ) -> str:
        """A word that `reader` may parse again. If it fits `pattern`, its text is certain."""
        start = self.position
        if (
            reader
            and reader != "unknown"
            and pattern
            and (certain := self._match(pattern))
            and _HOLE in certain[0]
        ):
            script = re.sub(_PIECE, r"\1\2\3\4", certain[0])
            self.output.append(shlex.quote(self._for_a_local_shell(script, reader)))
            self.position = certain.end()
        else:
            outer = self.is_parsed_again, self.is_in_a_script_word
            self.is_parsed_again = reader is not None
            self.is_in_a_script_word |= reader is not None
            self._word(need, until)
            self.is_parsed_again, self.is_in_a_script_word = outer
        return self.text[start : self.position]

    def _for_a_local_shell(self, script: str, reader: Reader) -> str:
        """It inherits the variables, so its own text can name them."""
        shell = self.shell if reader == "this shell" else reader
        return Scanner(script, self.needs, shell, self.sh_is_bash).scanned()

    def _word(self, need: Need, until: str) -> list[int]:
        """Returns the indexes of its own values."""
        outer, self.own_values = self.own_values, []
        if self.is_bash and (element := self._match(_BEFORE_A_SUBSCRIPT)):
            self._copy(len(element[0]))
            self._bracketed("[", "[]", "subscript")
        while (char := self._peek()) and char not in _BLANKS_AND_MARKS and char != until:
            self._piece("none", need)
        own, self.own_values = self.own_values, outer
        return own

    def _test(self, until: str) -> None:
        """bash's `[[ ]]`, which evaluates both sides of `-eq` and its like as arithmetic."""
        last_word, last_values = "", list[int]()
        while last_word != "]]" and (char := self._peek()) and not char == until == "`":
            if char in _BLANKS_AND_MARKS or self._at("\\\n"):
                self._copy(2 if char == "\\" else 1)
                continue
            start = self.position
            need: Need = (
                "number"
                if last_word in _COMPARES_NUMBERS
                else "subscript"
                if last_word == "-v"
                else None
            )
            values = self._word(need, until)
            last_word = self.text[start : self.position].replace("\\\n", "")
            if last_word in _COMPARES_NUMBERS:
                for index in last_values:
                    self.needs[index] = "number"
            last_values = values

    def _piece(self, quoting: _Quoting, need: Need) -> None:
        """One character, or one whole construct that starts here."""
        char = self._peek()
        if char == _HOLE:
            self.output.append(self._variable(need))
        elif char in "\\$" and self._at(char + _HOLE):
            # Left alone, either would join with the `$` of our variable.
            self.output.append("\\")
            self._copy()
        elif char == "\\" or self._at("$$"):
            self._copy(2)
        elif self._at("$(("):
            self._bracketed("$((", "()", "number")
        elif self.is_bash and self._at("$["):
            self._bracketed("$[", "[]", "number")
        elif self._at("$(") or char == "`":
            self._copy(1 if char == "`" else 2)
            outer = self.is_parsed_again, self.is_in_backticks
            self.is_parsed_again, self.is_in_backticks = False, outer[1] or char == "`"
            self._commands(until="`" if char == "`" else ")")
            self.is_parsed_again, self.is_in_backticks = outer
        elif self._at("${"):
            self._parameter(quoting, need)
        elif quoting == "none" and (char == "'" or (self.is_bash and self._at("$'"))):
            self._single_quoted("'" if char == "'" else "$'", need)
        elif char == '"' and quoting == "none":
            self._copy()
            self._until('"', "double", need)
        else:
            self._copy()

    def _parameter(self, quoting: _Quoting, need: Need) -> None:
        is_pattern = self._match(_PATTERN_REMOVAL) or (self.is_bash and self._match(_BASH_PATTERN))
        head = self._match(r"\$\{[#!]?(?:\w+|[@*])?")
        assert head is not None
        self._copy(len(head[0]))
        if self.is_bash and self._at("["):
            self._bracketed("[", "[]", "subscript")
        is_a_range = self.is_bash and self._match(r":(?![-=?+])")
        self._until(
            "}",
            "none" if quoting == "none" or is_pattern else "double",
            "number" if is_a_range else need,
        )

    def _until(self, closer: str, quoting: _Quoting, need: Need) -> None:
        while self._peek() not in ("", closer):
            self._piece(quoting, need)
        self._copy()

    def _single_quoted(self, opener: str, need: Need) -> None:
        self._copy(len(opener))
        while (char := self._peek()) not in ("", "'"):
            if char == _HOLE:
                variable = self._variable(need or ("plain" if self.is_parsed_again else None))
                self.output.append(f'\'"{variable}"{opener}')
            elif char == "\\" and opener == "$'":
                self.output.append("\\" * self._at("\\" + _HOLE))
                self._copy(1 if self._at("\\" + _HOLE) else 2)
            else:
                self._copy()
        self._copy()

    def _is_arithmetic(self) -> bool:
        """`((a) | b)` is two subshells. Arithmetic closes both of its brackets at once."""
        depth = 0
        for bracket in re.compile(r"[()]").finditer(self.text, self.position + 1, self.end):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                return self.text.startswith(")", bracket.end())
        return False

    def _bracketed(self, opener: str, brackets: str, need: Need) -> None:
        self._copy(len(opener))
        depth = opener.count(brackets[0])
        while depth and (char := self._peek()):
            depth += (char == brackets[0]) - (char == brackets[1])
            self._piece("none" if need == "subscript" else "double", need)

    def _comment(self, until: str) -> None:
        while (char := self._peek()) not in ("", "\n") and not char == until == "`":
            if char == _HOLE:
                self.output.append(self._variable(None))
            else:
                self._copy()

    def _announce(self, redirection: re.Match[str], command: Command) -> None:
        strips_tabs, word = redirection.groups()
        if _HOLE in word:
            self.needs += ["nothing"] * word.count(_HOLE)
        delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", word)
        self.awaited.append(
            _HereDocument(
                delimiter,
                bool(strips_tabs),
                word != delimiter,
                len(self.output),
                command,
                self.is_in_a_script_word,
            )
        )
        self._copy(len(redirection[0]))

    def _here_documents(self) -> None:
        awaited, self.awaited = self.awaited, []
        for document in awaited:
            tabs = r"\t*" if document.strips_tabs else ""
            closer = self._closer(document, tabs)
            body, reader = (
                self.text[self.position : closer.start()],
                document.command.reader_of_input(),
            )
            if _HOLE in body and not document.is_quoted:
                outer_end, self.end = self.end, closer.start()
                while self._peek():
                    self._piece("here", None)
                self.end = outer_end
            elif _HOLE in body and reader and reader != "unknown":
                self.output.append(
                    self._for_a_local_shell(re.sub(f"(?m)^{tabs}", "", body), reader)
                )
                self.position = closer.start()
            elif _HOLE in body:
                self._unquote(
                    document, closer, "plain" if reader or document.is_parsed_again else None
                )
            self._copy(closer.end() - self.position)

    def _closer(self, document: _HereDocument, tabs: str) -> re.Match[str]:
        """Unless the document is quoted, a line that continues other text does not end it."""
        last_line = rf"{tabs}{re.escape(document.delimiter)}$\n?|\Z"
        if not document.is_quoted:
            last_line = rf"(?:\\\n)*{last_line}|(?P<escape>\\\\|(?:\\\n)+[^\\\n]?)"
        found = re.compile(f"(?m)^{last_line}").finditer(self.text, self.position, self.end)
        return next(each for each in found if not each.lastgroup)

    def _unquote(self, document: _HereDocument, closer: re.Match[str], need: Need) -> None:
        """Nothing expands in a quoted here-document, so it becomes an escaped, unquoted one."""
        body = self.text[self.position : closer.start()]
        body = _escaped_in_backticks(body) if self.is_in_backticks else _escaped(body)
        delimiter = "SWAMP_END"
        while delimiter in body:
            delimiter += "_"
        self.output[document.spelled_at] = f"<<{'-' * document.strips_tabs}{delimiter}"
        self.output.append(re.sub(_HOLE, lambda _: self._variable(need), body))
        self.output.append(f"{delimiter}\n" if closer[0] else "")
        self.position = closer.end()

    def _variable(self, need: Need) -> str:
        self.own_values.append(len(self.needs))
        self.needs.append(need)
        self.position += 1
        return f"${{{variable_name(len(self.needs))}}}"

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
