"""`--mark-done`: a step that the operator has done by hand."""

from __future__ import annotations

from returns.result import Failure, Result, Success

from swamp_core.definition.workflow import AssertTask, GateTask, StepKey, Workflow, WorkflowTask
from swamp_core.instants import Instant
from swamp_core.refusals import CannotMarkDone, Refusal, Unmarkable
from swamp_core.results import all_of
from swamp_core.retry.from_step import select_stored_step
from swamp_core.retry.reset_set import ResetSet
from swamp_core.run import transitions
from swamp_core.run.record import Run, StepRun
from swamp_core.run.templates import Templates
from swamp_core.values import Value

_KINDS: dict[type, Unmarkable] = {
    GateTask: "a gate",
    AssertTask: "an assert",
    WorkflowTask: "a workflow step",
}


class Marking(Value):
    names: tuple[str, ...]
    job: str | None
    at: Instant
    were_unknown: frozenset[StepKey] = frozenset()
    """The steps that the same resume has just recovered."""


class Marked(Value):
    run: Run
    steps: dict[StepKey, StepKey] = {}
    """Each with its template."""


def mark(
    workflow: Workflow, templates: Templates, run: Run, marking: Marking | None
) -> Result[Marked, Refusal]:
    if marking is None or not marking.names:
        return Success(Marked(run))
    stored, last = dict(run.steps()), workflow.finally_job_names

    def checked(key: StepKey) -> Result[tuple[StepKey, StepKey], Refusal]:
        template = templates.of(key.job, stored[key])
        assert template is not None, "the structure is checked first"
        if kind := _KINDS.get(type(template.task)):
            return Failure(CannotMarkDone(run.ref, key, kind))
        if not (stored[key].is_failure or key in marking.were_unknown):
            return Failure(CannotMarkDone(run.ref, key, "not failed"))
        if run.outcome and key.job not in last:
            return Failure(CannotMarkDone(run.ref, key, "ending"))
        if key.job in last:
            return Failure(CannotMarkDone(run.ref, key, "in a finally job"))
        return Success((key, StepKey(key.job, template.name)))

    def marked(steps: dict[StepKey, StepKey]) -> Marked:
        def done(key: StepKey, step: StepRun) -> StepRun:
            return transitions.mark_done(step, marking.at) if key in steps else step

        return Marked(transitions.map_steps(run, done), steps)

    found = (select_stored_step(templates, run, name, marking.job) for name in marking.names)
    return all_of(each.bind(checked) for each in found).map(lambda pairs: marked(dict(pairs)))


def check_marks_stay(marked: Marked, reset: ResetSet) -> Result[ResetSet, Refusal]:
    for key, template in marked.steps.items():
        if reset.keeps_nothing_of(template):
            return Failure(CannotMarkDone(marked.run.ref, key, "reset by another"))
    return Success(reset)
