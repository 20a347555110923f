"""`workflow resume`."""

from typing import Annotated

import typer
from typer import Option

from swamp_shell.cli.arguments import (
    BadArgument,
    gather_inputs,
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
    Names,
    Reason,
    RunId,
    Timeout,
    WorkflowName,
    command,
)
from swamp_shell.operations.resume import PreviewResume, Resume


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
    invocation: Invocation,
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
    seconds, items = parse_timeout(timeout), gather_inputs(inputs, input_file, stdin)
    if len(items) != 1:
        raise BadArgument(f"resume takes one set of inputs, and --stdin gave {len(items)}")
    choice = (workflow, run_id, from_step, job, items[0], keep_succeeded)
    controls = (tuple(only or ()), tuple(mark_done or ()), reason, acknowledge_unknown)
    if dry_run:
        from swamp_shell.cli.plan import plan_document, plan_lines

        invocation.answer(PreviewResume(*choice, *controls), plan_lines, plan_document)
    elif detach:
        start_detached(invocation, Resume(*choice, *controls, **invocation.skips), seconds)
    elif not went_well(follow(invocation, Resume(*choice, *controls, **invocation.skips), seconds)):
        raise typer.Exit(1)
