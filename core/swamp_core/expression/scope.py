"""Evaluating templates. A value is data: what an expression yields is never evaluated again."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from returns.pipeline import is_successful

from swamp_core.errors import ExpressionError
from swamp_core.expression.analysis import Expression
from swamp_core.expression.lazy import forced, narrowed
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.template import OPENER, reads_any, split, whole_expression
from swamp_core.values import Document, KeyPath, Value, as_text, did_you_mean, kind_of

if TYPE_CHECKING:
    from swamp_core.world import Evaluator

_ENV: frozenset[KeyPath] = frozenset({("env",)})


def scope_paths(inputs: Iterable[KeyPath]) -> frozenset[KeyPath]:
    """The ways in which an expression can spell those inputs."""
    return frozenset((*root, *path) for path in inputs for root in (("inputs",), ("run", "inputs")))


class Secrecy(Value):
    """The paths whose values must stay out of records."""

    withheld: frozenset[KeyPath] = frozenset()
    """Derived from a resume's inputs: never stored."""
    hidden: frozenset[KeyPath] = _ENV
    """Those, and what derives from `env`: left out of a stored command."""

    def through(self, source: object, path: KeyPath) -> "Secrecy":
        """Extends to `path`, which holds what the templates in `source` yield."""
        return Secrecy(
            self.withheld | {path} if reads_any(source, self.withheld) else self.withheld,
            self.hidden | {path} if reads_any(source, self.hidden) else self.hidden,
        )

    def withholds(self, source: object) -> bool:
        """Whether it must stay out of a child's record. An item from `env` is in a name already."""
        return reads_any(source, self.withheld | _ENV)


class Scope(Value):
    """Every method raises ExpressionError when an expression has no value."""

    evaluator: "Evaluator"
    names: Document
    secrecy: Secrecy

    def binding(self, secrecy: Secrecy | None = None, /, **names: object) -> "Scope":
        return Scope(self.evaluator, {**self.names, **names}, secrecy or self.secrecy)

    def evaluate(self, expression: Expression) -> object:
        if expression.is_plain_path:
            return self._follow(expression)
        if unbuilt := expression.unbuilt_calls():
            raise ExpressionError(unbuilt[0])
        result = self.evaluator.evaluate(expression, narrowed(self.names, expression.reads))
        if is_successful(result):
            return result.unwrap()
        reason = result.failure()
        if expression.touches(self.secrecy.hidden):
            reason = _without_values(reason, expression.source)
        raise ExpressionError(f"{expression.spelling}: {reason}")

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

    def text(self, template: str) -> str:
        return as_text(self.resolve(template))

    def storable_text(self, template: str) -> str:
        """Like `text`, but an expression that reads a withheld value stays as it is written."""
        return "".join(
            part
            if isinstance(part, str)
            else part.spelling
            if part.touches(self.secrecy.withheld)
            else as_text(self.evaluate(part))
            for part in split(template)
        )

    def script(self, template: str) -> Script:
        return Script(
            tuple(part if isinstance(part, str) else self._hole(part) for part in split(template))
        )

    def _hole(self, expression: Expression) -> Hole:
        is_hidden = expression.touches(self.secrecy.hidden)
        return Hole(as_text(self.evaluate(expression)), expression.spelling, is_hidden)

    def _follow(self, expression: Expression) -> object:
        """A plain path needs no CEL, and so keeps big integers and the order of keys intact."""
        (path,) = expression.reads
        value: object = self.names
        for depth, key in enumerate(path):
            above = ".".join(path[:depth]) or "the scope"
            if not isinstance(value, Mapping):
                reason = f'{above} is {kind_of(value)}, which has no "{key}"'
                raise ExpressionError(f"{expression.spelling}: {reason}")
            holder = value
            try:
                value = holder[key]
            except KeyError:
                reason = f'{above} has no "{key}"{did_you_mean(key, holder)}'
                raise ExpressionError(f"{expression.spelling}: {reason}") from None
        return forced(value)


def _without_values(reason: str, source: str) -> str:
    """CEL quotes the values that it stumbles on. Those that the source shows anyway may stay."""
    quoted = r"""'.*'|".*"|\b\d[\d.e+-]*"""
    return re.sub(
        quoted, lambda found: found[0] if found[0].strip("\"'") in source else "…", reason
    )
