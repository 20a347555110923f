"""The dashboard's routes, and its door: sign-in, the check of a POST's origin, and headers."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

from aiohttp import web
from msgspec.structs import replace
from multidict import MultiDict
from returns.result import Result

from swamp_core.advice.wording import explain
from swamp_core.refusals import Refusal, RunNotFound, UnknownStep, UnknownWorkflow
from swamp_core.results import is_successful, or_none
from swamp_shell.operations.authoring import SearchWorkflows
from swamp_shell.operations.overview import GetOutline
from swamp_shell.serve.dashboard import actions, pages, planning
from swamp_shell.serve.dashboard.actions import Action
from swamp_shell.serve.dashboard.addresses import HOME
from swamp_shell.serve.dashboard.refreshing import Refresher
from swamp_shell.serve.dashboard.rendering import html_of
from swamp_shell.serve.dashboard.sessions import SESSION_SECONDS, Sessions
from swamp_shell.serve.dashboard.visit import Page, Visit
from swamp_shell.serve.request_runner import Ask, RequestRunner
from swamp_shell.serve.tokens import Member, Tokens
from swamp_shell.store.files import describe

Screen: TypeAlias = Callable[[Visit, Ask], Result[Page, Refusal]]

_ON_A_RUN: dict[str, Action] = {
    "approve": actions.approve,
    "reject": actions.reject,
    "cancel": actions.cancel,
}
# A form posts to its own screen, and its button says what to do.
_SCREENS: dict[str, tuple[Screen, dict[str, Action]]] = {
    "": (pages.runs, {}),
    "/": (pages.runs, {}),
    "/runs/{run}": (pages.run, _ON_A_RUN),
    "/runs/{run}/attempts": (pages.attempts, {}),
    "/runs/{run}/log": (pages.log, {}),
    "/runs/{run}/steps": (pages.steps, {}),
    "/runs/{run}/step": (pages.step, {}),
    "/runs/{run}/plan": (planning.plan, {"resume": actions.resume}),
    "/workflows": (pages.workflows, {}),
    "/workflow": (pages.workflow, {"start": actions.start}),
    "/{elsewhere:.*}": (pages.nothing, {}),
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_REFRESH = "X-Drawn-Since"


class Dashboard:
    def __init__(self, runner: RequestRunner, tokens: Tokens) -> None:
        self._runner = runner
        self._tokens = tokens
        self._sessions = Sessions(tokens)
        self._refresher = Refresher()
        self._warming: asyncio.Task[None] | None = None

    def application(self) -> web.Application:
        application = web.Application()
        application.on_response_prepare.append(_add_headers)
        application.on_startup.append(self._warm_up)
        application.router.add_static("/static", Path(__file__).with_name("static"))
        for path, (screen, its_actions) in _SCREENS.items():
            handler = partial(self._handle, screen, its_actions)
            application.add_routes([web.get(path, handler), web.post(path, handler)])
        return application

    async def _warm_up(self, _: web.Application) -> None:
        """Parses the workflows in the background, so that the first page need not."""

        def read_all(ask: Ask) -> None:
            found = or_none(ask(SearchWorkflows()))
            for entry in found.data.results if found else ():
                ask(GetOutline(entry.id))

        self._warming = asyncio.create_task(
            self._runner.read(read_all, Member(None, ""), is_logged=False)
        )

    async def _handle(
        self, screen: Screen, its_actions: Mapping[str, Action], request: web.Request
    ) -> web.StreamResponse:
        try:
            if request.method == "POST" and not _is_from_our_origin(request):
                self._runner.log.note(None, "dashboard", "refused:other_origin")
                return _notice("That request came from another site, so nothing was done.", 403)
            form = await _form_of(request)
            if "token" in form:
                return self._sign_in(request, form["token"])
            cookie = request.cookies.get(_cookie_name(request), "")
            if form.get("do") == "sign-out":
                self._sessions.end(cookie)
                return _go_to(HOME)
            if (member := self._sessions.member_of(cookie)) is None:
                is_a_page = request.method != "POST" and _REFRESH not in request.headers
                why = None if is_a_page else "You are not signed in, so nothing was done."
                return _page(html_of("sign_in", why=why), 200 if is_a_page else 401)
        except OSError as error:
            return _notice(describe(error), 500)
        visit = Visit(request.match_info.get("run", ""), request.query, form)
        if action := its_actions.get(form.get("do", "")):
            if is_successful(done := await action(visit, self._runner, member)):
                return _go_to(done.unwrap())
            visit = replace(visit, refusal=explain(done.failure()))
        if request.method == "GET" and _REFRESH in request.headers:
            return await self._refresh(screen, visit, member, request)
        draw = partial(_drawn, screen, visit, member, _origin_of(request))
        html, status, _ = await self._runner.read(draw, member, is_logged=True)
        return _page(html, status)

    def _sign_in(self, request: web.Request, token: str) -> web.Response:
        member = self._tokens.holder_of(token.strip())
        self._runner.log.note(
            member, "dashboard.sign-in", "ok" if member else "refused:unauthorized"
        )
        if member is None:
            return _page(html_of("sign_in", why="That token is not valid here."), 401)
        response = _go_to(request.raw_path)
        response.set_cookie(
            _cookie_name(request),
            self._sessions.begin(member),
            max_age=SESSION_SECONDS,
            path=HOME,
            secure=request.secure or request.headers.get("Origin", "").startswith("https:"),
            httponly=True,
            samesite="Lax",  # So that a link in an alert opens the run.
        )
        return response

    async def _refresh(
        self, screen: Screen, visit: Visit, member: Member, request: web.Request
    ) -> web.Response:
        async def draw() -> tuple[str, float]:
            anyone = Member(None, "", member.read_only)
            drawing = partial(_drawn, screen, visit, anyone, _origin_of(request))
            html, _, cost = await self._runner.read(drawing, member, is_logged=False)
            return html, cost

        text = request.headers[_REFRESH]
        since = int(text) / 1000 if text.isascii() and text.isdecimal() and len(text) < 20 else 0
        page = request.raw_path, _origin_of(request), member.read_only
        html = await self._refresher.newer_than(since, page, draw)
        return web.Response(status=204) if html is None else _page(html)


def _drawn(
    screen: Screen, visit: Visit, member: Member, origin: str, ask: Ask
) -> tuple[str, int, float]:
    """The HTML, its status, and the processor time that it took."""
    began, drawn_at = time.thread_time(), math.ceil(time.time() * 1000)
    result, status = screen(visit, ask), 409 if visit.refusal else 200
    if is_successful(result):
        page = result.unwrap()
    else:
        is_absent = isinstance(result.failure(), RunNotFound | UnknownWorkflow | UnknownStep)
        status = 404 if is_absent or screen is pages.nothing else 409
        page = Page("refused", {"explanation": explain(result.failure())}, is_live=False)
    html = html_of(
        page.template,
        **page.values,
        member=member,
        form=visit.form,
        refusal=visit.refusal,
        target=("--server", origin),
        drawn_at=drawn_at if page.is_live else None,
    )
    return html, status, time.thread_time() - began


async def _form_of(request: web.Request) -> MultiDict[str]:
    try:
        posted = await request.post()
    except ValueError:
        raise web.HTTPBadRequest(text="The form could not be read.") from None
    return MultiDict((name, value) for name, value in posted.items() if isinstance(value, str))


def _is_from_our_origin(request: web.Request) -> bool:
    """The browser's own word comes first, since a proxy may have rewritten `Host`."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return request.headers.get("Origin", "").partition("://")[2] == request.host


def _origin_of(request: web.Request) -> str:
    """As `--server` takes it. Off loopback there is TLS, if only at a proxy."""
    is_plain = not request.secure and request.host.startswith(("127.", "localhost", "[::1]"))
    return f"{'ws' if is_plain else 'wss'}://{request.host}"


def _cookie_name(request: web.Request) -> str:
    """Cookies take no account of ports, and one host may serve several repositories."""
    port = request.host.rpartition(":")[2]
    return f"swamp-{port}" if port.isascii() and port.isdecimal() else "swamp"


def _page(html: str, status: int = 200) -> web.Response:
    body = html.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")


def _notice(message: str, status: int) -> web.Response:
    return _page(html_of("notice", message=message), status)


def _go_to(address: str) -> web.Response:
    return web.Response(status=303, headers={"Location": address})


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    is_static = request.path.startswith(f"{HOME}/static/")
    response.headers.update({**_HEADERS, "Cache-Control": "no-cache" if is_static else "no-store"})
