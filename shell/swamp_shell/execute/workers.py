"""Threads for calls. Unlike the standard pool's, they never hold up the process's exit."""

import threading
from collections.abc import Callable
from queue import SimpleQueue


class Workers:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._threads = 0

    def submit(self, task: Callable[[], None], unfinished: int) -> None:
        """`unfinished` counts this task, so that there is always a thread for each."""
        if self._threads < unfinished:
            threading.Thread(target=self._work, daemon=True).start()
            self._threads += 1
        self._tasks.put(task)

    def close(self) -> None:
        for _ in range(self._threads):
            self._tasks.put(None)

    def _work(self) -> None:
        for task in iter(self._tasks.get, None):
            task()
