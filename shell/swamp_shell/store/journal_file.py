"""The journal on disk. Its owner locks it before it appears, so a held lock means a live run.

Lines are written over zeros that were put there ahead of them. A sync then has no new size to
record, which would make the file system commit all the data files of the step before too.
"""

from __future__ import annotations

import fcntl
import os
import threading
from collections.abc import Iterable
from contextlib import suppress

from swamp_core.run.changes import JournalEntry
from swamp_core.run.journal import Header, encode_lines, header_of
from swamp_core.run.observation import Journal
from swamp_shell.store import files

_MOST_ROOM_AHEAD = 256 * 1024


class JournalFile:
    def __init__(self, path: str, header: Header) -> None:
        self._path = path
        self._writing = threading.Lock()
        self._syncing = threading.Lock()
        self._size = self._room = self._size_to_sync = self._synced_size = 0
        self._sync_failure: OSError | None = None
        with files.Staged(path) as temporary:
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            self._descriptor = os.open(temporary, flags, files.FILE_MODE)
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
                self.append([header])
                self.sync()
                os.replace(temporary, path)
            except OSError:
                self.close()
                raise

    def append(
        self, entries: Iterable[Header | JournalEntry], *, needs_a_sync: bool = True
    ) -> None:
        lines = encode_lines(entries)
        with self._writing:
            try:
                files.write_all(self._descriptor, lines)
            except OSError as error:
                with suppress(OSError):  # A later line must not follow a torn one.
                    os.lseek(self._descriptor, self._size, os.SEEK_SET)
                    self._room = 0
                    os.ftruncate(self._descriptor, self._size)
                error.filename = self._path
                raise
            self._size += len(lines)
            if needs_a_sync:
                self._size_to_sync = self._size
            if self._size > self._room:
                self._room = self._size + min(self._size, _MOST_ROOM_AHEAD)
                with suppress(OSError):  # On a full disk, the next line says so.
                    os.pwrite(self._descriptor, bytes(self._room - self._size), self._size)

    def sync(self) -> None:
        """One serves all the threads that wait. After a failure, a success would prove nothing."""
        wanted = self._size_to_sync
        with self._syncing:
            if self._sync_failure:
                raise self._sync_failure
            if self._synced_size < wanted:
                size = self._size
                try:
                    files.sync(self._descriptor, content_only=True)
                except OSError as error:
                    self._sync_failure = error
                    raise
                self._synced_size = size

    def close(self) -> None:
        with self._writing:
            os.close(self._descriptor)
            self._descriptor = -1


def read_journal(path: str) -> Journal:
    try:
        with open(path, "rb") as journal:
            try:
                fcntl.flock(journal, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                # What follows a zero was written while we read.
                return Journal(journal.read().partition(b"\0")[0], is_held=True)
            return Journal(journal.read())
    except FileNotFoundError:
        return Journal()


def progress_in(journal: bytes, journal_id: str | None) -> bytes:
    """Its whole lines after the header, if it is the journal of that attempt."""
    header = header_of(journal)
    if header is None or header.journal_id != journal_id:
        return b""
    return journal[journal.index(b"\n") + 1 : journal.rindex(b"\n") + 1]
