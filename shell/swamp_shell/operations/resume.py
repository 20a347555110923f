"""`workflow resume`, and its dry run. Both come from the same plan."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial

from msgspec import field
from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice, Command, input_words
from swamp_core.advice.next_action import about_handlers
from swamp_core.control.abandoning import replaced_by_a_retry
from swamp_core.control.asked_resume import check_options, plan_asked_resume
from swamp_core.control.kept_data import data_kept_by
from swamp_core.control.notes import (
    Resumption,
    resumption_of,
)
from swamp_core.control.recovery import StoppedFamily
from swamp_core.control.resume import ResumeOptions, ResumePlan
from swamp_core.control.shown_plan import check_as_shown, digest_of_plan
from swamp_core.control.told import Told
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import Workflow
from swamp_core.execution.launch import Launch
from swamp_core.refusals import Refusal, StorageFailed
from swamp_core.retry.preview import Preview
from swamp_core.run.observation import Observation
from swamp_core.values import Document, leaves
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.admission import admission
from swamp_shell.execute.attempt import abandon, open_attempt
from swamp_shell.execute.context import AttemptContext, ProgressLost
from swamp_shell.execute.saving import save
from swamp_shell.operations.finding import checked_workflow, find_run, load, load_owned, own
from swamp_shell.operations.launching import announce, context_for, execute_and_report
from swamp_shell.operations.reading import RunLoader
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import OwnedRun
from swamp_shell.store.files import describe
from swamp_shell.workspace import Workspace


class _ResumeRequest(Skips):
    workflow_id_or_name: str
    run_id: str | None = None
    from_step: str | None = field(default=None, name="from")
    job: str | None = None
    inputs: Document = {}
    keep_succeeded: bool = False
    only: tuple[str, ...] = ()
    mark_done: tuple[str, ...] = ()
    reason: str | None = None
    acknowledge_unknown: bool = False
    plan_digest: str | None = None

    def command(self) -> Command:
        """That does the same, once the values of its inputs are filled in."""
        named = {"--run": [self.run_id], "--from": [self.from_step], "--job": [self.job]}
        named |= {"--only": [*self.only], "--mark-done": [*self.mark_done]}
        named["--reason"] = [self.reason]
        flags = {
            "--keep-succeeded": self.keep_succeeded,
            "--acknowledge-unknown": self.acknowledge_unknown,
        }
        options = (
            *(w for name, values in named.items() for v in values if v for w in (name, v)),
            *(flag for flag, is_set in flags.items() if is_set),
            *input_words(".".join(path) for path, _ in leaves(self.inputs) if path),
        )
        return Command("resume", (self.workflow_id_or_name,), options)

    def _options(self, workspace: Workspace) -> Result[ResumeOptions, Refusal]:
        return check_options(
            ResumeOptions(
                self.from_step,
                self.job,
                self.inputs,
                self.keep_succeeded,
                only=self.only,
                mark_done=self.mark_done,
                reason=workspace.secrets.masked(self.reason),
                acknowledges_unknown=self.acknowledge_unknown,
            )
        )


class Resume(_ResumeRequest, Request[Report]):
    kind = "workflow.resume"
    swamp_fields = ("workflowIdOrName", "runId", "from", "inputs")

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Report, Refusal]:
        """Own, load, plan, save, execute. Nothing is saved before the plan is made."""
        with ExitStack() as locks, ExitStack() as until_saved:
            below = RunLoader(workspace, until_saved)
            ended: Result[Report, Refusal] = Result.do(
                report
                for options in self._options(workspace)
                for context in context_for(workspace, caller, self)
                for workflow in checked_workflow(workspace, self.workflow_id_or_name)
                for ref in find_run(workspace, workflow.ref, self.run_id, options.purpose)
                for owned in own(workspace, ref, locks)
                for seen in load_owned(owned, ref)
                for _ in Success(until_saved.enter_context(admission(workflow, workspace)))
                for plan, about in _plan(workspace, workflow, seen, options, below)
                for _ in workspace.decide(partial(check_as_shown, plan, about, self.plan_digest))
                for opened, told in _save(owned, plan, below, until_saved, context)
                for report in execute_and_report(owned, opened, context, about.telling(told))
            )
        return announce(ended, caller)


class PreviewResume(_ResumeRequest, Request[Reply[Preview]]):
    kind = "workflow.resume.preview"
    only_reads = True

    presumes_inputs: bool = False
    """Plans as if the inputs that must be given again were, and names them."""

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Preview], Refusal]:
        def reply(plan: ResumePlan, about: Resumption) -> Reply[Preview]:
            handlers = about_handlers(plan.preview.all_handlers())
            advice = (*map(Advice, (about.age, *about.warnings)), *handlers)
            digest = workspace.decide(partial(digest_of_plan, plan, about))
            return Reply(
                replace(plan.preview, digest=digest), advice, plan.launch.workflow.warnings
            )

        return Result.do(
            reply(plan, about)
            for given in self._options(workspace)
            for options in Success(replace(given, presumes_inputs=self.presumes_inputs))
            for workflow in checked_workflow(workspace, self.workflow_id_or_name)
            for ref in find_run(workspace, workflow.ref, self.run_id, options.purpose)
            for seen in load(workspace, ref)
            for plan, about in _plan(workspace, workflow, seen, options, RunLoader(workspace, None))
            for _ in workspace.decide(partial(check_as_shown, plan, about, self.plan_digest))
        )


def _plan(
    workspace: Workspace,
    workflow: Workflow,
    seen: Observation,
    options: ResumeOptions,
    below: RunLoader,
) -> Result[tuple[ResumePlan, Resumption], Refusal]:
    recovers = options.purpose == "resume --acknowledge-unknown"
    others, user = workspace.runs.listing(workflow.id).runs, workspace.user

    def resumption(launch: Launch) -> Resumption:
        kept = data_kept_by(launch)
        questions = (each.question for each in kept)
        return workspace.decide(partial(resumption_of, launch, others, kept), questions)

    return Result.do(
        (plan, resumption(plan.launch))
        for stopped in (below.stopped_with(seen) if recovers else Success(StoppedFamily()))
        for plan in workspace.decide(
            partial(plan_asked_resume, workflow, seen.run, options, stopped, user, now=now())
        )
    )


def _save(
    owned: OwnedRun, plan: ResumePlan, below: RunLoader, held: ExitStack, context: AttemptContext
) -> Result[tuple[Launch, Told], Refusal]:
    """Then lets go of what was `held` only for the plan."""
    workspace = context.workspace
    if workspace.secrets.has_vaults:
        from swamp_core.control.earlier_secrets import learn_earlier_secrets

        workspace.decide(partial(learn_earlier_secrets, plan.launch))
    workspace.runs.remember_listings()
    for commit in plan.recovered_children:
        save(below.owners[commit.run.id], commit)
    opened = open_attempt(owned, plan.launch, workspace)
    held.close()
    try:
        return Success((opened, abandon(replaced_by_a_retry(plan.replaced), context)))
    except ProgressLost as lost:
        return Failure(StorageFailed(describe(lost.cause), opened.run.ref))
