"""Performs requests for the server, each in a thread, and remembers the runs to attach to."""

from __future__ import annotations

import asyncio
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import is_successful
from swamp_shell.events import Event, Report, Started
from swamp_shell.operations.request import Caller, Request, open_workspace, perform
from swamp_shell.remembered import Memory
from swamp_shell.serve.feed import Feed
from swamp_shell.serve.protocol import PREAMBLE, wire_error
from swamp_shell.serve.request_log import RequestLog
from swamp_shell.serve.tokens import Member
from swamp_shell.stop import Stop
from swamp_shell.store.faults import refusing_on_a_fault
from swamp_shell.store.layout import Layout

T = TypeVar("T")
U = TypeVar("U")

_ENDED_FEEDS_KEPT = 50
_SHUTDOWN_SECONDS = 10


class Ask(Protocol):
    def __call__(self, request: Request[U]) -> Result[U, Refusal]: ...


class ServedRun:
    def __init__(self, stop: Stop, loop: asyncio.AbstractEventLoop) -> None:
        self.feed = Feed()
        self.stop = stop
        self.opening: asyncio.Future[Result[Started, Refusal]] = loop.create_future()
        """Set once the run has started, or has been refused."""

    def open_with(self, result: Result[Started, Refusal]) -> None:
        if not self.opening.done():
            self.opening.set_result(result)


class RequestRunner:
    def __init__(self, layout: Layout, log: RequestLog) -> None:
        self._layout = layout
        self._loop = asyncio.get_running_loop()
        self._running: set[asyncio.Future[Any]] = set()
        self._memory = Memory()
        self.log = log
        self.stop = Stop()
        self.runs: dict[str, ServedRun] = {}

    async def ask(
        self, request: Request[T], member: Member, stop: Stop | None = None
    ) -> Result[T, Refusal]:
        """It is carried out even if the caller stops waiting. `stop` must be within our own."""
        caller = Caller(lambda _: None, stop or self.stop, "api", member.name)
        return await asyncio.shield(self._perform(request, member, caller))

    def start(
        self, request: Request[Report], member: Member, timeout: float | None = None
    ) -> ServedRun:
        """The run goes on by itself, whatever becomes of the client."""
        served = ServedRun(Stop(timeout, within=self.stop), self._loop)

        def listen(event: Event) -> None:
            if isinstance(event, Started) and not request.changes_nothing:
                self.log.note(member, request.kind, "started", event.workflow_name, event.run_id)
                self._loop.call_soon_threadsafe(self._remember, event, served)
                for preamble in () if event.is_resume else PREAMBLE:
                    served.feed.append(preamble)
            served.feed.append(event)

        def close(done: asyncio.Future[Result[Report, Refusal]]) -> None:
            refusal = None if is_successful(result := done.result()) else result.failure()
            served.feed.close(wire_error(request, refusal) if refusal else None)
            if refusal:
                served.open_with(Failure(refusal))

        caller = Caller(listen, served.stop, "api", member.name)
        self._perform(request, member, caller).add_done_callback(close)
        return served

    async def read(self, reader: Callable[[Ask], T], member: Member, *, is_logged: bool) -> T:
        """Lets it make requests that change nothing, in a thread, over one view of the files."""
        caller = Caller(lambda _: None, self.stop, "api", member.name)

        def work() -> T:
            with open_workspace(self._layout, caller, memory=self._memory) as workspace:

                def ask(request: Request[U]) -> Result[U, Refusal]:
                    assert request.changes_nothing, "a change needs a workspace of its own"
                    result = refusing_on_a_fault(lambda: request.perform(workspace, caller))
                    if is_logged:
                        self.log.answered(member, request, result)
                    return result

                return reader(ask)

        return await asyncio.to_thread(work)

    async def drain(self) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=_SHUTDOWN_SECONDS)

    def _remember(self, started: Started, served: ServedRun) -> None:
        served.open_with(Success(started))
        self.runs.pop(started.run_id, None)
        self.runs[started.run_id] = served
        ended = [each for each, run in self.runs.items() if run.feed.is_closed]
        for each in ended[:-_ENDED_FEEDS_KEPT]:
            del self.runs[each]

    def _perform(
        self, request: Request[T], member: Member, caller: Caller
    ) -> asyncio.Future[Result[T, Refusal]]:
        future: asyncio.Future[Result[T, Refusal]] = self._loop.create_future()

        def work() -> None:
            result: Result[T, Refusal]
            try:
                if member.read_only and not request.changes_nothing:
                    result = Failure(read_only(member, request.kind))
                else:
                    result = perform(request, self._layout, caller)
            except Exception as error:
                traceback.print_exc()
                result = Failure(
                    BadRequest(f"The server met an internal error: {type(error).__name__}")
                )
            self.log.answered(member, request, result)
            with suppress(RuntimeError):  # The server has stopped.
                self._loop.call_soon_threadsafe(future.set_result, result)

        threading.Thread(target=work, daemon=True).start()
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future


def read_only(member: Member, kind: str) -> Refusal:
    return BadRequest(f'The token "{member.name}" is read-only, so {kind} is refused.', "read_only")
