"""Which templates are reset."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from swamp_core.definition.graph import dependents
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.retry.handlers import Undone, undone_in
from swamp_core.retry.no_longer_blocked import no_longer_blocked
from swamp_core.run.record import Run, StepRun
from swamp_core.run.templates import Members
from swamp_core.values import Value


class ResetSet(Value):
    """A template is in both sets when it failed and also depends on another that did."""

    entries: frozenset[StepKey] = frozenset()
    dependents: frozenset[StepKey] = frozenset()
    undone: frozenset[StepKey] = frozenset()
    in_part: dict[StepKey, frozenset[str]] = {}
    """Templates of which only those iterations are reset, with any that `failFast` skipped."""

    def __contains__(self, template: StepKey) -> bool:
        """Whether it is reset as a whole."""
        return template in self.entries or self.keeps_nothing_of(template)

    def keeps_nothing_of(self, template: StepKey) -> bool:
        """What follows a reset step may have used its old result, and what is undone is gone."""
        return template in self.dependents or template in self.undone

    def holds(self, template: StepKey, step: StepRun) -> bool:
        chosen = self.in_part.get(template)
        is_in_part = chosen is not None and bool(step.step_name in chosen or step.skipped_after)
        return is_in_part or template in self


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


def whole_reset_set(
    workflow: Workflow,
    run: Run,
    members: Members,
    entries: Collection[StepKey] = (),
    in_part: dict[StepKey, frozenset[str]] | None = None,
) -> ResetSet:
    """`reset_set`, with what has been rolled back or torn down since, and the `finally` jobs."""
    # A run that only goes on will fail again, and be retried; unless a mark lets it succeed.
    is_a_retry = run.status == "failed" or in_part or (run.was_cancelled and not run.outcome)
    undone = undone_in(workflow, run, members) if is_a_retry else Undone()
    unblocked = list(no_longer_blocked(workflow, run, members)) if run.status == "failed" else ()
    roots = {*entries, *(in_part or ()), *undone.rolled_back}
    begun = {job.job_name for job in run.jobs if job.status != "pending"}
    last = (
        StepKey(j.name, s.name) for j in workflow.finally_jobs if j.name in begun for s in j.steps
    )
    return ResetSet(
        frozenset(entries),
        reset_set(workflow, roots, unblocked).dependents.union(last),
        undone.rolled_back | undone.torn_down,
        in_part or {},
    )
