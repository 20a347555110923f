"""`vault create`, `put`, `list-keys` and `read-secret`."""

from __future__ import annotations

from abc import abstractmethod

from returns.result import Result

from swamp_core.refusals import Refusal
from swamp_core.values import Document
from swamp_shell.clock import now
from swamp_shell.operations.request import Caller, Reply, Request, refused
from swamp_shell.vaults.local_encryption import TYPE, VaultError
from swamp_shell.vaults.vault_files import Vaults
from swamp_shell.workspace import Workspace


class _VaultRequest(Request[Reply[Document]]):
    vault: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Document], Refusal]:
        return refused(workspace.secrets.with_vaults(self._act), "vault_error").map(Reply)

    @abstractmethod
    def _act(self, vaults: Vaults) -> Document:
        """Raises VaultError."""

    def _about(self, **fields: object) -> Document:
        return {"vaultName": self.vault, "vaultType": TYPE, **fields}


class CreateVault(_VaultRequest):
    type: str
    config: Document | None = None

    def _act(self, vaults: Vaults) -> Document:
        made = vaults.create(self.type, self.vault, self.config)
        names = {"id": made.id, "name": made.name, "type": made.type}
        return {**names, "typeName": "Local Encryption", "config": made.config}


class ListKeys(_VaultRequest):
    def _act(self, vaults: Vaults) -> Document:
        keys = vaults.open(self.vault).keys()
        return self._about(secretKeys=keys, count=len(keys))


class ReadSecret(_VaultRequest):
    key: str

    def _act(self, vaults: Vaults) -> Document:
        return self._about(secretKey=self.key, value=vaults.read(self.vault, self.key))


class PutSecret(_VaultRequest):
    key: str
    value: str
    overwrites: bool = False

    def _act(self, vaults: Vaults) -> Document:
        vault = vaults.open(self.vault)
        existed = vault.has(self.key)
        if not vault.write(self.key, self.value, overwrites=self.overwrites):
            raise VaultError(
                f'The vault "{self.vault}" has "{self.key}" already. To replace it, add --yes.'
            )
        return self._about(secretKey=self.key, overwritten=existed, timestamp=now())
