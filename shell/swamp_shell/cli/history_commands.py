"""`workflow history`."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from swamp_core.run.record import RunStatus
from swamp_core.values import as_text, leaves
from swamp_shell.cli import render
from swamp_shell.cli.arguments import parse_inputs, parse_since, parse_tags
from swamp_shell.cli.groups import history_group
from swamp_shell.cli.options import Query, command
from swamp_shell.cli.session import Session
from swamp_shell.cli.terminal import Channel, duration, printable
from swamp_shell.operations.history import (
    GetLogs,
    GetOutputs,
    GetRun,
    Logs,
    Outputs,
    RunsFound,
    SearchRuns,
)

Target = Annotated[
    str, Argument(metavar="RUN", help="A run's id, a unique prefix of one, or a workflow's latest.")
]


@command(history_group, "get", examples=("swamp workflow history get release",))
def get(session: Session, target: Target) -> None:
    """Show a run's jobs and steps, and what to do next."""
    session.answer(GetRun(target), render.run_tree)


@command(history_group, "logs", examples=("swamp workflow history logs release --tail 50",))
def logs(
    session: Session,
    target: Target,
    tail: Annotated[int | None, Option(min=0, metavar="N", help="Only the last lines.")] = None,
) -> None:
    """Print what a run's steps printed, in every attempt."""

    def as_json(found: Logs) -> object:
        return {"path": found.log.path, "lines": found.log.lines, "lineCount": len(found.log.lines)}

    session.answer(
        GetLogs(target, tail),
        lambda found, _: (printable(line.removesuffix("\r")) for line in found.log.lines),
        as_json,
    )


@command(history_group, "outputs", examples=("swamp workflow history outputs release --json",))
def outputs(session: Session, target: Target) -> None:
    """Show the outputs of a run's succeeded steps."""

    def as_lines(found: Outputs, _: Channel) -> Iterator[str]:
        for path, value in leaves(found.outputs):
            yield printable(f"{'.'.join(path)}: {as_text(session.masked(value))}")

    session.answer(GetOutputs(target), as_lines)


@command(
    history_group,
    "search",
    "list",
    examples=("swamp workflow history search --status failed --limit 20",),
)
def search(
    session: Session,
    query: Query = "",
    status: Annotated[
        RunStatus | None,
        Option(
            "--status",
            metavar="STATUS",
            help="Only runs that are so, such as failed or interrupted.",
        ),
    ] = None,
    workflow: Annotated[str | None, Option(metavar="NAME", help="Only this workflow's.")] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="K=V", help="Only runs with this input.")
    ] = None,
    tags: Annotated[
        list[str] | None, Option("--tag", metavar="K=V", help="Only runs with this tag.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="Only from the last 1h or 7d, or from a date.")
    ] = None,
    limit: Annotated[int | None, Option(min=0, metavar="N", help="Only the newest.")] = None,
) -> None:
    """List runs, newest first."""

    def as_table(found: RunsFound, _: Channel) -> Iterator[str]:
        header = ("RUN", "WORKFLOW", "STATUS", "STARTED", "TOOK", "FAILED STEP")
        rows = [
            (
                run.run_id,
                run.workflow_name,
                run.status,
                run.started_at or "",
                duration(run.duration),
                run.failed_step or "",
            )
            for run in found.results
        ]
        return render.table(header, rows, "No run was found.")

    given, tagged = parse_inputs(inputs or ()), parse_tags(tags or ())
    session.answer(
        SearchRuns(query, status, workflow, given, limit, tagged, parse_since(since)), as_table
    )
