"""A child's gate counts its timeout from when the outermost run suspends."""

from __future__ import annotations

from functools import partial

from swamp_core.family.gates import children_with_early_clocks, clocks_restarted
from swamp_core.instants import Instant
from swamp_core.run.record import Run
from swamp_shell.clock import now
from swamp_shell.execute.saving import save
from swamp_shell.storage import loaded_if_owned
from swamp_shell.workspace import Workspace


def start_clocks_below(suspended: Run, began: Instant, workspace: Workspace) -> None:
    for ref in workspace.decide(partial(children_with_early_clocks, suspended, began)):
        with workspace.runs.own(ref) as owned:
            seen = loaded_if_owned(owned)
            if seen and (commit := clocks_restarted(seen.run, began, now())):
                save(owned.unwrap(), commit)
