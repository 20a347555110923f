"""Which template of the current workflow each stored step belongs to."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import Step, StepKey, Workflow
from swamp_core.expression.template import OPENER, ExpressionError, split
from swamp_core.refusals import Refusal, RepeatedStepName, StructureChanged
from swamp_core.run.record import Run, StepRun

Members: TypeAlias = Mapping[StepKey, list[StepRun]]


class Templates:
    """A workflow's steps, indexed."""

    def __init__(self, workflow: Workflow) -> None:
        self.by_key = dict(workflow.steps())
        self.jobs_by_name: dict[str, list[str]] = {}
        self.fan_outs: dict[str, list[Step]] = {}
        for key, step in self.by_key.items():
            self.jobs_by_name.setdefault(key.step, []).append(key.job)
            if step.for_each:
                self.fan_outs.setdefault(key.job, []).append(step)

    def of(self, job: str, stored: StepRun) -> Step | None:
        if stored.for_each_template is None:
            name = self.fitting(job, stored.step_name)
            return None if name is None else self.by_key[StepKey(job, name)]
        template = self.by_key.get(StepKey(job, stored.for_each_template))
        return template if template and template.for_each else None

    def fitting(self, job: str, name: str) -> str | None:
        """The template of that name, else the one forEach whose iterations could be named so."""
        if StepKey(job, name) in self.by_key:
            return name
        fits = self.patterns_fitting(job, name)
        return fits[0] if len(fits) == 1 else None

    def patterns_fitting(self, job: str, name: str) -> list[str]:
        return [step.name for step in self.fan_outs.get(job, ()) if _fits(step.name, name)]

    def jobs_fitting(self, name: str) -> list[str]:
        return self.jobs_by_name.get(name) or [j for j in self.fan_outs if self.fitting(j, name)]

    def members(self, run: Run) -> Members:
        """Stored steps that belong to no template are left out."""
        members: dict[StepKey, list[StepRun]] = {}
        for job in run.jobs:
            for stored in job.steps:
                if template := self.of(job.job_name, stored):
                    members.setdefault(StepKey(job.job_name, template.name), []).append(stored)
        return members


def _fits(template: str, name: str) -> bool:
    if OPENER not in template:
        return name.startswith(f"{template}-")
    try:
        parts = split(template)
    except ExpressionError:
        return False
    pattern = "".join(re.escape(part) if isinstance(part, str) else ".*" for part in parts)
    return re.fullmatch(pattern, name, re.DOTALL) is not None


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
