"""`workflow history get`, `attempts`, `outputs` and `search`."""

from __future__ import annotations

from collections import Counter
from functools import partial

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.control.showing import view_of
from swamp_core.definition.workflow import StepKey
from swamp_core.evaluation.outputs import outputs_of, readable_part
from swamp_core.instants import Instant
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import or_none
from swamp_core.run.attempts import Timeline, timeline_of
from swamp_core.run.recall import with_its_children
from swamp_core.run.record import Run, RunStatus
from swamp_core.run.search import Filter
from swamp_core.run.summary import RunSummary
from swamp_core.run.view import RunView
from swamp_core.values import Document, Value
from swamp_core.world import World
from swamp_shell.clock import moment_since
from swamp_shell.operations.finding import find_workflow, load, locate
from swamp_shell.operations.request import Caller, Count, Reply, Request
from swamp_shell.workspace import Workspace


def load_run(workspace: Workspace, target: str) -> Result[tuple[Run, tuple[Advice, ...]], Refusal]:
    return Result.do(
        (workspace.fit_to_show(seen.run), found.advice)
        for found in locate(workspace, target)
        for seen in load(workspace, found.data)
    )


class GetRun(Request[Reply[RunView]]):
    kind = "workflow.history.get"
    only_reads = True
    swamp_fields = ("workflowIdOrName",)

    workflow_id_or_name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[RunView], Refusal]:
        def reply(run: Run, notes: tuple[Advice, ...]) -> Reply[RunView]:
            history = None if run.is_redacted else or_none(workspace.runs.history(run.ref))
            shown = with_its_children(run, history.changes) if history else run
            path = workspace.runs.address(run.ref, "record")
            view = workspace.decide(partial(view_of, shown, path=path))
            return Reply(view, (*notes, *workspace.advice_on(run)))

        return load_run(workspace, self.workflow_id_or_name).map(lambda found: reply(*found))


class GetAttempts(Request[Reply[Timeline]]):
    kind = "workflow.history.attempts"
    only_reads = True

    run_id_or_workflow: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Timeline], Refusal]:
        damaged = Advice("Part of this run's history is damaged, and is left out.")
        return Result.do(
            Reply(
                timeline_of(history.changes, run), notes if history.is_whole else (*notes, damaged)
            )
            for run, notes in load_run(workspace, self.run_id_or_workflow)
            for history in workspace.runs.history(run.ref)
        )


class Outputs(Value):
    run_id: str
    workflow_name: str
    status: RunStatus
    outputs: Document
    """Of each succeeded step, by its name; by `job/step` where two jobs use the name."""


class GetOutputs(Request[Reply[Outputs]]):
    kind = "workflow.history.outputs"
    only_reads = True

    run_id_or_workflow: str
    step: StepKey | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Outputs], Refusal]:
        def collect(run: Run, notes: tuple[Advice, ...], world: World) -> Reply[Outputs]:
            uses = Counter(key.step for key, _ in run.steps())
            outputs = {}
            for key, step in run.steps_in("succeeded"):
                if self.step not in (None, key):
                    continue
                name = key.step if uses[key.step] == 1 else "/".join(key)
                found, missing = readable_part(outputs_of(step, world, resolves_secrets=False))
                if found is not None:
                    outputs[name] = found
                notes += tuple(Advice(f"Left out of {name}: {reason}") for reason in missing)
            return Reply(Outputs(run.id, run.workflow_name, run.status, outputs), notes)

        return load_run(workspace, self.run_id_or_workflow).map(
            lambda found: workspace.decide(partial(collect, *found))
        )


class RunsFound(Value):
    query: str
    results: tuple[RunSummary, ...]


class SearchRuns(Request[Reply[RunsFound]]):
    kind = "workflow.history.search"
    only_reads = True
    swamp_fields = ("query", "inputs")

    query: str = ""
    status: RunStatus | None = None
    workflow: str | None = None
    inputs: Document = {}
    limit: Count | None = None
    tags: dict[str, str] = {}
    started_since: Instant = ""
    offset: Count = 0

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[RunsFound], Refusal]:
        def search(workflow_id: str | None) -> Reply[RunsFound]:
            narrowing = (self.status, self.inputs, self.tags, self.started_since, workflow_id)
            found = workspace.runs.search(Filter(self.query, *narrowing), self.limit, self.offset)
            workspace.runs.remember_listings()
            return Reply(RunsFound(self.query, tuple(found.runs)), found.omissions())

        if self.workflow is None:
            return Success(search(None))
        return find_workflow(workspace, self.workflow).map(lambda workflow: search(workflow.id))


class SearchRunsAsSwampDoes(SearchRuns):
    """What its `workflow run search` sends."""

    kind = "workflow.run.search"

    since: str | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[RunsFound], Refusal]:
        if (since := moment_since(self.since)) is None:
            return Failure(BadRequest("since takes a time such as 1h or 7d, or a date."))
        return SearchRuns.perform(replace(self, started_since=since), workspace, caller)
