"""`workflow cancel`."""

from __future__ import annotations

import time
from functools import partial

from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.advice.wording import explain
from swamp_core.control.cancellation import (
    CancelPlan,
    all_to_cancel,
    cancelled_with,
    plan_cancel,
    verdict_among_many,
)
from swamp_core.control.selection import select_by_prefix
from swamp_core.refusals import BadRequest, CannotCancel, Refusal
from swamp_core.results import is_successful, or_none
from swamp_core.run.observation import Observation
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.execute.saving import save
from swamp_shell.operations.finding import find_run, find_workflow, load_owned
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import CancelRequest, OwnedRun
from swamp_shell.workspace import Workspace

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05


class Cancellation(Value):
    cancelled: tuple[RunRef, ...]
    not_cancelled: tuple[RunRef, ...] = ()


class Cancel(Request[Reply[Cancellation]]):
    kind = "workflow.cancel"

    workflow_id_or_name: str | None = None
    run_id: str | None = None
    reason: str | None = None
    all: bool = False

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Cancellation], Refusal]:
        name = self.workflow_id_or_name
        if self.all and self.run_id is not None:
            return Failure(BadRequest("Give either --all or --run."))
        if self.all and name is None:
            return Success(self._cancel_all(workspace, None))
        if self.all and name is not None:
            return find_workflow(workspace, name).map(lambda w: self._cancel_all(workspace, w.id))
        return Result.do(
            Reply(Cancellation((run.ref,)), workspace.advice_on(run))
            for ref in self._select(workspace)
            for run in _cancel(workspace, ref, self.reason)
        )

    def _select(self, workspace: Workspace) -> Result[RunRef, Refusal]:
        if self.workflow_id_or_name is not None:
            workflow = find_workflow(workspace, self.workflow_id_or_name)
            return workflow.bind(lambda found: find_run(workspace, found, self.run_id, "cancel"))
        if self.run_id is None:
            return Failure(BadRequest("Name a workflow, or give --run or --all."))
        return select_by_prefix(workspace.runs.listing(), self.run_id, None)

    def _cancel_all(self, workspace: Workspace, workflow_id: str | None) -> Reply[Cancellation]:
        listing = workspace.runs.listing(workflow_id)
        cancelled, not_cancelled, advice = [], [], list(listing.omissions())
        for ref in all_to_cancel(listing.runs):
            result = _cancel(workspace, ref, self.reason)
            verdict = verdict_among_many(None if is_successful(result) else result.failure())
            if verdict == "cancelled":
                cancelled.append(ref)
            elif verdict == "refused":
                not_cancelled.append(ref)
                explanation = explain(result.failure())
                advice += [Advice(explanation.message), *explanation.advice]
        return Reply(Cancellation(tuple(cancelled), tuple(not_cancelled)), tuple(advice))


def _cancel(workspace: Workspace, ref: RunRef, reason: str | None) -> Result[Run, Refusal]:
    reason = workspace.secrets.masked(reason)
    result = _cancel_one(workspace, ref, reason)
    if run := or_none(result):
        for child in workspace.decide(partial(cancelled_with, run)):
            _cancel_one(workspace, child, reason)
    return result


def _cancel_one(workspace: Workspace, ref: RunRef, reason: str | None) -> Result[Run, Refusal]:
    """A live run is asked to cancel itself, and we wait until its owner has let go."""
    deadline, has_asked = time.monotonic() + _PATIENCE_SECONDS, False
    while True:
        with workspace.runs.own(ref) as owned:
            if run := or_none(owned):
                if has_asked:
                    workspace.runs.ask_to_cancel(ref, None)
                return load_owned(run, ref).bind(
                    partial(_settle, workspace, run, reason, has_asked)
                )
        if time.monotonic() > deadline:
            return Failure(CannotCancel(ref, "its owner is silent"))
        workspace.runs.ask_to_cancel(ref, CancelRequest(workspace.user, reason))
        has_asked = True
        time.sleep(_POLL_SECONDS)


def _settle(
    workspace: Workspace, owned: OwnedRun, reason: str | None, has_asked: bool, seen: Observation
) -> Result[Run, Refusal]:
    def carry_out(plan: CancelPlan) -> Run:
        from swamp_shell.processes import end_sessions, is_alive

        end_sessions({process.group for process in plan.processes if is_alive(process)})
        save(owned, plan.commit)
        return plan.commit.run

    if has_asked and seen.run.status == "cancelled":
        return Success(seen.run)
    return workspace.decide(partial(plan_cancel, seen, workspace.user, reason, now=now())).map(
        carry_out
    )
