"""The events of one served run, spooled to an unnamed file.

The run only appends, and each client reads at its own pace, so a slow one costs no memory and
holds nothing back.
"""

from __future__ import annotations

import asyncio
import os
import tempfile
import weakref
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec

from swamp_core.values import Document
from swamp_shell.events import Event, Report
from swamp_shell.serve.protocol import WireError
from swamp_shell.store.files import write_all

_BLOCK_BYTES = 256 * 1024


class Feed:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._descriptor, path = tempfile.mkstemp()
        os.unlink(path)
        weakref.finalize(self, os.close, self._descriptor)
        self._size = self._seq = 0
        self._is_full = self._is_waking = False
        self._unspooled_ending: bytes | None = None
        self._grown = asyncio.Event()
        self.is_closed = False
        self.error: WireError | None = None

    def append(self, event: Event | Document) -> None:
        """From the run's threads, one at a time. On a full disk only the ending is kept."""
        self._seq += 1
        line = b'%s,"seq":%d}\n' % (msgspec.json.encode(event)[:-1], self._seq)
        try:
            if not self._is_full:
                write_all(self._descriptor, line)
                self._size += len(line)
        except OSError:
            self._is_full = True
        if self._is_full and isinstance(event, Report):
            self._unspooled_ending = line
        if not self._is_waking:
            self._is_waking = True
            with suppress(RuntimeError):  # The server has stopped.
                self._loop.call_soon_threadsafe(self._wake)

    def close(self, error: WireError | None) -> None:
        self.error, self.is_closed = error, True
        self._wake()

    async def events(self, after_seq: int) -> AsyncIterator[bytes]:
        offset, seq, partial = 0, 0, b""
        while offset < self._size or not self.is_closed:
            if offset == self._size:
                await self._grown.wait()
                continue
            block = os.pread(self._descriptor, min(_BLOCK_BYTES, self._size - offset), offset)
            offset += len(block)
            *lines, partial = (partial + block).split(b"\n")
            for line in lines:
                seq += 1
                if seq > after_seq:
                    yield line
            await asyncio.sleep(0)  # A fast client must not keep the loop from the others.
        if self._unspooled_ending:
            yield self._unspooled_ending

    def _wake(self) -> None:
        self._is_waking = False
        self._grown.set()
        self._grown = asyncio.Event()
