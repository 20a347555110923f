"""One command's way to the engine, here or through a server, and its way to the terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeVar

import typer
from returns.result import Result

from swamp_core.advice.command import Advice, Explanation
from swamp_core.advice.wording import explain
from swamp_core.refusals import Refusal
from swamp_core.results import is_successful
from swamp_core.secrecy.kinds import redactor_for
from swamp_core.secrecy.redactor import Redactor
from swamp_shell.cli.terminal import Channel, Terminal
from swamp_shell.operations.request import Caller, Reply, Request, perform
from swamp_shell.stop import Stop
from swamp_shell.store.discovery import REPOSITORY_VARIABLE, find_repository
from swamp_shell.store.faults import refusing_on_a_fault
from swamp_shell.store.layout import Layout
from swamp_shell.text import printable
from swamp_shell.workspace import TOKEN_VARIABLE

if TYPE_CHECKING:
    from swamp_shell.serve.address import Address

T = TypeVar("T")
LogLevel = Literal["trace", "debug", "info", "warning", "error", "fatal"]


class Invocation(typer.Context):
    def set_up(
        self,
        *,
        json: bool,
        quiet: bool,
        no_color: bool,
        log: bool,
        verbose: bool,
        log_level: LogLevel,
        repo_dir: str | None,
        skips: dict[str, Any],
        server: str | None = None,
        token: str | None = None,
        ca_cert: str | None = None,
        may_be_remote: bool = False,
    ) -> None:
        self.is_json = json
        self.is_quiet = quiet or log_level in ("warning", "error", "fatal")
        self.is_verbose = verbose or log_level in ("trace", "debug")
        self.skips = skips
        """The fields of Skips that the options set."""
        self.wants_plain_lines = log
        self.terminal = Terminal(allows_colour=not no_color)
        self.out = self.terminal.out
        self.repo_dir = repo_dir or os.environ.get(REPOSITORY_VARIABLE)
        self.target: tuple[str, ...] = ()
        self._address: Address | None = None
        # A printed `--repo-dir` must mean that repository, whatever the environment says.
        server = server or (None if repo_dir else os.environ.get("SWAMP_SERVE_URL"))
        if may_be_remote and server:
            self._use_server(server, token, ca_cert)
        elif self.repo_dir:
            self.target = ("--repo-dir", os.path.abspath(self.repo_dir))

    def layout(self) -> Layout:
        return self.accept(refusing_on_a_fault(lambda: find_repository(self.repo_dir, os.environ)))

    def perform(self, request: Request[T], caller: Caller | None = None) -> Result[T, Explanation]:
        caller = caller or Caller(lambda _: None, Stop())
        if self._address:
            from swamp_shell.serve.client import send

            return send(self._address, request, caller)
        return perform(request, self.layout(), caller).alt(explain)

    def answer(
        self,
        request: Request[Reply[T]],
        as_text: Callable[[T, Channel], Iterable[str]],
        as_json: Callable[[T], object] = lambda data: data,
        stop: Stop | None = None,
    ) -> T:
        """Performs the request and prints the reply. The lines of `as_text` must be printable."""
        reply = self.value_of(self.perform(request, Caller(lambda _: None, stop or Stop())))
        self.warn(reply.warnings)
        if self.is_json:
            self.out.json(as_json(reply.data))
        elif lines := list(as_text(reply.data, self.out)):
            self.out.write("\n".join(lines))
        self.advise(reply.advice)
        return reply.data

    def masked(self, data: object) -> object:
        """Stored data, for a terminal. `--json` gives it as it is."""
        return self._redactor.value(data)

    @cached_property
    def _redactor(self) -> Redactor:
        return redactor_for(os.environ)

    def confirm(self, question: str, otherwise: str) -> None:
        """Ends the command unless a person says yes. `otherwise` is for when there is none."""
        if not (sys.stdin and sys.stdin.isatty()):
            self.refuse(Explanation(otherwise, code="confirmation_needed"))
        if not typer.confirm(printable(question), err=True):
            self.refuse(Explanation("Nothing was changed.", code="confirmation_needed"))

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.terminal.err.say(f"warning: {warning}")

    def advise(self, advice: Iterable[Advice], channel: Channel | None = None) -> None:
        channel = channel or (self.terminal.err if self.is_json else self.out)
        for each in advice:
            channel.say(each.line(self.target))

    def accept(self, result: Result[T, Refusal]) -> T:
        return self.value_of(result.alt(explain))

    def value_of(self, result: Result[T, Explanation]) -> T:
        """A failure ends the command."""
        if not is_successful(result):
            self.refuse(result.failure())
        return result.unwrap()

    def refuse(self, explanation: Explanation) -> NoReturn:
        text = explanation.text(self.target)
        if self.is_json:
            self.terminal.err.json({"error": text, "code": explanation.code})
        else:
            self.terminal.err.say(text)
        raise typer.Exit(1)

    def _use_server(self, url: str, token: str | None, ca_cert: str | None) -> None:
        from swamp_shell.serve.address import parse_address

        token = token or os.environ.get(TOKEN_VARIABLE)
        ca_cert = ca_cert or os.environ.get("SWAMP_CA_CERT")
        self._address = self.accept(parse_address(url, token, ca_cert))
        self.target = self._address.options
