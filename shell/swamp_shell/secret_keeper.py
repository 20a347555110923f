"""The secrets that one request has met, and the way to its vaults."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeVar

from returns.result import Failure, Result, Success

from swamp_core.results import is_successful, or_none
from swamp_core.secrecy.kinds import Kind, KnownSecrets, Sink, likely_secrets, texts_in
from swamp_core.secrecy.redactor import Redactor
from swamp_shell.storage import SensitiveFields
from swamp_shell.store.layout import Layout

if TYPE_CHECKING:
    from swamp_shell.vaults.vault_files import Vaults

T = TypeVar("T")


class SecretKeeper:
    def __init__(
        self, layout: Layout, environment: Mapping[str, str], fields: SensitiveFields | None = None
    ) -> None:
        self._layout = layout
        self._fields = fields
        self._lock = threading.Lock()
        self._every_secret: list[str] | None = None
        self.known = _secrets_among(tuple(environment.items()))

    def learn(self, kind: Kind, value: object) -> None:
        for text in texts_in(value, kind):
            with self._lock:
                self.known = self.known.with_secret(kind, text)

    def learn_all(self, secrets: Iterable[tuple[Kind, str]]) -> None:
        for kind, text in secrets:
            self.learn(kind, text)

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
        """A sensitive field that was imported keeps the name of the vault that it came from."""
        own = self.with_vaults(lambda vaults: vaults.read(vault, key))
        if is_successful(own) or self._fields is None:
            return own
        return self._fields.read(vault, key).bind(
            lambda kept: own if kept is None else Success(kept)
        )

    def vault_for_fields(self, named: str | None) -> Result[str, str]:
        """The name of the one that takes a model's sensitive fields. None asks for the default."""
        if self._fields:
            return self._fields.vault()
        return self.with_vaults(lambda vaults: vaults.open(named).name)

    def keep_field(self, vault: str, key: str, value: str) -> Result[object, str]:
        if self._fields:
            self._fields.write(vault, key, value)
            return Success(None)
        return self.with_vaults(lambda vaults: vaults.open(vault).write(key, value))

    def vault_type(self, vault: str) -> Result[str | None, str]:
        return self.with_vaults(
            lambda vaults: vaults.open(vault).type if vaults.has(vault) else None
        )

    def every_secret(self) -> list[str]:
        """What cannot be opened here is passed over, since it cannot be recognised either."""
        if self._every_secret is None:
            names = [each.name for each in self._vaults.definitions]
            found = (self.look_up(name, key) for name in names for key in self._keys_of(name))
            shared = self._fields.every_value() if self._fields else ()
            self._every_secret = [*filter(None, map(or_none, found)), *shared]
        return self._every_secret

    def learn_every_vault(self) -> None:
        self.learn("declared", self.every_secret())

    @property
    def has_vaults(self) -> bool:
        return bool(self._fields) or os.path.isdir(self._layout.path("vaults"))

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


@lru_cache(maxsize=1)
def _secrets_among(variables: tuple[tuple[str, str], ...]) -> KnownSecrets:
    """A server or a worker asks for every request."""
    known = KnownSecrets()
    for text in texts_in(likely_secrets(dict(variables)), "likely"):
        known = known.with_secret("likely", text)
    return known
