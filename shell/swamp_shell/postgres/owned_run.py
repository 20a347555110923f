"""Writing one run's rows, through the session that holds its lock."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

import msgspec
from returns.result import Result

from swamp_core.refusals import UnreadableRecord
from swamp_core.run.changes import Change, JournalEntry, ProcessStarted
from swamp_core.run.history import Commit
from swamp_core.run.journal import encode_lines
from swamp_core.run.observation import Observation
from swamp_core.run.record import Run, RunRef
from swamp_shell.postgres.session import Session
from swamp_shell.storage import CancelRequest
from swamp_shell.store.layout import segment

_APPEND = "INSERT INTO changes (run_id, lines) SELECT %s, %s"


class _Tables(Protocol):
    def load(self, run: RunRef) -> Result[Observation | None, UnreadableRecord]: ...

    def put(self, run: Run, changes: Sequence[Change], attempt: int | None) -> None: ...

    def add_to_log(self, run: RunRef, text: str) -> None: ...


class CancelRequests:
    """One query serves all the runs of a session. It is repeated when one of them asks again."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._asking: set[str] = set()
        self._untold: dict[str, bytes | None] = {}

    def of(self, run_id: str) -> CancelRequest | None:
        with self._lock:
            self._asking.add(run_id)
            if run_id not in self._untold:
                query = "SELECT id, cancel_request FROM runs WHERE id = ANY(%s)"
                self._untold = dict(self._session.run(query, [list(self._asking)]))
            request = self._untold.pop(run_id, None)
        return None if request is None else msgspec.json.decode(request, type=CancelRequest)

    def forget(self, run_id: str) -> None:
        with self._lock:
            self._asking.discard(run_id)
            self._untold.pop(run_id, None)


class OwnedRunRows:
    """An OwnedRun."""

    def __init__(
        self, session: Session, ref: RunRef, tables: _Tables, cancels: CancelRequests
    ) -> None:
        self._session = session
        self._ref = ref
        self._id = segment(ref.run_id)
        self._tables = tables
        self._cancels = cancels
        self._attempt: int | None = None
        self._is_closed = False

    def load(self) -> Result[Observation | None, UnreadableRecord]:
        return self._tables.load(self._ref)

    def save(self, commit: Commit) -> None:
        """An attempt's lock is held from before anyone can read of it until after it has ended."""
        earlier, is_opening = self._attempt, commit.run.status == "running"
        self._attempt = self._session.take_a_new_lock() if is_opening else earlier
        self._tables.put(commit.run, commit.changes, self._attempt if is_opening else None)
        self._cancels.forget(self._id)
        if earlier:
            self._session.unlock(earlier)
        self._attempt = self._attempt if is_opening else None

    def append(self, changes: Sequence[JournalEntry]) -> None:
        self._require_an_attempt()
        self._session.run(_APPEND, [self._id, encode_lines(changes)])

    def sync(self) -> None:
        """Each append is a commit."""

    def note_process(self, started: ProcessStarted) -> None:
        self._require_an_attempt()
        self._session.run(f"{_APPEND} WHERE without_sync()", [self._id, encode_lines([started])])

    def loss(self) -> OSError | None:
        return self._session.loss()

    def log(self, text: str) -> None:
        if not self._is_closed:  # A method that was left behind may still print.
            self._tables.add_to_log(self._ref, text)

    def cancel_request(self) -> CancelRequest | None:
        with suppress(OSError):  # If that is for good, `loss` says so.
            return self._cancels.of(self._id)
        return None

    def delete(self) -> None:
        self._session.run(
            "WITH changes AS (DELETE FROM changes WHERE run_id = %(id)s),"
            " logs AS (DELETE FROM logs WHERE run_id = %(id)s),"
            " deliveries AS (DELETE FROM deliveries WHERE run_id = %(id)s)"
            " DELETE FROM runs WHERE id = %(id)s",
            {"id": self._id},
        )

    def close(self) -> None:
        self._is_closed = True
        self._cancels.forget(self._id)
        attempt, self._attempt = self._attempt, None
        if attempt:
            self._session.unlock(attempt)

    def _require_an_attempt(self) -> None:
        if self._attempt is None:
            raise OSError("The attempt has ended")
