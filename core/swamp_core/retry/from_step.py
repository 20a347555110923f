"""`--from`: one template, chosen by the operator."""

from __future__ import annotations

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import AmbiguousStep, OutsideResetSet, Refusal, UnknownStep
from swamp_core.retry.reset_set import ResetSet
from swamp_core.run.record import Run
from swamp_core.run.templates import Members, Templates
from swamp_core.values import closest


def select_template(
    templates: Templates, run: Run, name: str, job: str | None
) -> Result[StepKey, Refusal]:
    jobs = [home for home in templates.jobs_by_name.get(name, ()) if job in (None, home)]
    if len(jobs) == 1:
        return Success(StepKey(jobs[0], name))
    if jobs:
        return Failure(AmbiguousStep(run.ref, name, tuple(jobs)))
    # An iteration is not taken for its template, which would repeat its siblings unasked.
    owners = (templates.of(key.job, step) for key, step in run.steps() if key.step == name)
    owner = next((template.name for template in owners if template and template.name != name), None)
    known = (key.step for key in templates.by_key if job in (None, key.job))
    return Failure(UnknownStep(run.ref, name, job, owner or closest(name, known)))


def and_rejections(entry: StepKey, members: Members) -> list[StepKey]:
    """Several children may each have been rejected. None can be left out, so all ask again."""
    rejected = [key for key, steps in members.items() if any(s.child_rejected for s in steps)]
    return rejected if entry in rejected else [entry]


def check_nothing_left_behind(
    run: Run, members: Members, reset: ResetSet
) -> Result[ResetSet, Refusal]:
    for template, steps in members.items():
        for step in () if template in reset else steps:
            if step.is_in_flight or step.status == "unknown" or step.is_rejected:
                key = StepKey(template.job, step.step_name)
                return Failure(OutsideResetSet(run.ref, key, step.status))
    return Success(reset)
