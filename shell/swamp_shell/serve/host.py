"""Performs requests for the server, each in a thread, and remembers the runs to attach to."""

from __future__ import annotations

import asyncio
import threading
import traceback
from contextlib import suppress
from typing import Any, TypeVar

from returns.result import Failure, Result

from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import is_successful
from swamp_shell.events import Event, Started
from swamp_shell.operations.request import Caller, Request, perform
from swamp_shell.serve.feed import Feed
from swamp_shell.serve.protocol import PREAMBLE, wire_error
from swamp_shell.stop import Stop
from swamp_shell.store.layout import Layout

T = TypeVar("T")

_ENDED_FEEDS_KEPT = 50
_SHUTDOWN_SECONDS = 10


class ServedRun:
    def __init__(self, stop: Stop) -> None:
        self.feed = Feed()
        self.stop = stop


class Host:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._loop = asyncio.get_running_loop()
        self._running: set[asyncio.Future[Any]] = set()
        self.stop = Stop()
        self.runs: dict[str, ServedRun] = {}

    def ask(
        self, request: Request[T], stop: Stop | None = None
    ) -> asyncio.Future[Result[T, Refusal]]:
        """`stop` must be within the host's."""
        return self._in_thread(request, Caller(lambda _: None, stop or self.stop, "api"))

    def start(self, request: Request[Any]) -> ServedRun:
        """The run goes on by itself, whatever becomes of the client."""
        served = ServedRun(Stop(within=self.stop))

        def listen(event: Event) -> None:
            if isinstance(event, Started):
                self._loop.call_soon_threadsafe(self._remember, event.run_id, served)
                for preamble in () if event.is_resume else PREAMBLE:
                    served.feed.append(preamble)
            served.feed.append(event)

        def close(done: asyncio.Future[Result[Any, Refusal]]) -> None:
            result = done.result()
            served.feed.close(
                None if is_successful(result) else wire_error(request, result.failure())
            )

        self._in_thread(request, Caller(listen, served.stop, "api")).add_done_callback(close)
        return served

    async def drain(self) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=_SHUTDOWN_SECONDS)

    def _remember(self, run_id: str, served: ServedRun) -> None:
        self.runs.pop(run_id, None)
        self.runs[run_id] = served
        ended = [each for each, run in self.runs.items() if run.feed.is_closed]
        for each in ended[:-_ENDED_FEEDS_KEPT]:
            del self.runs[each]

    def _in_thread(self, request: Request[T], caller: Caller) -> asyncio.Future[Result[T, Refusal]]:
        future: asyncio.Future[Result[T, Refusal]] = self._loop.create_future()

        def work() -> None:
            result: Result[T, Refusal]
            try:
                result = perform(request, self._layout, caller)
            except Exception as error:
                traceback.print_exc()
                result = Failure(
                    BadRequest(f"The server met an internal error: {type(error).__name__}")
                )
            with suppress(RuntimeError):  # The server has stopped.
                self._loop.call_soon_threadsafe(future.set_result, result)

        threading.Thread(target=work, daemon=True).start()
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future
