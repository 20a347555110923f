"""One owner per run, by a lock that the operating system drops when its process dies."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from swamp_shell.store import files


@contextmanager
def exclusively(path: str, *, waits: bool = False) -> Iterator[bool]:
    """Unless it waits, it yields False if another holds the lock. Readers never take it."""
    descriptor = _lock(path, waits)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            with suppress(OSError):
                os.unlink(path)
            os.close(descriptor)


def _lock(path: str, waits: bool) -> int | None:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, files.FILE_MODE)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return None
        # The last owner unlinks the file as it leaves, and a lock on that file excludes nobody.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return descriptor
        os.close(descriptor)
