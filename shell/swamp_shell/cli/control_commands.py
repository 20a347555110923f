"""The commands that change a run without executing it: gates, `cancel` and `recover`."""

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument, Option

from swamp_core.control.recovery import Assessment
from swamp_shell.cli import render
from swamp_shell.cli.following import stopping_on_signals
from swamp_shell.cli.groups import workflow_group
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import Reason, RunId, WorkflowName, command
from swamp_shell.cli.terminal import Channel
from swamp_shell.operations.cancel import Cancel, Cancellation
from swamp_shell.operations.gates import Approvals, Approve, Decision, ListApprovals, Reject
from swamp_shell.operations.recover import Recover
from swamp_shell.stop import Stop
from swamp_shell.text import printable

GateName = Annotated[str, Argument(metavar="STEP", help="The gate.")]
GateJob = Annotated[
    str | None, Option("--job", metavar="NAME", help="Its job, if the name is shared.")
]


@command(workflow_group, "approve", examples=("swamp workflow approve release sign-off",))
def approve(
    invocation: Invocation,
    workflow: WorkflowName,
    step: GateName,
    run_id: RunId = None,
    reason: Reason = None,
    job: GateJob = None,
) -> None:
    """Approve a waiting gate. The run goes on when it is resumed."""
    invocation.answer(Approve(workflow, step, run_id, reason, job), _decision)


@command(
    workflow_group,
    "reject",
    examples=("swamp workflow reject release sign-off --reason 'wrong build'",),
)
def reject(
    invocation: Invocation,
    workflow: WorkflowName,
    step: GateName,
    run_id: RunId = None,
    reason: Reason = None,
    job: GateJob = None,
) -> None:
    """Reject a waiting gate, which fails its run. Its finally jobs then run."""
    with stopping_on_signals(stop := Stop()):
        invocation.answer(Reject(workflow, step, run_id, reason, job), _decision, stop=stop)


def _decision(decision: Decision, _: Channel) -> Iterator[str]:
    ending = ", which is cancelled" if decision.run_status == "cancelled" else ", which has failed"
    verb, result = ("Approved", "") if decision.approved else ("Rejected", ending)
    where = f"run {decision.run_id} of {decision.workflow_name}"
    yield printable(f'{verb} "{decision.step_name}" in {where}{result}.')


@command(workflow_group, "approvals", examples=("swamp workflow approvals --json",))
def approvals(invocation: Invocation) -> None:
    """List the gates that are waiting for a decision."""

    def as_text(found: Approvals, _: Channel) -> Iterator[str]:
        rows = [
            (
                gate.workflow_name,
                gate.step_name,
                gate.run_id,
                "timed out" if gate.expired else gate.suspended_at or "",
                gate.prompt,
            )
            for gate in found.approvals
        ]
        yield from render.table(
            ("WORKFLOW", "STEP", "RUN", "SINCE", "PROMPT"), rows, "No gate is waiting."
        )
        for run_id, failed in {g.run_id: g.failed_steps for g in found.approvals}.items():
            if failed:
                yield printable(f"Failed so far, with run {run_id}: {', '.join(failed)}")

    invocation.answer(ListApprovals(), as_text)


@command(
    workflow_group,
    "cancel",
    examples=(
        "swamp workflow cancel release --reason 'wrong version'",
        "swamp workflow cancel --all",
    ),
)
def cancel(
    invocation: Invocation,
    workflow: Annotated[str | None, Argument(metavar="[WORKFLOW]", help="Its name or id.")] = None,
    run_id: RunId = None,
    reason: Reason = None,
    every: Annotated[bool, Option("--all", help="Every run that has not ended.")] = False,
) -> None:
    """Stop a run, and end the processes of its steps.

    With --run it also closes a failed run, for good."""

    def as_text(outcome: Cancellation, _: Channel) -> list[str]:
        lines = [f"Cancelled run {run.run_id} of {run.workflow_name}." for run in outcome.cancelled]
        return list(map(printable, lines)) or ["No run was cancelled."]

    if workflow is None and run_id is None and not every:
        raise typer.BadParameter("name a workflow, or give --run or --all")
    with stopping_on_signals(stop := Stop()):
        done = invocation.answer(Cancel(workflow, run_id, reason, every), as_text, stop=stop)
    if done.not_cancelled:
        raise typer.Exit(1)


@command(
    workflow_group,
    "recover",
    examples=(
        "swamp workflow recover release --assess-only",
        "swamp workflow recover release --acknowledge-unknown",
    ),
)
def recover(
    invocation: Invocation,
    workflow: WorkflowName,
    run_id: RunId = None,
    assess_only: Annotated[
        bool, Option("--assess-only", help="List the unknown steps, and change nothing.")
    ] = False,
    acknowledge_unknown: Annotated[
        bool, Option("--acknowledge-unknown", help="Accept that the unknown steps will run again.")
    ] = False,
) -> None:
    """Make an interrupted or cancelled run ready to resume."""

    def as_text(assessment: Assessment, out: Channel) -> Iterator[str]:
        yield from render.unknown_steps(assessment, out)
        if not assess_only:
            yield printable(f"Run {assessment.run_id} of {assessment.workflow_name} is suspended.")

    invocation.answer(Recover(workflow, run_id, assess_only, acknowledge_unknown), as_text)
