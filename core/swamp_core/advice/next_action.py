"""What the operator should do next with a run, given the facts of its situation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from swamp_core import limits
from swamp_core.advice.command import (
    Advice,
    Explanation,
    input_options,
    on_run,
    to_ask_again,
    to_decide,
    to_follow,
    to_inspect,
    to_recover,
    to_retry,
    to_start_anew,
)
from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import Refusal, RetryOutlook, Situation
from swamp_core.run.record import RunRef
from swamp_core.run.view import RunView
from swamp_core.values import counted

Explain: TypeAlias = Callable[[Refusal], Explanation]


def advice_in(situation: Situation, explain: Explain) -> Iterator[Advice]:
    if (root := situation.root) is None:
        yield from _for_its_status(situation, explain)
        return
    place = f'This run is nested in run {root.run.run_id} of "{root.run.workflow_name}"'
    if root.status == "succeeded":
        yield Advice(f"{place}, which has succeeded.")
        return
    # A cancel is the operator's own act, so the root's advice does not ask to undo it.
    if (
        situation.status == "cancelled"
        and not situation.is_closed
        and root.status in ("failed", "suspended")
    ):
        yield to_recover(situation.run)
    yield Advice(
        f"{place}, and another has taken its place." if situation.is_replaced else f"{place}."
    )
    yield from _for_its_status(root, explain)


def advice_from_a_view(run: RunView) -> tuple[Advice, ...]:
    """For a run on swamp's own server, which sends no advice and cannot be planned from here."""
    ref, steps = (
        RunRef(run.workflow_id, run.workflow_name, run.id),
        (s for j in run.jobs for s in j.steps),
    )
    if run.status != "failed":
        return ()
    has_failed_step = any(step.status == "failed" and not step.allowed_failure for step in steps)
    return tuple(_after_failure(ref, RetryOutlook() if has_failed_step else None, ()))


def _for_its_status(situation: Situation, explain: Explain) -> Iterator[Advice]:
    run, retry = situation.run, situation.retry
    if child := situation.interrupted_child:
        yield Advice("First, to recover its interrupted child", on_run("recover", child))
    match situation.status:
        case "failed" if retry and retry.refusal:
            explanation = explain(retry.refusal)
            yield _to_retry(run, retry)
            yield Advice(f"That would be refused now. {explanation.message}")
            yield from explanation.advice
        case "failed":
            yield from _after_failure(run, retry, situation.inputs_needed)
        case "suspended":
            yield from _while_suspended(situation)
        case "cancelled" if situation.is_closed:
            yield to_start_anew(run.workflow_name)
        case "interrupted" | "cancelled":
            yield to_recover(run)
        case "running" | "pending":
            yield from (to_follow(run.run_id), Advice("To cancel it", on_run("cancel", run)))
        case "succeeded":
            yield to_start_anew(run.workflow_name)


def _while_suspended(situation: Situation) -> Iterator[Advice]:
    resume = on_run("resume", situation.run)
    if situation.has_unknown_steps:
        yield to_recover(situation.run)
        return
    if situation.has_rejected_child:
        yield Advice("A gate in its child was rejected. To end it so", resume)
        yield from _inputs_again(situation.inputs_needed)
        return
    waiting = [gate for gate in situation.gates if not gate.is_expired]
    yield from to_decide(waiting)
    for gate in situation.gates:
        if gate.is_expired:
            yield Advice(f'Gate "{gate.step}" has timed out, and a resume will ask again.')
    yield Advice("Then, to go on" if waiting else "To go on", resume)
    yield from _inputs_again(situation.inputs_needed)


def _after_failure(
    run: RunRef, retry: RetryOutlook | None, inputs: Sequence[str]
) -> Iterator[Advice]:
    if retry is None:
        yield Advice("No failed step is recorded, so there is nothing to retry.")
        yield from to_inspect(run)
        return
    yield (advice := _to_retry(run, retry))
    if retry.repeats:
        steps = counted(retry.repeats, "step")
        yield Advice(f"That repeats {steps} that had succeeded; --dry-run shows which.")
    yield from _inputs_again(inputs)
    yield from about_handlers(retry.handlers)
    if retry.can_repeat_fewer and advice.command:
        command = replace(advice.command, options=(*advice.command.options, "--keep-succeeded"))
        yield Advice("To keep succeeded iterations and child steps", command)


def about_handlers(handlers: Sequence[StepKey]) -> Iterator[Advice]:
    if handlers:
        names = ", ".join(f"{job}/{step}" for job, step in handlers[: limits.LISTED_IN_A_MESSAGE])
        yield Advice(
            f"Cleanup or handling ran: {names}. A retry keeps what that may have undone; "
            "--from such a step, or the workflow step above it, does it again."
        )


def _to_retry(run: RunRef, retry: RetryOutlook) -> Advice:
    return to_ask_again(run, retry.from_gate) if retry.from_gate else to_retry(run)


def _inputs_again(names: Sequence[str]) -> Iterator[Advice]:
    if names:
        yield Advice(f"These inputs are never stored, so add: {input_options(names)}")
