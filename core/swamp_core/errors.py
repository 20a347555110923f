"""Inside an evaluation, failure travels as an exception. It leaves the core as a value."""

from typing import TypeVar

from returns.pipeline import is_successful
from returns.result import Result

T = TypeVar("T")


class Unevaluated(Exception):
    """An evaluation ended without a value."""


class StepError(Unevaluated):
    """Fails the step that is being started, with this message."""


class ExpressionError(StepError):
    """An expression does not parse, or has no value."""


class SecretUnavailable(ExpressionError):
    """A vault or its key is missing. Unlike other errors, it never waits until a value is read."""


class EvaluationStopped(Unevaluated):
    """The run was cancelled or interrupted meanwhile."""


class MethodWanted(Unevaluated):
    """It can go on only once the method that `model.method` names has run."""


class DataUnreadable(Exception):
    """Stored data is there, and damaged or forbidden. It must never be taken for absent."""


def required(result: Result[T, str]) -> T:
    if not is_successful(result):
        raise StepError(result.failure())
    return result.unwrap()
