"""Writes that a crash or a full disk cannot leave half done."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress


def write_all(descriptor: int, content: bytes) -> None:
    written = os.write(descriptor, content)
    while written < len(content):
        written += os.write(descriptor, memoryview(content)[written:])


def write_new(
    path: str, chunks: Iterable[bytes], *, durably: bool = False, exclusively: bool = False
) -> None:
    flags = os.O_WRONLY | os.O_CREAT | (os.O_EXCL if exclusively else os.O_TRUNC)
    descriptor = os.open(path, flags, 0o666)
    try:
        for chunk in chunks:
            write_all(descriptor, chunk)
        if durably:
            os.fsync(descriptor)
    except OSError as error:
        error.filename = error.filename or path
        raise
    finally:
        os.close(descriptor)


def read_bytes(path: str, limit: int = -1) -> bytes:
    with open(path, "rb", buffering=0 if limit < 0 else -1) as file:
        return file.read(limit)


@contextmanager
def staged(path: str) -> Iterator[str]:
    """A name beside `path` to build its content under. It is removed if the block fails."""
    temporary = f"{path.rpartition('/')[0]}/.{os.getpid()}-{threading.get_ident()}.tmp"
    try:
        yield temporary
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename = path
        raise


def replace(path: str, content: bytes, *, durably: bool = False) -> None:
    with staged(path) as temporary:
        write_new(temporary, [content], durably=durably)
        os.replace(temporary, path)
    if durably:
        sync_folder(os.path.dirname(path))


def create(path: str, content: bytes) -> bool:
    """False, with nothing changed, if the file exists."""
    with staged(path) as temporary:
        write_new(temporary, [content])
        try:
            os.link(temporary, path)
        except FileExistsError:
            return False
        finally:
            os.unlink(temporary)
    return True


def make_folder(path: str) -> None:
    """`os.makedirs`, without looking first at parents that are nearly always there."""
    try:
        os.mkdir(path)
    except FileNotFoundError:
        with suppress(FileExistsError):
            make_folder(path.rpartition("/")[0])
        os.mkdir(path)


def sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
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
