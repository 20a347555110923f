"""Misuses of `retry`, `keepSucceeded`, `failFast`, `undoes` and `finally`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import (
    Draft,
    GateTask,
    Job,
    MethodTask,
    Step,
    StepKey,
    WorkflowTask,
)
from swamp_core.expression.template import expressions_in
from swamp_core.run.templates import Templates, templates_of
from swamp_core.validation.reads import names_under
from swamp_core.values import did_you_mean

_ERROR_FIELDS = ("message", "exitCode", "timedOut", "lastLines")
NO_GATE_IN_FINALLY = "a finally job cannot wait at a gate"


def control_problems(draft: Draft) -> Iterator[Problem]:
    templates = cache(lambda: templates_of(draft.workflow))
    last = draft.workflow.finally_job_names
    for index, job in enumerate(draft.workflow.jobs):
        at = f"jobs[{index}]"
        if job.is_finally and job.depends_on:
            why = "a finally job runs after all the others, so it has no dependsOn"
            yield Problem(draft.file, f"{at}.dependsOn", why)
        for position, dependency in enumerate(job.depends_on):
            if dependency.name in last:
                why = f'nothing can depend on the finally job "{dependency.name}"'
                yield Problem(draft.file, f"{at}.dependsOn[{position}].job", why)
        for position, step in enumerate(job.steps):
            for key, why in _of_step(job, step, templates):
                yield Problem(draft.file, f"{at}.steps[{position}].{key}", why)


def _of_step(job: Job, step: Step, templates: Callable[[], Templates]) -> Iterator[tuple[str, str]]:
    if step.retry and not isinstance(step.task, MethodTask):
        yield "retry", "only a model_method step can be tried again"
    if step.retry and step.retry.when:
        reads = (r for e in expressions_in(step.sources()["retry.when"]) for r in e.reads)
        for name in sorted({*names_under(("error",), reads)} - {*_ERROR_FIELDS}):
            yield "retry.when", f'error has no "{name}": it has {", ".join(_ERROR_FIELDS)}'
    if step.keeps_succeeded and not (step.for_each or isinstance(step.task, WorkflowTask)):
        yield "keepSucceeded", "is only for a forEach or a workflow step"
    if step.fails_fast and not step.for_each:
        yield "failFast", "is only for a forEach"
    if step.fails_fast and step.allow_failure:
        yield "failFast", "cannot go with allowFailure: the run would succeed with items left out"
    if job.is_finally and isinstance(step.task, GateTask):
        yield "task", NO_GATE_IN_FINALLY
    for index, name in enumerate(step.undoes or ()):
        if why := _cannot_undo(StepKey(job.name, step.name), name, templates()):
            yield f"undoes[{index}]", why


def _cannot_undo(undoer: StepKey, name: str, templates: Templates) -> str | None:
    targets = templates.named_from(undoer.job, name)
    if not targets:
        return f'unknown step "{name}"{did_you_mean(name, templates.jobs_by_name)}'
    if len(targets) > 1:
        return f'the step "{name}" is ambiguous: several other jobs have one'
    return "a step cannot undo itself" if targets == [undoer] else None
