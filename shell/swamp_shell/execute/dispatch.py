"""An owner's side of a step that a worker runs: sending it, and waiting for its outcome."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

import msgspec

from swamp_core import limits
from swamp_core.control.left_on_workers import told_of_unconfirmed_stops
from swamp_core.control.told import Told
from swamp_core.definition.placement import Placement
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.deliveries import (
    as_the_owner_keeps_it,
    no_worker_came,
    outcome_without_a_result,
)
from swamp_core.execution.signals import GaveUp, MethodCall, NeverCalled, Outcome, Raised, Returned
from swamp_core.run.delivery import DeliveryStatus, whereabouts_of
from swamp_core.run.record import Run
from swamp_core.values import without
from swamp_shell.calling.parcel import Parcel, Receipt, parcel_for
from swamp_shell.calling.site import Site
from swamp_shell.calling.step_call import StepResult
from swamp_shell.calling.step_output import Source
from swamp_shell.encoding import json_bytes
from swamp_shell.stop import Stop
from swamp_shell.workspace import Workspace

_POLL_SECONDS = 0.1
_LOOK_SECONDS = 1  # A notice tells only of output and of an end.
_LOOKS_FOR_A_TICKET = 3  # A worker may have died with it, before it took the call.
_PATIENCE_SECONDS = limits.STOP_PATIENCE_SECONDS - 1  # Before the loop gives up on this thread.


class Dispatch:
    """Every method raises OSError, or KeyNeeded, and leaves a step that has started going on."""

    def __init__(
        self,
        workspace: Workspace,
        stop: Stop,
        is_halted: Callable[[], bool],
        run_id: str,
        step: StepKey,
        delivery: str,
    ) -> None:
        assert workspace.database, "a run with a placement is refused without one"
        self._workspace = workspace
        self._tickets = workspace.database.tickets
        self._deliveries = workspace.database.deliveries
        self._stop = stop
        self._is_halted = is_halted
        self._run_id = run_id
        self._step = step
        self._id = delivery

    def send(self, call: MethodCall, placement: Placement, site: Site) -> StepResult | Outcome:
        parcel = json_bytes(parcel_for(self._step, call, placement, site))
        with self._following(site) as news:
            self._deliveries.send(
                self._id, self._run_id, self._step, parcel, placement.queue_timeout
            )
            taken = self._until_taken(placement, site, news)
            return (
                self._until_it_ends(taken, site, news)
                if isinstance(taken, DeliveryStatus)
                else taken
            )

    def call_left_on_a_worker(self) -> MethodCall | None:
        """None if no worker has taken it, and now none can."""
        self._deliveries.withdraw(self._id)
        if (encoded := self._deliveries.parcel(self._id)) is None:
            return None
        parcel = msgspec.json.decode(encoded, type=Parcel)
        self._workspace.secrets.learn_all(parcel.secrets)
        return parcel.call

    def adopt(self, site: Site) -> StepResult | Outcome:
        with self._following(site) as news:
            self._deliveries.adopt(self._id)
            site.output.pass_on("info", "(an earlier attempt sent this step; it is not repeated)")
            return self._until_it_ends(self._status(news), site, news)

    def _until_taken(
        self, placement: Placement, site: Site, news: threading.Event
    ) -> DeliveryStatus | Outcome:
        ticket = self._tickets.post(placement.queue, self._id)
        deadline = time.monotonic() + placement.queue_timeout
        for look in count():
            _wait(news, min(_LOOK_SECONDS, deadline - time.monotonic()), self._is_halted)
            is_over = (is_halted := self._is_halted()) or time.monotonic() >= deadline
            if is_over and self._deliveries.withdraw(self._id):
                self._tickets.cancel(ticket)
                return (
                    NeverCalled(self._step) if is_halted else no_worker_came(self._step, placement)
                )
            if (status := self._status(news)).stage != "queued":
                break
            if look == 0:
                site.output.pass_on("info", f"(waiting for {placement.in_words()})")
            elif look % _LOOKS_FOR_A_TICKET == 0 and not self._tickets.is_waiting(ticket):
                ticket = self._tickets.post(placement.queue, self._id)
        return status

    def _until_it_ends(
        self, status: DeliveryStatus, site: Site, news: threading.Event
    ) -> StepResult | Outcome:
        """A cancel stops the step. An interrupt leaves it going on, for a resume to adopt."""
        gives_up_at = None
        site.output.pass_on("info", f'(on the worker "{status.worker}" of {status.host})')
        while True:
            if status.has_output:
                self._show_output(site)
            if status.stage not in ("running", "stopping"):
                return self._result(status, site)
            if (request := self._stop.request) is None:
                _wait(news, _LOOK_SECONDS, lambda: self._stop.request is not None)
            else:
                gives_up_at = gives_up_at or time.monotonic() + _PATIENCE_SECONDS
                if not request.is_cancel or time.monotonic() > gives_up_at:
                    return GaveUp(self._step)
                self._stop_it_if_cancelled()
                news.wait(_POLL_SECONDS)
            status = self._status(news)

    def _status(self, news: threading.Event) -> DeliveryStatus:
        news.clear()
        status = self._deliveries.status(self._id)
        assert status, "only its owner removes a delivery"
        return status

    @contextmanager
    def _following(self, site: Site) -> Iterator[threading.Event]:
        """The watchdog stops it too, since a stalled terminal can block this thread."""
        with (
            self._deliveries.news_of(self._id) as news,
            site.supervisor.ending_with(self._stop_it_if_cancelled),
        ):
            yield news

    def _stop_it_if_cancelled(self) -> None:
        if (request := self._stop.request) and request.is_cancel:
            with suppress(OSError):  # The loop hears of that by itself.
                self._deliveries.ask_to_stop(self._id)

    def _show_output(self, site: Site) -> None:
        for piece in self._deliveries.take_output(self._id):
            source, text = msgspec.json.decode(piece, type=tuple[Source, str])
            site.output.pass_on(source, self._workspace.secrets.redactor("output").text(text))

    def _result(self, status: DeliveryStatus, site: Site) -> StepResult | Outcome:
        if status.result is None:
            if status.stage != "refused" and not self._stop.request:
                site.output.warn(f'(the worker "{status.worker}" was {status.stage})')
            return outcome_without_a_result(self._step, status)
        opened = self._deliveries.opened_result(self._id, status.result)
        receipt, secrets = msgspec.json.decode(opened, type=Receipt), self._workspace.secrets
        secrets.learn_all(receipt.secrets)
        self._workspace.data.hold(receipt.ephemeral)
        result, redactor = receipt.result, secrets.redactor("output")
        assert isinstance(result.outcome, Returned | Raised), "any other has no receipt"
        handles = (
            without(each, [("attributes",)]) if redactor.finds_in(each.get("attributes")) else each
            for each in result.data_handles
        )
        outcome = as_the_owner_keeps_it(result.outcome, status.worker, redactor)
        return StepResult(outcome, result.reports, tuple(handles))


def _wait(news: threading.Event, seconds: float, gives_up: Callable[[], bool]) -> None:
    until = time.monotonic() + seconds
    while not gives_up() and (left := until - time.monotonic()) > 0:
        if news.wait(min(left, _POLL_SECONDS)):
            return


def stop_deliveries(run: Run, workspace: Workspace, stop: Stop) -> Told:
    """Waits until each has ended, or its worker is lost, so that no `finally` job overtakes it."""
    assert workspace.database, "only a datastore has deliveries"
    deliveries, sent = workspace.database.deliveries, run.deliveries()
    for each in sent.values():
        if not deliveries.withdraw(each):
            deliveries.ask_to_stop(each)
    gives_up_at = time.monotonic() + workspace.database.session.datastore.lease + _PATIENCE_SECONDS
    for each in sent.values():
        while (status := deliveries.status(each)) and status.stage == "stopping":
            if stop.insistent or time.monotonic() > gives_up_at:
                break
            time.sleep(_POLL_SECONDS)
    return told_of_unconfirmed_stops(
        {key: whereabouts_of(deliveries.status(each)) for key, each in sent.items()}
    )
