"""One client's WebSocket: frames in, frames out."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from swamp_core import limits
from swamp_core.advice.wording import explain
from swamp_shell.operations.detach import Detach, detached
from swamp_shell.operations.request import Request
from swamp_shell.serve import protocol
from swamp_shell.serve.pings import keep_pinging
from swamp_shell.serve.protocol import Attach, BadFrame, ClientFrame, ServerFrame, error_frame
from swamp_shell.serve.request_runner import RequestRunner, ServedRun, read_only
from swamp_shell.serve.tokens import Member, Tokens
from swamp_shell.stop import Stop
from swamp_shell.store.files import describe

_NO_ID = "unknown"
_REVOCATION_POLL_SECONDS = 0.2


class _Addressed(msgspec.Struct):
    id: str = _NO_ID
    type: object = ""


class Connection:
    def __init__(
        self, socket: web.WebSocketResponse, runner: RequestRunner, member: Member, tokens: Tokens
    ) -> None:
        self._socket = socket
        self._runner = runner
        self._member = member
        self._tokens = tokens
        self._answers: dict[str, asyncio.Task[None]] = {}
        self._stops: dict[str, Stop] = {}
        """Of the open requests that a `cancel` frame may stop."""
        self._watches: set[str] = set()

    async def serve(self) -> None:
        chores = [keep_pinging(self._socket), self._close_once_revoked()]
        tasks = list(map(asyncio.create_task, chores))
        try:
            async for message in self._socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    await self._take(message.data)
        finally:
            for task in (*tasks, *self._answers.values()):
                task.cancel()

    @property
    def _is_revoked(self) -> bool:
        return self._tokens.current(self._member.name, self._member.digest) is None

    async def _close_once_revoked(self) -> None:
        """The runs that it has started go on."""
        while self._member.name and not self._socket.closed:
            await asyncio.sleep(_REVOCATION_POLL_SECONDS)
            with suppress(OSError):
                if self._is_revoked:
                    await self._dismiss(*self._answers)

    async def _dismiss(self, *request_ids: str) -> None:
        for answer in self._answers.values():
            answer.cancel()
        message = f'The token "{self._member.name}" has been revoked.'
        for request_id in request_ids:
            await self._send(error_frame(request_id, "unauthorized", message))
        await self._socket.close(code=WSCloseCode.POLICY_VIOLATION)

    async def flush(self, seconds: float) -> None:
        if self._answers:
            await asyncio.wait(self._answers.values(), timeout=seconds)

    async def _take(self, data: str | bytes) -> None:
        request_id, kind = _NO_ID, ""
        try:
            addressed = msgspec.json.decode(data, type=_Addressed)
            request_id, kind = (
                addressed.id,
                addressed.type if isinstance(addressed.type, str) else "",
            )
            if self._is_revoked:
                self._runner.log.note(self._member, kind, "refused:unauthorized")
                return await self._dismiss(*{*self._answers, request_id})
            if len(data if isinstance(data, bytes) else data.encode()) > protocol.LARGEST_FRAME:
                raise BadFrame(protocol.TOO_LARGE)
            return await self._dispatch(msgspec.json.decode(data, type=ClientFrame))
        except (BadFrame, msgspec.DecodeError, UnicodeError) as error:
            code, message = "invalid_request", str(error)
        except RecursionError:
            code, message = "invalid_request", "It nests past the limit."
        except OSError as error:
            code, message = "server_error", describe(error)
        self._runner.log.note(self._member, kind, f"refused:{code}")
        return await self._send(error_frame(request_id, code, message))

    async def _dispatch(self, frame: ClientFrame) -> None:
        if frame.type == "cancel":
            return await self._cancel(frame)
        if frame.id in self._answers:
            raise BadFrame("A request with this id is still open.")
        if len(self._answers) >= limits.OPEN_REQUESTS:
            raise BadFrame(f"The limit is {limits.OPEN_REQUESTS} open requests on one connection.")
        if frame.type == "run.attach":
            self._answer(frame.id, self._attach(frame.id, msgspec.convert(frame.payload, Attach)))
        elif isinstance(request := protocol.request_in(frame), Detach):
            inner = protocol.request_to_detach(request)
            served = self._runner.start(inner, self._member, request.timeout)
            self._answer(frame.id, self._detached(frame, inner, served))
        elif protocol.is_streamed(request):
            served = self._runner.start(request, self._member)
            self._stops[frame.id] = served.stop
            self._watches |= {frame.id} if request.changes_nothing else set()
            self._answer(frame.id, self._stream(frame.id, served, after_seq=0))
        else:
            self._stops[frame.id] = Stop(within=self._runner.stop)
            self._answer(frame.id, self._reply(frame, request))
        return None

    async def _cancel(self, frame: ClientFrame) -> None:
        if (stop := self._stops.get(frame.id)) is None:
            return
        is_allowed = frame.id in self._watches or not self._member.read_only
        self._runner.log.note(self._member, frame.type, "ok" if is_allowed else "refused:read_only")
        if is_allowed:
            stop.cancel(frame.reason, self._member.name)
        else:
            message = explain(read_only(self._member, frame.type)).message
            await self._send(error_frame(frame.id, "read_only", message))

    def _answer(self, request_id: str, work: Coroutine[None, None, ServerFrame]) -> None:
        async def answer() -> None:
            await self._send(await work)

        def forget(_: object) -> None:
            del self._answers[request_id]
            if (stop := self._stops.pop(request_id, None)) and request_id in self._watches:
                stop.cancel()
            self._watches.discard(request_id)

        self._answers[request_id] = asyncio.create_task(answer())
        self._answers[request_id].add_done_callback(forget)

    async def _reply(self, frame: ClientFrame, request: Request[Any]) -> ServerFrame:
        result = await self._runner.ask(request, self._member, self._stops[frame.id])
        return protocol.reply_frame(frame, request, result)

    async def _detached(
        self, frame: ClientFrame, request: Request[Any], served: ServedRun
    ) -> ServerFrame:
        opening = await asyncio.shield(served.opening)
        return protocol.reply_frame(frame, request, opening.map(detached))

    async def _attach(self, request_id: str, attach: Attach) -> ServerFrame:
        served = self._runner.runs.get(attach.run_id)
        outcome = "ok" if served else "refused:not_found"
        self._runner.log.note(self._member, "run.attach", outcome, run=attach.run_id)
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
