"""Text whose values are still apart from it, so that a shell never takes them for syntax."""

from __future__ import annotations

from swamp_core.values import Value


class Hole(Value):
    text: str
    spelling: str
    """The `${{ }}` that the value came from."""
    is_hidden: bool = False


class Script(Value):
    parts: tuple[str | Hole, ...]
    spelling: str | None = None
    """The `${{ }}` that produced all of it, if one did."""
    is_hidden: bool = False

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    @property
    def storable(self) -> str:
        """The text, with each hidden value left as its expression."""
        if self.is_hidden and self.spelling:
            return self.spelling
        return "".join(
            part if isinstance(part, str) else part.spelling if part.is_hidden else part.text
            for part in self.parts
        )
