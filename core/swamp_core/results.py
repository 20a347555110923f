from typing import TypeVar

from returns.pipeline import is_successful
from returns.result import Result

T = TypeVar("T")


def or_none(result: Result[T, object]) -> T | None:
    """For advice and hints, which can do without what cannot be had."""
    return result.unwrap() if is_successful(result) else None
