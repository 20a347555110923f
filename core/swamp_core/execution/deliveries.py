"""Which worker a step's call goes to, and the ways in which none makes it."""

from __future__ import annotations

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.data.resources import without_secrets
from swamp_core.definition.placement import PLATFORMS, Placement
from swamp_core.definition.workflow import StepKey
from swamp_core.evaluation.scope import Evaluated, Scope, failed
from swamp_core.execution.signals import Raised, Returned, WorkerLost
from swamp_core.instants import duration
from swamp_core.results import each_of
from swamp_core.run.delivery import DeliveryStatus
from swamp_core.secrecy.redactor import Redactor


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
    return not_run(
        step, status.worker, "the call was changed on the way, or is from another release"
    )


def not_run(step: StepKey, worker: str | None, why: str) -> Raised:
    return Raised(step, f'The worker "{worker}" did not run it: {why}')


def check_version(model_type: str, sent: str, own: str) -> Result[None, str]:
    """A worker's checkout may be older or newer than the owner's."""
    return (
        Success(None)
        if own == sent
        else Failure(f"it has version {own} of {model_type}, not {sent}")
    )


def as_the_owner_keeps_it(
    outcome: Returned | Raised, worker: str | None, redactor: Redactor
) -> Returned | Raised:
    """The owner may know a secret that the worker did not. Its record gets no copy of one."""
    output, lines = outcome.output, tuple(map(redactor.text, outcome.last_lines))
    kept = replace(
        outcome,
        output=output and without_secrets(output, redactor),
        last_lines=lines,
        worker=worker,
    )
    return replace(kept, error=redactor.text(kept.error)) if isinstance(kept, Raised) else kept
