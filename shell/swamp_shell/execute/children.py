"""What a parent's end, or its retry, changes in children that wait."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from swamp_core.control.abandoning import Abandoned, abandoned_by, abandonment
from swamp_core.family.gates import children_with_early_clocks, clocks_restarted
from swamp_core.instants import Instant
from swamp_core.results import or_none
from swamp_core.run.history import Commit
from swamp_core.run.record import Run, RunRef
from swamp_shell.clock import now
from swamp_shell.execute.saving import save
from swamp_shell.workspace import Workspace


def abandon(abandoned: Abandoned, workspace: Workspace) -> None:
    cancel = partial(abandonment, by=workspace.user, reason=abandoned.reason, now=now())
    _change_each(abandoned.children, cancel, workspace)


def abandon_children_of(ended: Run, workspace: Workspace) -> None:
    abandon(workspace.decide(partial(abandoned_by, ended)), workspace)


def start_clocks_below(suspended: Run, began: Instant, workspace: Workspace) -> None:
    children = workspace.decide(partial(children_with_early_clocks, suspended, began))
    _change_each(children, partial(clocks_restarted, began=began, now=now()), workspace)


def _change_each(
    runs: Iterable[RunRef], change: Callable[[Run], Commit | None], workspace: Workspace
) -> None:
    """One that another process owns is passed over: an abandoned gate is refused all the same."""
    for ref in runs:
        with workspace.runs.own(ref) as owned:
            seen = or_none(owned.bind(lambda run: run.load()))
            if seen and (commit := change(seen.run)):
                save(owned.unwrap(), commit)
