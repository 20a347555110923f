"""Versioned data: `<type>/<model id>/<name>/<version>/{raw,metadata.yaml}`, and `latest`."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import msgspec

from swamp_core import limits
from swamp_core.data.stored import DataKey, Metadata, Version
from swamp_core.data.writes import NewVersion, data_id
from swamp_core.questions import DataVersions
from swamp_core.secrecy.redactor import Redactor
from swamp_shell.data.measure import Measure
from swamp_shell.data.reads import select_by_reading
from swamp_shell.shortages import is_shortage
from swamp_shell.storage import Content, DataUnreadable, Secrets
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import dump, load_stored
from swamp_shell.store.layout import Layout, segment
from swamp_shell.store.swamp_caches import Catalog
from swamp_shell.store.tag_index import CHANGES, TagIndex, note_change

_MASKED = "masked"


class FileDataStore:
    """A DataStore."""

    def __init__(self, layout: Layout, secrets: Secrets) -> None:
        self._layout = layout
        self._secrets = secrets
        self._seen: dict[tuple[DataKey, int], Version] = {}
        self._tags: TagIndex | None = None
        self._changes = layout.cache(CHANGES)
        self.catalog = Catalog(layout)

    def index_tags(self) -> None:
        """From now on. That writes to the cache, which a request that is refused never does."""
        self._tags = self._tags or TagIndex(self._layout, self, self.catalog)

    def close(self) -> None:
        self.catalog.close()
        if self._tags:
            self._tags.close()

    def write(
        self,
        new: NewVersion,
        content: Content,
        *,
        durably: bool = False,
        secrets: Redactor | None = None,
    ) -> Version:
        """Content that may hold `secrets` is for its owner alone, with a masked copy to show."""
        folder = self._folder(new.key)
        number = _claim_version(folder, after=new.after)
        raw, measure = f"{folder}/{number}/raw", Measure()
        try:
            mode = files.OWNER_ONLY if secrets else files.FILE_MODE
            files.write_new(raw, map(measure, content(number)), durably=durably, mode=mode)
            if secrets:
                _write_masked(raw, f"{folder}/{number}/{_MASKED}", secrets, measure)
        except Exception:
            shutil.rmtree(f"{folder}/{number}", ignore_errors=True)
            raise
        version = measure.described(new, number)
        files.replace(f"{folder}/{number}/metadata.yaml", dump(version.metadata), durably=durably)
        _advance_latest(folder, number)
        note_change(self._changes, new.key, number)
        while durably and folder.startswith(self._layout.all_data):
            files.sync_folder(folder)
            folder = os.path.dirname(folder)
        return version

    def reserve(self, key: DataKey, after: int) -> int:
        return max(after, self.latest(key) or 0) + 1

    def remove(self, key: DataKey, numbers: Iterable[int] | None = None) -> None:
        """By default, every version. Metadata goes first, so that none is ever half there."""
        folder = self._folder(key)
        for number in _claimed_versions(folder) if numbers is None else numbers:
            self._seen.pop((key, number), None)
            files.remove(f"{folder}/{number}/metadata.yaml")
            shutil.rmtree(f"{folder}/{number}")
        if not _claimed_versions(folder):
            shutil.rmtree(folder, ignore_errors=True)
        note_change(self._changes, key, None)

    def keys(self, model_type: str, model_id: str) -> list[DataKey]:
        with self._reading():
            names = files.names_in(self._layout.model_data(model_type, model_id))
        return [DataKey(model_type, model_id, name) for name in names if name[0] != "."]

    def all_keys(self) -> list[DataKey]:
        def refuse(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):
                raise error

        keys = []
        with self._reading():
            for folder, below, names in os.walk(self._layout.all_data, onerror=refuse):
                below.sort()
                *above, name = folder.removeprefix(f"{self._layout.all_data}/").split("/")
                if "latest" in names and len(above) > 1:
                    below.clear()
                    keys.append(DataKey("/".join(above[:-1]), above[-1], name))
        return keys

    def select(self, wanted: DataVersions) -> list[Version]:
        keys = None
        if self._tags and wanted.tag and wanted.which == "current" and not wanted.model:
            with suppress(OSError):  # Without its file, it is merely slow.
                keys = self._tags.keys_with(wanted.tag)
        return select_by_reading(self, wanted, keys)

    def versions(self, key: DataKey) -> list[int]:
        """A folder with no metadata is a claim that its writer has not yet filled."""
        folder = self._folder(key)
        with self._reading():
            return [
                number
                for number in _claimed_versions(folder)
                if (key, number) in self._seen or os.path.exists(f"{folder}/{number}/metadata.yaml")
            ]

    def latest(self, key: DataKey) -> int | None:
        try:
            return _marked_latest(self._folder(key)) or max(self.versions(key), default=None)
        except OSError as error:
            raise _unreadable(error) from None

    def find(self, key: DataKey, number: int | None = None) -> Version | None:
        if (number := self.latest(key) if number is None else number) is None:
            return None
        if (key, number) not in self._seen:
            path = f"{self._folder(key)}/{number}/metadata.yaml"
            with self._reading(path):
                try:
                    metadata = msgspec.convert(load_stored(files.read_bytes(path)), Metadata)
                except FileNotFoundError:
                    return None
            self._seen[key, number] = Version(key, metadata)
        return self._seen[key, number]

    def content(self, key: DataKey, number: int) -> bytes:
        if os.path.exists(f"{self._folder(key)}/{number}/{_MASKED}"):
            self._secrets.learn_every_vault()  # Its reader may print it.
        with self._reading():
            return files.read_bytes(self.address(key, number))

    def shown_content(self, version: Version) -> bytes:
        key, number, metadata = version.key, version.number, version.metadata
        with self._reading(), suppress(FileNotFoundError):
            return files.read_bytes(f"{self._folder(key)}/{number}/{_MASKED}")
        if metadata.kind == "resource" or metadata.id == data_id(key.model_id, metadata.name):
            return self.content(key, number)
        self._secrets.learn_every_vault()  # swamp wrote it, and leaves secrets in files.
        return b"".join(self._secrets.redactor("data").stream([self.content(key, number)]))

    def address(self, key: DataKey, number: int) -> str:
        return f"{self._folder(key)}/{number}/raw"

    path = address

    def _folder(self, key: DataKey) -> str:
        return f"{self._layout.model_data(key.model_type, key.model_id)}/{segment(key.name)}"

    @contextmanager
    def _reading(self, path: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise _unreadable(error) from None
        except (msgspec.ValidationError, DocumentError) as error:
            raise DataUnreadable(f"{self._layout.relative(path)} is damaged: {error}") from None


def _unreadable(error: OSError) -> Exception:
    return error if is_shortage(error) else DataUnreadable(files.describe(error))


def _write_masked(raw: str, path: str, secrets: Redactor, original: Measure) -> None:
    def masked() -> Iterator[bytes]:
        with open(raw, "rb") as file:
            yield from secrets.stream(iter(partial(file.read, limits.MIB), b""))

    measure = Measure()
    for chunk in masked():
        measure(chunk)
    if measure.checksum.digest() != original.checksum.digest():
        files.write_new(path, masked(), mode=files.OWNER_ONLY)


def _claimed_versions(folder: str) -> list[int]:
    return sorted(int(name) for name in files.names_in(folder) if name.isdecimal())


def _marked_latest(folder: str) -> int:
    try:
        return int(files.read_start(f"{folder}/latest", 64))
    except (FileNotFoundError, ValueError):
        return 0


def _claim_version(folder: str, after: int) -> int:
    try:
        files.make_folder(folder)
        version = 0
    except FileExistsError:
        version = _marked_latest(folder) or max(_claimed_versions(folder), default=0)
    version = max(version, after) + 1
    while True:
        try:
            os.mkdir(f"{folder}/{version}", files.FOLDER_MODE)
            return version
        except FileExistsError:
            version += 1


def _advance_latest(folder: str, version: int) -> None:
    """A slower writer cannot move it back: the first only creates it, and the rest take turns."""
    if version == 1:
        files.write_if_absent(f"{folder}/latest", b"1")
        return
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _marked_latest(folder) < version:
            files.replace(f"{folder}/latest", b"%d" % version)
    finally:
        os.close(lock)
