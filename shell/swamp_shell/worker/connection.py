"""Keeping a worker connected: it joins, takes tickets, and joins again when it is cut off."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.definition.placement import WorkerTraits
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import counted
from swamp_shell.datastore import Datastore
from swamp_shell.postgres import queue
from swamp_shell.postgres.session import Session
from swamp_shell.postgres.workers import WorkerRows
from swamp_shell.shortages import start_thread
from swamp_shell.stop import Stop
from swamp_shell.store.files import describe
from swamp_shell.store.layout import Layout
from swamp_shell.worker.taken_call import ConnectedWorker, take_and_call

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 1
_REPORT_SECONDS = 1


def work(
    layout: Layout,
    datastore: Datastore,
    traits: WorkerTraits,
    slots: int,
    stop: Stop,
    say: Callable[[str], None],
) -> Result[None, Refusal]:
    """Its steps may finish, unless `stop` insists. Raises OSError if it never joins."""
    has_joined, last_trouble = False, ""
    queue.load()
    while not stop.request:
        try:
            with closing(Session(datastore)) as session:
                if not (rows := WorkerRows(session, traits)).join(slots):
                    taken = f'A worker named "{traits.name}" is connected already'
                    if not has_joined:
                        return Failure(BadRequest(f"{taken}. Give another --name.", "name_taken"))
                    raise OSError(taken)
                has_joined, last_trouble = True, ""
                say(f"Worker {traits.name} is connected, with {counted(slots, 'slot')}.")
                worker = ConnectedWorker(
                    layout, traits, frozenset(traits.queues()), session, rows, say
                )
                _WorkerSession(worker, slots, stop).run()
        except OSError as error:
            if not has_joined:
                raise
            if describe(error) != last_trouble:
                say(f"Worker {traits.name} will connect again: {(last_trouble := describe(error))}")
            time.sleep(_RETRY_SECONDS)
    return Success(None)


class _WorkerSession:
    """The life of one session. When that is lost, so are its steps, and they are ended."""

    def __init__(self, worker: ConnectedWorker, slots: int, stop: Stop) -> None:
        self._worker = worker
        self._slots = slots
        self._stop = stop
        self._is_over = False
        self._calls: dict[str, Stop] = {}
        self._taking = threading.Lock()

    def run(self) -> None:
        rows, taker, reported_at = self._worker.rows, start_thread(self._take_tickets), 0.0
        try:
            while not self._stop.request:
                if time.monotonic() > reported_at + _REPORT_SECONDS:
                    rows.report_in()
                    reported_at = time.monotonic()
                    taker = taker if taker.is_alive() else start_thread(self._take_tickets)
                self._stop_the_unwanted()
            self._take_no_more()
            if self._calls and not self._stop.insistent:
                self._worker.say(
                    "Finishing the steps in hand. A second signal stops them part-way."
                )
            while self._calls and not self._stop.insistent:
                self._stop_the_unwanted()
        finally:
            self._end_every_call()
        taker.join(_RETRY_SECONDS)
        rows.leave()

    def _take_tickets(self) -> None:
        datastore, queues = self._worker.session.datastore, sorted(self._worker.queues)
        queue.take_tickets(datastore, queues, self._slots, self._on_ticket, lambda: self._is_over)

    def _on_ticket(self, delivery: str) -> None:
        """A ticket that is dropped is posted again by its owner."""
        with self._taking:
            if self._is_over or delivery in self._calls:
                return
            stop = self._calls[delivery] = Stop()
        try:
            with suppress(OSError):  # The loss of the session is told once.
                take_and_call(self._worker, delivery, stop)
        except Exception:
            traceback.print_exc()
        finally:
            del self._calls[delivery]

    def _stop_the_unwanted(self) -> None:
        time.sleep(_POLL_SECONDS)
        if calls := self._calls.copy():
            for delivery in calls.keys() - self._worker.rows.still_wanted(calls):
                calls[delivery].interrupt()

    def _take_no_more(self) -> None:
        with self._taking:
            self._is_over = True

    def _end_every_call(self) -> None:
        self._take_no_more()
        for stop in self._calls.copy().values():
            stop.interrupt()
        gives_up_at = time.monotonic() + limits.STOP_PATIENCE_SECONDS
        while self._calls and time.monotonic() < gives_up_at:
            time.sleep(_POLL_SECONDS)
