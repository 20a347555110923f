"""Which worker a step's call goes to, and the ways in which none makes it."""

from __future__ import annotations

from returns.result import Result, Success

from swamp_core.definition.placement import PLATFORMS, Placement
from swamp_core.definition.workflow import StepKey
from swamp_core.evaluation.scope import Evaluated, Scope, failed
from swamp_core.execution.signals import Raised, WorkerLost
from swamp_core.instants import duration
from swamp_core.results import each_of
from swamp_core.run.delivery import DeliveryStatus


def placement_for(written: Placement, scope: Scope) -> Evaluated[Placement]:
    """An empty target must not send the step to just any worker."""

    def checked(target: str, labels: dict[str, str], platform: str) -> Evaluated[Placement]:
        if written.target and not target:
            return failed(f"{written.target} gives an empty target")
        if written.platform and platform not in PLATFORMS:
            return failed(f'The platform "{platform}" is not one of {", ".join(PLATFORMS)}')
        return Success(Placement(target or None, labels, platform or None, written.queue_timeout))

    return Result.do(
        placement
        for target in scope.name(written.target or "")
        for labels in each_of({name: scope.name(value) for name, value in written.labels.items()})
        for platform in scope.name(written.platform or "")
        for placement in checked(target, labels, platform)
    )


def no_worker_came(step: StepKey, placement: Placement) -> Raised:
    waited = duration(round(placement.queue_timeout * 1000))
    return Raised(step, f"It waited {waited} for {placement.in_words()}, and did not run")


def outcome_without_a_result(step: StepKey, status: DeliveryStatus) -> Raised | WorkerLost:
    if status.stage != "refused":
        return WorkerLost(step)
    why = "its SWAMP_WORKER_KEY is another, or the call was changed on the way"
    return Raised(step, f'The worker "{status.worker}" did not run it: {why}')


def reason_to_refuse(
    worker: str, model_type: str, sent_version: str, own_version: Result[str, str]
) -> str | None:
    """A worker's checkout may lack the method, or be older or newer than the owner's."""
    if own_version == Success(sent_version):
        return None
    why = own_version.map(lambda own: f"it has version {own} of {model_type}, not {sent_version}")
    return f'The worker "{worker}" did not run it: {why.lash(Success).unwrap()}'
