"""The vaults of a repository: `vaults/<type>/<id>.yaml`."""

from __future__ import annotations

import os
import re
import uuid
from functools import cached_property

import msgspec

from swamp_core.values import Document, Value, did_you_mean
from swamp_shell.clock import now
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import read_definition
from swamp_shell.store.layout import Layout
from swamp_shell.store.workflow_files import is_definition
from swamp_shell.vaults.local_encryption import SETTINGS, TYPE, LocalEncryption, VaultError

_NAME = r"[a-z0-9][a-z0-9-]{0,99}"
_TO_CREATE = f"swamp vault create {TYPE} NAME"


class VaultDefinition(Value, kw_only=True):
    id: str = ""
    name: str
    type: str
    config: Document = {}


class Vaults:
    """Every method raises VaultError."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._unreadable: list[str] = []
        self._open: dict[str, LocalEncryption] = {}

    @cached_property
    def definitions(self) -> list[VaultDefinition]:
        found = []
        for path in filter(is_definition, files.under(self._layout.path("vaults"))):
            try:
                found.append(msgspec.convert(read_definition(path), VaultDefinition))
            except (DocumentError, msgspec.ValidationError) as error:
                self._unreadable.append(f"; {self._layout.relative(path)} cannot be read: {error}")
        return found

    def has(self, name: str) -> bool:
        return any(each.name == name for each in self.definitions)

    def open(self, name: str | None) -> LocalEncryption:
        """With no name, the default one: `defaultVault` in the marker, else the first."""
        first = next((each.name for each in self.definitions), None)
        name = name or str(self._layout.settings.get("defaultVault") or first or "")
        if name not in self._open:
            self._open[name] = LocalEncryption(name, self._definition(name).config, self._layout)
        return self._open[name]

    def read(self, vault: str, key: str) -> str:
        opened = self.open(vault)
        if (value := opened.read(key)) is None:
            hint = did_you_mean(key, opened.keys())
            raise VaultError(f'The vault "{vault}" has no secret "{key}"{hint}')
        return value

    def create(self, kind: str, name: str, config: Document | None) -> VaultDefinition:
        from swamp_shell.store.yaml_writer import block_yaml

        if self.has(name):
            raise VaultError(f'The vault "{name}" exists already')
        made = VaultDefinition(
            id=str(uuid.uuid4()), name=name, type=kind, config=config or {"auto_generate": True}
        )
        _check(made)
        for key in made.config.keys() - set(SETTINGS):
            raise VaultError(f'A vault has no setting "{key}"{did_you_mean(key, SETTINGS)}')
        path = self._layout.path(f"vaults/{kind}/{made.id}.yaml")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        document = msgspec.to_builtins(made) | {"createdAt": now()}
        files.create(path, block_yaml(document).encode(), mode=files.DEFINITION_MODE)
        return made

    def _definition(self, name: str) -> VaultDefinition:
        matching = [each for each in self.definitions if each.name == name]
        if not matching:
            hint = did_you_mean(name, (each.name for each in self.definitions))
            which = f'no vault "{name}"{hint}' if name else "no vault"
            raise VaultError(
                f"There is {which}{''.join(self._unreadable)}. To make one:  {_TO_CREATE}"
            )
        if matching[1:]:
            raise VaultError(f'{len(matching)} files under vaults/ define the vault "{name}"')
        _check(matching[0])
        return matching[0]


def _check(vault: VaultDefinition) -> None:
    if vault.type != TYPE:
        raise VaultError(
            f'The vault "{vault.name}" is of the type {vault.type}, which is not built: '
            f"use {TYPE}, or put the secret in the environment and read env.NAME"
        )
    if not re.fullmatch(_NAME, vault.name):
        raise VaultError(f'"{vault.name}" cannot name a vault: use lower case, digits and hyphens')
