"""Planning a retry from a workflow and a run alone: check, find the reset set, reset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.expression.secrecy import scope_paths
from swamp_core.expression.template import reads_any
from swamp_core.refusals import Refusal, WrongStatus
from swamp_core.retry.checks import check_retryable
from swamp_core.retry.from_step import (
    and_rejections,
    check_nothing_left_behind,
    select_iterations,
    select_template,
)
from swamp_core.retry.handlers import silent_handlers
from swamp_core.retry.marking import Marked, Marking, check_marks_stay, mark
from swamp_core.retry.preview import KeptStep, Preview, ResetStep, Undecided
from swamp_core.retry.reset import Reset, StepReset, StillMatches, presumed_to_match
from swamp_core.retry.reset_set import ResetSet, whole_reset_set
from swamp_core.retry.structure import check_structure
from swamp_core.run.record import FINISHED, Run
from swamp_core.run.templates import Members, Templates, templates_of
from swamp_core.values import KeyPath, Value


class RetryPlan(Value):
    run: Run
    """After the reset."""
    preview: Preview
    reset_set: ResetSet
    members: Members
    """Before the reset."""
    must_keep_failed_items: frozenset[StepKey] = frozenset()
    """The templates whose failed iterations may not vanish unasked."""
    step_resets: tuple[StepReset, ...] = ()


def plan_retry(
    workflow: Workflow,
    run: Run,
    *,
    from_step: str | None = None,
    job: str | None = None,
    keep_succeeded: bool = False,
    only: Sequence[str] = (),
    marking: Marking | None = None,
    overridden: frozenset[KeyPath] = frozenset(),
    still_matches: StillMatches = presumed_to_match,
) -> Result[RetryPlan, Refusal]:
    """The steps to reset, and the run after that reset.

    `still_matches` says which iterations and children can be kept. By default all can, which is
    safe: execution compares each again before it keeps it.
    """
    if run.status != "failed":
        return Failure(WrongStatus("a retry", run.ref, run.status))
    templates, is_selected = templates_of(workflow, run), from_step is not None or bool(only)

    def plan(marked: Marked, members: Members, chosen: ResetSet) -> RetryPlan:
        owed = (
            () if is_selected else _must_keep_failed_items(templates, members, chosen, overridden)
        )
        reset = Reset(
            templates, chosen, is_selected, keep_succeeded, still_matches, frozenset(owed)
        )
        return _apply(workflow, run, marked, members, reset)

    if only:
        return Result.do(
            plan(Marked(run), members, chosen)
            for members in check_structure(workflow, templates, run)
            for iterations in select_iterations(templates, run, only, job)
            for chosen in check_nothing_left_behind(
                run, members, whole_reset_set(workflow, run, members, in_part=iterations)
            )
        )
    if from_step is not None:
        return Result.do(
            plan(Marked(run), members, chosen)
            for entry in select_template(templates, run, from_step, job)
            for members in check_structure(workflow, templates, run)
            for chosen in check_nothing_left_behind(
                run,
                members,
                whole_reset_set(workflow, run, members, and_rejections(entry, members)),
            )
        )
    return Result.do(
        plan(marked, members, chosen)
        for _ in check_retryable(templates, run)
        for marked, members, chosen in _after_marking(workflow, templates, run, marking)
    )


def plan_continuation(
    workflow: Workflow, run: Run, expired_gates: frozenset[StepKey], marking: Marking | None = None
) -> Result[RetryPlan, Refusal]:
    """A suspended run goes on. Its failed steps stay, and its expired gates ask again."""
    templates = templates_of(workflow, run)
    return Result.do(
        _apply(
            workflow, run, marked, members, Reset(templates, chosen, expired_gates=expired_gates)
        )
        for marked, members, chosen in _after_marking(workflow, templates, run, marking)
    )


def _after_marking(
    workflow: Workflow, templates: Templates, run: Run, marking: Marking | None
) -> Result[tuple[Marked, Members, ResetSet], Refusal]:
    def chosen(marked: Marked, members: Members) -> ResetSet:
        failed = marked.run.failed_steps() if run.status == "failed" else ()
        entries = {step.entry_template for step in failed}
        # What depends on a marked step is reset, and of its own forEach only what never started.
        in_part = dict.fromkeys(marked.steps.values(), frozenset[str]())
        return whole_reset_set(workflow, marked.run, members, entries, in_part)

    return Result.do(
        (marked, members, reset)
        for unmarked in check_structure(workflow, templates, run)
        for marked in mark(workflow, templates, run, marking)
        for members in Success(templates.members(marked.run) if marked.steps else unmarked)
        for reset in check_marks_stay(marked, chosen(marked, members))
    )


def _must_keep_failed_items(
    templates: Templates, members: Members, chosen: ResetSet, overridden: frozenset[KeyPath]
) -> Iterator[StepKey]:
    """The fan-outs whose collections neither a reset step nor a new input gives cause to change."""
    paths = scope_paths(overridden)
    for key in chosen.entries - chosen.dependents - chosen.undone:
        each = templates.by_key[key].for_each
        has_failed_item = any(s.is_failure and s.step_name != key.step for s in members[key])
        if each and has_failed_item and not reads_any(each.collection, paths):
            yield key


def _apply(
    workflow: Workflow, run: Run, marked: Marked, members: Members, reset: Reset
) -> RetryPlan:
    after, step_resets = reset.apply(marked.run)
    steps = [(each.job, each.before, each.reason) for each in step_resets]
    has_ended = run.status == "failed" or run.was_cancelled
    before = reset.templates.members(run) if marked.steps else members
    preview = Preview(
        run.id,
        workflow.name,
        reset=tuple(
            ResetStep(job, step.step_name, step.status, reason, step.for_each_template)
            for job, step, reason in steps
            if reason
        ),
        kept=tuple(
            KeptStep(
                job, step.step_name, step.status, bool(step.allowed_failure), step.for_each_template
            )
            for job, step, reason in steps
            if not reason
        ),
        undecided=tuple(_undecided(workflow, members, reset.reset_set)),
        marked_done=tuple(marked.steps),
        handlers=tuple(silent_handlers(workflow, run, before)) if has_ended else (),
    )
    owed = reset.must_keep_failed_items
    return RetryPlan(after, preview, reset.reset_set, members, owed, tuple(step_resets))


def _undecided(workflow: Workflow, members: Members, reset: ResetSet) -> Iterator[Undecided]:
    to_run = {
        key
        for key, steps in members.items()
        if any(step.status not in FINISHED or reset.holds(key, step) for step in steps)
    }
    jobs_to_run = {key.job for key in to_run}
    for job in workflow.jobs:
        awaits_job = any(dependency.name in jobs_to_run for dependency in job.depends_on)
        for step in job.steps:
            key = StepKey(job.name, step.name)
            if key not in to_run:
                continue
            if awaits_job or any(StepKey(job.name, d.name) in to_run for d in step.depends_on):
                yield Undecided(*key, "whether its conditions hold")
            if step.for_each:
                yield Undecided(*key, "which items its collection holds")
            if step.guard:
                yield Undecided(*key, "whether its guard skips it")
