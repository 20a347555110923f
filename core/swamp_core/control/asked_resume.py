"""A resume as an operator asks for it: perhaps of a child, or of a run to be recovered first."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core import questions
from swamp_core.control.approved_prompts import check_approvals_above
from swamp_core.control.recovery import StoppedFamily, assess, recover
from swamp_core.control.resume import ResumeOptions, ResumePlan, plan_resume
from swamp_core.control.situation import check_status, situation_of
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.execution.exclusion import check_exclusion
from swamp_core.family.rejection import is_given_up
from swamp_core.instants import Instant
from swamp_core.refusals import BadRequest, GivenUp, Refusal
from swamp_core.retry.preview import Preview
from swamp_core.retry.withheld import inputs_needed_again
from swamp_core.run.changes import Decided
from swamp_core.run.history import Commit
from swamp_core.run.record import Run
from swamp_core.schemas import coerce
from swamp_core.world import Answers, World


def check_options(options: ResumeOptions) -> Result[ResumeOptions, Refusal]:
    choices = (options.from_step is not None, bool(options.only), bool(options.mark_done))
    if sum(choices) > 1:
        return Failure(BadRequest("Give only one of --from, --only and --mark-done."))
    if options.job is not None and not any(choices):
        why = "--job says which job a step is in, so it needs --from, --only or --mark-done."
        return Failure(BadRequest(why))
    if options.mark_done and not (options.reason or "").strip():
        return Failure(BadRequest("--mark-done needs a --reason, which the history keeps."))
    if options.reason is not None and not options.mark_done:
        return Failure(BadRequest("--reason says why a step is marked done: it needs --mark-done."))
    return Success(options)


def plan_asked_resume(
    workflow: Workflow,
    run: Run,
    options: ResumeOptions,
    stopped: StoppedFamily,
    by: str,
    world: World,
    now: Instant,
) -> Result[ResumePlan, Refusal]:
    """The run's own recovery and marks are saved with its reset, all or nothing."""
    tree = stopped.to_recover()
    unknown = {
        seen.run.id: dict(seen.run.steps_in("unknown")).keys() - seen.to_be_adopted
        for seen in tree.values()
    }

    def plan(commits: list[Commit]) -> Result[ResumePlan, Refusal]:
        recovered = {each.run.id: each.run for each in commits}
        answers: Answers = {questions.StoredRun(r): Success(recovered[r.run_id]) for r in tree}
        were_unknown = frozenset(unknown.get(run.id, ())) if tree else None
        asked = replace(options, were_unknown=were_unknown)
        planned = _plan(workflow, recovered.get(run.id, run), asked, world.as_it_was(answers), now)
        return planned.map(lambda made: with_decisions(made, commits)).map(with_inputs_needed)

    def with_inputs_needed(plan: ResumePlan) -> ResumePlan:
        to_run = replace(run, jobs=plan.launch.run.jobs, outcome=plan.launch.run.outcome)
        needed = inputs_needed_again(workflow, to_run, world) if options.presumes_inputs else ()
        return replace(plan, preview=replace(plan.preview, inputs_needed=needed))

    def with_decisions(plan: ResumePlan, commits: list[Commit]) -> ResumePlan:
        recovery = [Decided("recover", now, by)] if run.id in unknown else []
        marks = [
            Decided("mark-done", now, by, options.reason, *k) for k in plan.preview.marked_done
        ]
        return replace(
            plan,
            launch=replace(plan.launch, before=run, decisions=(*recovery, *marks)),
            preview=_showing_unknown(plan.preview, unknown),
            recovered_children=tuple(each for each in commits if each.run.id != run.id),
        )

    if not (seen := list(tree.values())):
        return plan([])
    return recover(seen, assess(seen, stopped.alive), by, now, acknowledged=True).bind(plan)


def _plan(
    workflow: Workflow, run: Run, options: ResumeOptions, world: World, now: Instant
) -> Result[ResumePlan, Refusal]:
    if run.status == "suspended" and is_given_up(run, world):
        return Failure(GivenUp(run.ref, situation_of(run, world, now)))
    return Result.do(
        plan
        for _ in check_status(run, options.purpose, world, now)
        for _ in check_approvals_above(run, coerce(workflow.inputs, options.inputs), world)
        for plan in plan_resume(workflow, run, options, world, now)
        for _ in check_exclusion(plan.launch, world)
    )


def _showing_unknown(preview: Preview, unknown: Mapping[str, Collection[StepKey]]) -> Preview:
    own = unknown.get(preview.run_id, ())
    steps = (replace(s, status="unknown") if (s.job, s.step) in own else s for s in preview.reset)
    children = (_showing_unknown(child, unknown) for child in preview.children)
    return replace(preview, reset=tuple(steps), children=tuple(children)) if unknown else preview
