"""Finding the run that a request names, and owning it."""

from collections.abc import Callable
from typing import TypeVar

from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core.control.selection import select_by_prefix, select_run
from swamp_core.definition.workflow import WorkflowRef
from swamp_core.refusals import Purpose, Refusal, RunNotFound
from swamp_core.run.observation import Observation
from swamp_core.run.record import RunRef
from swamp_shell.clock import now
from swamp_shell.workspace import Workspace

T = TypeVar("T")


def find_workflow(workspace: Workspace, name: str) -> Result[WorkflowRef, Refusal]:
    """By its file, else by its runs: a broken file must not get in the way of a cancel."""
    found = workspace.catalog.workflow_files.find(name)
    if is_successful(found):
        return Success(found.unwrap().ref)
    known = {
        WorkflowRef(run.workflow_id, run.workflow_name)
        for run in workspace.runs.listing().runs
        if name in (run.workflow_name, run.workflow_id)
    }
    return Success(known.pop()) if len(known) == 1 else Failure(found.failure())


def find_run(
    workspace: Workspace, workflow: WorkflowRef, run_id: str | None, purpose: Purpose
) -> Result[RunRef, Refusal]:
    if run_id is None:
        listing = workspace.runs.listing(workflow.id)
        return select_run(workflow.name, listing, purpose, workspace, now())
    if workspace.runs.exists(ref := RunRef(workflow.id, workflow.name, run_id)):
        return Success(ref)
    return select_by_prefix(workspace.runs.listing(workflow.id), run_id, workflow.name)


def observed(workspace: Workspace, ref: RunRef) -> Result[Observation, Refusal]:
    missing: Result[Observation, Refusal] = Failure(RunNotFound(ref.run_id, ref.workflow_name))
    found: Result[Observation | None, Refusal] = workspace.runs.observe(ref)
    return found.bind(lambda seen: Success(seen) if seen else missing)


def as_owner(
    workspace: Workspace, ref: RunRef, action: Callable[[Observation], Result[T, Refusal]]
) -> Result[T, Refusal]:
    """The run is read again under the lock, so every check in `action` is made on what is there."""
    with workspace.runs.own(ref) as owned:
        return owned.bind(lambda _: observed(workspace, ref)).bind(action)
