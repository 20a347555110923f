"""The `finally` jobs of a run that is at rest when a rejection or a cancel ends it."""

from __future__ import annotations

from msgspec.structs import replace
from returns.result import Failure, Result

from swamp_core.advice.wording import explain
from swamp_core.control.told import Told
from swamp_core.definition.workflow import Workflow
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch, check_inputs
from swamp_core.family.gates import current_workflow
from swamp_core.refusals import Refusal
from swamp_core.retry.structure import check_structure
from swamp_core.retry.withheld import lacked_by_finally_steps, not_supplied
from swamp_core.run.record import Run
from swamp_core.run.templates import templates_of
from swamp_core.run.transitions import with_jobs
from swamp_core.validation.checks import load_workflow
from swamp_core.values import KeyPath, without
from swamp_core.world import World


def plan_finally(before: Run, ended: Run, world: World) -> Result[Launch, Told]:
    """A failure if they are not to run. The decision is saved all the same."""
    workflow = current_workflow(ended, world)
    has_finally = workflow.finally_jobs if workflow else ended.has_finally
    if ended.status not in ("failed", "cancelled") or ended.is_closed or not has_finally:
        return Failure(Told())
    names = workflow.finally_job_names if workflow else set()
    begun = [job for job in ended.jobs if job.job_name in names and job.status != "pending"]
    if before.outcome:
        return Failure(_did_not_run(ended, "they had been stopped part-way."))
    if begun:  # It was recovered after them, and nothing has run since.
        return Failure(Told())
    return (
        load_workflow(ended.workflow_id, world)
        .bind(lambda checked: _launch(checked, ended, world))
        .alt(lambda refusal: _did_not_run(ended, explain(refusal).message))
    )


def _launch(workflow: Workflow, run: Run, world: World) -> Result[Launch, Refusal]:
    """The other jobs may have been edited in any way, since none of them runs."""
    last, withheld = replace(workflow, jobs=workflow.finally_jobs), run.withheld_inputs()
    names = {job.name for job in last.jobs}
    stored = with_jobs(run, (job for job in run.jobs if job.job_name in names))

    return Result.do(
        without_old_inputs(Launch(workflow, run, inputs), world)
        for _ in check_structure(last, templates_of(last, stored), stored)
        for inputs in check_inputs(
            workflow, run.inputs, world, withheld, run.secret_inputs, run.inputs
        )
    )


def without_old_inputs(
    launch: Launch, world: World, supplied: frozenset[KeyPath] = frozenset()
) -> Launch:
    """A `finally` step that reads a withheld input then fails, unless that is supplied again."""
    missing = not_supplied(launch.run, supplied)
    known = Inputs(without(launch.inputs.values, missing), launch.inputs.secret)
    lacking = lacked_by_finally_steps(launch.workflow, missing, world)
    return replace(launch, inputs=known, lacking=lacking)


def _did_not_run(run: Run, why: str) -> Told:
    return Told(warnings=(f"The finally jobs of {_named(run)} did not run: {why}",))


def told_after(run: Run, world: World) -> Told:
    """Once they have run."""
    workflow = current_workflow(run, world)
    if not (workflow and (names := workflow.finally_job_names)):
        return Told()
    steps = [(key, step) for key, step in run.steps() if key.job in names]
    troubles = tuple(
        f"The finally {key} of {_named(run)} "
        + (f"failed: {step.error}" if step.is_failure else f"was stopped, and is {step.status}.")
        for key, step in steps
        if step.is_failure or step.status in ("unknown", "pending")
    )
    return Told(() if troubles else (f"The finally jobs of {_named(run)} succeeded.",), troubles)


def _named(run: Run) -> str:
    return f"run {run.id} of {run.workflow_name}"
