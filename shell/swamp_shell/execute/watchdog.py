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
from swamp_shell.storage import CancelRequest

_POLL_SECONDS = 0.1


@contextmanager
def watching(
    stop: Stop, cancel_request: Callable[[], CancelRequest | None], supervisor: Supervisor
) -> Iterator[None]:
    """If the attempt was stopped, its processes are gone by the time the block is left."""
    is_over = threading.Event()

    def watch() -> None:
        while not stop.request:
            if is_over.wait(_POLL_SECONDS) and not stop.request:
                return
            if (asked := cancel_request()) is not None:
                stop.cancel(asked.reason, asked.by)
        supervisor.end_all()

    watchdog = patiently(lambda: start_thread(watch), lambda: stop.request is not None)
    try:
        yield
    finally:
        is_over.set()
        watchdog.join()
