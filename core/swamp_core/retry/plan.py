"""Planning a retry from a workflow and a run alone: check, find the reset set, reset."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from returns.result import Failure, Result

from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.expression.secrecy import scope_paths
from swamp_core.expression.template import reads_any
from swamp_core.refusals import Refusal, WrongStatus
from swamp_core.retry.checks import entry_templates
from swamp_core.retry.from_step import and_rejections, check_nothing_left_behind, select_template
from swamp_core.retry.no_longer_blocked import no_longer_blocked
from swamp_core.retry.preview import KeptStep, Preview, ResetStep, Undecided
from swamp_core.retry.reset import Reset, StillMatches
from swamp_core.retry.reset_set import ResetSet, reset_set
from swamp_core.retry.structure import check_structure
from swamp_core.run.record import FINISHED, Run, StepRun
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


def _presumed_to_match(_template: StepKey, _step: StepRun) -> bool:
    return True


def plan_retry(
    workflow: Workflow,
    run: Run,
    *,
    from_step: str | None = None,
    job: str | None = None,
    keep_succeeded: bool = False,
    overridden: frozenset[KeyPath] = frozenset(),
    still_matches: StillMatches = _presumed_to_match,
) -> Result[RetryPlan, Refusal]:
    """The steps to reset, and the run after that reset.

    With `keep_succeeded`, `still_matches` says which iterations and children can be kept. By
    default all can, which is safe: execution compares each again before it keeps it.
    """
    if run.status != "failed":
        return Failure(WrongStatus("a retry", run.ref, run.status))
    templates = templates_of(workflow, run)
    keeps = still_matches if keep_succeeded else None

    def with_dependents(members: Members, entries: Collection[StepKey]) -> ResetSet:
        return reset_set(workflow, entries, list(no_longer_blocked(workflow, run, members)))

    def plan(members: Members, chosen: ResetSet) -> RetryPlan:
        is_selected = from_step is not None
        must_keep_failed_items = (
            () if is_selected else _must_keep_failed_items(templates, members, chosen, overridden)
        )
        reset = Reset(templates, chosen, is_selected, keeps, frozenset(must_keep_failed_items))
        return _apply(workflow, run, members, reset)

    if from_step is None:
        return Result.do(
            plan(members, with_dependents(members, entries))
            for entries in entry_templates(templates, run)
            for members in check_structure(workflow, templates, run)
        )
    return Result.do(
        plan(members, chosen)
        for entry in select_template(templates, run, from_step, job)
        for members in check_structure(workflow, templates, run)
        for chosen in check_nothing_left_behind(
            run, members, with_dependents(members, and_rejections(entry, members))
        )
    )


def plan_continuation(
    workflow: Workflow, run: Run, expired_gates: frozenset[StepKey]
) -> Result[RetryPlan, Refusal]:
    """A suspended run goes on with nothing reset, except that expired gates ask again."""
    templates = templates_of(workflow, run)
    reset = Reset(templates, ResetSet(), expired_gates=expired_gates)
    return check_structure(workflow, templates, run).map(
        lambda members: _apply(workflow, run, members, reset)
    )


def _must_keep_failed_items(
    templates: Templates, members: Members, chosen: ResetSet, overridden: frozenset[KeyPath]
) -> Iterator[StepKey]:
    """The fan-outs whose collections neither a reset step nor a new input gives cause to change."""
    paths = scope_paths(overridden)
    for key in chosen.entries - chosen.dependents:
        each = templates.by_key[key].for_each
        has_failed_item = any(s.is_failure and s.step_name != key.step for s in members[key])
        if each and has_failed_item and not reads_any(each.collection, paths):
            yield key


def _apply(workflow: Workflow, run: Run, members: Members, reset: Reset) -> RetryPlan:
    after, step_resets = reset.apply(run)
    preview = Preview(
        run.id,
        workflow.name,
        reset=tuple(
            ResetStep(each.job, each.before.step_name, each.before.status, each.reason)
            for each in step_resets
            if each.reason
        ),
        kept=tuple(
            KeptStep(
                each.job,
                each.before.step_name,
                each.before.status,
                bool(each.before.allowed_failure),
            )
            for each in step_resets
            if not each.reason
        ),
        undecided=tuple(_undecided(workflow, members, reset.reset_set)),
    )
    return RetryPlan(after, preview, reset.reset_set, members, reset.must_keep_failed_items)


def _undecided(workflow: Workflow, members: Members, reset: ResetSet) -> Iterator[Undecided]:
    to_run = {
        key
        for key, steps in members.items()
        if key in reset or any(step.status not in FINISHED for step in steps)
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
