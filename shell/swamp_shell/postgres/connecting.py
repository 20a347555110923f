"""Opening a connection, and checking that the database suits this host."""

from __future__ import annotations

import hmac
import os
from typing import Any, TypeAlias

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import TupleRow

from swamp_shell.datastore import KEY_VARIABLE, URL_VARIABLE, Datastore
from swamp_shell.postgres.migrations import VERSION

SCHEMA = "swamp"
Connection: TypeAlias = psycopg.Connection[TupleRow]

_CONNECT_SECONDS = 10


def connect(datastore: Datastore, *, is_checked: bool) -> Connection:
    """Raises OSError, or psycopg's own."""
    settings, name = connection_settings(datastore), database_name(datastore)
    connection = psycopg.connect(autocommit=True, prepare_threshold=0, **settings)
    try:
        if is_checked and (found := schema_version(connection)) != VERSION:
            raise OSError(f"{name} {schema_problem(found)}")
        if is_checked and datastore.key and not _is_its_key(connection, datastore.key):
            raise OSError(f"{name} is used with another {KEY_VARIABLE} than this host's")
    except BaseException:
        connection.close()
        raise
    return connection


def database_name(datastore: Datastore) -> str:
    given = connection_settings(datastore)
    place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
    return f"the database {place}/{given.get('dbname', '')}"


def connection_settings(datastore: Datastore) -> dict[str, Any]:
    """The address's own settings win. Raises OSError."""
    try:
        given = conninfo_to_dict(datastore.url)
    except psycopg.Error:  # Its words may quote the password.
        raise OSError(f"{URL_VARIABLE} is not a valid postgresql:// address") from None
    lease_ms = round(datastore.lease * 1000)
    # A prepared statement may keep the plan that it got while its table was small.
    planning = "-c enable_seqscan=off -c jit=off"
    ours = f"-c search_path={SCHEMA} {planning} -c tcp_user_timeout={lease_ms}"
    return {
        "application_name": "swamp",
        "connect_timeout": _CONNECT_SECONDS,
        "tcp_user_timeout": lease_ms,
        "keepalives_idle": max(1, round(datastore.lease / 2)),
        **given,
        "options": f"{given.get('options', '')} {ours}",
        "client_encoding": "UTF8",
    }


def _is_its_key(connection: Connection, key: str) -> bool:
    """The first that is used becomes it."""
    ours = hmac.digest(os.fsencode(key), b"swamp key check", "sha256")
    while not (
        rows := connection.execute("SELECT digest FROM key_check", prepare=False).fetchall()
    ):
        connection.execute("INSERT INTO key_check VALUES (true, %s) ON CONFLICT DO NOTHING", [ours])
    return bool(rows[0][0] == ours)


def schema_version(connection: Connection) -> int:
    """0 if there is no schema."""
    if connection.execute("SELECT to_regclass('migrations')", prepare=False).fetchall()[0][0]:
        found = connection.execute("SELECT max(version) FROM migrations", prepare=False)
        return int(found.fetchall()[0][0] or 0)
    return 0


def schema_problem(found: int) -> str:
    if found > VERSION:
        return f"has schema {found}, and this release knows only {VERSION}: upgrade this host"
    state = f"has schema {found}, and this release needs {VERSION}" if found else "is not set up"
    return f"{state}.\nTo bring it up to date:  swamp datastore init"
