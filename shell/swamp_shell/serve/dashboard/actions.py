"""What each form does. It gives the address to go to next, or a refusal."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from returns.result import Failure, Result

from swamp_core.refusals import Refusal
from swamp_core.results import is_successful
from swamp_shell.events import Report
from swamp_shell.operations.cancel import Cancel
from swamp_shell.operations.gates import Approve, Reject
from swamp_shell.operations.request import Request
from swamp_shell.operations.resume import Resume
from swamp_shell.operations.run import StartRun
from swamp_shell.serve.dashboard.addresses import run_address
from swamp_shell.serve.dashboard.forms import inputs_in
from swamp_shell.serve.dashboard.planning import Choices
from swamp_shell.serve.dashboard.visit import Visit
from swamp_shell.serve.request_runner import RequestRunner
from swamp_shell.serve.tokens import Member

Action: TypeAlias = Callable[[Visit, RequestRunner, Member], Awaitable[Result[str, Refusal]]]


async def start(visit: Visit, runner: RequestRunner, member: Member) -> Result[str, Refusal]:
    inputs = inputs_in(visit.form, are_paths=False)
    request = inputs.map(lambda given: StartRun(visit.text("name") or "", given))
    return await _launched(request, runner, member)


async def resume(visit: Visit, runner: RequestRunner, member: Member) -> Result[str, Refusal]:
    choices, workflow = Choices.of(visit.form), visit.form.get("workflow", "")
    shown = visit.form.get("digest", "")
    request = inputs_in(visit.form, are_paths=True).map(
        lambda given: Resume(workflow, **choices.fields(visit.run_id, given), plan_digest=shown)
    )
    return await _launched(request, runner, member)


async def approve(visit: Visit, runner: RequestRunner, member: Member) -> Result[str, Refusal]:
    return await _decided(Approve, visit, runner, member)


async def reject(visit: Visit, runner: RequestRunner, member: Member) -> Result[str, Refusal]:
    return await _decided(Reject, visit, runner, member)


async def cancel(visit: Visit, runner: RequestRunner, member: Member) -> Result[str, Refusal]:
    """Only a workflow's name with the id closes a failed run, so a late cancel never does."""
    reason = visit.form.get("reason") or None
    request = Cancel(visit.text("close"), visit.run_id, reason, attempt=visit.number("attempt"))
    return (await runner.ask(request, member)).map(lambda _: run_address(visit.run_id))


async def _decided(
    kind: type[Approve | Reject], visit: Visit, runner: RequestRunner, member: Member
) -> Result[str, Refusal]:
    """The gate may be a child's, whose run the query names."""
    workflow, gate, asked_at = (visit.text(name) or "" for name in ("workflow", "gate", "asked"))
    reason, run_id = visit.form.get("reason") or None, visit.text("of") or visit.run_id
    request = kind(workflow, gate, run_id, reason, visit.text("job"), asked_at)
    return (await runner.ask(request, member)).map(lambda _: run_address(visit.run_id))


async def _launched(
    request: Result[Request[Report], Refusal], runner: RequestRunner, member: Member
) -> Result[str, Refusal]:
    if not is_successful(request):
        return Failure(request.failure())
    opening = await asyncio.shield(runner.start(request.unwrap(), member).opening)
    return opening.map(lambda started: run_address(started.run_id))
