from __future__ import annotations

from swamp_core.values import Value


class Problem(Value):
    """Something wrong, or doubtful, at one place in a definition file."""

    file: str
    path: str
    message: str
    is_warning: bool = False
    unless_input: str | None = None
    """It is no error in a run that has an input of this name."""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.path, self.message)))
