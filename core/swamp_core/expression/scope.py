"""Evaluating templates. A value is data: what an expression yields is never evaluated again."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from swamp_core.cel.values import Ending, NoValue
from swamp_core.errors import (
    EvaluationStopped,
    ExpressionError,
    MethodWanted,
    SecretUnavailable,
    Unevaluated,
)
from swamp_core.expression.analysis import Expression, analyse
from swamp_core.expression.outside import Answer, Lookups
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.secrecy import Secrecy
from swamp_core.expression.template import OPENER, reads_any, split, whole_expression
from swamp_core.secrecy.redactor import MASK
from swamp_core.values import Document, Value, as_text, kind_of
from swamp_core.world import World

_ENDINGS: dict[Ending, type[Unevaluated]] = {
    "error": ExpressionError,
    "fatal": ExpressionError,
    "no secret": SecretUnavailable,
    "stopped": EvaluationStopped,
    "method wanted": MethodWanted,
}
_LONGEST_QUOTATION = 200


class Scope(Value):
    """Every method raises ExpressionError, or another Unevaluated, if it has no value."""

    lookups: Lookups
    names: Document
    secrecy: Secrecy

    @classmethod
    def of(cls, world: World, secrecy: Secrecy | None = None, /, **names: object) -> "Scope":
        lookups = Lookups(world)
        return cls(lookups, {**lookups.names(), **names}, secrecy or Secrecy())

    @property
    def world(self) -> World:
        return self.lookups.world

    def binding(self, secrecy: Secrecy | None = None, /, **names: object) -> "Scope":
        return Scope(self.lookups, {**self.names, **names}, secrecy or self.secrecy)

    def calling_methods(self, transcript: Sequence[Answer]) -> "Scope":
        lookups = Lookups(self.world, transcript)
        return Scope(lookups, {**self.names, **lookups.names()}, self.secrecy)

    def evaluate(self, expression: Expression) -> object:
        value = _program(expression.source)(self.names, self.lookups)
        if isinstance(value, NoValue):
            raise _ENDINGS[value.ending](f"{expression.spelling}: {self._why(value, expression)}")
        return value

    def resolve(self, value: object) -> object:
        """Replaces the expressions in a nested value. One that stands alone keeps its type."""
        if isinstance(value, str) and OPENER in value:
            alone = whole_expression(value)
            return self.evaluate(alone) if alone else self.script(value).text
        if isinstance(value, dict):
            return {key: self.resolve(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolve(item) for item in value]
        return value

    def resolve_map(self, value: Document | str, what: str) -> Document:
        resolved = self.resolve(value)
        if not isinstance(resolved, dict):
            raise ExpressionError(f"{what} must be a map, and {value} is {kind_of(resolved)}")
        return resolved

    def name(self, template: str) -> str:
        """The name of a step, model or workflow. Names are stored, and are never masked."""
        text = as_text(self.resolve(template))
        if reads_any(template, self.secrecy.suspect) and self.holds_secret(text):
            raise ExpressionError(f"{template} would put a secret into a name")
        return text

    def holds_secret(self, value: object) -> bool:
        return self.world.secrets.redactor("output").finds_in(value)

    def shown_text(self, template: str, *, shows_resume_inputs: bool) -> str:
        """A prompt or a message, without secrets."""

        def shown(part: Expression) -> str:
            if part.touches(self.secrecy.secret):
                return MASK if part.is_plain_path else as_text(self.evaluate(part))
            is_withheld = part.touches(self.secrecy.withheld) and not shows_resume_inputs
            return part.spelling if is_withheld else as_text(self.evaluate(part))

        text = "".join(part if isinstance(part, str) else shown(part) for part in split(template))
        return self.world.secrets.redactor("output").text(text)

    def script(self, template: str) -> Script:
        return Script(
            tuple(part if isinstance(part, str) else self._hole(part) for part in split(template))
        )

    def _hole(self, expression: Expression) -> Hole:
        text = as_text(self.evaluate(expression))
        is_hidden = expression.touches(self.secrecy.hidden) or self.holds_secret(text)
        return Hole(text, expression.spelling, is_hidden)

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


@lru_cache(maxsize=4096)
def _program(source: str) -> Callable[[Document, Lookups], object]:
    from swamp_core.cel import evaluator  # A workflow with no expression never loads it.

    expression = analyse(source)
    if expression.tree is None:
        return lambda *_: NoValue(f"it does not parse: {expression.syntax_error}")
    return evaluator.program(expression.tree)
