"""`workflow resume`, and its dry run. Both come from the same plan."""

from msgspec import field
from returns.result import Result

from swamp_core.advice.command import Advice
from swamp_core.advice.next_action import with_next_action
from swamp_core.control.notes import age_of, failures_in, opening_warnings
from swamp_core.control.resume import ResumeOptions, ResumePlan, plan_resume
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import Workflow
from swamp_core.refusals import Refusal
from swamp_core.retry.preview import Preview
from swamp_core.run.earlier_secrets import vault_keys_met
from swamp_core.run.record import Run, RunRef
from swamp_core.validation.checks import load_workflow
from swamp_core.values import Document
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.abandoning import abandon
from swamp_shell.execute.slots import Pools, process_pools
from swamp_shell.operations.finding import as_owner, find_run, observed
from swamp_shell.operations.launching import Resumption, announce, carry_out
from swamp_shell.operations.request import Caller, Reply, Request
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

    def _select(self, workspace: Workspace) -> Result[tuple[Workflow, RunRef], Refusal]:
        return Result.do(
            (workflow, ref)
            for workflow in load_workflow(self.workflow_id_or_name, workspace)
            for ref in find_run(workspace, workflow.ref, self.run_id, self._options.purpose)
        )

    def _plan(
        self, workspace: Workspace, workflow: Workflow, run: Run
    ) -> Result[ResumePlan, Refusal]:
        planned = plan_resume(workflow, run, self._options, workspace, now())
        return planned.alt(lambda refusal: with_next_action(refusal, workspace, now()))


class Resume(_ResumeRequest, Request[Report]):
    kind = "workflow.resume"
    swamp_fields = ("workflowIdOrName", "runId", "from", "inputs")

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Report, Refusal]:
        def resume(workflow: Workflow, ref: RunRef, pools: Pools) -> Result[Report, Refusal]:
            return as_owner(
                workspace,
                ref,
                lambda seen: self._plan(workspace, workflow, seen.run).bind(
                    lambda plan: _execute(plan, seen.run, workspace, pools, caller, self)
                ),
            )

        ended: Result[Report, Refusal] = Result.do(
            report
            for pools in process_pools(workspace.environment)
            for workflow, ref in self._select(workspace)
            for report in resume(workflow, ref, pools)
        )
        return announce(ended, caller)


class PreviewResume(_ResumeRequest, Request[Reply[Preview]]):
    kind = "workflow.resume.preview"

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Preview], Refusal]:
        return Result.do(
            _preview(plan, seen.run, workspace)
            for workflow, ref in self._select(workspace)
            for seen in observed(workspace, ref)
            for plan in self._plan(workspace, workflow, seen.run)
        )


def _execute(
    plan: ResumePlan, before: Run, workspace: Workspace, pools: Pools, caller: Caller, skips: Skips
) -> Result[Report, Refusal]:
    age, warnings = _opening(plan, before, workspace)
    resumption = Resumption(age, warnings, failures_in(before, workspace))
    workspace.runs.remember_listings()
    workspace.secrets.learn_from_vaults(vault_keys_met(before, plan.launch.workflow, workspace))
    abandon(plan.replaced, "a retry of its parent run replaced it", workspace)
    return carry_out(workspace, pools, caller, plan.launch, skips, resumption)


def _preview(plan: ResumePlan, before: Run, workspace: Workspace) -> Reply[Preview]:
    age, warnings = _opening(plan, before, workspace)
    return Reply(plan.preview, tuple(map(Advice, (age, *warnings))), plan.launch.workflow.warnings)


def _opening(plan: ResumePlan, before: Run, workspace: Workspace) -> tuple[str, tuple[str, ...]]:
    age = age_of(before, workspace.runs.listing(before.workflow_id).runs)
    return age, tuple(opening_warnings(before, plan.launch.run, workspace))
