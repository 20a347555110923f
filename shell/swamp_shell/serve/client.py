"""`--server`: sends a request, and turns the frames back into the same events and replies."""

from __future__ import annotations

import asyncio
import ssl
import uuid
from contextlib import suppress
from typing import Any, TypeVar, cast

import aiohttp
import msgspec
from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Explanation, to_follow, to_list_runs
from swamp_core.advice.next_action import advice_from_a_view
from swamp_core.values import Document, as_text, mapping_at
from swamp_shell.events import Event, Report, Started
from swamp_shell.operations.request import Caller, Request
from swamp_shell.serve import protocol
from swamp_shell.serve.address import Address
from swamp_shell.serve.pings import keep_pinging
from swamp_shell.serve.protocol import ClientFrame, ServerFrame
from swamp_shell.serve.unreachable import why_unreachable

T = TypeVar("T")

_CONNECT_SECONDS = 15
_HEARTBEAT_SECONDS = 60
_POLL_SECONDS = 0.05
_CANCEL_SECONDS = 8
_CLOSE_SECONDS = 1


def send(address: Address, request: Request[T], caller: Caller) -> Result[T, Explanation]:
    exchange = _Exchange(request, caller)
    if len(exchange.frame) > protocol.LARGEST_FRAME:
        return Failure(Explanation(protocol.TOO_LARGE, code="invalid_request"))
    try:
        trust = ssl.create_default_context(cafile=address.ca_cert) if address.is_secure else True
    except OSError as error:
        why = f"--ca-cert {address.ca_cert} cannot be used: {error.strerror}"
        return Failure(Explanation(why, code="bad_argument"))
    try:
        return cast(Result[T, Explanation], asyncio.run(exchange.over(address, trust)))
    except (aiohttp.ClientError, OSError) as error:
        if exchange.is_sent:
            return Failure(exchange.lost())
        return Failure(Explanation(why_unreachable(address, error), code="server_unreachable"))
    except (msgspec.DecodeError, UnicodeError) as error:
        return Failure(exchange.not_understood(str(error)))


class _Exchange:
    def __init__(self, request: Request[Any], caller: Caller) -> None:
        self.request = request
        self.caller = caller
        self.id = str(uuid.uuid4())
        self.frame = msgspec.json.encode(protocol.frame_for(request, self.id))
        self.is_sent = False
        self.run_id: str | None = None
        self.report: Report | None = None
        self.bad_ending: Explanation | None = None

    async def over(
        self, address: Address, trust: ssl.SSLContext | bool
    ) -> Result[Any, Explanation]:
        headers = {"Authorization": f"Bearer {address.token}"} if address.token else {}
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_CONNECT_SECONDS)) as http,
            http.ws_connect(
                address.url,
                headers=headers,
                ssl=trust,
                max_msg_size=0,
                heartbeat=_HEARTBEAT_SECONDS,
                timeout=aiohttp.ClientWSTimeout(ws_close=_CLOSE_SECONDS),
            ) as socket,
        ):
            if self.caller.stop.request:
                return Failure(Explanation("Stopped before the request was sent.", code="stopped"))
            self.is_sent = True
            await socket.send_str(self.frame.decode())
            reader = asyncio.create_task(self._read(socket))
            watcher = asyncio.create_task(self._relay_stop(socket))
            pinger = asyncio.create_task(keep_pinging(socket))
            await asyncio.wait([reader, watcher], return_when=asyncio.FIRST_COMPLETED)
            answer = reader.result() if reader.done() else Failure(watcher.result())
            for task in (reader, watcher, pinger):
                task.cancel()
            return answer

    def lost(self) -> Explanation:
        if self.bad_ending:
            return self.bad_ending
        if self.run_id is None:
            return self._unsure(
                "The connection was lost before the server answered. The request may have been "
                "carried out, so look before you repeat it.",
                "connection_lost",
            )
        return self._unsure(
            f"The connection was lost. Run {self.run_id} goes on, unless the server has stopped.",
            "connection_lost",
        )

    def not_understood(self, why: str) -> Explanation:
        return self._unsure(f"The server's answer could not be understood: {why}", "bad_answer")

    def _unsure(self, message: str, code: str) -> Explanation:
        return Explanation(
            message, (to_follow(self.run_id) if self.run_id else to_list_runs(),), code
        )

    async def _read(self, socket: aiohttp.ClientWebSocketResponse) -> Result[Any, Explanation]:
        async for message in socket:
            if message.type is aiohttp.WSMsgType.TEXT and (answer := self._take(message.data)):
                return answer
        return Failure(self.lost())

    async def _relay_stop(self, socket: aiohttp.ClientWebSocketResponse) -> Explanation:
        """Ctrl-C and `--timeout` cancel the run. Any other way of leaving lets it go on."""
        while (stop := self.caller.stop.request) is None:
            await asyncio.sleep(_POLL_SECONDS)
        if not stop.is_cancel:
            return self.lost()
        frame = msgspec.json.encode(ClientFrame("cancel", self.id, reason=stop.reason)).decode()
        with suppress(aiohttp.ClientError, OSError):
            async with asyncio.timeout(_CANCEL_SECONDS):
                await socket.send_str(frame)
                while not ((again := self.caller.stop.insistent) and again.is_cancel):
                    await asyncio.sleep(_POLL_SECONDS)
                await socket.send_str(frame)  # That stops the finally jobs too.
                await asyncio.Event().wait()  # The reader ends the exchange if the server answers.
        return self._unsure(
            f"The server was asked to cancel ({stop.reason}), and has not said that it did.",
            "cancel_unconfirmed",
        )

    def _take(self, text: str) -> Result[Any, Explanation] | None:
        frame = msgspec.json.decode(text, type=ServerFrame)
        if frame.error:
            error = frame.error
            return Failure(error.explanation or Explanation(error.message, code=error.code))
        if frame.type == "event":
            self._hear(frame.event)
        elif frame.type == "done":
            if self.report:
                return Success(_with_retry_line(self.report))
            return Failure(self.bad_ending or self.not_understood("it ended with no result"))
        elif not protocol.is_streamed(self.request):
            return Success(msgspec.convert(frame.payload, protocol.reply_type(type(self.request))))
        return None

    def _hear(self, encoded: object) -> None:
        try:
            event = cast(Event, msgspec.convert(encoded, Event))
        except msgspec.ValidationError as error:
            self._note_if_an_ending(encoded if isinstance(encoded, dict) else {}, error)
            return
        if isinstance(event, Started):
            self.run_id = event.run_id
        elif isinstance(event, Report):
            self.report = event
        self.caller.listener(event)

    def _note_if_an_ending(self, event: Document, error: Exception) -> None:
        """swamp's server also has events for what we do not have, which are passed over."""
        if (kind := event.get("kind")) == "error":
            details = mapping_at(event, "error")
            message = details.get("message") or event.get("error") or event.get("message") or event
            self.bad_ending = Explanation(
                as_text(message), code=as_text(details.get("code")) or "error"
            )
        elif kind in ("completed", "suspended", "cancelled"):
            self.bad_ending = self.not_understood(f'in its event "{kind}": {error}')


def _with_retry_line(report: Report) -> Report:
    return report if report.advice else replace(report, advice=advice_from_a_view(report.run))
