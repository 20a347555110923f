"""Encoding what may be large."""

from __future__ import annotations

import msgspec

_ENCODER = msgspec.json.Encoder()


def json_bytes(value: object) -> bytes:
    """Raises MemoryError where `msgspec.json.encode` would crash the process."""
    buffer = bytearray()
    _ENCODER.encode_into(value, buffer)
    return bytes(buffer)
