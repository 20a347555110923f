"""One stream of a process, kept whole without being kept in memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from swamp_core import limits

_CHUNK = limits.MIB


class Capture:
    def __init__(self, spill_folder: Path) -> None:
        self._spill_folder = spill_folder
        self._spilled: IO[bytes] | None = None
        self._recent = bytearray()
        self.size = 0

    def add(self, chunk: bytes) -> None:
        if len(self._recent) > _CHUNK:
            self._spill()
        self._recent += chunk
        self.size += len(chunk)

    def text(self) -> str | None:
        """None if it is too large for a result."""
        is_small = self.size <= limits.STREAM_IN_RESULT_BYTES
        return b"".join(self.chunks()).decode(errors="replace") if is_small else None

    def chunks(self) -> Iterator[bytes]:
        """One final newline is lost, as in swamp, unless this is the only copy."""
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

        self._spilled = self._spilled or TemporaryFile(dir=self._spill_folder)  # noqa: SIM115
        self._spilled.write(self._recent)
        self._recent.clear()
