"""`workflow history get`, `logs`, `outputs` and `search`."""

from collections import Counter
from typing import Annotated

from msgspec import Meta
from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.advice.command import Advice
from swamp_core.advice.next_action import next_action
from swamp_core.control.selection import most_telling, select_by_prefix, select_latest
from swamp_core.instants import Instant
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.run.family import readable_run
from swamp_core.run.outputs import outputs_of, readable_part
from swamp_core.run.record import Run, RunRef, RunStatus
from swamp_core.run.search import Filter
from swamp_core.run.summary import RunSummary
from swamp_core.run.view import RunView, view_run
from swamp_core.values import Document, Value
from swamp_shell.clock import now
from swamp_shell.operations.finding import find_workflow, observed
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.store import files
from swamp_shell.store.run_log import LogTooLarge, read_log
from swamp_shell.workspace import Workspace

Count = Annotated[int, Meta(ge=0)]


def locate(workspace: Workspace, target: str) -> Result[Reply[RunRef], Refusal]:
    """A run's id, else a workflow's latest run, else a unique prefix of an id."""
    for workflow_id in files.names_in(workspace.layout.all_runs):
        if workspace.runs.exists(ref := RunRef(workflow_id, "", target)):
            return Success(Reply(ref))
    workflow = find_workflow(workspace, target)
    listing = workspace.runs.listing(workflow.unwrap().id if is_successful(workflow) else None)
    if not is_successful(workflow):
        by_prefix = select_by_prefix(listing, target, None)
        return by_prefix.map(Reply).alt(lambda refusal: most_telling(refusal, workflow.failure()))
    if listing.runs:
        workspace.runs.remember_listings()
    return select_latest(target, listing).map(lambda ref: Reply(ref, listing.omissions()))


def load_run(workspace: Workspace, target: str) -> Result[tuple[Run, tuple[Advice, ...]], Refusal]:
    return Result.do(
        (workspace.fit_to_show(seen.run), found.advice)
        for found in locate(workspace, target)
        for seen in observed(workspace, found.data)
    )


class GetRun(Request[Reply[RunView]]):
    kind = "workflow.history.get"
    swamp_fields = ("workflowIdOrName",)

    workflow_id_or_name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[RunView], Refusal]:
        return Result.do(
            Reply(
                view_run(run, workspace.layout.run_file(run.ref, "yaml")),
                (*notes, *next_action(run, workspace, now())),
            )
            for run, notes in load_run(workspace, self.workflow_id_or_name)
        )


class Log(Value):
    lines: list[str]
    path: str


class Logs(Value, tag="log"):
    log: Log


class GetLogs(Request[Reply[Logs]]):
    kind = "workflow.history.logs"
    swamp_fields = ("runIdOrWorkflow", "tail")

    run_id_or_workflow: str
    tail: Count | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Logs], Refusal]:
        def read(found: Reply[RunRef]) -> Result[Reply[Logs], Refusal]:
            path = workspace.layout.run_file(found.data, "log")
            shown = workspace.layout.relative(path)
            try:
                lines = _fit_to_show(read_log(path, self.tail), found.data, workspace)
                return Success(Reply(Logs(Log(lines, shown)), found.advice))
            except LogTooLarge:
                limit = f"the limit of {limits.LOG_READ_BYTES // limits.MIB} MiB"
                return Failure(BadRequest(f"That is past {limit}. Use --tail, or open {shown}."))

        return locate(workspace, self.run_id_or_workflow).bind(read)


def _fit_to_show(lines: list[str], ref: RunRef, workspace: Workspace) -> list[str]:
    """Our own logs were masked as they were written."""
    run = readable_run(ref, workspace)
    if not lines or (run and run.is_redacted):
        return lines
    if run:
        workspace.fit_to_show(run)  # For its secret inputs.
    workspace.secrets.learn_every_vault()
    return workspace.secrets.redactor("output").text("\n".join(lines)).split("\n")


class Outputs(Value):
    run_id: str
    workflow_name: str
    status: RunStatus
    outputs: Document
    """Of each succeeded step, by its name; by `job/step` where two jobs use the name."""


class GetOutputs(Request[Reply[Outputs]]):
    kind = "workflow.history.outputs"

    run_id_or_workflow: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Outputs], Refusal]:
        def collect(run: Run, notes: tuple[Advice, ...]) -> Reply[Outputs]:
            uses = Counter(key.step for key, _ in run.steps())
            outputs = {}
            for key, step in run.steps_in("succeeded"):
                name = key.step if uses[key.step] == 1 else "/".join(key)
                found, missing = readable_part(outputs_of(step, workspace, resolves_secrets=False))
                if found is not None:
                    outputs[name] = found
                notes += tuple(Advice(f"Left out of {name}: {reason}") for reason in missing)
            return Reply(Outputs(run.id, run.workflow_name, run.status, outputs), notes)

        return load_run(workspace, self.run_id_or_workflow).map(lambda found: collect(*found))


class RunsFound(Value):
    query: str
    results: tuple[RunSummary, ...]


class SearchRuns(Request[Reply[RunsFound]]):
    kind = "workflow.history.search"
    swamp_fields = ("query", "inputs")

    query: str = ""
    status: RunStatus | None = None
    workflow: str | None = None
    inputs: Document = {}
    limit: Count | None = None
    tags: dict[str, str] = {}
    started_since: Instant = ""

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[RunsFound], Refusal]:
        def search(workflow_id: str | None) -> Reply[RunsFound]:
            listing = workspace.runs.listing(workflow_id)
            workspace.runs.remember_listings()
            wanted = Filter(self.query, self.status, self.inputs, self.tags, self.started_since)
            found = wanted.select(listing.runs, self.limit)
            return Reply(RunsFound(self.query, found), listing.omissions())

        if self.workflow is None:
            return Success(search(None))
        return find_workflow(workspace, self.workflow).map(lambda workflow: search(workflow.id))
