"""Warnings about expressions that parse, yet may have no value when they are reached."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from swamp_core.definition.graph import Ancestry
from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import Draft, StepKey, Workflow
from swamp_core.expression.template import expressions_in, mentions
from swamp_core.run.templates import templates_of


def doubtful_reads(draft: Draft) -> Iterator[Problem]:
    """Reads of `steps.<name>` with no dependency path. The draft must be free of errors."""
    if not mentions([job.steps for job in draft.workflow.jobs], "steps"):
        return
    order = cache(lambda: _Order(draft.workflow))
    for path, job, step in draft.workflow.located_steps():
        for key, source in step.sources().items() if mentions(step, "steps") else ():
            reads = (read for expression in expressions_in(source) for read in expression.reads)
            names = dict.fromkeys(read[1] for read in reads if read[0] == "steps" and read[1:])
            for name in names:
                if doubt := order().doubt(StepKey(job, step.name), name):
                    message = f'reads the step "{name}", {doubt}'
                    yield Problem(draft.file, f"{path}.{key}", message, is_warning=True)


class _Order:
    def __init__(self, workflow: Workflow) -> None:
        self.templates = templates_of(workflow)
        self.jobs = Ancestry(workflow.jobs)
        self.last = workflow.finally_job_names
        self.steps = {job.name: Ancestry(job.steps) for job in workflow.jobs}

    def doubt(self, reader: StepKey, name: str) -> str | None:
        if local := self.templates.fitting(reader.job, name):
            is_ordered = self.steps[reader.job].depends(reader.step, on=local)
        elif len(homes := self.templates.jobs_fitting(name)) == 1:
            is_later = reader.job in self.last and homes[0] not in self.last
            is_ordered = is_later or self.jobs.depends(reader.job, on=homes[0])
        else:
            return "which several other jobs have" if homes else "which does not exist"
        return None if is_ordered else "but does not depend on it, so it may not have run yet"
