"""Threads for calls. Unlike the standard pool's, they never hold up the process's exit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from swamp_shell.shortages import start_thread


class Threads:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads = 0

    def submit(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def provide_for(self, unfinished: int) -> None:
        """A thread for each task. When the system has no more, the rest wait their turn."""
        try:
            while self._threads < unfinished:
                start_thread(self._work)
                self._threads += 1
        except OSError:
            if not self._threads:  # There is no turn to wait for, so the caller does the work.
                self._work_once()

    def _work_once(self) -> None:
        with suppress(Empty):
            if task := self._tasks.get_nowait():
                task()

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)

    def _work(self) -> None:
        for task in iter(self._tasks.get, None):
            task()
