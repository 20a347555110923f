"""Runs' logs: a row for each write, found by its position."""

from __future__ import annotations

from swamp_shell.postgres.session import Session

_LENGTH = (
    "coalesce((SELECT position + octet_length(lines) FROM logs WHERE run_id = %(run)s"
    " ORDER BY position DESC LIMIT 1), 0)"
)


def add_to_log(session: Session, run_id: str, lines: bytes) -> None:
    """Of two writers at once, one finds its position taken, and takes the next."""
    query = (
        f"INSERT INTO logs SELECT %(run)s, {_LENGTH}, %(lines)s WHERE without_sync()"
        " ON CONFLICT DO NOTHING RETURNING true"
    )
    while lines and not session.run(query, {"run": run_id, "lines": lines}):
        pass


def log_length(session: Session, run_id: str) -> int:
    return int(session.run(f"SELECT {_LENGTH}", {"run": run_id})[0][0])


def read_log(session: Session, run_id: str, start: int, end: int) -> bytes:
    rows = session.run(
        "SELECT position, lines FROM logs WHERE run_id = %(run)s AND position < %(end)s"
        " AND position >= (SELECT max(position) FROM logs"
        " WHERE run_id = %(run)s AND position <= %(start)s) ORDER BY position",
        {"run": run_id, "start": start, "end": end},
    )
    first = rows[0][0] if rows else 0
    return b"".join(lines for _, lines in rows)[start - first : end - first]
