"""Running short of descriptors, threads or memory. That is ours, and never a step's failure."""

from __future__ import annotations

import errno
import os
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 300
_RETRY_SECONDS = 0.05


def is_shortage(error: OSError) -> bool:
    return error.errno in (errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)


def out_of_memory() -> OSError:
    return OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))


def start_thread(target: Callable[[], None]) -> threading.Thread:
    """Raises OSError if the system has none to give."""
    thread = threading.Thread(target=target, daemon=True)
    try:
        thread.start()
    except (RuntimeError, MemoryError):
        raise OSError(errno.EAGAIN, "No further thread could be started") from None
    return thread


def patiently(action: Callable[[], T], gives_up: Callable[[], bool]) -> T:
    """Tries again while there is a shortage, which other work ends as it finishes."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except OSError as error:
            if not is_shortage(error) or gives_up() or time.monotonic() > deadline:
                raise
        time.sleep(_RETRY_SECONDS)
