"""`--server`: sends a request, and turns the frames back into the same events and replies."""

import asyncio
import ssl
import uuid
from contextlib import suppress
from typing import Any, TypeVar, cast

import aiohttp
import msgspec
from returns.result import Failure, Result, Success

from swamp_core.advice.command import to_follow, to_list_runs, to_retry
from swamp_core.advice.wording import Explanation
from swamp_core.run.record import RunRef
from swamp_shell.events import Event, Report, Started
from swamp_shell.operations.request import Caller, Request
from swamp_shell.serve import protocol
from swamp_shell.serve.address import Address
from swamp_shell.serve.protocol import ClientFrame, ServerFrame

T = TypeVar("T")

_CONNECT_SECONDS = 15
_HEARTBEAT_SECONDS = 60
_POLL_SECONDS = 0.05


def send(address: Address, request: Request[T], caller: Caller) -> Result[T, Explanation]:
    exchange = _Exchange(request, caller)
    if len(exchange.frame) > protocol.LARGEST_FRAME:
        return Failure(Explanation(protocol.TOO_LARGE))
    try:
        trust = ssl.create_default_context(cafile=address.ca_cert) if address.is_secure else True
    except OSError as error:
        return Failure(Explanation(f"--ca-cert {address.ca_cert} cannot be used: {error.strerror}"))
    try:
        return cast(Result[T, Explanation], asyncio.run(exchange.over(address, trust)))
    except (aiohttp.ClientError, OSError) as error:
        return Failure(exchange.lost() if exchange.is_sent else _unreachable(address, error))
    except (msgspec.DecodeError, UnicodeError) as error:
        return Failure(Explanation(f"The server's answer could not be understood: {error}"))


class _Exchange:
    def __init__(self, request: Request[Any], caller: Caller) -> None:
        self.request = request
        self.caller = caller
        self.id = str(uuid.uuid4())
        self.frame = msgspec.json.encode(protocol.frame_for(request, self.id))
        self.is_sent = False
        self.run_id: str | None = None
        self.report: Report | None = None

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
            ) as socket,
        ):
            if self.caller.stop.request:
                return Failure(Explanation("Stopped before the request was sent."))
            self.is_sent = True
            await socket.send_str(self.frame.decode())
            watcher = asyncio.create_task(self._relay_stop(socket))
            try:
                async for message in socket:
                    if message.type is aiohttp.WSMsgType.TEXT and (
                        answer := self._take(message.data)
                    ):
                        return answer
            finally:
                watcher.cancel()
        return Failure(self.lost())

    def lost(self) -> Explanation:
        if self.run_id is None:
            return Explanation(
                "The connection was lost before the server answered. The request may have been "
                "carried out, so look before you repeat it.",
                (to_list_runs(),),
            )
        return Explanation(
            f"The connection was lost. Run {self.run_id} goes on, unless the server has stopped.",
            (to_follow(self.run_id),),
        )

    async def _relay_stop(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        """Ctrl-C and `--timeout` cancel the run. Any other way of leaving lets it go on."""
        while (stop := self.caller.stop.request) is None:
            await asyncio.sleep(_POLL_SECONDS)
        with suppress(aiohttp.ClientError, OSError):
            if stop.is_cancel:
                frame = ClientFrame("cancel", self.id, reason=stop.reason)
                await socket.send_str(msgspec.json.encode(frame).decode())
            else:
                await socket.close()

    def _take(self, text: str) -> Result[Any, Explanation] | None:
        frame = msgspec.json.decode(text, type=ServerFrame)
        if frame.error:
            return Failure(frame.error.explanation or Explanation(frame.error.message))
        if frame.type == "event":
            self._hear(frame.event)
        elif frame.type == "done":
            return Success(_with_retry_line(self.report)) if self.report else Failure(self.lost())
        elif not protocol.is_streamed(self.request):
            return Success(msgspec.convert(frame.payload, protocol.reply_type(type(self.request))))
        return None

    def _hear(self, encoded: object) -> None:
        try:
            event = cast(Event, msgspec.convert(encoded, Event))
        except msgspec.ValidationError:
            return  # swamp's server has events for what we do not have, such as reports.
        if isinstance(event, Started):
            self.run_id = event.run_id
        elif isinstance(event, Report):
            self.report = event
        self.caller.listener(event)


def _with_retry_line(report: Report) -> Report:
    """swamp's own server sends no advice."""
    run = report.run
    if report.advice or run.status != "failed":
        return report
    retry = to_retry(RunRef(run.workflow_id, run.workflow_name, run.id))
    return msgspec.structs.replace(report, advice=(retry,))


def _unreachable(address: Address, error: Exception) -> Explanation:
    server = f"The server at {address.url}"
    match error:
        case aiohttp.WSServerHandshakeError(status=401 | 403):
            problem = "refused the token" if address.token else "needs a token"
            return Explanation(f"{server} {problem}. Give it with --token or SWAMP_SERVER_TOKEN.")
        case aiohttp.WSServerHandshakeError(status=status):
            return Explanation(f"{server} answered HTTP {status}, and not as a swamp server.")
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            reason = getattr(cause, "verify_message", cause)
            return Explanation(
                f"{server} has a certificate that is not trusted: {reason}. "
                "If it is yours, give its authority with --ca-cert or SWAMP_CA_CERT."
            )
        case aiohttp.ClientSSLError() | aiohttp.ServerDisconnectedError():
            other = "ws://" if address.is_secure else "wss://"
            return Explanation(f"{server} broke off the handshake. Does it speak {other}?")
        case _:
            detail = getattr(error, "strerror", None) or str(error) or "it did not answer in time"
            return Explanation(
                f"{server} cannot be reached ({detail}). Is swamp serve running there?"
            )
