"""Whether the workflow still has the shape of the run. What a step does may be edited freely."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import GateTask, Step, StepKey, Workflow, WorkflowTask
from swamp_core.refusals import Refusal, RepeatedStepName, StructureChanged
from swamp_core.run.record import Run, StepRun
from swamp_core.run.templates import Members, Templates, templates_of


def check_structure(workflow: Workflow, templates: Templates, run: Run) -> Result[Members, Refusal]:
    """Refuses if jobs or steps were added, removed or moved since the run."""
    keys = Counter(key for key, _ in run.steps())
    if repeated := next((key for key, uses in keys.items() if uses > 1), None):
        return Failure(RepeatedStepName(run.ref, repeated.step, (repeated.job,)))
    members = templates.members(run)
    changes = list(_job_changes(workflow, run))
    if len(members) < len(templates.by_key) or sum(map(len, members.values())) < len(keys):
        changes += _step_changes(templates, run, members)
    return Failure(StructureChanged(run.ref, tuple(changes))) if changes else Success(members)


def check_kinds_of_step(workflow: Workflow, run: Run) -> Result[Run, Refusal]:
    """After the reset: what a step waits for, or has done, must stand for the step as it is now."""
    templates = templates_of(workflow, run)
    changes = tuple(
        f"{key} {change}"
        for key, step in run.steps_in("waiting_approval", "running", "succeeded")
        if (template := templates.of(key.job, step))
        and (
            change := _change_of_kind(
                step, template, templates.is_new_fan_out(key.job, template.name)
            )
        )
    )
    return Failure(StructureChanged(run.ref, changes)) if changes else Success(run)


def _change_of_kind(step: StepRun, template: Step, was_whole: bool) -> str | None:
    is_gate = isinstance(template.task, GateTask)
    if step.status == "waiting_approval":
        return None if is_gate else "is no longer a gate"
    if step.status == "running":
        return None if isinstance(template.task, WorkflowTask) else "is no longer a workflow step"
    if is_gate and step.output and not step.approval_decision:
        return "is now a gate, which nobody has approved"
    is_whole = was_whole and step.for_each_template is None
    return "is now a forEach, which has not run" if template.for_each and is_whole else None


def _job_changes(workflow: Workflow, run: Run) -> Iterator[str]:
    stored = Counter(job.job_name for job in run.jobs)
    defined = dict.fromkeys(job.name for job in workflow.jobs)
    yield from (f'job "{name}" was added' for name in defined if name not in stored)
    yield from (f'job "{name}" was removed' for name in stored if name not in defined)
    yield from (f'job "{name}" is recorded twice' for name, uses in stored.items() if uses > 1)


def _step_changes(templates: Templates, run: Run, members: Members) -> Iterator[str]:
    added = {key.step: key for key in templates.by_key if key not in members}
    unexplained = dict.fromkeys(key for key in templates.by_key if key not in members)
    strays = dict.fromkeys(
        StepKey(key.job, stored.for_each_template or key.step)
        for key, stored in run.steps()
        if templates.of(key.job, stored) is None
    )
    for key in strays:
        new_home = added.get(key.step)
        if new_home == key:
            yield f"{key} is no longer a forEach"
        elif new_home:
            yield f'step "{key.step}" moved from job "{key.job}" to job "{new_home.job}"'
        elif templates.patterns_fitting(key.job, key.step)[1:]:
            yield f"{key} has no forEachTemplate, and fits more than one forEach"
        else:
            yield f"{key} was removed"
        if new_home:
            unexplained.pop(new_home, None)
    yield from (f"{key} was added" for key in unexplained)
