"""What was learnt from files, kept under `.swamp/cache` for as long as they stay as they are."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeAlias, TypeVar

import msgspec

from swamp_core.values import digest
from swamp_shell.store import files
from swamp_shell.store.layout import Layout
from swamp_shell.store.run_index import Stamp, stamp_of

T = TypeVar("T")
Stamps: TypeAlias = dict[str, Stamp | None]
"""None for a file that is not there, and whose arrival would change things."""


def stamp(path: str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def stamps_of(paths: Iterable[str]) -> Stamps:
    return {path: stamp(path) for path in paths}


class Cache:
    """Losing an entry, or failing to write one, costs time and nothing else."""

    def __init__(self, layout: Layout) -> None:
        self._folder = layout.cache("typescript")

    def read(self, key: object, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode(files.read_bytes(self._path(key)), type=shape)
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None

    def write(self, key: object, value: object) -> None:
        with suppress(OSError):
            files.ensure_folder(self._folder)
            files.replace(self._path(key), msgspec.json.encode(value))

    def _path(self, key: object) -> str:
        return f"{self._folder}/{digest(key, salt='')[:32]}.json"
