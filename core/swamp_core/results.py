"""Small helpers for `Result`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

from returns.result import Failure, Result, Success

T = TypeVar("T")
E = TypeVar("E")
K = TypeVar("K")


def is_successful(result: Result[object, object]) -> bool:
    """As in `returns.pipeline`, which is slow to import, and raises to find out."""
    return isinstance(result, Success)


def or_none(result: Result[T, object]) -> T | None:
    """For advice and hints, which can do without what cannot be had."""
    return result.unwrap() if is_successful(result) else None


def all_of(results: Iterable[Result[T, E]]) -> Result[list[T], E]:
    """The values, or the first failure. All are made, so that all ask their questions at once."""
    made = list(results)
    for result in made:
        if not is_successful(result):
            return Failure(result.failure())
    return Success([result.unwrap() for result in made])


def each_of(results: Mapping[K, Result[T, E]]) -> Result[dict[K, T], E]:
    """`all_of`, for a map."""
    return all_of(results.values()).map(lambda values: dict(zip(results, values, strict=True)))
