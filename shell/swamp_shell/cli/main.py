"""The entry point: sets up the process, then hands over to `app`."""

from __future__ import annotations

import gc
import io
import sys

# Imports and records make many long-lived objects and few cycles. At the default of 700, the
# collector takes a fifth of a short command's time, and more of a large run's.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from swamp_shell.cli.app import run

        status = run(sys.argv[1:])
    except MemoryError:
        sys.exit("There is not enough memory for that.")
    gc.freeze()  # Spares the full collections that Python would make on its way out.
    sys.exit(status)
