"""What a page is given, and what it gives back."""

from __future__ import annotations

from multidict import MultiMapping

from swamp_core.advice.command import Explanation
from swamp_core.values import Value


class Visit(Value):
    run_id: str
    query: MultiMapping[str]
    form: MultiMapping[str]
    refusal: Explanation | None = None
    """Of what the form asked for."""

    def text(self, name: str) -> str | None:
        return self.query.get(name) or None

    def number(self, name: str) -> int | None:
        text = self.query.get(name, "")
        return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else None


class Page(Value):
    template: str
    values: dict[str, object]
    is_live: bool = True
