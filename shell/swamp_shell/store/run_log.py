"""The log beside a record: what its steps printed, across every attempt."""

import os
import threading
from typing import Literal

from swamp_core import limits
from swamp_shell.clock import now
from swamp_shell.store import files

Level = Literal["DBG", "INF", "WRN", "ERR"]


class LogTooLarge(Exception):
    pass


class RunLog:
    """A write that fails is kept in `fault`, for the attempt to act on."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, files.FILE_MODE)
        self._writing = threading.Lock()
        self.fault: OSError | None = None

    def write(self, level: Level, label: str, text: str, *, labels_each_line: bool = True) -> None:
        prefix = f"{now()} [{level}] {label}: "
        labelled = text.replace("\n", f"\n{prefix}") if labels_each_line else text
        with self._writing:
            try:
                files.write_all(self._descriptor, f"{prefix}{labelled}\n".encode(errors="replace"))
            except OSError as error:
                error.filename = self._path
                self.fault = error

    def close(self) -> None:
        with self._writing:
            os.close(self._descriptor)
            self._descriptor = -1


def read_log(path: str, tail: int | None) -> list[str]:
    """Raises LogTooLarge if the lines wanted lie further from the end than the limit."""
    size = os.path.getsize(path) if os.path.exists(path) else 0
    if tail is not None:
        return _last_lines(path, size, tail)
    if size > limits.LOG_READ_BYTES:
        raise LogTooLarge
    return _text(path, 0, size).split("\n") if size else []


def _last_lines(path: str, size: int, count: int) -> list[str]:
    window = limits.MIB
    while window <= limits.LOG_READ_BYTES:
        lines = _text(path, max(0, size - window), size).rsplit("\n", count) if size else []
        if len(lines) > count:
            return lines[1:]
        if size <= window:
            return lines
        window *= 4
    raise LogTooLarge


def _text(path: str, start: int, end: int) -> str:
    with open(path, "rb") as log:
        log.seek(start)
        return log.read(end - start).decode(errors="replace").removesuffix("\n")
