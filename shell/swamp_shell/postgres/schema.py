"""Making the schema, and migrating it."""

from __future__ import annotations

from importlib import resources

from swamp_shell.postgres import migrations, queue
from swamp_shell.postgres.connecting import SCHEMA, schema_problem, schema_version
from swamp_shell.postgres.hashing import hash_of
from swamp_shell.postgres.session import Session

_OLDEST_SERVER = 14  # The first with idle_session_timeout.


def migrate(session: Session) -> int:
    """All or nothing, and one host at a time. Returns the version that it found."""
    with session.transaction() as connection:
        if connection.info.server_version < _OLDEST_SERVER * 10_000:
            raise OSError(f"the database server is older than PostgreSQL {_OLDEST_SERVER}")
        session.run("SELECT pg_advisory_xact_lock(%s)", [hash_of("migrations")])
        if (found := schema_version(connection)) > migrations.VERSION:
            raise OSError(f"the database {schema_problem(found)}")
        if not session.run("SELECT to_regnamespace(%s)::text", [SCHEMA])[0][0]:
            session.run(f"CREATE SCHEMA {SCHEMA}")
        if not found:
            session.run(
                "CREATE TABLE migrations"
                " (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
            )
            queue.create_tables(connection)
        for version in range(found + 1, migrations.VERSION + 1):
            script = resources.files(migrations).joinpath(f"{version}.sql").read_text()
            connection.execute(script, prepare=False)
            session.run("INSERT INTO migrations VALUES (%s)", [version])
    return found
