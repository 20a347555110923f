"""The sensitive fields of resources, encrypted."""

from __future__ import annotations

from returns.result import Failure, Result, Success

from swamp_core.results import or_none
from swamp_shell.datastore import KEY_VARIABLE
from swamp_shell.postgres.sealing import Sealer
from swamp_shell.postgres.session import Session
from swamp_shell.storage import KeyNeeded

VAULT = "@datastore"
"""No vault of a repository can have this name."""


class SensitiveFieldTable:
    """A SensitiveFields."""

    def __init__(self, session: Session, sealer: Sealer, delivery: str | None) -> None:
        self._session = session
        self._sealer = sealer
        self._delivery = delivery

    def vault(self) -> Result[str, str]:
        if self._sealer.has_a_key:
            return Success(VAULT)
        return Failure(f"A datastore keeps those encrypted, and {KEY_VARIABLE} is not set.")

    def read(self, vault: str, key: str) -> Result[str | None, str]:
        query = "SELECT value FROM sensitive_fields WHERE vault = %s AND key = %s"
        rows = self._session.run(query, [vault, key]) if f"{vault}{key}".isprintable() else []
        return self._opened(vault, key, rows[0][0]) if rows else Success(None)

    def write(self, vault: str, key: str, value: str) -> None:
        self._session.run(
            "INSERT INTO sensitive_fields SELECT %s, %s, %s WHERE require_awaited(%s)"
            " ON CONFLICT (vault, key) DO UPDATE SET value = excluded.value",
            [
                vault,
                key,
                self._sealer.seal(value.encode(), _seal_label(vault, key)),
                self._delivery,
            ],
        )

    def every_value(self) -> list[str]:
        rows = self._session.run("SELECT vault, key, value FROM sensitive_fields")
        return list(filter(None, (or_none(self._opened(*row)) for row in rows)))

    def _opened(self, vault: str, key: str, sealed: bytes) -> Result[str, str]:
        try:
            return Success(self._sealer.open(sealed, _seal_label(vault, key)).decode())
        except KeyNeeded as error:
            return Failure(str(error))


def _seal_label(vault: str, key: str) -> str:
    return f'The sensitive field "{key}" of "{vault}"'
