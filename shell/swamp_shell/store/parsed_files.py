"""A cache of what YAML files parse to, by a digest of their content. Losing it costs only time.

A file may have a secret written into it, so an entry can be read only by whoever has the file.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from functools import cached_property

import msgspec

from swamp_shell.store import files
from swamp_shell.store.documents import load_definition
from swamp_shell.store.layout import Layout

# Its number goes up whenever the same YAML would be read otherwise, or refused.
_NAME = "parsed.1"


class ParsedFiles:
    def __init__(self, layout: Layout) -> None:
        self._path = layout.cache(_NAME)
        self._used: dict[bytes, bytes] = {}

    def load(self, content: bytes, *, may_be_swamps: bool = False) -> object:
        """Raises DocumentError."""
        digest = hashlib.sha256(content).digest() + bytes([may_be_swamps])
        if packed := self._cached.get(digest):
            self._used[digest] = packed
            return msgspec.msgpack.decode(_scrambled(packed, content))
        document = load_definition(content, may_be_swamps=may_be_swamps)
        with suppress(OverflowError, UnicodeError):  # Such as a number of 30 digits.
            self._used[digest] = _scrambled(msgspec.msgpack.encode(document), content)
        return document

    def remember(self) -> None:
        """Once: those that were loaded take the place of the others, if one of them is new."""
        if self._used.keys() - self._cached.keys():
            packed = msgspec.msgpack.encode(self._used)
            with suppress(OSError):
                files.ensure_folder(os.path.dirname(self._path))
                files.replace(self._path, hashlib.sha256(packed).digest() + packed)
        self._cached.clear()
        self._used.clear()

    @cached_property
    def _cached(self) -> dict[bytes, bytes]:
        """A damaged cache must never change what a workflow does, so it has a checksum."""
        with suppress(OSError):
            content = files.read_bytes(self._path)
            checksum, packed = content[:32], content[32:]
            if checksum == hashlib.sha256(packed).digest():
                return msgspec.msgpack.decode(packed, type=dict[bytes, bytes])
        return {}


def _scrambled(entry: bytes, content: bytes) -> bytes:
    """It is its own inverse."""
    stream = hashlib.shake_256(_NAME.encode() + content).digest(len(entry))
    return (int.from_bytes(entry) ^ int.from_bytes(stream)).to_bytes(len(entry))
