"""A line on standard error for each request. It never holds an input's value."""

from __future__ import annotations

import logging
import re
import sys
from logging.handlers import QueueHandler, QueueListener
from queue import SimpleQueue
from typing import Any

import msgspec
from returns.result import Result

from swamp_core.advice.wording import explain
from swamp_core.refusals import Refusal
from swamp_core.results import is_successful, or_none
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.operations.request import Request
from swamp_shell.serve.tokens import Member
from swamp_shell.text import printable

_LONGEST_FIELD = 200


class RequestLog:
    """It is written by a thread of its own, so a reader that stalls does not stall the server."""

    def __init__(self) -> None:
        queue: SimpleQueue[logging.LogRecord] = SimpleQueue()
        self._logger = logging.Logger("requests")
        self._logger.addHandler(QueueHandler(queue))
        self._writer = QueueListener(queue, logging.StreamHandler(sys.stderr))
        self._writer.start()

    def close(self) -> None:
        self._writer.stop()

    def note(
        self, member: Member | None, kind: str, outcome: str, workflow: str = "", run: str = ""
    ) -> None:
        name = (member.name or "(server)") if member else ""
        fields = {"name": name, "type": kind, "workflow": workflow, "run": run, "outcome": outcome}
        self._logger.info(" ".join([now(), *(f"{k}={_quoted(v)}" for k, v in fields.items())]))

    def answered(self, member: Member, request: Request[Any], result: Result[Any, Refusal]) -> None:
        value = or_none(result)
        if value and getattr(request, "follow_from", None):  # A follower's next poll.
            return
        about = getattr(value, "run", None) or getattr(value, "data", None)
        named = _first(request, "workflow_id_or_name", "run_id_or_workflow", "workflow")
        run = _first(about, "run_id", "id") or _first(request, "run_id")
        if not run and re.fullmatch(r"[0-9a-f]{8}[0-9a-f-]*", named):
            named, run = "", named
        workflow = _first(about, "workflow_name") or named
        if not is_successful(result):
            outcome = f"refused:{explain(result.failure()).code}"
        elif isinstance(value, Report):
            outcome = value.run.status
        else:
            outcome = "ok"
        self.note(member, request.kind, outcome, workflow, run)


def _first(holder: object, *fields: str) -> str:
    values = (getattr(holder, field, None) for field in fields)
    return next((value for value in values if isinstance(value, str)), "")


def _quoted(text: str) -> str:
    text = printable(text[:_LONGEST_FIELD].encode(errors="replace").decode())
    is_plain = not any(char.isspace() or char in '"=' for char in text)
    return (text or "-") if is_plain else msgspec.json.encode(text).decode()
