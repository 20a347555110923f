"""`data gc`."""

from __future__ import annotations

from functools import partial

from returns.result import Failure, Result, Success

from swamp_core.control.pruning import runs_at_hand
from swamp_core.data.retention import Garbage, garbage_of
from swamp_core.refusals import Refusal
from swamp_core.values import Document, Value
from swamp_shell.clock import now
from swamp_shell.data.reads import every_version
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.store.faults import refusing_on_a_fault
from swamp_shell.workspace import Workspace


class Collected(Value):
    data_entries_expired: int
    versions_deleted: int
    bytes_reclaimed: int
    dry_run: bool
    expired_entries: list[Document]
    wal_pages_total: int
    wal_pages_checkpointed: int
    """These two are about a database of swamp's, which we do not keep."""


class CollectGarbage(Request[Reply[Collected]]):
    dry_run: bool = False

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Collected], Refusal]:
        return _collect(workspace, dry_run=self.dry_run).map(Reply)


def collect_if_automatic(workspace: Workspace) -> None:
    """With `autoGc: true`. What cannot be collected now is left for `data gc` to explain."""
    if workspace.layout.collects_automatically:
        refusing_on_a_fault(lambda: _collect(workspace, dry_run=False))


def _collect(workspace: Workspace, *, dry_run: bool) -> Result[Collected, Refusal]:
    """The data is listed first: a run that starts later has written none of it."""
    data = workspace.data
    names = [versions for key in data.all_keys() if (versions := every_version(data, key))]
    listing = workspace.runs.listing()
    if listing.unreadable:  # It may be a run that still needs its data.
        return Failure(listing.unreadable[0])
    at_hand = workspace.decide(partial(runs_at_hand, listing.runs))
    garbage = [found for versions in names if (found := garbage_of(versions, at_hand, now()))]
    for each in () if dry_run else garbage:
        data.remove(each.key, [version.number for version in each.versions])
    if not dry_run:
        workspace.catalog.forget(each.key for each in garbage)
    versions = [version for each in garbage for version in each.versions]
    expired = [_entry(each) for each in garbage if each.is_expired]
    size = sum(version.metadata.size or 0 for version in versions)
    return Success(Collected(len(expired), len(versions), size, dry_run, expired, 0, 0))


def _entry(garbage: Garbage) -> Document:
    key, metadata = garbage.key, garbage.versions[-1].metadata
    reason = f"its lifetime is {metadata.lifetime}"
    return {
        "type": key.model_type,
        "modelId": key.model_id,
        "dataName": metadata.name,
        "reason": reason,
    }
