"""Which templates are reset."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from swamp_core.definition.graph import dependents
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.values import Value


class ResetSet(Value):
    """A template is in both sets when it failed and also depends on another that did."""

    entries: frozenset[StepKey] = frozenset()
    dependents: frozenset[StepKey] = frozenset()

    def __contains__(self, template: StepKey) -> bool:
        return template in self.entries or template in self.dependents


def reset_set(
    workflow: Workflow, entry_templates: Iterable[StepKey], unblocked: Collection[StepKey] = ()
) -> ResetSet:
    """The entries, what depends on them in their job, and all of every job that depends on theirs.

    Conditions play no part: a cleanup that always runs is a dependent like any other. `unblocked`
    templates were dependents when the run was made, and count as such.
    """
    entries = frozenset(entry_templates)
    entries_by_job: dict[str, list[str]] = {}
    for job_name, step_name in entries.union(unblocked):
        entries_by_job.setdefault(job_name, []).append(step_name)
    later_jobs = dependents(workflow.jobs, entries_by_job)
    found = set(unblocked)
    for job in workflow.jobs:
        if job.name in later_jobs:
            found.update(StepKey(job.name, step.name) for step in job.steps)
        elif job.name in entries_by_job:
            names = dependents(job.steps, entries_by_job[job.name])
            found.update(StepKey(job.name, name) for name in names)
    return ResetSet(entries, frozenset(found))
