"""`workflow resume`, and its dry run. Both come from the same plan."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial

from msgspec import field
from returns.result import Result, Success

from swamp_core.advice.command import Advice
from swamp_core.control.notes import (
    Resumption,
    resumption_of,
)
from swamp_core.control.resume import ResumeOptions, ResumePlan
from swamp_core.control.situation import plan_asked_resume
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import Workflow
from swamp_core.execution.launch import Launch
from swamp_core.refusals import Refusal
from swamp_core.retry.preview import Preview
from swamp_core.run.record import Run
from swamp_core.values import Document
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.attempt import open_attempt
from swamp_shell.execute.slots import process_pools
from swamp_shell.operations.finding import checked_workflow, find_run, load, load_owned, own
from swamp_shell.operations.launching import announce, execute_and_report
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


class _ResumeRequest(Skips):
    workflow_id_or_name: str
    run_id: str | None = None
    from_step: str | None = field(default=None, name="from")
    job: str | None = None
    inputs: Document = {}
    keep_succeeded: bool = False

    @property
    def _options(self) -> ResumeOptions:
        return ResumeOptions(self.from_step, self.job, self.inputs, self.keep_succeeded)

    def _plan(
        self, workspace: Workspace, workflow: Workflow, run: Run
    ) -> Result[tuple[ResumePlan, Resumption], Refusal]:
        others = workspace.runs.listing(workflow.id).runs

        plan = partial(plan_asked_resume, workflow, run, self._options, now=now())
        return workspace.decide(plan).map(
            lambda made: (made, workspace.decide(partial(resumption_of, made.launch, others)))
        )


class Resume(_ResumeRequest, Request[Report]):
    kind = "workflow.resume"
    swamp_fields = ("workflowIdOrName", "runId", "from", "inputs")

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Report, Refusal]:
        """Own, load, plan, save, execute. Nothing is saved before the plan is made."""
        with ExitStack() as locks:
            ended: Result[Report, Refusal] = Result.do(
                report
                for pools in process_pools(workspace.environment)
                for workflow in checked_workflow(workspace, self.workflow_id_or_name)
                for ref in find_run(workspace, workflow.ref, self.run_id, self._options.purpose)
                for owned in own(workspace, ref, locks)
                for seen in load_owned(owned, ref)
                for plan, resumption in self._plan(workspace, workflow, seen.run)
                for opened in Success(_save_reset(owned, plan, workspace))
                for report in execute_and_report(
                    owned, opened, workspace, pools, caller, self, resumption
                )
            )
        return announce(ended, caller)


class PreviewResume(_ResumeRequest, Request[Reply[Preview]]):
    kind = "workflow.resume.preview"

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Preview], Refusal]:
        return Result.do(
            Reply(plan.preview, tuple(map(Advice, (about.age, *about.warnings))), workflow.warnings)
            for workflow in checked_workflow(workspace, self.workflow_id_or_name)
            for ref in find_run(workspace, workflow.ref, self.run_id, self._options.purpose)
            for seen in load(workspace, ref)
            for plan, about in self._plan(workspace, workflow, seen.run)
        )


def _save_reset(owned: OwnedRun, plan: ResumePlan, workspace: Workspace) -> Launch:
    if workspace.secrets.has_vaults:
        from swamp_core.control.earlier_secrets import learn_earlier_secrets

        workspace.decide(partial(learn_earlier_secrets, plan.launch))
    workspace.runs.remember_listings()
    if plan.replaced:
        from swamp_core.control.abandoning import replaced_by_a_retry
        from swamp_shell.execute.children import abandon

        abandon(replaced_by_a_retry(plan), workspace)
    return open_attempt(owned, plan.launch, workspace)
