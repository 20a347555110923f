"""What a reset leaves of a step: its count of tries, and perhaps a new idempotency key."""

from __future__ import annotations

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.family.gates import current_workflow
from swamp_core.family.relatives import child_of
from swamp_core.retry.handlers import undone_in
from swamp_core.retry.plan import RetryPlan
from swamp_core.retry.reset import Renewal
from swamp_core.retry.reset_set import reset_set
from swamp_core.run.record import Past, Pasts, Run, StepRun
from swamp_core.run.templates import templates_of
from swamp_core.run.tries import remembering, with_pasts
from swamp_core.world import World


def run_with_its_past(retry: RetryPlan, world: World) -> Run:
    changed = []
    for each in retry.step_resets:
        if each.is_reset:
            key, step = StepKey(each.job, each.before.step_name), each.before
            child_goes_on = any(kept.child_run for kept in each.after)
            old = retry.run.past_of(key)
            past = old if child_goes_on else _renewed(old, step, each.renews_key, world)
            changed.append((key, replace(past, tries=old.tries + step.tries_made)))
    return remembering(retry.run, changed)


def _renewed(past: Past, step: StepRun, renewal: Renewal, world: World) -> Past:
    if child := child_of(step, world):
        return replace(past, below=_for_the_next_child(child, renewal, world))
    is_due = step.status == "succeeded" if renewal != "always" else past.tries or step.tries_made
    return (
        replace(past, key_changes=past.key_changes + 1) if is_due and renewal != "never" else past
    )


def _for_the_next_child(child: Run, renewal: Renewal, world: World) -> Pasts:
    """Its steps keep their keys, but for those that a reset of the old child would renew."""
    own = _renewals_within(child, world) if renewal != "always" else {}
    pasts = (
        (key, _renewed(child.past_of(key), step, own.get(key, renewal), world))
        for key, step in child.steps()
    )
    merged = with_pasts(child.past, pasts)
    keys = (
        (StepKey(job, step), Past(key_changes=past.key_changes, below=past.below))
        for job, steps in merged.items()
        for step, past in steps.items()
    )
    return with_pasts({}, keys)


def _renewals_within(run: Run, world: World) -> dict[StepKey, Renewal]:
    """Of the steps that its own handlers have undone, and of those that depend on them."""
    workflow = current_workflow(run, world)
    if workflow is None or not any(step.undoes for _, step in workflow.steps()):
        return {}
    members = templates_of(workflow, run).members(run)
    undone = undone_in(workflow, run, members)
    again = reset_set(workflow, undone.rolled_back).dependents.union(
        StepKey(job.name, step.name) for job in workflow.finally_jobs for step in job.steps
    )
    renewals: dict[StepKey, Renewal] = dict.fromkeys(again, "if it had succeeded")
    renewals.update(dict.fromkeys(undone.rolled_back | undone.torn_down, "always"))
    return {
        StepKey(template.job, step.step_name): renewal
        for template, renewal in renewals.items()
        for step in members.get(template, ())
    }
