"""One Deno process, and the exchange of messages with it."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec

from swamp_core.values import Document, Value
from swamp_shell.methods.context import CallFailed, Stream
from swamp_shell.methods.piped_process import PipedProcess, Sink
from swamp_shell.store import files
from swamp_shell.text import COLOURING
from swamp_shell.typescript.imports import ImportMap, as_document
from swamp_shell.typescript.runtime import BRIDGE, QUIET_FLAGS, deno

_READ_BYTES = 1024 * 1024


class Done(Value):
    is_reusable: bool
    value: object = None
    error: str | None = None
    stack: str | None = None


class DenoHost:
    def __init__(self, imports: ImportMap, environment: Mapping[str, str]) -> None:
        self.imports = imports
        self.is_reusable = False
        command = [deno(), "run", "--allow-all", "--no-config", *QUIET_FLAGS]
        self._map = tempfile.NamedTemporaryFile(suffix=".json", buffering=0)  # noqa: SIM115
        self._map.write(msgspec.json.encode(as_document(imports)))
        (theirs_in, self._outgoing), (self._incoming, theirs_out) = os.pipe(), os.pipe()
        try:
            self._pipes = PipedProcess(
                [
                    *command,
                    f"--import-map={self._map.name}",
                    f"{BRIDGE}/main.ts",
                    str(theirs_in),
                    str(theirs_out),
                ],
                environment,
                pass_fds=(theirs_in, theirs_out),
            )
        except OSError:
            self._close_pipes()
            raise
        finally:
            os.close(theirs_in)
            os.close(theirs_out)
        self._process = self._pipes.process
        self.pid = self._process.pid
        self._pipes.wait_for(self._incoming)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def await_start(self, heed: Callable[[], None]) -> None:
        """Raises CallFailed, or whatever `heed` does."""
        said = bytearray()

        def note(_: Stream, chunk: bytes) -> None:
            said.extend(chunk)

        if self._receive(note, heed) is None:
            raise CallFailed(f"Deno could not start: {plain(said.decode(errors='replace'))}")
        self._map.close()
        self.is_reusable = True

    def exchange(
        self,
        request: Document,
        output: Sink,
        serve: Callable[[Document], Document],
        heed: Callable[[], None],
    ) -> Done:
        """`serve` answers each context call. `heed` is called often, and may raise to give up."""
        self.is_reusable = False
        self._send(request)
        while message := self._receive(output, heed):
            if message["type"] == "done":
                done = msgspec.convert(message, Done)
                self.is_reusable = done.is_reusable
                return done
            self._send(serve(message))
        code = self._process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        raise CallFailed(f"Its Deno process {how} before it returned")

    def close(self) -> None:
        """A background process that a step started is left running, as a script's is."""
        self._process.kill()
        self._process.wait()
        self._pipes.abandon()
        self._pipes.close()
        self._close_pipes()

    def _close_pipes(self) -> None:
        self._map.close()
        os.close(self._incoming)
        os.close(self._outgoing)

    def _send(self, message: Document) -> None:
        with suppress(BrokenPipeError):  # The next read finds that it has gone.
            files.write_all(self._outgoing, msgspec.json.encode(message) + b"\n")

    def _receive(self, output: Sink, heed: Callable[[], None]) -> Document | None:
        """None once the process has ended. What it printed before a message comes before it."""
        line = bytearray()
        while not line.endswith(b"\n"):
            was_alive = self.is_alive
            is_ready = self._pipes.read(output)
            chunk = os.read(self._incoming, _READ_BYTES) if is_ready else b""
            if not chunk and (is_ready or not was_alive):
                self._pipes.drain(output)
                return None
            line += chunk
            heed()
        self._pipes.drain(output)
        return msgspec.json.decode(line, type=dict[str, object])


def plain(text: str) -> str:
    """Deno colours its errors even on a pipe."""
    return re.sub(COLOURING, "", text).strip()
