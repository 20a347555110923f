"""`workflow approve`, `reject` and `approvals`."""

from typing import ClassVar

from returns.result import Result, Success

from swamp_core.advice.next_action import next_action
from swamp_core.control.approval import decide
from swamp_core.definition.workflow import Workflow
from swamp_core.refusals import Purpose, Refusal
from swamp_core.run.family import failed_so_far, lineage, readable_run
from swamp_core.run.gates import current_workflow, waiting_gates
from swamp_core.run.record import ApprovalDecision, Run, RunRef, RunStatus
from swamp_core.run.rejection import is_abandoned
from swamp_core.run.summary import newest_first
from swamp_core.validation.checks import load_workflow
from swamp_core.values import Document, Value
from swamp_shell.clock import now
from swamp_shell.execute.abandoning import abandon_children_of
from swamp_shell.operations.finding import as_owner, find_run
from swamp_shell.operations.request import Caller, Reply, Request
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

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Decision], Refusal]:
        decision = ApprovalDecision(self.approves, self.reason, workspace.user, now())

        def save(run: Run) -> Reply[Decision]:
            workspace.runs.save(run)
            abandon_children_of(run, workspace)
            status = None if self.approves else run.status
            decided = Decision(
                run.id,
                run.workflow_name,
                self.step_name,
                self.approves,
                workspace.user,
                self.reason,
                status,
            )
            return Reply(decided, next_action(run, workspace, now()))

        def record(workflow: Workflow, ref: RunRef) -> Result[Reply[Decision], Refusal]:
            step, job = self.step_name, self.job
            return as_owner(
                workspace,
                ref,
                lambda seen: decide(workflow, seen.run, step, job, decision, workspace, now()).map(
                    save
                ),
            )

        purpose: Purpose = "approve" if self.approves else "reject"
        return Result.do(
            reply
            for workflow in load_workflow(self.workflow_id_or_name, workspace)
            for ref in find_run(workspace, workflow.ref, self.run_id, purpose)
            for reply in record(workflow, ref)
        )


class Approve(Decide):
    kind = "workflow.approve"
    approves = True


class Reject(Decide):
    kind = "workflow.reject"
    approves = False


class PendingApproval(Value, kw_only=True):
    workflow_name: str
    run_id: str
    step_name: str
    suspended_at: str | None = None
    prompt: str = ""
    inputs: Document
    resume_inputs: tuple[str, ...] = ()
    expired: bool = False
    failed_steps: tuple[str, ...] = ()
    """Those that have failed so far, anywhere in the outermost run."""


class Approvals(Value):
    approvals: tuple[PendingApproval, ...]


class ListApprovals(Request[Reply[Approvals]]):
    kind = "workflow.approvals"
    swamp_fields = ()

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Approvals], Refusal]:
        listing = workspace.runs.listing()
        workspace.runs.remember_listings()
        suspended = newest_first([run for run in listing.runs if run.status == "suspended"])
        stored = (readable_run(each.ref, workspace) for each in suspended)
        approvals = tuple(
            PendingApproval(
                workflow_name=run.workflow_name,
                run_id=run.id,
                step_name=gate.step,
                suspended_at=gate.asked_at,
                prompt=gate.prompt,
                inputs=run.current_inputs(),
                resume_inputs=run.resume_inputs,
                expired=gate.is_expired,
                failed_steps=failed,
            )
            for run in map(workspace.fit_to_show, filter(None, stored))
            if run.steps_in("waiting_approval") and not is_abandoned(run, workspace)
            for failed in [_failed_so_far(run, workspace)]
            for gate in waiting_gates(run, current_workflow(run, workspace), now())
        )
        return Success(Reply(Approvals(approvals), listing.omissions()))


def _failed_so_far(run: Run, workspace: Workspace) -> tuple[str, ...]:
    *_, outermost = lineage(run, workspace)
    return tuple(key.step for key, _ in failed_so_far(outermost, workspace))
