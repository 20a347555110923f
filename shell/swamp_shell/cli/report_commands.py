"""`report`."""

from typing import Annotated

from typer import Argument, Option

from swamp_core.values import as_text
from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command, command_group
from swamp_shell.operations.data import GetReport
from swamp_shell.text import printable

report_group = command_group("Read what reports have stored.")
root.add_typer(report_group, name="report")


@command(
    report_group, "get", remote=False, examples=("swamp report get @acme/host-count --model fleet",)
)
def get(
    invocation: Invocation,
    name: Annotated[str, Argument(metavar="NAME")],
    model: Annotated[str | None, Option(metavar="NAME", help="On this model.")] = None,
    workflow: Annotated[str | None, Option(metavar="NAME", help="On this workflow.")] = None,
) -> None:
    """Print a report's latest result."""
    invocation.answer(
        GetReport(name, model, workflow),
        lambda found, _: [
            printable(as_text(invocation.masked(found["markdown"])).rstrip(), keeps_lines=True)
        ],
    )
