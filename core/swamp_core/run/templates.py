"""Which template of the current workflow each stored step belongs to."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeAlias

from swamp_core.definition.workflow import Step, StepKey, Workflow
from swamp_core.expression.template import OPENER, split
from swamp_core.run.record import Run, StepRun
from swamp_core.values import Value

Members: TypeAlias = Mapping[StepKey, list[StepRun]]


class Templates(Value):
    """A workflow's steps, indexed, and as they stand to the stored steps of one run."""

    by_key: dict[StepKey, Step]
    jobs_by_name: dict[str, list[str]]
    fan_outs: dict[str, list[Step]]
    named: frozenset[tuple[str, str]]
    """The templates that the run names. Where it names a forEach at all, it does so on every
    iteration. So no other step belongs to that one, however well its name fits."""
    began_with: frozenset[StepKey] | None = None
    """The forEach steps that the run began with, if its record says. Only those can fit a name."""

    def of(self, job: str, stored: StepRun) -> Step | None:
        if stored.for_each_template is None:
            if own := self.by_key.get(StepKey(job, stored.step_name)):
                return own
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
        unnamed = (s.name for s in self.fan_outs.get(job, ()) if (job, s.name) not in self.named)
        return [
            each for each in unnamed if not self.is_new_fan_out(job, each) and _fits(each, name)
        ]

    def is_new_fan_out(self, job: str, template: str) -> bool:
        return self.began_with is not None and (job, template) not in self.began_with

    def jobs_fitting(self, name: str) -> list[str]:
        return self.jobs_by_name.get(name) or [j for j in self.fan_outs if self.fitting(j, name)]

    def named_from(self, job: str, name: str) -> list[StepKey]:
        """The template of that name in the job, else those in any other."""
        homes = self.jobs_by_name.get(name, [])
        return [StepKey(home, name) for home in ([job] if job in homes else homes)]

    def members(self, run: Run) -> Members:
        """Stored steps that belong to no template are left out."""
        members: dict[StepKey, list[StepRun]] = {}
        for job in run.jobs:
            for stored in job.steps:
                if template := self.of(job.job_name, stored):
                    members.setdefault(StepKey(job.job_name, template.name), []).append(stored)
        return members


def templates_of(workflow: Workflow, run: Run | None = None) -> Templates:
    by_key = dict(workflow.steps())
    jobs_by_name: dict[str, list[str]] = {}
    fan_outs: dict[str, list[Step]] = {}
    for key, step in by_key.items():
        jobs_by_name.setdefault(key.step, []).append(key.job)
        if step.for_each:
            fan_outs.setdefault(key.job, []).append(step)
    named = frozenset(
        (job.job_name, step.for_each_template or step.step_name)
        for job in (run.jobs if run else ())
        if job.job_name in fan_outs
        for step in job.steps
    )
    began_with = frozenset(run.for_each_steps) if run and run.is_redacted else None
    return Templates(by_key, jobs_by_name, fan_outs, named, began_with)


def _fits(template: str, name: str) -> bool:
    if OPENER not in template:
        return name.startswith(f"{template}-")
    parts = split(template)
    pattern = "".join(re.escape(part) if isinstance(part, str) else ".*" for part in parts)
    return re.fullmatch(pattern, name, re.DOTALL) is not None
