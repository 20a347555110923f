"""What a process that reads the same files again and again need not parse each time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import TypeVar, cast

T = TypeVar("T")


class Remembered:
    """The values of the most recent keys. They are shared, so a reader must alter none."""

    def __init__(self, most: int = 0) -> None:
        self._most = most
        self._lock = threading.Lock()
        self._entries: dict[Hashable, tuple[object, object]] = {}

    def of(
        self,
        key: Hashable,
        version: object,
        make: Callable[[], T],
        lasts: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """Made again unless it was made for that version. One that `lasts` is remembered."""
        with self._lock:
            if (entry := self._entries.pop(key, None)) and entry[0] == version:
                self._entries[key] = entry
                return cast(T, entry[1])
        value = make()
        with self._lock:
            if lasts(value):
                self._entries[key] = version, value
            for oldest in list(self._entries)[: max(0, len(self._entries) - self._most)]:
                del self._entries[oldest]
        return value


class Memory:
    def __init__(self) -> None:
        self.definitions = Remembered(2000)
        self.runs = Remembered(8)  # A large one takes 50 MB.
