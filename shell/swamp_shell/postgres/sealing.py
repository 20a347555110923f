"""Encrypting and authenticating what must not be read or forged in the database."""

from __future__ import annotations

import hmac
import os
from functools import cached_property
from typing import TYPE_CHECKING

from swamp_shell.datastore import KEY_VARIABLE
from swamp_shell.storage import KeyNeeded

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_FORMAT = b"\x01"
_NONCE_BYTES = 12


def is_sealed(document: bytes) -> bool:
    """For what is otherwise JSON."""
    return document.startswith(_FORMAT)


class Sealer:
    """`what` names the thing, and is authenticated with it, so that none can pass for another.

    To reword a `seal_label` would therefore make what is stored unreadable.
    """

    def __init__(self, key: str | None) -> None:
        self._key = key
        self.has_a_key = key is not None

    def seal(self, content: bytes, what: str) -> bytes:
        """Raises KeyNeeded."""
        if not self.has_a_key:
            raise KeyNeeded(f"{what} may hold a secret, so storing it needs {KEY_VARIABLE}")
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._cipher.encrypt(nonce, content, what.encode())

    def open(self, sealed: bytes, what: str) -> bytes:
        """Raises KeyNeeded."""
        from cryptography.exceptions import InvalidTag

        if not self.has_a_key:
            raise KeyNeeded(f"{what} is encrypted, and {KEY_VARIABLE} is not set")
        start = len(_FORMAT) + _NONCE_BYTES
        try:
            return self._cipher.decrypt(sealed[len(_FORMAT) : start], sealed[start:], what.encode())
        except (InvalidTag, ValueError):
            raise KeyNeeded(f"{what} is damaged, or has another {KEY_VARIABLE}") from None

    @cached_property
    def _cipher(self) -> AESGCM:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(hmac.digest(os.fsencode(self._key or ""), b"swamp datastore 1", "sha256"))
