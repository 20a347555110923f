"""Steps' calls to workers, as their owners see them. All that passes is sealed.

A row says how far a call has got, and a worker must change it to take the call, so none is taken
twice. The queue only carries a ticket that says where to look.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec

from swamp_core.definition.workflow import StepKey
from swamp_core.run.changes import ProcessStarted
from swamp_core.run.delivery import DeliveryStatus
from swamp_shell.postgres.hashing import hash_of
from swamp_shell.postgres.sealing import Sealer
from swamp_shell.postgres.session import Session
from swamp_shell.postgres.this_host import process_space

_OUTPUT_ROWS_AT_ONCE = 32


def seal_label(part: Literal["call", "output", "result"], delivery: str) -> str:
    return f"the {part} of delivery {delivery}"


class Deliveries:
    """What is read raises KeyNeeded if it fails its check."""

    def __init__(self, session: Session, sealer: Sealer) -> None:
        self._session = session
        self._sealer = sealer
        self._news: dict[str, threading.Event] = {}
        self._channel = ""
        self._starting = threading.Lock()

    @contextmanager
    def news_of(self, delivery: str) -> Iterator[threading.Event]:
        """It is set when there is output or an end. Enter it before `send` or `adopt`."""
        with self._starting:
            self._channel = self._channel or self._session.listen(self._tell)
        self._news[delivery] = threading.Event()
        try:
            yield self._news[delivery]
        finally:
            del self._news[delivery]

    def send(self, delivery: str, run_id: str, step: StepKey, parcel: bytes, wait: float) -> None:
        """It can be taken for `wait` seconds, and only while this attempt's owner lives."""
        sealed = self._sealer.seal(parcel, seal_label("call", delivery))
        self._session.run(
            "WITH earlier AS (DELETE FROM deliveries WHERE (run_id, step) = (%(run)s, %(step)s)"
            " RETURNING 1)"
            " INSERT INTO deliveries (id, run_id, step, attempt_lock, expires_at, channel, parcel)"
            " SELECT %(id)s, id, %(step)s, attempt_lock, now() + make_interval(secs => %(wait)s),"
            " %(channel)s, %(parcel)s FROM runs"
            " WHERE id = %(run)s AND (SELECT count(*) FROM earlier) >= 0 AND without_sync()",
            {
                **{"id": delivery, "run": run_id, "step": hash_of(*step), "wait": float(wait)},
                **{"channel": self._channel, "parcel": sealed},
            },
        )

    def parcel(self, delivery: str) -> bytes | None:
        rows = self._session.run("SELECT parcel FROM deliveries WHERE id = %s", [delivery])
        return self._sealer.open(rows[0][0], seal_label("call", delivery)) if rows else None

    def adopt(self, delivery: str) -> None:
        query = "UPDATE deliveries SET channel = %s WHERE id = %s"
        self._session.run(query, [self._channel, delivery])

    def withdraw(self, delivery: str) -> bool:
        """False if a worker has taken it."""
        query = "DELETE FROM deliveries WHERE id = %s AND stage = 'queued' RETURNING true"
        return bool(self._session.run(query, [delivery]))

    def ask_to_stop(self, delivery: str) -> None:
        query = "UPDATE deliveries SET stage = 'stopping' WHERE id = %s AND stage = 'running'"
        self._session.run(query, [delivery])

    def status(self, delivery: str) -> DeliveryStatus | None:
        """A worker that has just ended it may have left since, and is not lost."""
        is_suspected = False
        while rows := self._session.run(
            "SELECT stage, is_held(worker_lock), worker, host, process_space, process, result,"
            " EXISTS (SELECT FROM delivery_output WHERE delivery = id)"
            " FROM deliveries WHERE id = %s",
            [delivery],
        ):
            ((stage, is_alive, worker, host, space, process, result, has_output),) = rows
            is_lost = stage in ("running", "stopping") and not is_alive
            if is_suspected or not is_lost:
                is_here = process and space == process_space()
                started = msgspec.json.decode(process, type=ProcessStarted) if is_here else None
                return DeliveryStatus(
                    "lost" if is_lost else stage, worker, host, started, result, has_output
                )
            is_suspected = True
        return None

    def opened_result(self, delivery: str, sealed: bytes) -> bytes:
        return self._sealer.open(sealed, seal_label("result", delivery))

    def take_output(self, delivery: str) -> Iterator[bytes]:
        """Each piece once, whoever owns the run."""
        while True:
            rows = self._session.run(
                "DELETE FROM delivery_output WHERE delivery = %(id)s AND without_sync()"
                " AND number IN (SELECT number FROM delivery_output WHERE delivery = %(id)s"
                f" ORDER BY number LIMIT {_OUTPUT_ROWS_AT_ONCE}) RETURNING number, content",
                {"id": delivery},
            )
            for _, sealed in sorted(rows):
                yield self._sealer.open(sealed, seal_label("output", delivery))
            if len(rows) < _OUTPUT_ROWS_AT_ONCE:
                return

    def _tell(self, delivery: str) -> None:
        if event := self._news.get(delivery):
            event.set()
