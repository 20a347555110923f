"""The four checks that a failed run must pass to be retried without `--from`."""

from __future__ import annotations

from collections.abc import Iterable

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import (
    NoFailedStep,
    Refusal,
    RepeatedStepName,
    UnfinishedWork,
    UnknownTemplate,
)
from swamp_core.run.record import FINISHED, Run
from swamp_core.run.templates import Templates


def check_retryable(templates: Templates, run: Run) -> Result[Run, Refusal]:
    return (
        check_all_finished(run)
        .bind(check_failures_explained)
        .bind(lambda run: check_templates_exist(templates, run))
        .bind(lambda run: check_names_unique(templates, run))
    )


def check_all_finished(run: Run) -> Result[Run, Refusal]:
    steps = run.steps_in("pending", "running", "waiting_approval", "unknown")
    jobs = [job for job in run.jobs if job.status not in FINISHED]
    if not steps and not jobs:
        return Success(run)
    rejections = (
        StepKey(key.job, step.for_each_template or key.step)
        for key, step in run.steps()
        if step.is_rejected
    )
    rejected = next(rejections, None)
    if steps:
        key, step = steps[0]
        return Failure(UnfinishedWork(run.ref, key.job, key.step, step.status, rejected))
    return Failure(UnfinishedWork(run.ref, jobs[0].job_name, None, jobs[0].status, rejected))


def check_failures_explained(run: Run) -> Result[Run, Refusal]:
    explained = {step.job for step in run.failed_steps()}
    for job in run.jobs:
        if job.status == "failed" and job.job_name not in explained:
            return Failure(NoFailedStep(run.ref, job.job_name))
    return Success(run) if explained else Failure(NoFailedStep(run.ref, None))


def check_templates_exist(templates: Templates, run: Run) -> Result[Run, Refusal]:
    for key, step in run.steps_in("failed"):
        if step.is_failure and (step.for_each_template or key.step) not in templates.jobs_by_name:
            likely = templates.of(key.job, step)
            return Failure(UnknownTemplate(run.ref, key, likely.name if likely else None))
    return Success(run)


def check_names_unique(templates: Templates, run: Run) -> Result[Run, Refusal]:
    for keys in (templates.by_key, [key for key, _ in run.steps()]):
        if (name := _first_repeated(key.step for key in keys)) is not None:
            jobs = tuple(key.job for key in keys if key.step == name)
            return Failure(RepeatedStepName(run.ref, name, jobs))
    return Success(run)


def _first_repeated(names: Iterable[str]) -> str | None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None
