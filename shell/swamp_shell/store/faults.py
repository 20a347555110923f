"""Faults of the disk or of memory, as refusals."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from returns.result import Failure, Result

from swamp_core.refusals import BadRequest, Refusal, StorageFailed
from swamp_shell.storage import DataUnreadable
from swamp_shell.store.files import describe

T = TypeVar("T")


def refusing_on_a_fault(action: Callable[[], Result[T, Refusal]]) -> Result[T, Refusal]:
    """A disk that is full, read-only or forbidden gives a refusal like any other."""
    try:
        return action()
    except OSError as error:
        return Failure(StorageFailed(describe(error)))
    except MemoryError:
        return Failure(BadRequest("There is not enough memory for that.", "out_of_memory"))
    except DataUnreadable as error:
        return Failure(StorageFailed(str(error)))
