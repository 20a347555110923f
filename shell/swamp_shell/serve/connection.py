"""One client's WebSocket: frames in, frames out."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from swamp_core import limits
from swamp_core.results import is_successful
from swamp_shell.operations.request import Request
from swamp_shell.serve import protocol
from swamp_shell.serve.host import Host, ServedRun
from swamp_shell.serve.pings import keep_pinging
from swamp_shell.serve.protocol import Attach, BadFrame, ClientFrame, ServerFrame, error_frame
from swamp_shell.stop import Stop
from swamp_shell.store.files import describe

_NO_ID = "unknown"


class _Addressed(msgspec.Struct):
    id: str = _NO_ID


class Connection:
    def __init__(self, socket: web.WebSocketResponse, host: Host) -> None:
        self._socket = socket
        self._host = host
        self._answers: dict[str, asyncio.Task[None]] = {}
        self._stops: dict[str, Stop] = {}

    async def serve(self) -> None:
        pinger = asyncio.create_task(keep_pinging(self._socket))
        try:
            async for message in self._socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    await self._take(message.data)
        finally:
            for answer in (pinger, *self._answers.values()):
                answer.cancel()

    async def flush(self, seconds: float) -> None:
        if self._answers:
            await asyncio.wait(self._answers.values(), timeout=seconds)

    async def _take(self, data: str | bytes) -> None:
        request_id = _NO_ID
        try:
            request_id = msgspec.json.decode(data, type=_Addressed).id
            if len(data if isinstance(data, bytes) else data.encode()) > protocol.LARGEST_FRAME:
                raise BadFrame(protocol.TOO_LARGE)
            self._dispatch(msgspec.json.decode(data, type=ClientFrame))
        except (BadFrame, msgspec.DecodeError, UnicodeError) as error:
            await self._send(error_frame(request_id, "invalid_request", str(error)))
        except RecursionError:
            await self._send(error_frame(request_id, "invalid_request", "It nests past the limit."))
        except OSError as error:
            await self._send(error_frame(request_id, "server_error", describe(error)))

    def _dispatch(self, frame: ClientFrame) -> None:
        if frame.type == "cancel":
            if stop := self._stops.get(frame.id):
                stop.cancel(frame.reason)
            return
        if frame.id in self._answers:
            raise BadFrame("A request with this id is still open.")
        if len(self._answers) >= limits.OPEN_REQUESTS:
            raise BadFrame(f"The limit is {limits.OPEN_REQUESTS} open requests on one connection.")
        if frame.type == "run.attach":
            self._answer(frame.id, self._attach(frame.id, msgspec.convert(frame.payload, Attach)))
        elif protocol.is_streamed(request := protocol.request_in(frame)):
            served = self._host.start(request)
            self._stops[frame.id] = served.stop
            self._answer(frame.id, self._stream(frame.id, served, after_seq=0))
        else:
            self._stops[frame.id] = Stop(within=self._host.stop)
            self._answer(frame.id, self._reply(frame, request))

    def _answer(self, request_id: str, work: Coroutine[None, None, ServerFrame]) -> None:
        async def answer() -> None:
            try:
                await self._send(await work)
            finally:
                del self._answers[request_id]
                self._stops.pop(request_id, None)

        self._answers[request_id] = asyncio.create_task(answer())

    async def _reply(self, frame: ClientFrame, request: Request[Any]) -> ServerFrame:
        result = await asyncio.shield(self._host.ask(request, self._stops[frame.id]))
        if is_successful(result):
            return ServerFrame(frame.type, frame.id, payload=result.unwrap())
        return ServerFrame("error", frame.id, error=protocol.wire_error(request, result.failure()))

    async def _attach(self, request_id: str, attach: Attach) -> ServerFrame:
        served = self._host.runs.get(attach.run_id)
        if served is None:
            message = "This server has no live or recent run with that id; see its history instead."
            return error_frame(request_id, "not_found", message)
        self._stops[request_id] = served.stop
        await self._send(ServerFrame("run.attached", request_id, payload={"runId": attach.run_id}))
        return await self._stream(request_id, served, attach.after_seq)

    async def _stream(self, request_id: str, served: ServedRun, after_seq: int) -> ServerFrame:
        feed = served.feed
        async for event in feed.events(after_seq):
            await self._send(ServerFrame("event", request_id, event=msgspec.Raw(event)))
        return ServerFrame("error" if feed.error else "done", request_id, error=feed.error)

    async def _send(self, frame: ServerFrame) -> None:
        """Waits while the client is not reading. If it has gone, `serve` is about to notice."""
        with suppress(ConnectionError):
            await self._socket.send_frame(msgspec.json.encode(frame), WSMsgType.TEXT)
