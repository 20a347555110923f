"""Which runs have been imported, and as what."""

from __future__ import annotations

from swamp_shell.postgres.session import Session


def digests(session: Session, run_ids: list[str]) -> dict[str, str]:
    return dict(session.run("SELECT id, digest FROM imported_runs WHERE id = ANY(%s)", [run_ids]))


def add(session: Session, run_id: str, digest: str) -> None:
    session.run("INSERT INTO imported_runs VALUES (%s, %s)", [run_id, digest])


def make_durable(session: Session) -> None:
    """A commit that writes waits for the disk, and so covers all that came in haste before it."""
    session.run("UPDATE migrations SET version = version WHERE version = 1")
