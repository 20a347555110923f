"""What one evaluation works with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from swamp_core import limits
from swamp_core.cel.values import NoValue
from swamp_core.values import Document

_LOOPS_BETWEEN_LOOKS = 32


class Outside(Protocol):
    """All that an expression can reach beyond its names."""

    def call(self, function: str, arguments: Sequence[object]) -> object:
        """The value of a function such as `data.latest`, or a NoValue."""

    def note_reshaping(self, arguments: Sequence[object], result: object) -> None:
        """Told of each function that makes new text of old, since the old may hold a secret."""

    @property
    def is_waiting(self) -> bool:
        """Whether this evaluation only serves to find questions, so that a loop should go on."""

    def is_stopping(self) -> bool: ...


class Frame:
    """It never outlives one evaluation."""

    __slots__ = ("loops", "names", "outside", "variables")

    def __init__(self, names: Document, outside: Outside) -> None:
        self.names = names
        self.outside = outside
        self.variables: dict[int, object] = {}
        self.loops = 0

    def count_loop(self) -> NoValue | None:
        """Gives a NoValue once the evaluation must end."""
        self.loops += 1
        if self.loops > limits.EXPRESSION_LOOPS:
            reason = f"it loops past the limit of {limits.EXPRESSION_LOOPS:,} times"
            return NoValue(reason, ending="fatal")
        if self.loops % _LOOPS_BETWEEN_LOOKS or not self.outside.is_stopping():
            return None
        return NoValue("it was stopped", ending="stopped")


Code: TypeAlias = Callable[[Frame], object]
"""A compiled part of an expression."""
