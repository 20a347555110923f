"""`swamp serve`: the HTTP routes, the token check, and starting and stopping."""

from __future__ import annotations

import asyncio
import re
import signal
from collections.abc import Callable
from contextlib import closing
from contextvars import ContextVar

from aiohttp import web
from aiohttp.typedefs import Handler
from returns.result import Failure, Result, Success

from swamp_core.advice.wording import explain
from swamp_core.definition.fields import UUID
from swamp_core.refusals import BadRequest, Refusal, RunClosed, RunNotFound, WrongStatus
from swamp_core.results import is_successful
from swamp_core.values import Value
from swamp_shell.operations.cancel import Cancel, Cancellation
from swamp_shell.operations.request import Reply
from swamp_shell.serve.connection import Connection
from swamp_shell.serve.dashboard.addresses import HOME
from swamp_shell.serve.dashboard.app import Dashboard
from swamp_shell.serve.protocol import LARGEST_FRAME
from swamp_shell.serve.request_log import RequestLog
from swamp_shell.serve.request_runner import RequestRunner
from swamp_shell.serve.settings import Settings
from swamp_shell.serve.tokens import Member, Tokens
from swamp_shell.stop import heeded_signals
from swamp_shell.store.layout import Layout

_HEALTH = "/health"
_FAREWELL_SECONDS = 1.0
_MEMBER: ContextVar[Member] = ContextVar("member")


class Listening(Value):
    url: str
    dashboard: str
    token_file: str | None = None


def serve(
    layout: Layout, settings: Settings, announce: Callable[[Listening], None]
) -> Result[None, Refusal]:
    """Returns once a signal has stopped the server."""
    with closing(RequestLog()) as log:
        return asyncio.run(_serve(layout, settings, log, announce))


async def _serve(
    layout: Layout, settings: Settings, log: RequestLog, announce: Callable[[Listening], None]
) -> Result[None, Refusal]:
    runner = RequestRunner(layout, log)
    routes = _Routes(runner, Tokens(layout, settings.token))
    stopping = _stop_on_signals(runner)
    app_runner = web.AppRunner(
        routes.application(), access_log=None, shutdown_timeout=_FAREWELL_SECONDS / 4
    )
    await app_runner.setup()
    try:
        site = web.TCPSite(app_runner, settings.host, settings.port, ssl_context=settings.tls)
        try:
            await site.start()
        except OSError as error:
            where = f"{settings.host}:{settings.port}"
            return Failure(BadRequest(f"The server cannot listen on {where}: {error.strerror}"))
        name = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"{'wss' if settings.tls else 'ws'}://{name}:{app_runner.addresses[0][1]}"
        announce(Listening(url, f"http{url.removeprefix('ws')}{HOME}", settings.token_file))
        await stopping.wait()
        await site.stop()
        await runner.drain()
        await asyncio.gather(*(each.flush(_FAREWELL_SECONDS) for each in routes.connections))
    finally:
        await app_runner.cleanup()
    return Success(None)


def _stop_on_signals(runner: RequestRunner) -> asyncio.Event:
    stopping = asyncio.Event()

    def stop(number: signal.Signals) -> None:
        if number == signal.SIGINT:
            runner.stop.cancel("Ctrl-C on the server")
        else:
            runner.stop.interrupt()
        stopping.set()

    for number in heeded_signals():
        asyncio.get_running_loop().add_signal_handler(number, stop, number)
    return stopping


class _Routes:
    def __init__(self, runner: RequestRunner, tokens: Tokens) -> None:
        self._runner = runner
        self._tokens = tokens
        self.connections: set[Connection] = set()

    def application(self) -> web.Application:
        application = web.Application(middlewares=[self._require_token])
        application.router.add_get(_HEALTH, self._health)
        application.router.add_get("/", self._socket)
        application.router.add_post("/api/v1/cancel/workflow-run/{id}", self._cancel)
        application.add_subapp(HOME, Dashboard(self._runner, self._tokens).application())
        return application

    @web.middleware
    async def _require_token(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """The dashboard has a sign-in of its own, which opens nothing else."""
        if request.path == _HEALTH or len(request.match_info.apps) > 1:
            return await handler(request)
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (member := self._tokens.holder_of(offered.strip())):
            _MEMBER.set(member)
            return await handler(request)
        self._runner.log.note(None, "connect", "refused:unauthorized")
        body = {"error": "A valid token is required."}
        return web.json_response(body, status=401, headers={"WWW-Authenticate": "Bearer"})

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        # A frame somewhat past the limit is still read, so that it can be refused in words.
        socket = web.WebSocketResponse(max_msg_size=2 * LARGEST_FRAME, compress=False)
        await socket.prepare(request)
        connection = Connection(socket, self._runner, _MEMBER.get(), self._tokens)
        self.connections.add(connection)
        try:
            await connection.serve()
        finally:
            self.connections.remove(connection)
        return socket

    async def _cancel(self, request: web.Request) -> web.Response:
        run_id, member = request.match_info["id"], _MEMBER.get()
        result: Result[Reply[Cancellation], Refusal] = Failure(RunNotFound(run_id))
        # A prefix is for people; a program gives the whole id.
        if re.fullmatch(UUID, run_id) or member.read_only:
            result = await self._runner.ask(Cancel(run_id=run_id), member)
        if is_successful(result):
            return web.json_response(
                {"status": "cancelled", "executionType": "workflow-run", "executionId": run_id}
            )
        message = explain(result.failure()).message
        if isinstance(result.failure(), RunNotFound | WrongStatus | RunClosed):
            return web.json_response({"status": "not_found", "message": message}, status=404)
        status = 403 if member.read_only else 409
        return web.json_response({"status": "not_cancelled", "message": message}, status=status)
