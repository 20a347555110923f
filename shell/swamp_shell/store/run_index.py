"""A cache of run summaries, so that old runs are not parsed again for every command.

An entry counts only while its record's inode, size and times are what they were. Losing the
cache, or failing to write it, costs time and nothing else.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

import msgspec

from swamp_core.run.summary import RunSummary
from swamp_core.values import Value
from swamp_shell.store import files

Stamp: TypeAlias = tuple[int, int, int, int]


class IndexEntry(Value, array_like=True):
    file: str
    stamp: Stamp
    summary: RunSummary


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_index(path: str) -> list[IndexEntry]:
    """Oldest first: of two entries for one file, the later one holds."""
    try:
        return msgspec.json.Decoder(IndexEntry).decode_lines(files.read_bytes(path))
    except (OSError, msgspec.DecodeError, UnicodeError):
        return []


def append_to_index(path: str, entry: IndexEntry) -> None:
    with suppress(OSError):
        files.ensure_folder(os.path.dirname(path))
        with open(path, "ab", buffering=0, opener=partial(os.open, mode=files.FILE_MODE)) as index:
            index.write(msgspec.json.encode(entry) + b"\n")


def rewrite_index(path: str, entries: Iterable[IndexEntry]) -> None:
    with suppress(OSError):
        files.ensure_folder(os.path.dirname(path))
        files.replace(path, msgspec.json.Encoder().encode_lines(entries))
