"""`workflow history prune`."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.control.pruning import Prunable, plan_prune
from swamp_core.refusals import Refusal
from swamp_core.results import all_of
from swamp_core.run.record import RunRef
from swamp_core.run.summary import RunSummary, summarise
from swamp_core.values import Value
from swamp_shell.clock import ago
from swamp_shell.operations.finding import find_workflow
from swamp_shell.operations.request import Caller, Count, Reply, Request
from swamp_shell.storage import OwnedRun, loaded_if_owned
from swamp_shell.workspace import Workspace

DEFAULT_KEPT = 10


class Pruning(Value):
    removed: tuple[RunRef, ...]
    dry_run: bool


class Prune(Request[Reply[Pruning]]):
    kind = "workflow.history.prune"

    older_than: Annotated[float, Meta(ge=0, le=1e10)]
    """In seconds."""
    workflow_id_or_name: str | None = None
    keep: Count = DEFAULT_KEPT
    dry_run: bool = False

    @property
    def changes_nothing(self) -> bool:
        return self.dry_run

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Pruning], Refusal]:
        name = self.workflow_id_or_name
        only = Success(None) if name is None else find_workflow(workspace, name)
        return Result.do(
            self._remove(
                plan_prune(
                    runs, workflow.id if workflow else None, ago(self.older_than), self.keep
                ),
                workspace,
            )
            for workflow in only
            for runs in _every_run(workspace)
        )

    def _remove(self, families: list[list[RunSummary]], workspace: Workspace) -> Reply[Pruning]:
        removed, advice = [], []
        for family in families:
            if self.dry_run or _removed(family, workspace):
                removed += [run.ref for run in reversed(family)]
            else:
                advice.append(Advice(f"Run {family[-1].run_id} is in use, and was kept."))
        return Reply(Pruning(tuple(removed), self.dry_run), tuple(advice))


def _every_run(workspace: Workspace) -> Result[list[Prunable], Refusal]:
    """A record that cannot be read refuses it all, since any run may be its child."""
    listing = workspace.runs.listing()
    if listing.unreadable:
        return Failure(listing.unreadable[0])
    loaded = (
        workspace.runs.load(run.ref).map(lambda seen: Prunable.of(seen.run) if seen else None)
        for run in listing.runs
    )
    return all_of(loaded).map(lambda runs: list(filter(None, runs)))


def _removed(family: list[RunSummary], workspace: Workspace) -> bool:
    """Its root is owned throughout. A run that has changed since it was chosen ends the removal."""
    *below, root = family
    with workspace.runs.own(root.ref) as owned_root:
        if not _is_unchanged(owned_root, root):
            return False
        for child in below:
            with workspace.runs.own(child.ref) as owned:
                if not _is_unchanged(owned, child):
                    return False
                owned.unwrap().delete()
        owned_root.unwrap().delete()
    return True


def _is_unchanged(owned: Result[OwnedRun, Refusal], chosen: RunSummary) -> bool:
    seen = loaded_if_owned(owned)
    return seen is not None and summarise(seen.run) == chosen
