"""Cancelling the suspended runs that a parent has given up."""

from __future__ import annotations

from swamp_core.control.abandoning import Abandoned, abandoned_by, abandonment
from swamp_core.results import or_none
from swamp_core.run.record import Run
from swamp_shell.clock import now
from swamp_shell.execute.saving import save
from swamp_shell.workspace import Workspace


def abandon(abandoned: Abandoned, workspace: Workspace) -> None:
    """One that another process owns is passed over: `approve` refuses its gate all the same."""
    for ref in abandoned.children:
        with workspace.runs.own(ref) as owned:
            seen = or_none(owned.bind(lambda run: run.load()))
            if seen and (commit := abandonment(seen.run, workspace.user, abandoned.reason, now())):
                save(owned.unwrap(), commit)


def abandon_children_of(ended: Run, workspace: Workspace) -> None:
    abandon(workspace.decide(lambda world: abandoned_by(ended, world)), workspace)
