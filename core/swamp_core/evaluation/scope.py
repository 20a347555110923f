"""Evaluating templates. A value is data: what an expression yields is never evaluated again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.cel.values import NoValue
from swamp_core.evaluation.lookups import Lookups, WantedCall
from swamp_core.expression.analysis import Expression, analyse
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.secrecy import Secrecy
from swamp_core.expression.template import OPENER, reads_any, split, whole_expression
from swamp_core.results import all_of, each_of
from swamp_core.secrecy.redactor import MASK
from swamp_core.values import Document, Value, as_text, kind_of
from swamp_core.world import World

T = TypeVar("T")

Evaluated: TypeAlias = Result[T, NoValue]
"""The reason of a failure is the whole message for the step."""

_LONGEST_QUOTATION = 200


class Scope(Value):
    """The names that expressions can read. It holds the World, so it never outlives a decision."""

    lookups: Lookups
    names: Document
    secrecy: Secrecy

    @classmethod
    def of(cls, world: World, secrecy: Secrecy | None = None, /, **names: object) -> Scope:
        lookups = Lookups(world)
        return cls(lookups, {**lookups.names(), **names}, secrecy or Secrecy())

    @property
    def world(self) -> World:
        return self.lookups.world

    def binding(self, secrecy: Secrecy | None = None, /, **names: object) -> Scope:
        return Scope(self.lookups, {**self.names, **names}, secrecy or self.secrecy)

    def calling_methods(self, made: Sequence[WantedCall]) -> Scope:
        lookups = Lookups(self.world, made)
        return Scope(lookups, {**self.names, **lookups.names()}, self.secrecy)

    def evaluate(self, expression: Expression) -> Evaluated[object]:
        if expression.syntax_error:
            value: object = NoValue(f"it does not parse: {expression.syntax_error}")
        else:
            value = _program(expression.source)(self.names, self.lookups)
        if not isinstance(value, NoValue):
            return Success(value)
        why = f"{expression.spelling}: {self._why(value, expression)}"
        return Failure(NoValue(why, ending=value.ending))

    def resolve(self, value: object) -> Evaluated[object]:
        """Replaces the expressions in a nested value. One that stands alone keeps its type."""
        if isinstance(value, str) and OPENER in value:
            alone = whole_expression(value)
            return self.evaluate(alone) if alone else self.script(value).map(lambda s: s.text)
        if isinstance(value, dict):
            return each_of({key: self.resolve(item) for key, item in value.items()})
        return all_of(map(self.resolve, value)) if isinstance(value, list) else Success(value)

    def resolve_map(self, value: Document | str, what: str) -> Evaluated[Document]:
        def as_map(resolved: object) -> Evaluated[Document]:
            if isinstance(resolved, dict):
                return Success(resolved)
            return failed(f"{what} must be a map, and {value} is {kind_of(resolved)}")

        return self.resolve(value).bind(as_map)

    def name(self, template: str) -> Evaluated[str]:
        """The name of a step, model or workflow. Names are stored, and are never masked."""
        if OPENER not in template:
            return Success(template)

        def checked(text: str) -> Evaluated[str]:
            if self.holds_secret(text) and reads_any(template, self.secrecy.suspect):
                return failed(f"{template} would put a secret into a name")
            return Success(text)

        return self.resolve(template).map(as_text).bind(checked)

    def holds_secret(self, value: object) -> bool:
        return self.world.secrets.redactor("output").finds_in(value)

    def shown_text(self, template: str, *, shows_resume_inputs: bool) -> Evaluated[str]:
        """A prompt or a message, without secrets."""

        def shown(part: str | Expression) -> Evaluated[object]:
            if isinstance(part, str):
                return Success(part)
            if part.touches(self.secrecy.secret):
                return Success(MASK) if part.is_plain_path else self.evaluate(part)
            is_withheld = part.touches(self.secrecy.withheld) and not shows_resume_inputs
            return Success(part.spelling) if is_withheld else self.evaluate(part)

        return all_of(map(shown, split(template))).map(
            lambda parts: self.world.secrets.redactor("output").text("".join(map(as_text, parts)))
        )

    def script(self, template: str) -> Evaluated[Script]:
        return all_of(map(self._part, split(template))).map(lambda parts: Script(tuple(parts)))

    def _part(self, part: str | Expression) -> Evaluated[str | Hole]:
        if isinstance(part, str):
            return Success(part)
        is_hidden = part.touches(self.secrecy.hidden)
        return (
            self.evaluate(part)
            .map(as_text)
            .map(lambda text: Hole(text, part.spelling, is_hidden or self.holds_secret(text)))
        )

    def _why(self, failure: NoValue, expression: Expression) -> str:
        """Quotes the value that it stumbled on, unless that may be a secret."""
        is_in_source = as_text(failure.about) in expression.source
        about = failure.about
        if not is_in_source:
            is_hidden = expression.touches(self.secrecy.hidden)
            about = MASK if is_hidden else self.world.secrets.redactor("message").value(about)
        quoted = msgspec.json.encode(about).decode()
        if len(quoted) > _LONGEST_QUOTATION:
            quoted = quoted[:_LONGEST_QUOTATION] + "…"
        return failure.reason.replace("{value}", quoted)


def failed(reason: str) -> Evaluated[Any]:
    return Failure(NoValue(reason))


@lru_cache(maxsize=4096)
def _program(source: str) -> Callable[[Document, Lookups], object]:
    from swamp_core.cel import evaluator  # A workflow with no expression never loads it.

    tree = analyse(source).tree
    assert tree is not None, "it has no syntax error"
    return evaluator.program(tree)
