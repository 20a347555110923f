"""Caps on how much runs at once."""

from __future__ import annotations

import resource
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.capacity import Capacity, capacity
from swamp_core.execution.signals import Pool
from swamp_core.refusals import BadRequest, Refusal

_VARIABLE = "SWAMP_MAX_CONCURRENT_STEPS"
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


class Claims:
    """The slots that one attempt's steps hold and wait for. `wake` is called when one is free."""

    def __init__(self, pools: Pools, depth: int, wake: Claimant) -> None:
        self._wake = wake
        self._pools: dict[Pool, Slots] = {
            "unlimited": Slots(sys.maxsize),
            "methods": pools.methods,
            "deliveries": pools.deliveries,
            "children": pools.children[depth],
        }
        self._waiting: dict[Pool, deque[StepKey]] = {pool: deque() for pool in self._pools}
        self._held: dict[StepKey, Slots] = {}
        self._released: list[Slots] = []
        self._lock = threading.Lock()

    def want(self, step: StepKey, pool: Pool) -> None:
        self._waiting[pool].append(step)

    def next_granted(self) -> StepKey | None:
        for pool, waiting in self._waiting.items():
            if waiting and self._pools[pool].take(self._wake):
                self._held[waiting[0]] = self._pools[pool]
                return waiting.popleft()
        return None

    def release(self, steps: Iterable[StepKey]) -> None:
        """Their slots are free once a `free_after` has made their results safe."""
        with self._lock:
            self._released += map(self._held.pop, steps)

    def free_after(self, sync: Callable[[], None]) -> None:
        """From any thread."""
        with self._lock:
            released, self._released = self._released, []
        try:
            sync()
        finally:
            for slots in released:
                slots.give_back()

    def stop_waiting(self) -> None:
        for pool, slots in self._pools.items():
            self._waiting[pool].clear()
            slots.withdraw(self._wake)

    def close(self) -> None:
        self.stop_waiting()
        self.release(list(self._held))
        self.free_after(lambda: None)


class Pools:
    """A process's slots: for method calls here and on workers, and for child runs at each depth."""

    def __init__(self, room: Capacity) -> None:
        self.methods = Slots(room.methods)
        self.deliveries = Slots(room.methods)  # So that waiting for workers holds up no local step.
        self.children = [Slots(room.children_at(n)) for n in range(limits.WORKFLOW_NESTING + 2)]


_process_wide = cache(Pools)


def process_pools(environment: Mapping[str, str]) -> Result[Pools, Refusal]:
    setting = environment.get(_VARIABLE, "").strip() or "0"
    if not setting.isdecimal():
        return Failure(BadRequest(f'{_VARIABLE} must be a whole number, not "{setting}".'))
    wanted = int(setting) or limits.DEFAULT_METHOD_CALLS
    room = capacity(wanted, _limit(resource.RLIMIT_NOFILE), _limit(resource.RLIMIT_AS))
    return Success(_process_wide(room))


def _limit(kind: int) -> int:
    soft, _ = resource.getrlimit(kind)
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft
