"""Inside an evaluation, failure travels as an exception. It leaves the core as a value."""

from typing import TypeVar

from returns.pipeline import is_successful
from returns.result import Result

T = TypeVar("T")


class StepError(Exception):
    """Fails the step that is being started, with this message."""


class ExpressionError(StepError):
    """An expression does not parse, or has no value."""


def required(result: Result[T, str]) -> T:
    if not is_successful(result):
        raise StepError(result.failure())
    return result.unwrap()
