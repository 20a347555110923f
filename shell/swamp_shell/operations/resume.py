"""`workflow resume`, and its dry run. Both come from the same plan."""

from collections.abc import Iterator

from msgspec import field
from returns.result import Result

from swamp_core.advice.command import Advice
from swamp_core.control.resume import ResumeOptions, ResumePlan, plan_resume
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.refusals import Purpose, Refusal
from swamp_core.retry.preview import Preview
from swamp_core.run.outputs import resources_of
from swamp_core.run.record import Run, RunRef
from swamp_core.validation.checks import load_workflow
from swamp_core.values import Document, Value
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.slots import Slots, method_slots
from swamp_shell.operations.finding import as_owner, find_run, observed
from swamp_shell.operations.launching import announce, carry_out
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.store.archive import data_key
from swamp_shell.store.data import DataKey
from swamp_shell.workspace import Workspace


class _Choice(Value):
    workflow_id_or_name: str
    run_id: str | None = None
    from_step: str | None = field(default=None, name="from")
    job: str | None = None
    inputs: Document = {}
    keep_succeeded: bool = False

    def _select(self, workspace: Workspace) -> Result[tuple[Workflow, RunRef], Refusal]:
        purpose: Purpose = "resume" if self.from_step is None else "resume --from"
        return Result.do(
            (workflow, ref)
            for workflow in load_workflow(self.workflow_id_or_name, workspace)
            for ref in find_run(workspace, workflow.ref, self.run_id, purpose)
        )

    def _plan(
        self, workspace: Workspace, workflow: Workflow, run: Run
    ) -> Result[ResumePlan, Refusal]:
        options = ResumeOptions(self.from_step, self.job, self.inputs, self.keep_succeeded)
        return plan_resume(workflow, run, options, workspace, now())


class Resume(_Choice, Request[Report]):
    kind = "workflow.resume"
    swamp_fields = ("workflowIdOrName", "runId", "from", "inputs")

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Report, Refusal]:
        def resume(workflow: Workflow, ref: RunRef, slots: Slots) -> Result[Report, Refusal]:
            return as_owner(
                workspace,
                ref,
                lambda seen: self._plan(workspace, workflow, seen.run).bind(
                    lambda plan: _follow(plan, seen.run, workspace, slots, caller)
                ),
            )

        ended: Result[Report, Refusal] = Result.do(
            report
            for slots in method_slots(workspace.environment)
            for workflow, ref in self._select(workspace)
            for report in resume(workflow, ref, slots)
        )
        return announce(ended, caller)


class PreviewResume(_Choice, Request[Reply[Preview]]):
    kind = "workflow.resume.preview"

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Preview], Refusal]:
        return Result.do(
            Reply(plan.preview, tuple(map(Advice, _opening_notes(plan, seen.run, workspace))))
            for workflow, ref in self._select(workspace)
            for seen in observed(workspace, ref)
            for plan in self._plan(workspace, workflow, seen.run)
        )


def _follow(
    plan: ResumePlan, before: Run, workspace: Workspace, slots: Slots, caller: Caller
) -> Result[Report, Refusal]:
    notes = tuple(_opening_notes(plan, before, workspace))
    workspace.runs.remember_listings()
    failed = before.failed_steps()
    had_failed = {StepKey(s.job, s.step) for s in failed} | {s.entry_template for s in failed}
    return carry_out(workspace, slots, caller, plan.launch, notes, had_failed)


def _opening_notes(plan: ResumePlan, before: Run, workspace: Workspace) -> Iterator[str]:
    started = before.started_at or ""
    runs = workspace.runs.listing(before.workflow_id).runs
    later = sum((run.started_at or "") > started for run in runs)
    since = {0: "No later run exists", 1: "1 later run exists"}.get(
        later, f"{later} later runs exist"
    )
    yield f"The run started at {started or 'an unrecorded time'}. {since}."
    for key in _superseded(plan.launch.run, before, workspace):
        yield f"The data of the kept {key} is no longer the latest."


def _superseded(run: Run, before: Run, workspace: Workspace) -> Iterator[StepKey]:
    """Steps of one run that share a model supersede one another by design, so that is no news."""
    kept = {key for key, _ in run.steps_in("succeeded")}
    newest_of_run: dict[DataKey, int] = {}
    writers: dict[DataKey, list[StepKey]] = {}
    for key, step in before.steps_in("succeeded"):
        for resource in resources_of(step):
            data = data_key(resource)
            newest_of_run[data] = max(resource.version, newest_of_run.get(data, 0))
            if key in kept:
                writers.setdefault(data, []).append(key)
    stale = (data for data in writers if (workspace.data.latest(data) or 0) > newest_of_run[data])
    yield from dict.fromkeys(key for data in stale for key in writers[data])
