"""The secrets that one request has met, and the way to its vaults."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from returns.result import Failure, Result, Success

from swamp_core.results import or_none
from swamp_core.secrecy.kinds import Kind, KnownSecrets, Sink, likely_secrets, texts_in
from swamp_core.secrecy.redactor import Redactor
from swamp_shell.store.layout import Layout

if TYPE_CHECKING:
    from swamp_shell.vaults.vault_files import Vaults

T = TypeVar("T")


class SecretKeeper:
    def __init__(self, layout: Layout, environment: Mapping[str, str]) -> None:
        self._layout = layout
        self._lock = threading.Lock()
        self._every_secret: list[str] | None = None
        self.known = KnownSecrets()
        self.learn("likely", likely_secrets(environment))

    def learn(self, kind: Kind, value: object) -> None:
        for text in texts_in(value, kind):
            with self._lock:
                self.known = self.known.with_secret(kind, text)

    def redactor(self, sink: Sink) -> Redactor:
        return self.known.redactor(sink)

    def masked(self, words: str | None) -> str | None:
        """An operator's, such as a reason."""
        return words and self.redactor("message").text(words)

    def read(self, vault: str, key: str) -> Result[str, str]:
        """From then on, the redactors know the value."""
        found = self.look_up(vault, key)
        self.learn("declared", or_none(found))
        return found

    def look_up(self, vault: str, key: str) -> Result[str, str]:
        return self.with_vaults(lambda vaults: vaults.read(vault, key))

    def vault_type(self, vault: str) -> Result[str | None, str]:
        return self.with_vaults(
            lambda vaults: vaults.open(vault).type if vaults.has(vault) else None
        )

    def every_secret(self) -> list[str]:
        """What cannot be opened here is passed over, since it cannot be recognised either."""
        if self._every_secret is None:
            names = [each.name for each in self._vaults.definitions]
            found = (self.look_up(name, key) for name in names for key in self._keys_of(name))
            self._every_secret = list(filter(None, map(or_none, found)))
        return self._every_secret

    def learn_every_vault(self) -> None:
        self.learn("declared", self.every_secret())

    @property
    def has_vaults(self) -> bool:
        return os.path.isdir(self._layout.path("vaults"))

    def with_vaults(self, action: Callable[[Vaults], T]) -> Result[T, str]:
        from swamp_shell.vaults.local_encryption import VaultError

        try:
            return Success(action(self._vaults))
        except VaultError as error:
            return Failure(str(error))

    def _keys_of(self, vault: str) -> list[str]:
        return self.with_vaults(lambda vaults: vaults.open(vault).keys()).value_or([])

    @cached_property
    def _vaults(self) -> Vaults:
        from swamp_shell.vaults.vault_files import Vaults

        return Vaults(self._layout)
