"""`workflow run`."""

from typing import Annotated

import typer
from typer import Option

from swamp_core.definition.workflow import Severity
from swamp_shell.cli.arguments import (
    BadArgument,
    gather_inputs,
    parse_tags,
    parse_timeout,
)
from swamp_shell.cli.following import follow, start_detached, went_well
from swamp_shell.cli.groups import workflow_group
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import (
    DetachFlag,
    FromStdin,
    InputFile,
    Inputs,
    Timeout,
    WorkflowName,
    command,
)
from swamp_shell.events import Report
from swamp_shell.operations.run import StartRun


@command(
    workflow_group,
    "run",
    skips=True,
    examples=(
        "swamp workflow run release --input version=2.4",
        "swamp workflow run checks --junit --out report.xml",
        "swamp workflow run deploy --stdin < regions.ndjson",
    ),
)
def run(
    invocation: Invocation,
    workflow: WorkflowName,
    inputs: Inputs = None,
    input_file: InputFile = None,
    stdin: FromStdin = False,
    tags: Annotated[list[str] | None, Option("--tag", metavar="K=V", help="Tag the run.")] = None,
    fail_on: Annotated[
        Severity | None,
        Option(help="The least severe assert that fails the run (default low)."),
    ] = None,
    timeout: Timeout = None,
    junit: Annotated[bool, Option("--junit", help="Report the asserts as JUnit XML.")] = False,
    out: Annotated[str | None, Option(metavar="FILE", help="Where --junit writes.")] = None,
    detach: DetachFlag = False,
) -> None:
    """Start a new run.

    With an array or NDJSON on --stdin, one for each item until one fails."""
    if out and not junit:
        raise typer.BadParameter("--out needs --junit")
    if junit and invocation.is_json and not out:
        raise typer.BadParameter("--junit and --json both print to standard output; add --out")
    seconds, runtime_tags = parse_timeout(timeout), parse_tags(tags or ())
    items = gather_inputs(inputs, input_file, stdin)
    if detach:
        if junit or len(items) != 1:
            raise typer.BadParameter("--detach starts one run, and waits for no result")
        start_detached(
            invocation,
            StartRun(workflow, items[0], runtime_tags, fail_on, **invocation.skips),
            seconds,
        )
        return
    reports: list[Report] = []
    try:
        for item in items:
            request = StartRun(workflow, item, runtime_tags, fail_on, **invocation.skips)
            report = follow(
                invocation,
                request,
                seconds,
                is_stdout_taken=junit and not out,
                is_one_of_many=len(items) > 1,
            )
            reports.append(report)
            if not went_well(report):
                raise typer.Exit(1)
    finally:
        if 0 < len(reports) < len(items):
            invocation.terminal.err.say(f"Only {len(reports)} of the {len(items)} items were run.")
        if junit and reports:
            _write_junit(invocation, reports, out)


def _write_junit(invocation: Invocation, reports: list[Report], path: str | None) -> None:
    from swamp_shell.cli.junit import junit_xml

    xml = junit_xml(report.run for report in reports)
    if path is None:
        invocation.out.write(xml)
        return
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(f"{xml}\n")
    except OSError as error:
        raise BadArgument(f"--out {path}: {error.strerror}") from None
