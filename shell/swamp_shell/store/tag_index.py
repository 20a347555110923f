"""Which names of data have a tag, for a run whose steps look that up again and again.

It stays exact while others write. It makes a file, to which every writer then adds a line; and it
starts afresh if that file is replaced, or if swamp, which adds no line, has changed its catalog.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, TypeAlias

import msgspec

from swamp_core import limits
from swamp_core.data.stored import DataKey, Version
from swamp_shell.data.reads import current_versions
from swamp_shell.storage import DataStore
from swamp_shell.store import files
from swamp_shell.store.layout import Layout, segment
from swamp_shell.store.swamp_caches import Catalog

_Change: TypeAlias = tuple[DataKey, int | None]
CHANGES = "data.changes"
_LARGEST_FILE = 16 * limits.MIB


def note_change(path: str, key: DataKey, number: int | None) -> None:
    """After a write, or with no number after a removal. It does nothing unless someone indexes."""
    if not os.access(path, os.F_OK):
        return
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        try:
            as_listed = DataKey(key.model_type, segment(key.model_id), segment(key.name))
            files.write_all(descriptor, msgspec.json.encode((as_listed, number)) + b"\n")
            is_usable = os.lseek(descriptor, 0, os.SEEK_CUR) < _LARGEST_FILE
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        return
    except OSError:
        is_usable = False
    if not is_usable:
        with suppress(OSError):
            os.unlink(path)


class TagIndex:
    def __init__(self, layout: Layout, store: DataStore, catalog: Catalog) -> None:
        self._layout = layout
        self._store = store
        self._lock = threading.Lock()
        self._changes: IO[bytes] | None = None
        self._catalog = catalog
        self._stamp: object = None
        self._keys: dict[tuple[str, str], set[DataKey]] = {}
        self._writers: dict[DataKey, tuple[str, str]] = {}
        """When another job writes a name, its own older versions become current again."""

    def keys_with(self, tag: tuple[str, str]) -> list[DataKey]:
        """At least those of which a current version has it. Raises OSError."""
        with self._lock:
            try:
                if not self._catch_up():
                    self._start_afresh()
            except BaseException:
                self.close()
                raise
            return sorted(self._keys.get(tag, ()), key=msgspec.structs.astuple)

    def close(self) -> None:
        if self._changes:
            self._changes.close()
        self._changes = None

    def _catch_up(self) -> bool:
        if not self._changes or self._stamp != self._catalog.stamp():
            return False
        try:
            changes = msgspec.json.Decoder(_Change).decode_lines(self._changes.read())
        except msgspec.DecodeError:
            return False
        for key, number in changes:
            written = self._store.find(key, number) if number else None
            is_more_of_the_same = written and self._writers.get(key) == written.metadata.writer
            self._add(
                [written] if written and is_more_of_the_same else current_versions(self._store, key)
            )
        return os.fstat(self._changes.fileno()).st_nlink > 0

    def _start_afresh(self) -> None:
        """The file comes first: a writer that does not find it has written before the scan."""
        self.close()
        path = self._layout.cache(CHANGES)
        files.ensure_folder(os.path.dirname(path))
        self._changes = os.fdopen(os.open(path, os.O_RDONLY | os.O_CREAT, files.FILE_MODE), "rb")
        self._changes.seek(0, os.SEEK_END)
        self._stamp, self._keys = self._catalog.stamp(), {}
        for key in self._store.all_keys():
            self._add(current_versions(self._store, key))

    def _add(self, versions: Iterable[Version]) -> None:
        for version in versions:
            self._writers[version.key] = version.metadata.writer
            for tag in version.metadata.tags.items():
                self._keys.setdefault(tag, set()).add(version.key)
