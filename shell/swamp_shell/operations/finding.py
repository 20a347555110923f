"""Finding the run that a request names, and owning it."""

from __future__ import annotations

from contextlib import ExitStack

from returns.result import Failure, Result, Success

from swamp_core.control.selection import (
    choose_not_found_error,
    select_by_prefix,
    select_latest,
    select_run,
)
from swamp_core.definition.workflow import Workflow, WorkflowRef
from swamp_core.refusals import Purpose, Refusal, RunNotFound
from swamp_core.results import is_successful
from swamp_core.run.observation import Observation
from swamp_core.run.record import RunRef
from swamp_core.run.search import Filter
from swamp_core.validation.checks import load_workflow
from swamp_shell.clock import now
from swamp_shell.operations.request import Reply
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


def find_workflow(workspace: Workspace, name: str) -> Result[WorkflowRef, Refusal]:
    """By its file, else by its runs: a broken file must not get in the way of a cancel."""
    found = workspace.workflow_files.find(name)
    if is_successful(found):
        return Success(found.unwrap().ref)
    known = {
        WorkflowRef(run.workflow_id, run.workflow_name)
        for wanted in (Filter(workflow_name=name), Filter(workflow_id=name))
        for run in workspace.runs.search(wanted).runs
    }
    return Success(known.pop()) if len(known) == 1 else Failure(found.failure())


def find_run(
    workspace: Workspace, workflow: WorkflowRef, run_id: str | None, purpose: Purpose
) -> Result[RunRef, Refusal]:
    if run_id is None:
        listing = workspace.runs.listing(workflow.id)
        return workspace.decide(
            lambda world: select_run(workflow.name, listing, purpose, world, now())
        )
    if workspace.runs.find(run_id, workflow.id):
        return Success(RunRef(workflow.id, workflow.name, run_id))
    return find_by_prefix(workspace, run_id, workflow)


def find_by_prefix(
    workspace: Workspace, prefix: str, workflow: WorkflowRef | None = None
) -> Result[RunRef, Refusal]:
    wanted = Filter(id_prefix=prefix, workflow_id=workflow.id if workflow else None)
    return select_by_prefix(
        workspace.runs.search(wanted), prefix, workflow.name if workflow else None
    )


def checked_workflow(workspace: Workspace, name: str) -> Result[Workflow, Refusal]:
    return workspace.decide(lambda world: load_workflow(name, world))


def locate(workspace: Workspace, target: str) -> Result[Reply[RunRef], Refusal]:
    """A run's id, else a workflow's latest run, else a unique prefix of an id."""
    if ref := workspace.runs.find(target):
        return Success(Reply(ref))
    workflow = find_workflow(workspace, target)
    if not is_successful(workflow):
        by_prefix = find_by_prefix(workspace, target)
        return by_prefix.map(Reply).alt(
            lambda refusal: choose_not_found_error(refusal, workflow.failure())
        )
    listing = workspace.runs.search(Filter(workflow_id=workflow.unwrap().id), limit=1)
    if listing.runs:
        workspace.runs.remember_listings()
    return select_latest(target, listing).map(lambda ref: Reply(ref, listing.omissions()))


def load(workspace: Workspace, ref: RunRef) -> Result[Observation, Refusal]:
    """For reading. It takes no lock."""
    return _existing(workspace.runs.load(ref), ref)


def load_owned(owned: OwnedRun, ref: RunRef) -> Result[Observation, Refusal]:
    """Under the lock, so that every check is made on what is there."""
    return _existing(owned.load(), ref)


def _existing(
    found: Result[Observation | None, Refusal], ref: RunRef
) -> Result[Observation, Refusal]:
    missing: Result[Observation, Refusal] = Failure(RunNotFound(ref.run_id, ref.workflow_name))
    return found.bind(lambda seen: Success(seen) if seen else missing)


def own(workspace: Workspace, ref: RunRef, locks: ExitStack) -> Result[OwnedRun, Refusal]:
    """Until `locks` is closed."""
    return locks.enter_context(workspace.runs.own(ref))
