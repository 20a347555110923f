"""Caps on how much runs at once."""

import threading
from collections.abc import Callable, Mapping
from functools import cache

from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRequest, Refusal

_VARIABLE = "SWAMP_MAX_CONCURRENT_STEPS"
_DEFAULT_METHOD_CALLS = 64
# Each child holds a thread and three files. The cap is per parent, so nesting cannot deadlock.
CHILDREN_PER_RUN = 64

Claimant = Callable[[], None]


class Slots:
    """Claimants take turns, so that one large run cannot starve the others on a server."""

    def __init__(self, count: int) -> None:
        self._lock = threading.Lock()
        self._free = count
        self._queue: dict[Claimant, None] = {}
        self._reserved: set[Claimant] = set()

    def take(self, claimant: Claimant) -> bool:
        """If there is none, `claimant` is called once one is reserved for its next `take`."""
        with self._lock:
            if claimant in self._reserved:
                self._reserved.remove(claimant)
            elif self._free:
                self._free -= 1
            else:
                self._queue[claimant] = None
                return False
            return True

    def give_back(self) -> None:
        with self._lock:
            self._pass_on()

    def withdraw(self, claimant: Claimant) -> None:
        with self._lock:
            self._queue.pop(claimant, None)
            if claimant in self._reserved:
                self._reserved.remove(claimant)
                self._pass_on()

    def _pass_on(self) -> None:
        claimant = next(iter(self._queue), None)
        if claimant is None:
            self._free += 1
        else:
            del self._queue[claimant]
            self._reserved.add(claimant)
            claimant()


_process_wide = cache(Slots)


def method_slots(environment: Mapping[str, str]) -> Result[Slots, Refusal]:
    setting = environment.get(_VARIABLE, "").strip() or "0"
    if not setting.isdecimal():
        return Failure(BadRequest(f'{_VARIABLE} must be a whole number, not "{setting}".'))
    return Success(_process_wide(int(setting) or _DEFAULT_METHOD_CALLS))
