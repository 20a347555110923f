"""A worker's own rows: its place in the list, and the deliveries that it takes."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

import msgspec

from swamp_core.definition.placement import WorkerTraits
from swamp_core.instants import Instant, instant
from swamp_core.run.changes import ProcessStarted
from swamp_core.values import Value
from swamp_shell.postgres.deliveries import seal_label
from swamp_shell.postgres.hashing import hash_of
from swamp_shell.postgres.sealing import Sealer
from swamp_shell.postgres.session import Session
from swamp_shell.postgres.this_host import host_name, process_space

_UNDER_WAY = "stage IN ('running', 'stopping')"


class ListedWorker(Value):
    name: str
    host: str
    labels: dict[str, str]
    platform: str
    slots: int
    slots_in_use: int
    last_heard_at: Instant
    status: Literal["connected", "lost"]


def list_workers(session: Session) -> list[ListedWorker]:
    rows = session.run(
        "SELECT name, host, labels, platform, slots, (SELECT count(*) FROM deliveries"
        f" WHERE worker_lock = workers.worker_lock AND {_UNDER_WAY} AND is_held(worker_lock)),"
        " heard_at, CASE WHEN is_held(worker_lock) THEN 'connected' ELSE 'lost' END"
        " FROM workers ORDER BY name"
    )
    return [
        ListedWorker(name, host, labels, platform, slots, in_use, instant(heard_at), status)
        for name, host, labels, platform, slots, in_use, heard_at, status in rows
    ]


class WorkerRows:
    """For one session: a worker that connects again has a new lock, and none of the old's steps."""

    def __init__(self, session: Session, traits: WorkerTraits) -> None:
        self._session = session
        self._sealer = Sealer(session.datastore.key)
        self._traits = traits
        self._lock = 0

    def join(self, slots: int) -> bool:
        """False if a live worker has its name."""
        name, labels, platform = msgspec.structs.astuple(self._traits)
        if not self._session.try_lock(hash_of("worker", name)):
            return False
        self._lock = self._session.take_a_new_lock()
        self._session.run(
            "DELETE FROM workers WHERE name = %s OR heard_at < now() - interval '7 days'", [name]
        )
        as_text = msgspec.json.encode(labels).decode()
        self._session.run(
            "INSERT INTO workers VALUES (%s, %s, %s, %s, %s::jsonb, %s)",
            [name, self._lock, host_name(), platform, as_text, slots],
        )
        return True

    def leave(self) -> None:
        self._session.run("DELETE FROM workers WHERE name = %s", [self._traits.name])
        self._session.unlock(hash_of("worker", self._traits.name))

    def report_in(self) -> None:
        query = "UPDATE workers SET heard_at = now() WHERE name = %s AND without_sync()"
        self._session.run(query, [self._traits.name])

    def take(self, delivery: str) -> bytes | None:
        """Durably. Returns its parcel, unless it is not to be had. Raises KeyNeeded."""
        rows = self._session.run(
            "UPDATE deliveries SET stage = 'running', worker = %s, worker_lock = %s, host = %s,"
            " process_space = %s WHERE id = %s AND stage = 'queued'"
            " AND clock_timestamp() < expires_at AND is_held(attempt_lock)"
            " RETURNING parcel",
            [self._traits.name, self._lock, host_name(), process_space(), delivery],
        )
        return self._sealer.open(rows[0][0], seal_label("call", delivery)) if rows else None

    def still_wanted(self, deliveries: Collection[str]) -> set[str]:
        query = "SELECT id FROM deliveries WHERE id = ANY(%s) AND stage IN ('queued', 'running')"
        return {each for (each,) in self._session.run(query, [list(deliveries)])}

    def note_process(self, delivery: str, started: ProcessStarted) -> None:
        self._session.run(
            "UPDATE deliveries SET process = %(process)s"
            " WHERE id = (SELECT %(id)s WHERE require_awaited(%(id)s) AND without_sync())",
            {"id": delivery, "process": msgspec.json.encode(started)},
        )

    def send_output(self, delivery: str, content: bytes) -> None:
        self._session.run(
            "WITH current AS (SELECT id, pg_notify(channel, id) FROM deliveries"
            f" WHERE id = %s AND {_UNDER_WAY} AND without_sync() FOR SHARE)"
            " INSERT INTO delivery_output (delivery, content) SELECT id, %s FROM current",
            [delivery, self._sealer.seal(content, seal_label("output", delivery))],
        )

    def end(
        self,
        delivery: str,
        stage: Literal["ended", "refused", "stopped"],
        result: bytes | None = None,
    ) -> None:
        """Durably, and with it all that the call wrote."""
        sealed = result and self._sealer.seal(result, seal_label("result", delivery))
        self._session.run(
            f"UPDATE deliveries SET stage = %s, result = %s WHERE id = %s AND {_UNDER_WAY}"
            " RETURNING pg_notify(channel, id)",
            [stage, sealed, delivery],
        )
