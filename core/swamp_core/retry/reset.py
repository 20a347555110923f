"""The reset: what becomes of each stored step.

A reset forEach is stored as a pending step under the template's name, which expands afresh.
Beside it stand only the iterations that the expansion must reckon with: succeeded ones to keep,
and pending ones that had failed. So the plan survives a gate or a crash before it is reached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from swamp_core.definition.workflow import Step, StepKey
from swamp_core.retry.preview import Reason
from swamp_core.retry.reset_set import ResetSet
from swamp_core.run import transitions
from swamp_core.run.record import FINISHED, JobRun, Run, StepRun
from swamp_core.run.templates import Templates
from swamp_core.values import Value

StillMatches: TypeAlias = Callable[[StepKey, StepRun], bool]
"""Given a template and one of its steps: is its item, or its child's inputs, unchanged?"""


class StepReset(Value):
    job: str
    before: StepRun
    after: tuple[StepRun, ...]
    reason: Reason | None
    """None if the step is kept."""


class Reset(Value):
    templates: Templates
    reset_set: ResetSet
    is_selected: bool = False
    keeps: StillMatches | None = None
    must_keep_failed_items: frozenset[StepKey] = frozenset()
    """The templates whose failed iterations stay failed, should their items have left."""
    expired_gates: frozenset[StepKey] = frozenset()

    def apply(self, run: Run) -> tuple[Run, list[StepReset]]:
        step_resets = [list(self._step_resets(job)) for job in run.jobs]
        jobs = (self._job(job, its) for job, its in zip(run.jobs, step_resets, strict=True))
        return transitions.with_jobs(run, jobs), [each for its in step_resets for each in its]

    def _job(self, job: JobRun, step_resets: list[StepReset]) -> JobRun:
        is_untouched = all(each.reason is None for each in step_resets)
        if is_untouched and job.status in (*FINISHED, "running"):
            return job
        refilled = transitions.with_steps(
            job, (step for each in step_resets for step in each.after)
        )
        only_goes_on = all(each.reason in (None, "pending") for each in step_resets)
        return (
            refilled
            if only_goes_on and job.status == "running"
            else transitions.reset_job(refilled)
        )

    def _step_resets(self, job: JobRun) -> Iterator[StepReset]:
        placed: set[str] = set()
        for step in job.steps:
            template = self.templates.of(job.job_name, step)
            assert template is not None, "the structure is checked first"
            key = StepKey(job.job_name, template.name)
            if key not in self.reset_set:
                yield self._outside(job.job_name, step)
                continue
            after, reason = self._inside(key, template, step)
            if template.for_each and template.name not in placed:
                placed.add(template.name)
                extra = step.extra if step.step_name == template.name else {}
                after = (StepRun(template.name, "pending", extra=extra), *after)
            yield StepReset(job.job_name, step, after, reason)

    def _outside(self, job: str, step: StepRun) -> StepReset:
        if step.status in FINISHED:
            return StepReset(job, step, (step,), None)
        is_expired = StepKey(job, step.step_name) in self.expired_gates
        return StepReset(
            job, step, (transitions.reset_step(step) if is_expired else step,), "pending"
        )

    def _inside(
        self, key: StepKey, template: Step, step: StepRun
    ) -> tuple[tuple[StepRun, ...], Reason | None]:
        is_iteration = template.for_each is not None and step.step_name != template.name
        if (
            is_iteration
            and step.status == "succeeded"
            and step.item_digest
            and self._may_keep(key, step)
        ):
            return (step,), None
        reason = self._reason(key, step)
        continues = step.status == "failed" and step.child_run and self._may_keep(key, step)
        cleared = transitions.reset_step(step, step.child_run if continues else None)
        if template.for_each is None:
            return (cleared,), reason
        if is_iteration and (continues or (step.is_failure and key in self.must_keep_failed_items)):
            return (transitions.as_iteration(cleared, template.name, step.item_digest),), reason
        return (), reason

    def _may_keep(self, key: StepKey, step: StepRun) -> bool:
        """What follows a reset step may have used its old result, so it is never kept."""
        is_dependent = key in self.reset_set.dependents
        return self.keeps is not None and not is_dependent and self.keeps(key, step)

    def _reason(self, key: StepKey, step: StepRun) -> Reason:
        is_entry = key in self.reset_set.entries
        if is_entry and self.is_selected:
            return "selected"
        if step.is_failure:
            return "failed"
        return "same-template" if is_entry else "dependent"
