"""Runs: a record each, and the changes that lead to it and follow it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Literal

import msgspec
from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.control.listing import Listing
from swamp_core.refusals import Refusal, RunOwned, UnreadableRecord
from swamp_core.results import is_successful
from swamp_core.run.changes import Change
from swamp_core.run.codec import decode_run, encode_run
from swamp_core.run.delivery import whereabouts_of
from swamp_core.run.journal import encode_lines, header_for
from swamp_core.run.observation import Journal, Observation, Whereabouts, observe
from swamp_core.run.record import AT_REST, Run, RunRef
from swamp_core.run.search import Filter
from swamp_core.run.summary import RunSummary, summarise
from swamp_shell.encoding import json_bytes
from swamp_shell.postgres import run_logs
from swamp_shell.postgres.deliveries import Deliveries
from swamp_shell.postgres.hashing import hash_of
from swamp_shell.postgres.owned_run import CancelRequests, OwnedRunRows
from swamp_shell.postgres.sealing import Sealer, is_sealed
from swamp_shell.postgres.session import Session
from swamp_shell.postgres.this_host import host_name, process_space
from swamp_shell.storage import CancelRequest, History, KeyNeeded, OwnedRun, decoded_changes
from swamp_shell.store.layout import RUN_PREFIX, segment

_POLL_SECONDS = 0.02
_FIRST_PAGE, _LARGEST_PAGE = 64, 4096
_SUMMARY = msgspec.json.Decoder(RunSummary)
_PUT = """
WITH change AS (INSERT INTO changes (run_id, lines) VALUES (%(id)s, %(lines)s) RETURNING number),
    done AS (DELETE FROM deliveries WHERE run_id = %(id)s AND id <> ALL(%(awaited)s))
INSERT INTO runs
SELECT %(id)s, %(workflow)s, %(name)s, %(status)s, %(started)s, %(summary)s, %(record)s, number,
    %(attempt)s, %(host)s, %(space)s
FROM change
ON CONFLICT (id) DO UPDATE SET
    workflow_name = excluded.workflow_name, status = excluded.status, summary = excluded.summary,
    record = excluded.record, last_saved_change = excluded.last_saved_change,
    attempt_lock = excluded.attempt_lock, host = coalesce(excluded.host, runs.host),
    process_space = excluded.process_space, cancel_request = NULL
"""


class RunTables:
    """A RunStore. `fit_to_show` keeps swamp's secrets out of what it derives from a record."""

    def __init__(
        self,
        session: Session,
        sealer: Sealer,
        deliveries: Deliveries,
        fit_to_show: Callable[[Run], Run],
    ) -> None:
        self._session = session
        self._sealer = sealer
        self._deliveries = deliveries
        self._fit_to_show = fit_to_show
        self._cancels = CancelRequests(session)

    @contextmanager
    def own(self, run: RunRef) -> Iterator[Result[OwnedRun, Refusal]]:
        if not self._session.try_lock(key := hash_of("run", run.run_id)):
            yield Failure(RunOwned(run))
            return
        try:
            owned = OwnedRunRows(self._session, run, self, self._cancels)
            with closing(owned):
                yield Success(owned)
        finally:
            self._session.unlock(key)

    def put(self, run: Run, changes: Sequence[Change], attempt: int | None = None) -> None:
        """For the run's owner. A delivery that the run no longer waits for goes with it."""
        shown, record = self._fit_to_show(run), json_bytes(encode_run(run))
        if not run.is_redacted:  # swamp began it, and may have left secrets anywhere in it.
            record = self._sealer.seal(record, _seal_label(run.id))
        self._session.run(
            _PUT,
            {
                "id": segment(run.id),
                "lines": encode_lines(changes),
                "awaited": list(run.deliveries().values()),
                "workflow": segment(run.workflow_id),
                "name": segment(run.workflow_name),
                "status": run.status,
                "started": run.started_at or "",
                "summary": json_bytes(summarise(shown)),
                "record": record,
                "attempt": attempt,
                "host": host_name() if attempt else None,
                "space": process_space(),
            },
        )

    def load(self, run: RunRef) -> Result[Observation | None, UnreadableRecord]:
        """An owner that has just finished has let go of its lock, and has not crashed."""
        suspected = None
        while rows := self._session.run(
            "SELECT record, attempt_lock, is_held(attempt_lock), host, process_space,"
            " (SELECT string_agg(lines, '' ORDER BY number) FROM changes"
            " WHERE run_id = id AND number > last_saved_change)"
            " FROM runs WHERE id = %s AND workflow_id = %s",
            [segment(run.run_id), segment(run.workflow_id)],
        ):
            ((record, attempt, is_held, host, space, progress),) = rows
            is_alive = is_held or self._session.holds(attempt)
            if is_alive or attempt in (None, suspected):
                break
            suspected = attempt
        else:
            return Success(None)

        def observed(stored: Run) -> Observation:
            lines = encode_lines([header_for(stored)]) + (progress or b"") if attempt else b""
            seen = observe(stored, Journal(lines, is_alive))
            return seen if is_alive else self._with_whereabouts(seen, host, space)

        found = self._decoded(record, run.run_id).map(observed)
        return found.alt(lambda why: UnreadableRecord(self.address(run, "record"), why))

    def history(self, run: RunRef) -> Result[History, UnreadableRecord]:
        query = "SELECT lines FROM changes WHERE run_id = %s ORDER BY number"
        rows = self._session.run(query, [segment(run.run_id)])
        return Success(decoded_changes(line for (lines,) in rows for line in lines.splitlines()))

    def find(self, run_id: str, workflow_id: str | None = None) -> RunRef | None:
        rows = self._session.run("SELECT workflow_id FROM runs WHERE id = %s", [segment(run_id)])
        return next(
            (RunRef(its, "", run_id) for (its,) in rows if workflow_id in (None, its)), None
        )

    def listing(self, workflow_id: str | None = None, *, afresh: bool = False) -> Listing:
        return self.search(Filter(workflow_id=workflow_id))

    def search(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> Listing:
        unreadable: list[UnreadableRecord] = []

        def as_they_read_now() -> Iterator[RunSummary]:
            for saved in self._newest_first(wanted):
                if saved.status in AT_REST:
                    yield saved
                elif not is_successful(loaded := self.load(saved.ref)):
                    unreadable.append(loaded.failure())
                elif seen := loaded.unwrap():
                    yield summarise(self._fit_to_show(seen.run))

        end = None if limit is None else offset + limit
        return Listing(
            list(islice(filter(wanted.matches, as_they_read_now()), offset, end)), unreadable
        )

    @contextmanager
    def admission(self, workflow_id: str) -> Iterator[None]:
        """It polls, since a session that waited on the server would hold up its other threads."""
        while not self._session.try_lock(key := hash_of("admission", workflow_id)):
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            self._session.unlock(key)

    def remember_listings(self) -> None:
        """The database has indexes instead."""

    def ask_to_cancel(self, run: RunRef, request: CancelRequest | None) -> None:
        self._session.run(
            "UPDATE runs SET cancel_request = %s WHERE id = %s",
            [None if request is None else json_bytes(request), segment(run.run_id)],
        )

    def add_to_log(self, run: RunRef, text: str) -> None:
        run_logs.add_to_log(self._session, segment(run.run_id), text.encode(errors="replace"))

    def log_length(self, run: RunRef) -> int:
        return run_logs.log_length(self._session, segment(run.run_id))

    def read_log(self, run: RunRef, start: int, end: int) -> bytes:
        return run_logs.read_log(self._session, segment(run.run_id), start, end)

    def address(self, run: RunRef, part: Literal["record", "log"]) -> str:
        return f"datastore:{RUN_PREFIX}{run.run_id}{'.log' if part == 'log' else ''}"

    def _decoded(self, record: bytes, run_id: str) -> Result[Run, str]:
        try:
            opened = self._sealer.open(record, _seal_label(run_id)) if is_sealed(record) else record
            return decode_run(msgspec.json.decode(opened))
        except (KeyNeeded, msgspec.DecodeError) as error:
            return Failure(str(error))

    def _with_whereabouts(self, seen: Observation, host: str | None, space: str) -> Observation:
        places = {key: Whereabouts(host) for key, _ in seen.run.steps_in("unknown")}
        processes = seen.processes if space == process_space() else ()
        for key, delivery in seen.run.deliveries().items():
            status = self._deliveries.status(delivery)
            places[key] = whereabouts_of(status)
            processes += (status.process,) if status and status.process else ()
        return replace(seen, processes=processes, whereabouts=places)

    def _newest_first(self, wanted: Filter) -> Iterator[RunSummary]:
        """A page at a time, of the runs that an index says may match."""
        saved_as = "running" if wanted.status == "interrupted" else wanted.status
        narrowing = {
            "status = %s": saved_as,
            "workflow_id = %s": wanted.workflow_id and segment(wanted.workflow_id),
            "workflow_name = %s": wanted.workflow_name and segment(wanted.workflow_name),
            "started_at >= %s": wanted.since,
            "id >= %s": wanted.id_prefix and segment(wanted.id_prefix),
            "id < %s": wanted.id_prefix and f"{segment(wanted.id_prefix)}\U0010ffff",
        }
        chosen = {condition: value for condition, value in narrowing.items() if value}
        before, size = ["\U0010ffff", ""], _FIRST_PAGE
        while True:
            rows = self._session.run(
                "SELECT summary, started_at, id FROM runs"
                f" WHERE {' AND '.join([*chosen, '(started_at, id) < (%s, %s)'])}"
                f" ORDER BY started_at DESC, id DESC LIMIT {size}",
                [*chosen.values(), *before],
            )
            yield from (_SUMMARY.decode(row[0]) for row in rows)
            if len(rows) < size:
                return
            before, size = list(rows[-1][1:]), min(4 * size, _LARGEST_PAGE)


def _seal_label(run_id: str) -> str:
    return f"the record of run {run_id}"
