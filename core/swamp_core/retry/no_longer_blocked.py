"""Steps that were skipped by a dependency which the workflow no longer has."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.run.conditions import holds, template_status
from swamp_core.run.record import Run
from swamp_core.run.templates import Members


def no_longer_blocked(workflow: Workflow, run: Run, members: Members) -> Iterator[StepKey]:
    """Left alone they would stay skipped, and the run would succeed without them."""
    jobs = {job.job_name: job.status for job in run.jobs}
    status_of = cache(lambda template: template_status(members[template]))
    for job in workflow.jobs:
        if not all(holds(each.condition, jobs[each.name]) for each in job.depends_on):
            continue
        for step in job.steps:
            key = StepKey(job.name, step.name)
            if any(stored.skipped_by_condition for stored in members[key]) and all(
                holds(each.condition, status_of(StepKey(job.name, each.name)))
                for each in step.depends_on
            ):
                yield key
