"""`exclusive: true`: a workflow has one unfinished run at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from returns.result import Failure, Result, Success

from swamp_core import questions
from swamp_core.advice.wording import explain
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.execution.launch import Launch
from swamp_core.execution.signals import ChildWaits, GaveUp, NeverCalled, Outcome, Raised
from swamp_core.refusals import AnotherRunIsUnfinished, Refusal
from swamp_core.results import is_successful
from swamp_core.run.record import RunStatus
from swamp_core.run.summary import RunSummary
from swamp_core.world import World

_AT_REST: tuple[RunStatus, ...] = ("suspended", "interrupted")
_LIVE: tuple[RunStatus, ...] = ("running", "pending")


def check_exclusion(launch: Launch, world: World) -> Result[Launch, Refusal]:
    """It holds only while the shell admits no other run of the workflow."""
    return check_no_rival(launch.workflow, launch.run.id, world).map(lambda _: launch)


def check_no_rival(workflow: Workflow | None, run_id: str, world: World) -> Result[None, Refusal]:
    if workflow is None or not workflow.is_exclusive:
        return Success(None)

    def among(runs: Sequence[RunSummary]) -> Result[None, Refusal]:
        for statuses in (_AT_REST, _LIVE):
            for other in runs:
                if other.status in statuses and other.run_id != run_id:
                    return Failure(AnotherRunIsUnfinished(other.ref, other.status))
        return Success(None)

    return world.ask(questions.RunsOf(workflow.id)).bind(among)


def can_wait_out(refusal: Refusal) -> bool:
    """A child waits for a run that is live. One that needs a person could hold it up for ever."""
    return isinstance(refusal, AnotherRunIsUnfinished) and refusal.status in _LIVE


def turn_of_child(key: StepKey, child: Launch, world: World) -> Literal["now", "later"] | Outcome:
    if is_successful(checked := check_exclusion(child, world)):
        return "now"
    refusal = checked.failure()
    if can_wait_out(refusal):
        return "later"
    if child.before and child.before.status == "suspended":
        return ChildWaits(key)
    return Raised(key, explain(refusal).message)


def when_stopped_waiting(key: StepKey, child: Launch) -> Outcome:
    """A new child never began. One that was to go on is left as it is, for the recovery."""
    return GaveUp(key) if child.before else NeverCalled(key)
