"""The log beside a record: what its steps printed, across every attempt."""

import os
import threading
from typing import Literal

from swamp_core import limits
from swamp_shell.clock import now
from swamp_shell.store import files

LARGEST_READ = 64 * limits.MIB

Level = Literal["INF", "WRN", "ERR"]


class LogTooLarge(Exception):
    pass


class RunLog:
    """A write that fails is kept in `fault`, for the attempt to act on."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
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
    """Raises LogTooLarge if the lines wanted do not lie in the last LARGEST_READ bytes."""
    try:
        size = os.path.getsize(path)
    except FileNotFoundError:
        return []
    window = LARGEST_READ if tail is None else limits.MIB
    with open(path, "rb") as log:
        while window <= LARGEST_READ:
            if tail is None and size > window:
                break
            log.seek(max(0, size - window))
            content = log.read(min(size, window)).decode(errors="replace").removesuffix("\n")
            lines = content.rsplit("\n", -1 if tail is None else tail) if content else []
            if tail is not None and len(lines) > tail:
                return lines[1:]
            if size <= window:
                return lines
            window *= 4
    raise LogTooLarge
