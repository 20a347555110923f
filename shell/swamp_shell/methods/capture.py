"""One stream of a process, kept whole without being kept in memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

from swamp_core import limits
from swamp_shell.methods.context import EngineFault
from swamp_shell.store.files import ensure_folder, write_all

_CHUNK = limits.MIB


class Capture:
    def __init__(self, spill_folder: str) -> None:
        self._spill_folder = spill_folder
        self._spilled: IO[bytes] | None = None
        self._recent = bytearray()
        self._fault: OSError | None = None
        self.size = 0

    def add(self, chunk: bytes) -> None:
        """It never fails, since the process must be read to its end whatever the disk does."""
        if len(self._recent) > _CHUNK:
            self._spill()
        self._recent += chunk
        self.size += len(chunk)

    def text(self) -> str | None:
        """None if it is too large for a result."""
        if self.size > limits.STREAM_IN_RESULT_BYTES:
            return None
        return b"".join(self.chunks()).decode(errors="replace") if self.size else ""

    def chunks(self) -> Iterator[bytes]:
        """One final newline is lost, as in swamp, unless this is the only copy."""
        if self._fault:
            raise EngineFault(self._fault)
        if spilled := self._spilled:
            spilled.seek(0)
            yield from iter(lambda: spilled.read(_CHUNK), b"")
        recent = bytes(self._recent)
        yield recent.removesuffix(b"\n") if self.size <= limits.STREAM_IN_RESULT_BYTES else recent

    def close(self) -> None:
        if self._spilled:
            self._spilled.close()

    def _spill(self) -> None:
        from tempfile import TemporaryFile

        try:
            if not self._fault:
                ensure_folder(self._spill_folder)
                self._spilled = self._spilled or TemporaryFile(buffering=0, dir=self._spill_folder)  # noqa: SIM115
                write_all(self._spilled.fileno(), bytes(self._recent))
        except OSError as error:
            self._fault = error
        self._recent.clear()
