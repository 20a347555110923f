"""One argument of a method: its value, and how much of that may be stored."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from typing import TypeAlias

import msgspec
from msgspec.structs import replace
from returns.result import Failure, Success

from swamp_core.cel.values import NoValue
from swamp_core.evaluation.scope import Evaluated, Scope
from swamp_core.expression.analysis import Expression
from swamp_core.expression.script import Script
from swamp_core.expression.secrecy import STORED_DATA, Secrecy
from swamp_core.expression.template import OPENER, escaped, reads_any, split, whole_expression
from swamp_core.results import each_of
from swamp_core.values import Document, KeyPath, Value, as_text


class Argument(Value):
    value: object
    """A NoValue for a global whose expression has none."""
    source: object
    script: Script | None = None
    is_hidden: bool = False


Arguments: TypeAlias = dict[str, Argument]


def evaluated(
    source: Document | str, scope: Scope, what: str, given: Arguments | None = None
) -> Evaluated[Arguments]:
    """`given` are the step's own, where `source` is a definition that reads them as `inputs`."""
    if not isinstance(source, str):
        return each_of({key: _argument(value, scope, given or {}) for key, value in source.items()})
    inner = source.strip().removeprefix(OPENER).removesuffix("}}").strip()

    def of_key(key: str) -> str:
        return f"{OPENER} ({inner}\n)[{msgspec.json.encode(key).decode()}] }}}}"

    return scope.resolve_map(source, what).map(
        lambda values: {key: _computed(v, of_key(key), scope, source) for key, v in values.items()}
    )


def evaluated_globals(
    source: Document | str, scope: Scope, what: str, given: Arguments | None = None
) -> Evaluated[Arguments]:
    """Many methods share the globals, so one with no value fails only a method that reads it."""
    if isinstance(source, str):
        return evaluated(source, scope, what, given)

    def deferred(key: str, error: NoValue) -> Evaluated[Argument]:
        if error.ending not in ("error", "fatal"):  # A missing secret does not wait to be read.
            return Failure(error)
        why = NoValue(f'The global argument "{key}" has no value: {error.reason}', ending="fatal")
        return Success(Argument(why, source[key]))

    return each_of(
        {
            key: _argument(value, scope, given or {}).lash(partial(deferred, key))
            for key, value in source.items()
        }
    )


def _argument(source: object, scope: Scope, given: Arguments) -> Evaluated[Argument]:
    if isinstance(source, str) and OPENER not in source:
        return Success(Argument(source, source, Script((source,))))
    is_hidden = reads_any(source, scope.secrecy.hidden)
    if not isinstance(source, str):
        return scope.resolve(source).map(lambda value: Argument(value, source, None, is_hidden))
    if (alone := whole_expression(source)) is None:
        return scope.script(source).map(
            lambda script: Argument(script.text, source, script, is_hidden)
        )

    def argument(value: object) -> Argument:
        # A script that a model only hands on keeps its values apart, as the step wrote them.
        if alone.is_plain_path and len(path := alone.reads[0]) == 2 and path[0] == "inputs":
            handed_on = given.get(path[1])
            if handed_on and handed_on.value == value:
                return handed_on
        return _computed(value, source, scope, source)

    return scope.evaluate(alone).map(argument)


def _computed(value: object, source: str, scope: Scope, written: str) -> Argument:
    is_hidden = reads_any(written, scope.secrecy.hidden) or scope.holds_secret(value)
    script = Script((value,), written.strip(), is_hidden) if isinstance(value, str) else None
    return Argument(value, source, script, is_hidden)


def values_of(arguments: Arguments) -> Document:
    return {key: argument.value for key, argument in arguments.items()}


def secrecy_with(arguments: Arguments, under: KeyPath, scope: Scope) -> Secrecy:
    """For a scope that has these arguments under that path."""
    secrecy = scope.secrecy
    for key, argument in arguments.items():
        if argument.is_hidden:
            known = secrecy.through(argument.source, (*under, key))
            secrecy = replace(known, hidden=known.hidden | {(*under, key)})
    return secrecy


def as_stored(source: object, scope: Scope) -> object:
    """The templates that an automatic definition keeps for a global.

    An expression gives way to its value, unless that must not be stored or is to be read afresh.
    """
    if isinstance(source, dict):
        return {key: as_stored(item, scope) for key, item in source.items()}
    if isinstance(source, list):
        return [as_stored(item, scope) for item in source]
    if not isinstance(source, str):
        return source
    if alone := whole_expression(source):
        value = _settled(alone, scope)
        return source if value is alone else escaped(value)
    parts = (part if isinstance(part, str) else _settled(part, scope) for part in split(source))
    return "".join(
        "".join(each.spelling for each in run if isinstance(each, Expression))
        if stays
        else as_text(escaped("".join(map(as_text, run))))
        for stays, run in groupby(parts, lambda part: isinstance(part, Expression))
    )


def _settled(expression: Expression, scope: Scope) -> object:
    """Its value, or the expression itself if that is what must be stored."""
    if expression.touches(STORED_DATA | scope.secrecy.hidden):
        return expression
    value = scope.evaluate(expression).value_or(expression)
    return expression if scope.holds_secret(value) else value
