"""`workflow history`."""

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument, Option

from swamp_core.instants import duration
from swamp_core.run.record import RunStatus
from swamp_core.values import as_text, counted, leaves
from swamp_shell.cli import render
from swamp_shell.cli.arguments import parse_age, parse_inputs, parse_since, parse_tags
from swamp_shell.cli.groups import history_group
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import Query, Target, command
from swamp_shell.cli.terminal import Channel
from swamp_shell.cli.timeline import timeline_lines
from swamp_shell.operations.history import (
    GetAttempts,
    GetOutputs,
    GetRun,
    Outputs,
    RunsFound,
    SearchRuns,
)
from swamp_shell.operations.logs import GetLogs, Logs
from swamp_shell.operations.prune import DEFAULT_KEPT, Prune, Pruning
from swamp_shell.text import printable


@command(history_group, "get", examples=("swamp workflow history get release",))
def get(invocation: Invocation, target: Target) -> None:
    """Show a run's jobs and steps, and what to do next."""
    invocation.answer(GetRun(target), render.run_tree)


@command(history_group, "attempts", examples=("swamp workflow history attempts release",))
def attempts(invocation: Invocation, target: Target) -> None:
    """Show every attempt at a run, with its tries, and every decision."""
    invocation.answer(GetAttempts(target), timeline_lines)


@command(
    history_group,
    "logs",
    examples=(
        "swamp workflow history logs release --tail 50",
        "swamp workflow history logs release --attempt 1 --step publish",
    ),
)
def logs(
    invocation: Invocation,
    target: Target,
    tail: Annotated[int | None, Option(min=0, metavar="N", help="Only the last lines.")] = None,
    attempt: Annotated[int | None, Option(min=1, metavar="N", help="Only this attempt's.")] = None,
    step: Annotated[str | None, Option(metavar="NAME", help="Only this step's.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on while the run does.")] = False,
) -> None:
    """Print a run's log: what its steps printed, and each start, end and decision."""

    def as_lines(found: Logs, _: Channel) -> Iterator[str]:
        return (printable(line.removesuffix("\r")) for line in found.log.lines)

    def as_json(found: Logs) -> object:
        return {"path": found.log.path, "lines": found.log.lines, "lineCount": len(found.log.lines)}

    if follow and invocation.is_json:
        raise typer.BadParameter("--json prints one document, so it cannot --follow")
    request: GetLogs | None = GetLogs(target, tail, attempt, step, 0 if follow else None)
    while request:
        request = request.after(invocation.answer(request, as_lines, as_json))
        request = request if invocation.out.stream else None


@command(
    history_group,
    "prune",
    examples=(
        "swamp workflow history prune --older-than 30d --dry-run",
        "swamp workflow history prune release --older-than 7d --keep 3",
    ),
)
def prune(
    invocation: Invocation,
    older_than: Annotated[
        str, Option(metavar="TIME", help="Only runs that ended so long ago: 30d.")
    ],
    workflow: Annotated[str | None, Argument(metavar="[WORKFLOW]", help="By default, all.")] = None,
    keep: Annotated[
        int, Option(min=0, metavar="N", help="Keep each workflow's newest runs.")
    ] = DEFAULT_KEPT,
    dry_run: Annotated[bool, Option("--dry-run", help="List them, and remove nothing.")] = False,
) -> None:
    """Remove old runs that succeeded or were cancelled, with their children."""

    def as_lines(done: Pruning, _: Channel) -> Iterator[str]:
        yield from (printable(f"{run.run_id}  {run.workflow_name}") for run in done.removed)
        count = len(done.removed)
        yield f"{'Would remove' if dry_run else 'Removed'} {counted(count, 'run')}."

    invocation.answer(Prune(parse_age(older_than), workflow, keep, dry_run), as_lines)


@command(history_group, "outputs", examples=("swamp workflow history outputs release --json",))
def outputs(invocation: Invocation, target: Target) -> None:
    """Show the outputs of a run's succeeded steps."""

    def as_lines(found: Outputs, _: Channel) -> Iterator[str]:
        for path, value in leaves(found.outputs):
            yield printable(f"{'.'.join(path)}: {as_text(invocation.masked(value))}")

    invocation.answer(GetOutputs(target), as_lines)


@command(
    history_group,
    "search",
    "list",
    examples=("swamp workflow history search --status failed --limit 20",),
)
def search(
    invocation: Invocation,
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
        header = ("RUN", "WORKFLOW", "STATUS", "STARTED", "TOOK", "ATTEMPTS", "FAILED STEP")
        rows = [
            (
                run.run_id,
                run.workflow_name,
                run.status,
                run.started_at or "",
                duration(run.duration),
                str(run.attempts),
                run.failed_step or "",
            )
            for run in found.results
        ]
        return render.table(header, rows, "No run was found.")

    given, tagged = parse_inputs(inputs or ()), parse_tags(tags or ())
    invocation.answer(
        SearchRuns(query, status, workflow, given, limit, tagged, parse_since(since)), as_table
    )
