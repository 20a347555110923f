"""The reset: what becomes of each stored step.

A reset forEach is stored as a pending step under the template's name, which expands afresh.
Beside it stand only the iterations that the expansion must reckon with: succeeded ones to keep,
and pending ones that had failed. So the plan survives a gate or a crash before it is reached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

from swamp_core.definition.workflow import Step, StepKey
from swamp_core.retry.preview import Reason
from swamp_core.retry.reset_set import ResetSet
from swamp_core.run import transitions
from swamp_core.run.record import FINISHED, JobRun, Run, StepRun
from swamp_core.run.templates import Templates
from swamp_core.values import Value

StillMatches: TypeAlias = Callable[[StepKey, StepRun], bool]
"""Given a template and one of its steps: is its item, or its child's inputs, unchanged?"""


Renewal: TypeAlias = Literal["never", "if it had succeeded", "always"]
"""When a reset step gets a new idempotency key."""


class StepReset(Value):
    job: str
    before: StepRun
    after: tuple[StepRun, ...]
    reason: Reason | None
    """None if the step is kept."""
    renews_key: Renewal = "never"

    @property
    def is_reset(self) -> bool:
        """One that is merely unfinished is neither reset nor kept."""
        return self.reason not in (None, "pending")


def presumed_to_match(_template: StepKey, _step: StepRun) -> bool:
    return True


class Reset(Value):
    templates: Templates
    reset_set: ResetSet
    is_selected: bool = False
    keeps_succeeded: bool = False
    still_matches: StillMatches = presumed_to_match
    must_keep_failed_items: frozenset[StepKey] = frozenset()
    """The templates whose failed iterations stay failed, should their items have left."""
    expired_gates: frozenset[StepKey] = frozenset()

    def apply(self, run: Run) -> tuple[Run, list[StepReset]]:
        step_resets = [list(self._step_resets(job)) for job in run.jobs]
        entered = {key.job for key in self.reset_set.entries}
        marked = {key.job for key in self.reset_set.in_part}
        jobs = (
            _refilled(job, its, job.job_name in entered, job.job_name in marked)
            for job, its in zip(run.jobs, step_resets, strict=True)
        )
        return transitions.with_jobs(run, jobs), [each for its in step_resets for each in its]

    def _step_resets(self, job: JobRun) -> Iterator[StepReset]:
        placed: set[str] = set()
        for step in job.steps:
            template = self.templates.of(job.job_name, step)
            assert template is not None, "the structure is checked first"
            key = StepKey(job.job_name, template.name)
            if key not in self.reset_set:
                is_held = self.reset_set.holds(key, step)
                yield self._in_place(key, step) if is_held else self._outside(key.job, step)
                continue
            after, reason = self._inside(key, template, step)
            if template.for_each and template.name not in placed:
                placed.add(template.name)
                extra = step.extra if step.step_name == template.name else {}
                after = (StepRun(template.name, "pending", extra=extra), *after)
            yield StepReset(job.job_name, step, after, reason, self._renewal(key))

    def _in_place(self, key: StepKey, step: StepRun) -> StepReset:
        """An iteration, whose forEach does not expand again."""
        continues = step.status == "failed" and step.child_run and self._may_keep(key, step)
        cleared = transitions.reset_step(step, step.child_run if continues else None)
        is_chosen = step.step_name in self.reset_set.in_part[key]
        reason: Reason = "selected" if is_chosen else "same-template"
        return StepReset(key.job, step, (cleared,), reason, "if it had succeeded")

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
        is_usual = self.templates.by_key[key].keeps_succeeded or step.is_marked_done
        is_wanted = self.keeps_succeeded or (is_usual and not self.is_selected)
        return (
            bool(is_wanted)
            and not self.reset_set.keeps_nothing_of(key)
            and self.still_matches(key, step)
        )

    def _reason(self, key: StepKey, step: StepRun) -> Reason:
        is_entry = key in self.reset_set.entries
        is_chosen = step.step_name in self.reset_set.in_part.get(key, ())
        if is_chosen or (is_entry and self.is_selected):
            return "selected"
        if step.is_failure:
            return "failed"
        if key in self.reset_set.undone:
            return "undone"
        return "same-template" if is_entry else "dependent"

    def _renewal(self, key: StepKey) -> Renewal:
        if key in self.reset_set.undone:
            return "always"
        is_meant_anew = self.is_selected or key in self.reset_set.dependents
        return "if it had succeeded" if is_meant_anew else "never"


def _refilled(
    job: JobRun, step_resets: list[StepReset], has_an_entry: bool, has_a_mark: bool
) -> JobRun:
    refilled = transitions.with_steps(job, (step for each in step_resets for step in each.after))
    # An entry expands afresh, even if it keeps every iteration that it has.
    if has_an_entry or any(each.is_reset for each in step_resets):
        return transitions.reset_job(refilled)
    is_over = job.status in FINISHED and not any(each.reason for each in step_resets)
    is_left = job.status == "running" or (is_over and not has_a_mark)
    return refilled if is_left else transitions.reset_job(refilled)
