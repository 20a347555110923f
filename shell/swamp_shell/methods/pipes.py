"""Reading a process's output as it comes, without ever waiting on a process that has left."""

from __future__ import annotations

import os
import select
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from swamp_shell.methods.context import Stream
from swamp_shell.shortages import patiently

EXIT_CHECK_MS = 50
_READ_BYTES = 64 * 1024
_LARGEST_PIPE = 1024 * 1024
Sink = Callable[[Stream, bytes], None]


class OutputPipes:
    def __init__(self, process: subprocess.Popen[bytes], also: int | None = None) -> None:
        """`also` is a further descriptor to wait for."""
        assert process.stdout and process.stderr
        self.open: dict[int, Stream] = {
            process.stdout.fileno(): "stdout",
            process.stderr.fileno(): "stderr",
        }
        self._poll = select.poll()
        for descriptor in (*self.open, *filter(None, [also])):
            self._poll.register(descriptor, select.POLLIN)

    def read(self, sink: Sink, wait_ms: int = EXIT_CHECK_MS, size: int = _READ_BYTES) -> bool:
        """Passes on what is ready. True if the further descriptor is ready too."""
        has_other = False
        for descriptor, _ in self._poll.poll(wait_ms):
            if descriptor not in self.open:
                has_other = True
            elif chunk := os.read(descriptor, size):
                sink(self.open[descriptor], chunk)
            else:
                self._poll.unregister(descriptor)
                del self.open[descriptor]
        return has_other

    def drain(self, sink: Sink) -> None:
        """All that has been written so far, and no more: a background child may never stop."""
        if self.open:
            self.read(sink, 0, _LARGEST_PIPE)

    def abandon(self) -> None:
        """Leaves the pipes that a background child still holds to a reader that outlives us.

        Were they closed, that child would die at its next print.
        """
        self.drain(lambda *_: None)
        for descriptor in self.open:
            with suppress(OSError):  # The step itself has ended, and its result stands.
                patiently(partial(_discard_for_ever, descriptor), lambda: False)


def _discard_for_ever(descriptor: int) -> None:
    subprocess.run(
        ["/bin/sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &"],
        stdin=descriptor,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,
    )
