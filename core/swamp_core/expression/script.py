"""Text whose values are still apart from it, so that a shell never takes them for syntax."""

from swamp_core.values import Value


class Hole(Value):
    text: str
    spelling: str
    """The `${{ }}` that the value came from."""
    is_hidden: bool = False


class Script(Value):
    parts: tuple[str | Hole, ...]
    hidden_as: str | None = None
    """Stands for the whole text in records, when one hidden expression produced all of it."""

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    @property
    def storable(self) -> str:
        """The text, with each hidden value left as its expression."""
        return self.hidden_as or "".join(
            part if isinstance(part, str) else part.spelling if part.is_hidden else part.text
            for part in self.parts
        )
