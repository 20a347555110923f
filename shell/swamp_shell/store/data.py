"""Versioned data: `<type>/<model id>/<name>/<version>/{raw,metadata.yaml}`, and `latest`."""

import fcntl
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from swamp_core.values import Document, Value
from swamp_shell.clock import now
from swamp_shell.store import files
from swamp_shell.store.documents import DocumentError, dump, load_stored
from swamp_shell.store.layout import Layout, segment


class DataKey(Value):
    model_type: str
    model_id: str
    name: str


class Metadata(Value, kw_only=True):
    id: str
    name: str
    version: int
    content_type: str
    lifetime: str
    garbage_collection: int | str
    streaming: bool
    tags: dict[str, str]
    owner_definition: Document
    created_at: str
    size: int | None = None
    checksum: str | None = None


class NewData(Value):
    chunks: Iterable[bytes]
    content_type: str
    tags: dict[str, str]
    owner: Document
    is_sole_copy: bool = False
    """The journal does not hold it too, so it must be synced before the step counts as done."""


class DataStore:
    """Reads raise OSError or DocumentError for data that is there but damaged."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def write(self, key: DataKey, data: NewData) -> Metadata:
        folder = self._folder(key)
        version = _claim_version(folder)
        checksum, size = hashlib.sha256(), 0

        def measured() -> Iterator[bytes]:
            nonlocal size
            for chunk in data.chunks:
                checksum.update(chunk)
                size += len(chunk)
                yield chunk

        try:
            files.write_new(f"{folder}/{version}/raw", measured(), durably=data.is_sole_copy)
        except Exception:
            shutil.rmtree(f"{folder}/{version}", ignore_errors=True)
            raise
        metadata = Metadata(
            id=str(uuid.uuid4()),
            name=key.name,
            version=version,
            content_type=data.content_type,
            lifetime="infinite",
            garbage_collection=10,
            streaming=data.tags["type"] == "file",
            tags=data.tags,
            owner_definition=data.owner,
            created_at=now(),
            size=size,
            checksum=checksum.hexdigest(),
        )
        files.replace(
            f"{folder}/{version}/metadata.yaml", dump(metadata), durably=data.is_sole_copy
        )
        _advance_latest(folder, version)
        if data.is_sole_copy:
            above = folder
            while above.startswith(self._layout.all_data):
                files.sync_folder(above)
                above = os.path.dirname(above)
        return metadata

    def latest(self, key: DataKey) -> int | None:
        return _marked_latest(self._folder(key)) or max(self.versions(key), default=None)

    def versions(self, key: DataKey) -> list[int]:
        """A folder with no metadata is a claim that its writer has not yet filled."""
        folder = self._folder(key)
        claimed = _claimed_versions(folder)
        return [number for number in claimed if os.path.exists(f"{folder}/{number}/metadata.yaml")]

    def names(self, model_type: str, model_id: str) -> list[str]:
        return files.names_in(self._layout.model_data(model_type, model_id))

    def all_keys(self) -> Iterator[DataKey]:
        for folder, below, names in os.walk(self._layout.all_data):
            below.sort()
            parts = os.path.relpath(folder, self._layout.all_data).split(os.sep)
            if "latest" in names and len(parts) > 2:
                below.clear()
                yield DataKey("/".join(parts[:-2]), parts[-2], parts[-1])

    def metadata(self, key: DataKey, version: int) -> Metadata | None:
        path = f"{self._folder(key)}/{version}/metadata.yaml"
        try:
            return msgspec.convert(load_stored(files.read_bytes(path)), Metadata)
        except FileNotFoundError:
            return None
        except (msgspec.ValidationError, DocumentError) as error:
            raise DocumentError(f"{self._layout.relative(path)} is damaged: {error}") from None

    def raw_path(self, key: DataKey, version: int) -> str:
        return f"{self._folder(key)}/{version}/raw"

    def attributes(self, key: DataKey, version: int) -> Document:
        path = self.raw_path(key, version)
        try:
            return msgspec.json.decode(files.read_bytes(path), type=dict[str, object])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise DocumentError(f"{self._layout.relative(path)} is damaged: {error}") from None

    def _folder(self, key: DataKey) -> str:
        return f"{self._layout.model_data(key.model_type, key.model_id)}/{segment(key.name)}"


def _claimed_versions(folder: str) -> list[int]:
    return sorted(int(name) for name in files.names_in(folder) if name.isdecimal())


def _marked_latest(folder: str) -> int:
    try:
        return int(files.read_bytes(f"{folder}/latest"))
    except (FileNotFoundError, ValueError):
        return 0


def _claim_version(folder: str) -> int:
    try:
        files.make_folder(folder)
        version = 0
    except FileExistsError:
        version = _marked_latest(folder) or max(_claimed_versions(folder), default=0)
    while True:
        version += 1
        with suppress(FileExistsError):
            os.mkdir(f"{folder}/{version}")
            return version


def _advance_latest(folder: str, version: int) -> None:
    """A slower writer cannot move it back: the first only creates it, and the rest take turns."""
    if version == 1:
        with suppress(FileExistsError):
            files.write_new(f"{folder}/latest", [b"1"], exclusively=True)
        return
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _marked_latest(folder) < version:
            files.replace(f"{folder}/latest", b"%d" % version)
    finally:
        os.close(lock)
