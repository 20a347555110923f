"""What has been imported, with a digest of each as it was then."""

from __future__ import annotations

from msgspec.structs import astuple

from swamp_core.data.stored import DataKey
from swamp_shell.postgres.hashing import hash_of
from swamp_shell.postgres.session import Session


def runs(session: Session, run_ids: list[str]) -> dict[str, str]:
    return dict(session.run("SELECT id, digest FROM imported_runs WHERE id = ANY(%s)", [run_ids]))


def add_run(session: Session, run_id: str, digest: str) -> None:
    session.run("INSERT INTO imported_runs VALUES (%s, %s)", [run_id, digest])


def versions(session: Session, key: DataKey) -> dict[int, str]:
    query = "SELECT number, digest FROM imported_versions WHERE name = %s"
    return dict(session.run(query, [hash_of(*astuple(key))]))


def add_version(session: Session, key: DataKey, number: int, digest: str) -> None:
    query = "INSERT INTO imported_versions VALUES (%s, %s, %s)"
    session.run(query, [hash_of(*astuple(key)), number, digest])


def make_durable(session: Session) -> None:
    """A commit that writes waits for the disk, and so covers every earlier one that did not."""
    session.run("UPDATE migrations SET version = version WHERE version = 1")
