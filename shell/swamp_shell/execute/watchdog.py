"""Ends an attempt's processes when it is asked to stop.

It has a thread of its own because the loop prints, and a stalled terminal can block that.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.shortages import patiently, start_thread
from swamp_shell.stop import Stop

_POLL_SECONDS = 0.1


@contextmanager
def watching(stop: Stop, supervisor: Supervisor, look_around: Callable[[], None]) -> Iterator[None]:
    """If the attempt was stopped, its processes are gone by the time the block is left."""
    is_over = threading.Event()

    def watch() -> None:
        while not stop.request:
            if is_over.wait(_POLL_SECONDS) and not stop.request:
                return
            look_around()
        supervisor.end_all()
        while not is_over.wait(_POLL_SECONDS):  # Children may be running their finally jobs.
            look_around()

    watchdog = patiently(lambda: start_thread(watch), lambda: stop.request is not None)
    try:
        yield
    finally:
        is_over.set()
        watchdog.join()
