"""Threads for calls. Unlike the standard pool's, they never hold up the process's exit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from swamp_shell.shortages import start_thread


class Threads:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads = 0

    def submit(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def provide_for(self, unfinished: int) -> None:
        """A thread for each task. When the system has no more, the rest wait their turn."""
        with suppress(OSError):
            while self._threads < unfinished:
                start_thread(self._work)
                self._threads += 1

    def work_if_there_are_none(self) -> bool:
        """Then there is no turn to wait for, so the caller does a task. False if it did none."""
        if self._threads or self._tasks.empty() or not (task := self._tasks.get()):
            return False
        task()
        return True

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)

    def _work(self) -> None:
        for task in iter(self._tasks.get, None):
            task()
