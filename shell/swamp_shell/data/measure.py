"""The size and checksum of a version's content."""

from __future__ import annotations

import hashlib

from swamp_core.data.stored import Version
from swamp_core.data.writes import NewVersion
from swamp_shell.clock import now


class Measure:
    """Called with each chunk as it passes."""

    def __init__(self) -> None:
        self.checksum = hashlib.sha256()
        self.size = 0

    def __call__(self, chunk: bytes) -> bytes:
        self.checksum.update(chunk)
        self.size += len(chunk)
        return chunk

    def described(self, new: NewVersion, number: int) -> Version:
        return new.as_version(number, now(), self.size, self.checksum.hexdigest())
