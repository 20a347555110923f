"""A run as it may be shown. The secrets that swamp leaves in its records stay there, unshown."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from swamp_core import questions
from swamp_core.definition.workflow import StepKey
from swamp_core.family.gates import current_workflow
from swamp_core.family.relatives import readable_run
from swamp_core.run.record import Run, StepRun
from swamp_core.run.transitions import map_steps
from swamp_core.run.view import RunView, view_run
from swamp_core.secrecy.redactor import Redactor
from swamp_core.secrecy.sensitive import keys_to, sensitive_parts
from swamp_core.values import without
from swamp_core.world import World


def view_of(
    run: Run, world: World, path: str | None = None, above: Collection[str] = ()
) -> RunView:
    """With its child runs, each under the step that started it."""
    stored = (
        (StepKey(job.job_name, step.step_name), readable_run(ref, world))
        for job in run.jobs
        for step in job.steps
        if (ref := step.child)
    )
    children = {
        key: view_of(child, world, above=(*above, run.id))
        for key, child in stored
        if child and child.id not in above
    }
    return view_run(fit_to_show(run, world), path, children)


def fit_to_show(run: Run, world: World) -> Run:
    """A run of ours as it is; any other without its secret inputs, and with its texts masked."""
    if run.is_redacted:
        return run
    workflow = current_workflow(run, world) if run.inputs else None
    secret = sensitive_parts(workflow.inputs, run.inputs) if workflow else []
    for _, value in secret:
        world.secrets.learn("declared", value)
    run = replace(run, inputs=without(run.inputs, [keys_to(place) for place, _ in secret]))
    if not any(step.error or step.approval_prompt or step.assert_result for _, step in run.steps()):
        return run
    world.secrets.learn("declared", list(world.ask(questions.EverySecret())))
    redactor = world.secrets.redactor("output")

    def masked(_: StepKey, step: StepRun) -> StepRun:
        result = step.assert_result
        return replace(
            step,
            error=_text(step.error, redactor),
            approval_prompt=_text(step.approval_prompt, redactor),
            assert_result=result and replace(result, message=redactor.text(result.message)),
        )

    return map_steps(run, masked)


def _text(text: str | None, redactor: Redactor) -> str | None:
    return text and redactor.text(text)
