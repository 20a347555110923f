"""The shell that a script's first line chooses."""

from __future__ import annotations

from returns.result import Failure, Result, Success

from swamp_core.expression.template import OPENER
from swamp_core.values import Value

SHELLS = ("sh", "dash", "bash")
_UNCHOSEN = Success(None)


class Interpreter(Value):
    program: str
    """A path, or a name to look up."""
    flags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.program.rpartition("/")[2]


def interpreter_of(script: str) -> Result[Interpreter | None, str]:
    """None if it names none, and so is for `sh -c`."""
    if not script.startswith("#!"):
        return _UNCHOSEN
    line = script.partition("\n")[0].strip()
    words = line[2:].split()
    if words and words[0].rpartition("/")[2] == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    if OPENER in line or "\0" in line:
        return Failure("The first line, which chooses the shell, cannot hold an expression")
    chosen = Interpreter(next(iter(words), ""), tuple(w for w in words[1:] if w not in ("-", "--")))
    if chosen.name not in SHELLS:
        other = chosen.name if chosen.name[:1].isalpha() else "python3"
        return Failure(
            f"The first line, {line}, may choose only sh, dash or bash. Call another program from "
            f"the script, as in: {other} <<'EOF' … EOF"
        )
    for before, flag in zip(("", *chosen.flags), chosen.flags, strict=False):
        is_a_name = before[:1] in ("-", "+") and before[-1] in "oO"
        if not is_a_name and (flag[0] not in "-+" or (flag[1:2] != "-" and set(flag) & set("cs"))):
            return Failure(f'The first line, {line}, has "{flag}", which is no flag for a script')
    return Success(chosen)
