"""A child process, and its output as it comes, without ever waiting on one that has left."""

from __future__ import annotations

import os
import select
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from swamp_shell.methods.context import Stream
from swamp_shell.shortages import patiently

EXIT_CHECK_MS = 50
_READ_BYTES = 64 * 1024
_LARGEST_PIPE = 1024 * 1024
Sink = Callable[[Stream, bytes], None]


class PipedProcess:
    """It leads its own session, so that a stop reaches whatever it has started. Close it.

    The pipes are bare descriptors: Popen's file objects are slow to make, for one short step.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str] | None,
        *,
        executable: str | None = None,
        cwd: str | None = None,
        pass_fds: Sequence[int] = (),
        takes_input: bool = False,
    ) -> None:
        ends: list[int] = []
        try:
            for _ in range(3):
                ends += os.pipe()
            stdin, self._stdin, our_stdout, stdout, our_stderr, stderr = ends
            self.process = subprocess.Popen(
                command,
                executable=executable,
                cwd=cwd,
                env=environment,
                stdin=stdin if takes_input else subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                start_new_session=True,
            )
            ends = [stdin, stdout, stderr]
        finally:
            for descriptor in ends:
                os.close(descriptor)
        self._ours = [self._stdin, our_stdout, our_stderr]
        self.open: dict[int, Stream] = {our_stdout: "stdout", our_stderr: "stderr"}
        self._poll = select.poll()
        self.wait_for(our_stdout)
        self.wait_for(our_stderr)

    def wait_for(self, descriptor: int) -> None:
        self._poll.register(descriptor, select.POLLIN)

    def end_input(self, last: bytes) -> None:
        try:
            os.write(self._stdin, last)
        except BrokenPipeError:  # It has left already.
            pass
        finally:
            os.close(self._ours.pop(0))

    def read(self, sink: Sink, wait_ms: int = EXIT_CHECK_MS, size: int = _READ_BYTES) -> bool:
        """Passes on what is ready. True if a further descriptor that it waits for is ready too."""
        has_other = False
        for descriptor, events in self._poll.poll(wait_ms):
            if descriptor not in self.open:
                has_other = True
            elif events != select.POLLHUP and (chunk := os.read(descriptor, size)):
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

    def close(self) -> None:
        """Closes our ends of the pipes, and waits for the process to end."""
        while self._ours:
            os.close(self._ours.pop())
        if self.process.returncode is None:
            self.process.wait()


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
