"""What a resume tells the operator as it opens, and as it closes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from swamp_core import limits
from swamp_core.control.kept_data import KeptData, stale_data_warnings
from swamp_core.control.told import Told
from swamp_core.definition.graph import levels
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.launch import Launch
from swamp_core.family.gates import current_workflow
from swamp_core.family.rejection import steps_over_a_rejection
from swamp_core.family.relatives import NESTING, child_of, is_superseded, nested_key, nested_steps
from swamp_core.run.conditions import holds, template_status
from swamp_core.run.record import Run
from swamp_core.run.summary import RunSummary
from swamp_core.run.templates import templates_of
from swamp_core.run.view import why_it_never_started
from swamp_core.values import Value, counted
from swamp_core.world import World


class Resumption(Value):
    """What is known of a run as its resume opens."""

    age: str
    warnings: tuple[str, ...]
    had_failed: frozenset[StepKey]

    def telling(self, told: Told) -> Resumption:
        return Resumption(self.age, (*self.warnings, *told.notes, *told.warnings), self.had_failed)


def resumption_of(
    launch: Launch, others: Iterable[RunSummary], kept: Sequence[KeptData], world: World
) -> Resumption:
    before = launch.before or launch.run
    warnings = (*opening_warnings(before, launch.run, world), *stale_data_warnings(kept, world))
    return Resumption(age_of(before, others), warnings, failures_in(before, world))


def age_of(run: Run, all_runs: Iterable[RunSummary]) -> str:
    started = run.started_at or ""
    later = sum((other.started_at or "") > started for other in all_runs)
    since = {0: "No later run exists", 1: "1 later run exists"}.get(
        later, f"{later} later runs exist"
    )
    return f"The run started at {started or 'an unrecorded time'}. {since}."


def opening_warnings(before: Run, after_reset: Run, world: World) -> Iterator[str]:
    for key in steps_over_a_rejection(before, world):
        yield f"A gate in the child of {key} was rejected, so the run ends there, as failed."
    if outcome := after_reset.outcome:
        yield f"Its other jobs had already ended, as {outcome}, so only its finally jobs run."
    elif before.status in ("interrupted", "cancelled") and (failed := after_reset.failed_steps()):
        names = ", ".join(each.step for each in failed[: limits.LISTED_IN_A_MESSAGE])
        yield f"Steps that had failed wait for the next retry: {names}."
    if is_superseded(before, world):
        yield "Its parent has since started another child, and will not use this one's outcome."


def failures_in(run: Run, world: World) -> frozenset[StepKey]:
    """Its failed steps at every depth, with their templates."""
    nested = {key for key, step in nested_steps(run, world, "failed") if step.is_failure}
    return frozenset(nested.union(failed.entry_template for failed in run.failed_steps()))


def closing_notes(run: Run, had_failed: frozenset[StepKey], world: World) -> Iterator[str]:
    if run.cancel_reason:
        yield f"Reason: {run.cancel_reason}"
    for key, _ in run.steps_in("unknown"):
        yield f"The outcome of {key} is unknown."
    stopped_by = Counter(s.skipped_after for _, s in run.steps_in("skipped") if s.skipped_after)
    for failed, count in stopped_by.items():
        iterations = counted(count, "iteration")
        yield f"{iterations} never started: {why_it_never_started(failed)}."
    for key, step in nested_steps(run, world, "skipped") if had_failed else ():
        if key in had_failed and not step.skipped_after:
            yield f"The {key} had failed, and this time it was skipped: it did not run again."
    for key, cause in _cost_of_guards(run, had_failed, world) if had_failed else ():
        yield f'The {key} never ran, because "{cause}" was skipped.'


def _cost_of_guards(
    run: Run, had_failed: Collection[StepKey], world: World
) -> Iterator[tuple[StepKey, str]]:
    """The steps that would have run had a guard not skipped a failed one, each with that one."""
    workflow = current_workflow(run, world) if any(run.steps_in("skipped")) else None
    members = templates_of(workflow, run).members(run) if workflow else {}
    for job in workflow.jobs if workflow else ():
        stored = {step.name: members.get(StepKey(job.name, step.name), []) for step in job.steps}
        causes = {
            name: name
            for name, steps in stored.items()
            if StepKey(job.name, name) in had_failed
            and all(step.status == "skipped" and not step.skipped_by_condition for step in steps)
        }
        for step in (step for level in levels(job.steps) for step in level) if causes else ():
            cause = next((causes[d.name] for d in step.depends_on if d.name in causes), None)
            would_run = cause and all(
                holds(
                    d.condition,
                    "succeeded" if d.name in causes else template_status(stored[d.name]),
                )
                for d in step.depends_on
            )
            if cause and would_run and any(each.skipped_by_condition for each in stored[step.name]):
                causes[step.name] = cause
                yield StepKey(job.name, step.name), cause
    failed_below = _by_caller(had_failed)
    for key, caller in run.steps_with_a_child():
        if (inner := failed_below.get(key)) and (child := child_of(caller, world)):
            keys = {StepKey(job.job_name, name) for job in child.jobs for name in inner}
            yield from (
                (nested_key(key, k.step), cause) for k, cause in _cost_of_guards(child, keys, world)
            )


def _by_caller(paths: Iterable[StepKey]) -> dict[StepKey, set[str]]:
    """A step's own name may look like a path, so each is cut at every place."""
    below: dict[StepKey, set[str]] = {}
    for job, path in paths:
        for cut in re.finditer(f"(?={NESTING})", path):
            caller, inner = path[: cut.start()], path[cut.start() + len(NESTING) :]
            below.setdefault(StepKey(job, caller), set()).add(inner)
    return below
