"""`workflow cancel`."""

import time

from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.advice.next_action import next_action
from swamp_core.advice.wording import explain
from swamp_core.control.cancellation import cancel
from swamp_core.control.recovery import unfinished_children
from swamp_core.control.selection import select_by_prefix
from swamp_core.refusals import ACCEPTED, BadRequest, CannotCancel, Refusal, RunOwned, WrongStatus
from swamp_core.results import or_none
from swamp_core.run.observation import Observation
from swamp_core.run.record import Run, RunRef
from swamp_core.run.summary import newest_first
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.operations.finding import as_owner, find_run, find_workflow
from swamp_shell.operations.request import Caller, Reply, Request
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
            Reply(Cancellation((run.ref,)), next_action(run, workspace, now()))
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
        """Oldest first, so that a parent stops before it can take its child's end for a failure."""
        listing = workspace.runs.listing(workflow_id)
        cancelled, not_cancelled, advice = [], [], list(listing.omissions())
        for run in reversed(newest_first(listing.runs)):
            if run.status not in ACCEPTED["cancel"]:
                continue
            result = _cancel(workspace, run.ref, self.reason)
            refusal = None if is_successful(result) else result.failure()
            if refusal is None or (
                isinstance(refusal, WrongStatus) and refusal.status == "cancelled"
            ):
                cancelled.append(run.ref)
            elif not isinstance(refusal, WrongStatus):
                not_cancelled.append(run.ref)
                explanation = explain(refusal)
                advice += [Advice(explanation.message), *explanation.advice]
        return Reply(Cancellation(tuple(cancelled), tuple(not_cancelled)), tuple(advice))


def _cancel(workspace: Workspace, ref: RunRef, reason: str | None) -> Result[Run, Refusal]:
    """A live run is asked to cancel itself, and we wait until its owner has let go."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    has_asked = False

    def settle(seen: Observation) -> Result[Run, Refusal]:
        if has_asked and seen.run.status == "cancelled":
            return Success(seen.run)
        return cancel(seen, reason, workspace, now()).map(lambda run: _save(workspace, seen, run))

    while (result := as_owner(workspace, ref, settle)) == Failure(RunOwned(ref)):
        if time.monotonic() > deadline:
            return Failure(CannotCancel(ref, "its owner is silent"))
        workspace.runs.ask_to_cancel(ref, reason or "")
        has_asked = True
        time.sleep(_POLL_SECONDS)
    if has_asked:
        workspace.runs.withdraw_cancel(ref)
    if run := or_none(result):
        for child in unfinished_children(run):
            _cancel(workspace, child, reason)  # One that has already ended stays as it is.
    return result


def _save(workspace: Workspace, seen: Observation, cancelled: Run) -> Run:
    from swamp_shell.processes import end_sessions, is_alive

    end_sessions({process.group for process in seen.processes if is_alive(process)})
    workspace.runs.save(cancelled)
    return cancelled
