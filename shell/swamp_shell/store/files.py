"""Writes that a crash or a full disk cannot leave half done."""

from __future__ import annotations

import errno
import fcntl
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

# Nothing under `.swamp` is open to other users. The umask decides for the group.
FILE_MODE = 0o660
FOLDER_MODE = 0o770
OWNER_ONLY = 0o600
DEFINITION_MODE = 0o666


def write_all(descriptor: int, content: bytes) -> None:
    written = os.write(descriptor, content)
    while written < len(content):
        written += os.write(descriptor, memoryview(content)[written:])


def sync(descriptor: int, *, content_only: bool = False) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache, and there is no `fdatasync`."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):  # As on a share.
                raise
    (getattr(os, "fdatasync", os.fsync) if content_only else os.fsync)(descriptor)


def write_new(
    path: str, chunks: Iterable[bytes], *, durably: bool = False, mode: int = FILE_MODE
) -> None:
    _write(path, os.O_TRUNC, mode, chunks, durably=durably)


def write_if_absent(path: str, content: bytes) -> None:
    """A reader may find it empty."""
    try:
        _write(path, os.O_EXCL, FILE_MODE, [content], durably=False)
    except FileExistsError:
        return


def append(path: str, chunks: Iterable[bytes]) -> None:
    """Durably."""
    _write(path, os.O_APPEND, FILE_MODE, chunks, durably=True)


def _write(path: str, flags: int, mode: int, chunks: Iterable[bytes], *, durably: bool) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flags, mode)
    try:
        for chunk in chunks:
            write_all(descriptor, chunk)
        if durably:
            sync(descriptor)
    except OSError as error:
        error.filename = error.filename or path
        raise
    finally:
        os.close(descriptor)


def read_range(path: str, start: int, end: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(end - start)


def read_start(path: str, size: int) -> bytes:
    """In three system calls, where a file object makes seven."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def read_if_there(path: str) -> bytes:
    try:
        return read_bytes(path)
    except FileNotFoundError:
        return b""


def read_bytes(path: str, limit: int = -1) -> bytes:
    with open(path, "rb", buffering=0 if limit < 0 else -1) as file:
        return file.read(limit)


class Staged:
    """A name beside `path` to build its content under. It is removed if the block fails."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._temporary = f"{path.rpartition('/')[0]}/.{os.getpid()}-{threading.get_ident()}.tmp"

    def __enter__(self) -> str:
        return self._temporary

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error:
            with suppress(OSError):
                os.unlink(self._temporary)
        if isinstance(error, OSError):
            error.filename = self._path


def replace(path: str, content: bytes, *, durably: bool = False, mode: int = FILE_MODE) -> None:
    with Staged(path) as temporary:
        _write(temporary, os.O_TRUNC, mode, [content], durably=durably)
        os.replace(temporary, path)
    if durably:
        sync_folder(os.path.dirname(path))


def create(path: str, content: bytes, *, durably: bool = False, mode: int = FILE_MODE) -> bool:
    """False, with nothing changed, if the file exists."""
    with Staged(path) as temporary:
        _write(temporary, os.O_TRUNC, mode, [content], durably=durably)
        try:
            os.link(temporary, path)
        except FileExistsError:
            return False
        finally:
            os.unlink(temporary)
    if durably:
        sync_folder(os.path.dirname(path))
    return True


def make_folder(path: str, mode: int = FOLDER_MODE) -> None:
    """Raises FileExistsError if it is there. Its parents get the mode too."""
    try:
        os.mkdir(path, mode)
    except FileNotFoundError:
        ensure_folder(path.rpartition("/")[0], mode)
        os.mkdir(path, mode)


def ensure_folder(path: str, mode: int = FOLDER_MODE) -> None:
    try:
        make_folder(path, mode)
    except FileExistsError:
        return


def sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def describe(error: OSError) -> str:
    return f"{error.strerror}: {error.filename}" if error.filename else error.strerror or str(error)


def under(folder: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """Every file at any depth, in order. Hidden ones are what editors and archivers leave."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if name != "node_modules")
        yield from (f"{parent}/{name}" for name in sorted(names) if not name.startswith("."))
