"""Saving a decision on a run at rest. If that ends the run, its `finally` jobs follow."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace
from returns.result import Failure, Result

from swamp_core.control.told import Told
from swamp_core.definition.selection import Skips
from swamp_core.refusals import Refusal, StorageFailed
from swamp_core.run.history import Commit
from swamp_core.run.record import Run
from swamp_shell.execute.attempt import end_at_rest
from swamp_shell.execute.context import AttemptContext, ProgressLost
from swamp_shell.operations.launching import context_for
from swamp_shell.operations.request import Caller
from swamp_shell.storage import OwnedRun
from swamp_shell.store.files import describe
from swamp_shell.workspace import Workspace


def save_decision(
    owned: OwnedRun,
    before: Run,
    decided: Commit,
    workspace: Workspace,
    caller: Caller,
    end_children: Callable[[Run, AttemptContext], Told],
) -> Result[tuple[Run, Told], Refusal]:
    try:
        return context_for(workspace, replace(caller, listener=lambda _: None), Skips()).map(
            lambda context: end_at_rest(owned, before, decided, context, end_children)
        )
    except ProgressLost as lost:
        return Failure(StorageFailed(describe(lost.cause), before.ref))
