"""`workflow approve`, `reject` and `approvals`."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from functools import partial
from typing import ClassVar

from returns.result import Result, Success

from swamp_core.advice.command import Advice
from swamp_core.control.approval import (
    PendingApproval,
    decide,
    decision_lines_above,
    pending_approvals,
)
from swamp_core.control.told import Told
from swamp_core.refusals import Purpose, Refusal
from swamp_core.run.history import Commit
from swamp_core.run.record import ApprovalDecision, Run, RunStatus
from swamp_core.run.search import Filter
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.execute.attempt import abandon_children_of
from swamp_shell.execute.context import AttemptContext
from swamp_shell.operations.at_rest import save_decision
from swamp_shell.operations.finding import checked_workflow, find_run, load_owned, own
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


class Decision(Value):
    run_id: str
    workflow_name: str
    step_name: str
    approved: bool
    decided_by: str
    reason: str | None = None
    run_status: RunStatus | None = None


class Decide(Request[Reply[Decision]]):
    swamp_fields = ("workflowIdOrName", "stepName", "reason", "runId")
    approves: ClassVar[bool]

    workflow_id_or_name: str
    step_name: str
    run_id: str | None = None
    reason: str | None = None
    job: str | None = None
    asked_at: str | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Decision], Refusal]:
        reason = workspace.secrets.masked(self.reason)
        decision = ApprovalDecision(self.approves, reason, workspace.user, now())
        step, job = self.step_name, self.job
        purpose: Purpose = "approve" if self.approves else "reject"
        with ExitStack() as locks:
            return Result.do(
                self._reply(run, told, reason, workspace)
                for workflow in checked_workflow(workspace, self.workflow_id_or_name)
                for ref in find_run(workspace, workflow.ref, self.run_id, purpose)
                for owned in own(workspace, ref, locks)
                for seen in load_owned(owned, ref)
                for commit in workspace.decide(
                    partial(
                        decide,
                        workflow,
                        seen.run,
                        step,
                        job,
                        decision,
                        now=now(),
                        asked_at=self.asked_at,
                    )
                )
                for run, told in self._save(owned, seen.run, commit, workspace, caller)
            )

    def _save(
        self, owned: OwnedRun, before: Run, commit: Commit, workspace: Workspace, caller: Caller
    ) -> Result[tuple[Run, Told], Refusal]:
        def tell_the_family(run: Run, context: AttemptContext) -> Told:
            with suppress(OSError):  # It is saved, and the child's own log has it.
                for above, line in workspace.decide(partial(decision_lines_above, commit)):
                    workspace.runs.add_to_log(above, line.written(now()))
            return abandon_children_of(run, context)

        return save_decision(owned, before, commit, workspace, caller, tell_the_family)

    def _reply(
        self, run: Run, told: Told, reason: str | None, workspace: Workspace
    ) -> Reply[Decision]:
        made = (self.step_name, self.approves, workspace.user, reason)
        decision = Decision(run.id, run.workflow_name, *made, None if self.approves else run.status)
        return Reply(decision, (*map(Advice, told.notes), *workspace.advice_on(run)), told.warnings)


class Approve(Decide):
    kind = "workflow.approve"
    approves = True


class Reject(Decide):
    kind = "workflow.reject"
    approves = False


class Approvals(Value):
    approvals: tuple[PendingApproval, ...]


class ListApprovals(Request[Reply[Approvals]]):
    kind = "workflow.approvals"
    swamp_fields = ()
    only_reads = True

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Approvals], Refusal]:
        listing = workspace.runs.search(Filter(status="suspended"))
        workspace.runs.remember_listings()
        approvals = workspace.decide(
            lambda world: tuple(pending_approvals(listing.runs, world, now()))
        )
        return Success(Reply(Approvals(approvals), listing.omissions()))
