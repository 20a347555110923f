"""Steps that ran after a failure or at the end, and what they have undone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache

from swamp_core.definition.workflow import Dependency, MethodTask, StepKey, Workflow, WorkflowTask
from swamp_core.instants import Instant
from swamp_core.run.conditions import holds, template_status
from swamp_core.run.record import Run, Status
from swamp_core.run.templates import Members, templates_of
from swamp_core.values import Value


class Undone(Value):
    rolled_back: frozenset[StepKey] = frozenset()
    """These are reset with their dependents."""
    torn_down: frozenset[StepKey] = frozenset()
    """By a `finally` job. These are reset alone."""


def undone_in(workflow: Workflow, run: Run, members: Members) -> Undone:
    """The templates that a step which `undoes` them has started after."""
    templates = cache(lambda: templates_of(workflow))
    found: dict[bool, set[StepKey]] = {False: set(), True: set()}
    for job in workflow.jobs:
        for step in job.steps:
            if not step.undoes:
                continue
            began = max(_starts(run, StepKey(job.name, step.name), members), default="")
            for name in step.undoes:
                found[job.is_finally].update(
                    target
                    for target in templates().named_from(job.name, name)
                    if any(start <= began for start in _starts(run, target, members))
                )
    return Undone(frozenset(found[False]), frozenset(found[True]))


def _starts(run: Run, template: StepKey, members: Members) -> Iterator[Instant]:
    for step in members.get(template, ()):
        if (
            start := step.started_at
            or run.past_of(StepKey(template.job, step.step_name)).cut_short_at
        ):
            yield start


def silent_handlers(workflow: Workflow, run: Run, members: Members) -> Iterator[StepKey]:
    """Those that ran, and do not say what they undo. In a job of them, one that says is enough."""
    jobs: Mapping[str, Status] = {job.job_name: job.status for job in run.jobs}
    status_of = cache(lambda template: template_status(members[template]))
    for job in workflow.jobs:
        is_handler = job.is_finally or any(_reacts(d, jobs[d.name]) for d in job.depends_on)
        if is_handler and any(step.undoes is not None for step in job.steps):
            continue
        for step in job.steps:
            key = StepKey(job.name, step.name)
            reacts = (_reacts(d, status_of(StepKey(job.name, d.name))) for d in step.depends_on)
            acts = isinstance(step.task, MethodTask | WorkflowTask) and step.undoes is None
            if acts and (is_handler or any(reacts)) and any(s.started_at for s in members[key]):
                yield key


def _reacts(dependency: Dependency, status: Status) -> bool:
    """Whether it holds only because that has failed."""
    return status == "failed" and not holds(dependency.condition, "succeeded")
