"""The entry point: sets up the process, then hands over to `app`."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from contextlib import suppress

# Imports and records make many long-lived objects and few cycles. At the default of 700, the
# collector takes a fifth of a short command's time, and more of a large run's.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    ended_with: list[int] = []
    atexit.register(_leave_at_once, ended_with)  # First, so that it runs last.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from swamp_shell.cli.app import run

        status = run(sys.argv[1:])
    except MemoryError:
        sys.exit("There is not enough memory for that.")
    gc.freeze()  # Spares the full collections that Python would make on its way out.
    ended_with.append(status)
    sys.exit(status)


def _leave_at_once(ended_with: list[int]) -> None:
    """Taking modules apart is slow, and only a plug-in might leave a file for that to close."""
    if ended_with and "swamp_shell.methods.plug_ins" not in sys.modules:
        with suppress(OSError, ValueError):  # Python reports that, as it tries again.
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(ended_with[0])
