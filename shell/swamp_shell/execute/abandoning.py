"""Cancelling the suspended runs that a parent has given up, so that their gates wait no more."""

from collections.abc import Iterable

from returns.pipeline import is_successful

from swamp_core.run.family import readable_run
from swamp_core.run.observation import stopped
from swamp_core.run.record import Run, RunRef
from swamp_core.run.rejection import children_to_cancel
from swamp_shell.clock import now
from swamp_shell.workspace import Workspace


def abandon(children: Iterable[RunRef], reason: str, workspace: Workspace) -> None:
    """One that another process owns is passed over: `approve` refuses its gate all the same."""
    for ref in children:
        with workspace.runs.own(ref) as owned:
            child = readable_run(ref, workspace) if is_successful(owned) else None
            if child and child.status == "suspended":
                workspace.runs.save(stopped(child, now(), is_cancel=True, reason=reason))


def abandon_children_of(ended: Run, workspace: Workspace) -> None:
    what = "cancelled" if ended.status == "cancelled" else "rejected"
    abandon(children_to_cancel(ended, workspace), f"its parent run was {what}", workspace)
