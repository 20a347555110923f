"""The commands that execute: `run` and `resume`."""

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
from swamp_shell.cli.following import follow, went_well
from swamp_shell.cli.groups import workflow_group
from swamp_shell.cli.options import (
    FromStdin,
    InputFile,
    Inputs,
    Names,
    Reason,
    RunId,
    Target,
    Timeout,
    WorkflowName,
    command,
)
from swamp_shell.cli.session import Session
from swamp_shell.events import Report
from swamp_shell.operations.request import Request
from swamp_shell.operations.run import StartRun

DetachFlag = Annotated[
    bool, Option("--detach", help="With --server: return as soon as it has started.")
]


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
    session: Session,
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
    if junit and session.is_json and not out:
        raise typer.BadParameter("--junit and --json both print to standard output; add --out")
    seconds, runtime_tags = parse_timeout(timeout), parse_tags(tags or ())
    items = gather_inputs(inputs, input_file, stdin)
    if detach:
        if junit or len(items) != 1:
            raise typer.BadParameter("--detach starts one run, and waits for no result")
        _detach(
            session, StartRun(workflow, items[0], runtime_tags, fail_on, **session.skips), seconds
        )
        return
    reports: list[Report] = []
    try:
        for item in items:
            request = StartRun(workflow, item, runtime_tags, fail_on, **session.skips)
            report = follow(
                session,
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
            session.terminal.err.say(f"Only {len(reports)} of the {len(items)} items were run.")
        if junit and reports:
            _write_junit(session, reports, out)


@command(
    workflow_group,
    "resume",
    skips=True,
    examples=(
        "swamp workflow resume release",
        "swamp workflow resume release --dry-run",
        "swamp workflow resume release --from publish --input token=@token.txt",
        "swamp workflow resume release --mark-done publish --reason 'uploaded by hand'",
    ),
)
def resume(
    session: Session,
    workflow: WorkflowName,
    run_id: RunId = None,
    from_step: Annotated[
        str | None,
        Option(
            "--from",
            metavar="STEP",
            help="Select the retry step in a failed run. "
            "By default, resume retries all failed steps.",
        ),
    ] = None,
    job: Annotated[str | None, Option(metavar="NAME", help="The job of the named step.")] = None,
    only: Annotated[
        Names, Option(metavar="ITERATION", help="Run it again, and keep its siblings. Repeatable.")
    ] = None,
    mark_done: Annotated[
        Names, Option(metavar="STEP", help="You did this failed step by hand. Repeatable.")
    ] = None,
    reason: Reason = None,
    acknowledge_unknown: Annotated[
        bool,
        Option("--acknowledge-unknown", help="Recover the run first; unknown steps run again."),
    ] = False,
    keep_succeeded: Annotated[
        bool, Option("--keep-succeeded", help="Keep succeeded iterations, and continue child runs.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the plan, and change nothing.")
    ] = False,
    inputs: Inputs = None,
    input_file: InputFile = None,
    stdin: FromStdin = False,
    timeout: Timeout = None,
    detach: DetachFlag = False,
) -> None:
    """Retry a run's failed steps, or go on with a suspended run."""
    from swamp_shell.operations.resume import PreviewResume, Resume

    seconds, items = parse_timeout(timeout), gather_inputs(inputs, input_file, stdin)
    if len(items) != 1:
        raise BadArgument(f"resume takes one set of inputs, and --stdin gave {len(items)}")
    choice = (workflow, run_id, from_step, job, items[0], keep_succeeded)
    controls = (tuple(only or ()), tuple(mark_done or ()), reason, acknowledge_unknown)
    if dry_run:
        from swamp_shell.cli.plan import plan_document, plan_lines

        session.answer(PreviewResume(*choice, *controls), plan_lines, plan_document)
    elif detach:
        _detach(session, Resume(*choice, *controls, **session.skips), seconds)
    elif not went_well(follow(session, Resume(*choice, *controls, **session.skips), seconds)):
        raise typer.Exit(1)


@command(workflow_group, "watch", examples=("swamp workflow watch release",))
def watch(session: Session, target: Target) -> None:
    """Show a run's latest attempt as `run` does, until it ends. Ctrl-C leaves the run alone."""
    from swamp_shell.operations.watch import Watch

    if not went_well(follow(session, Watch(target), None)):
        raise typer.Exit(1)


def _detach(session: Session, request: Request[Report], timeout: float | None) -> None:
    from swamp_shell.operations.detach import Detach

    session.answer(Detach.of(request, timeout), lambda run, _: [f"Run {run.run_id} has started."])


def _write_junit(session: Session, reports: list[Report], path: str | None) -> None:
    from swamp_shell.cli.junit import junit_xml

    xml = junit_xml(report.run for report in reports)
    if path is None:
        session.out.write(xml)
        return
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(f"{xml}\n")
    except OSError as error:
        raise BadArgument(f"--out {path}: {error.strerror}") from None
