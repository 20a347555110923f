"""`--from` and `--only`: a template or some iterations, chosen by the operator."""

from __future__ import annotations

from collections.abc import Sequence

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import (
    AmbiguousStep,
    OutsideResetSet,
    Refusal,
    UnknownStep,
    WrongKindOfStep,
)
from swamp_core.results import all_of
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
    for key, step in run.steps():
        template = templates.of(key.job, step) if key.step == name else None
        if template and template.name != name and job in (None, key.job):
            return Failure(WrongKindOfStep(run.ref, key, template.name))
    known = (key.step for key in templates.by_key if job in (None, key.job))
    return Failure(UnknownStep(run.ref, name, job, closest(name, known)))


def select_stored_step(
    templates: Templates, run: Run, name: str, job: str | None
) -> Result[StepKey, Refusal]:
    """A step or an iteration, as the run has it."""
    stored = [(key, step) for key, step in run.steps() if job in (None, key.job)]
    found = [key for key, _ in stored if key.step == name]
    if len(found) == 1:
        return Success(found[0])
    if found:
        return Failure(AmbiguousStep(run.ref, name, tuple(key.job for key in found)))
    own = [(k, s) for k, s in stored if (t := templates.of(k.job, s)) and t.name == name]
    if own:
        example, _ = next((pair for pair in own if pair[1].is_failure), own[0])
        return Failure(WrongKindOfStep(run.ref, StepKey(example.job, name), name, example.step))
    return Failure(UnknownStep(run.ref, name, job, closest(name, (key.step for key, _ in stored))))


def select_iterations(
    templates: Templates, run: Run, names: Sequence[str], job: str | None
) -> Result[dict[StepKey, frozenset[str]], Refusal]:
    """By their templates."""
    stored = dict(run.steps())

    def grouped(keys: list[StepKey]) -> Result[dict[StepKey, frozenset[str]], Refusal]:
        chosen: dict[StepKey, frozenset[str]] = {}
        for key in keys:
            template = templates.of(key.job, stored[key])
            if template is None or template.name == key.step:
                return Failure(WrongKindOfStep(run.ref, key, key.step))
            home = StepKey(key.job, template.name)
            chosen[home] = chosen.get(home, frozenset()) | {key.step}
        return Success(chosen)

    return all_of(select_stored_step(templates, run, name, job) for name in names).bind(grouped)


def and_rejections(entry: StepKey, members: Members) -> list[StepKey]:
    """Several children may each have been rejected. None can be left out, so all ask again."""
    rejected = [key for key, steps in members.items() if any(s.child_rejected for s in steps)]
    return rejected if entry in rejected else [entry]


def check_nothing_left_behind(
    run: Run, members: Members, reset: ResetSet
) -> Result[ResetSet, Refusal]:
    for template, steps in members.items():
        for step in steps:
            is_stuck = step.is_in_flight or step.status == "unknown" or step.is_rejected
            if is_stuck and not reset.holds(template, step):
                key = StepKey(template.job, step.step_name)
                return Failure(OutsideResetSet(run.ref, key, step.status))
    return Success(reset)
