"""Saving a commit with its lines in the log, and cancelling the children that it abandons."""

from contextlib import suppress

from swamp_core.control.abandoning import Abandoned, abandoned_by, abandonment
from swamp_core.results import or_none
from swamp_core.run.history import Commit
from swamp_core.run.log_lines import lines_for_commit
from swamp_core.run.record import Run
from swamp_shell.clock import now
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


def save(owned: OwnedRun, commit: Commit) -> None:
    owned.save(commit)
    lines = lines_for_commit(commit)
    with suppress(OSError):  # It is saved, and the history has all that these lines say.
        owned.log("".join(line.written(now()) for line in lines))


def abandon(abandoned: Abandoned, workspace: Workspace) -> None:
    """One that another process owns is passed over: `approve` refuses its gate all the same."""
    for ref in abandoned.children:
        with workspace.runs.own(ref) as owned:
            seen = or_none(owned.bind(lambda run: run.load()))
            if seen and (commit := abandonment(seen.run, workspace.user, abandoned.reason, now())):
                save(owned.unwrap(), commit)


def abandon_children_of(ended: Run, workspace: Workspace) -> None:
    abandon(workspace.decide(lambda world: abandoned_by(ended, world)), workspace)
