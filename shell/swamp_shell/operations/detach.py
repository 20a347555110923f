"""`--detach`: a server starts a run or a resume, and answers as soon as it has begun."""

from __future__ import annotations

from typing import Annotated

import msgspec
from msgspec import Meta
from returns.result import Failure, Result

from swamp_core.advice.command import Advice, Command
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Document, Value
from swamp_shell.events import Report, Started
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.workspace import Workspace


class Detached(Value):
    run_id: str


class Detach(Request[Reply[Detached]]):
    kind = "workflow.detach"

    type: str
    payload: Document
    timeout: Annotated[float, Meta(gt=0)] | None = None

    @classmethod
    def of(cls, request: Request[Report], timeout: float | None) -> Detach:
        return cls(request.kind, msgspec.to_builtins(request), timeout)

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Detached], Refusal]:
        """A server does not come here: it keeps the run for itself."""
        why = "--detach needs --server, since a run stops with the process that executes it."
        return Failure(BadRequest(why))


def detached(started: Started) -> Reply[Detached]:
    advice = (
        *map(Advice, filter(None, (started.age, *started.warnings))),
        Advice("To watch it", Command("watch", (started.run_id,))),
    )
    return Reply(Detached(started.run_id), advice, started.file_warnings)
