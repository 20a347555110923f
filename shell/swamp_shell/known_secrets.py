"""The secrets that one request has met, and the way to its vaults: the core's Secrets."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from returns.result import Failure, Result, Success

from swamp_core.secrecy.kinds import KEPT_FROM, Kind, Sink, likely_secrets, texts_in
from swamp_core.secrecy.redactor import Redactor
from swamp_shell.store.layout import Layout

if TYPE_CHECKING:
    from swamp_shell.vaults.vault_files import Vaults

T = TypeVar("T")


class KnownSecrets:
    def __init__(self, layout: Layout, environment: Mapping[str, str]) -> None:
        self._layout = layout
        self._lock = threading.Lock()
        self._known: set[tuple[Sink, str]] = set()
        self._redactors: dict[Sink, Redactor] = dict.fromkeys(KEPT_FROM["declared"], Redactor())
        self._has_read_every_vault = False
        self.learn("likely", likely_secrets(environment))

    def learn(self, kind: Kind, value: object) -> None:
        for text in texts_in(value, kind):
            with self._lock:
                for sink in KEPT_FROM[kind]:
                    if (sink, text) not in self._known:
                        self._known.add((sink, text))
                        self._redactors[sink] = self._redactors[sink].knowing(text)

    def redactor(self, sink: Sink) -> Redactor:
        return self._redactors[sink]

    def read(self, vault: str, key: str) -> Result[str, str]:
        def learnt(value: str) -> str:
            self.learn("declared", value)
            return value

        return self.with_vaults(lambda vaults: learnt(vaults.read(vault, key)))

    def vault_type(self, vault: str) -> Result[str | None, str]:
        return self.with_vaults(
            lambda vaults: vaults.open(vault).type if vaults.has(vault) else None
        )

    def learn_every_vault(self) -> None:
        """What cannot be opened here is passed over, since it cannot be recognised either."""
        if not self._has_read_every_vault:
            for name in [each.name for each in self._vaults.definitions]:
                for key in self._keys_of(name):
                    self.read(name, key)
            self._has_read_every_vault = True

    def learn_from_vaults(self, keys: Iterable[tuple[str, str]]) -> None:
        """In a repository with no vault, `keys` is not even consumed."""
        for vault, key in set(keys) if os.path.isdir(self._layout.path("vaults")) else ():
            self.read(vault, key)

    def with_vaults(self, action: Callable[["Vaults"], T]) -> Result[T, str]:
        from swamp_shell.vaults.local_encryption import VaultError

        try:
            return Success(action(self._vaults))
        except VaultError as error:
            return Failure(str(error))

    def _keys_of(self, vault: str) -> list[str]:
        return self.with_vaults(lambda vaults: vaults.open(vault).keys()).value_or([])

    @cached_property
    def _vaults(self) -> "Vaults":
        from swamp_shell.vaults.vault_files import Vaults

        return Vaults(self._layout)
