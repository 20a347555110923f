"""`workflow watch`."""

from __future__ import annotations

import typer

from swamp_shell.cli.following import follow, went_well
from swamp_shell.cli.groups import workflow_group
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import (
    Target,
    command,
)
from swamp_shell.operations.watch import Watch


@command(workflow_group, "watch", examples=("swamp workflow watch release",))
def watch(invocation: Invocation, target: Target) -> None:
    """Show a run's latest attempt as `run` does, until it ends. Ctrl-C leaves the run alone."""
    if not went_well(follow(invocation, Watch(target), None)):
        raise typer.Exit(1)
