"""A workflow's jobs and steps as a graph, with a run's steps in their places."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from swamp_core.advice.command import Advice
from swamp_core.advice.wording import next_action
from swamp_core.control.notes import closing_notes
from swamp_core.control.showing import fit_to_show
from swamp_core.control.situation import situation_of
from swamp_core.definition.graph import job_levels, levels
from swamp_core.definition.workflow import Job, Step, StepKey, Workflow
from swamp_core.family.gates import gates_below
from swamp_core.family.relatives import FailureCause, causes_of_failure
from swamp_core.instants import Instant
from swamp_core.refusals import ACCEPTED, Gate
from swamp_core.results import or_none
from swamp_core.run.record import Run, RunRef, Status
from swamp_core.run.templates import templates_of
from swamp_core.run.view import JobView, RunView, StepView, view_run
from swamp_core.validation.structure import structure_problems
from swamp_core.values import Value
from swamp_core.world import World

_UNDEFINED: tuple[int, Job | None] = (0, None)


class Part(Value):
    """A step of the workflow, with what the run has of it: itself, or its iterations."""

    name: str
    needs: dict[str, str] = {}
    """Each with its condition in words."""
    does: str = ""
    steps: tuple[StepView, ...] = ()

    @property
    def is_fanned_out(self) -> bool:
        return any(step.name != self.name for step in self.steps)


class Section(Value):
    """A job. Its parts are in the order in which they run."""

    name: str
    level: int
    parts: tuple[Part, ...]
    needs: dict[str, str] = {}
    is_finally: bool = False
    status: Status | None = None
    duration: int | None = None


class Overview(Value):
    run: RunView
    started_at: Instant | None
    ancestors: tuple[RunRef, ...]
    sections: tuple[Section, ...]
    children: dict[StepKey, RunRef]
    causes: tuple[FailureCause, ...]
    gates: tuple[Gate, ...]
    is_closed: bool
    notes: tuple[str, ...]
    advice: tuple[Advice, ...]
    """Only for a run that is suspended with no gate left to decide."""

    @property
    def needs_acknowledgement(self) -> bool:
        return self.run.status in ACCEPTED["recover"] and not self.is_closed

    @property
    def may_be_resumed(self) -> bool:
        return self.needs_acknowledgement or self.run.status in ACCEPTED["resume"]

    @property
    def may_be_retried_in_part(self) -> bool:
        return self.run.status in ACCEPTED["resume --from"]

    @property
    def rejected_gate(self) -> StepKey | None:
        """One of its own, from which a retry must start."""
        own = (c.step for c in self.causes if c.decision and c.run.run_id == self.run.id)
        return next(own, None) if self.may_be_retried_in_part else None

    @property
    def may_be_cancelled(self) -> bool:
        return self.run.status in ACCEPTED["cancel"]


def overview_of(stored: Run, world: World, now: Instant) -> Overview:
    run = fit_to_show(stored, world)
    view, workflow = view_run(run, None, {}), drawable_workflow(run.workflow_id, world)
    templates = templates_of(workflow, run) if workflow else None
    homes = {
        key: template.name if template else step.for_each_template or key.step
        for key, step in run.steps()
        for template in [templates and templates.of(key.job, step)]
    }
    gates = tuple(gates_below(run, world, now)) if run.status == "suspended" else ()
    awaits_a_resume = run.status == "suspended" and not gates
    return Overview(
        view,
        run.started_at,
        run.ancestors,
        sections_of(workflow, view, homes),
        {key: child for key, step in run.steps() if (child := step.child)},
        tuple(causes_of_failure(run, world)),
        gates,
        bool(run.is_closed),
        tuple(closing_notes(replace(run, cancel_reason=None), frozenset(), world)),
        next_action(situation_of(run, world, now)) if awaits_a_resume else (),
    )


def drawable_workflow(name_or_id: str, world: World) -> Workflow | None:
    """None unless its jobs and steps make a graph."""
    draft = or_none(world.draft(name_or_id))
    return draft.workflow if draft and not any(structure_problems(draft)) else None


def sections_of(
    workflow: Workflow | None, run: RunView | None = None, homes: Mapping[StepKey, str] = {}
) -> tuple[Section, ...]:
    """With a run, just its own jobs and steps, whatever has become of the workflow since."""
    defined = {
        job.name: (level, job)
        for level, jobs in enumerate(job_levels(workflow) if workflow else ())
        for job in jobs
    }
    if run is None:
        return tuple(_section(name, *place, None, homes) for name, place in defined.items())
    order = {name: index for index, name in enumerate(defined)}
    jobs = sorted(run.jobs, key=lambda job: order.get(job.name, -1))
    places = ((job, *defined.get(job.name, _UNDEFINED)) for job in jobs)
    return tuple(_section(shown.name, level, job, shown, homes) for shown, level, job in places)


def _section(
    name: str, level: int, job: Job | None, shown: JobView | None, homes: Mapping[StepKey, str]
) -> Section:
    templates = {step.name: step for each in levels(job.steps if job else ()) for step in each}
    steps: dict[str, list[StepView]] = {name: [] for name in templates}
    for step in shown.steps if shown else ():
        steps.setdefault(homes[StepKey(name, step.name)], []).append(step)
    parts = (
        Part(part, _needs(template), template.in_words() if template else "", tuple(its))
        for part, its in steps.items()
        for template in [templates.get(part)]
        if its or not shown
    )
    status, duration = (shown.status, shown.duration) if shown else (None, None)
    is_finally = bool(job and job.is_finally)
    return Section(name, level, tuple(parts), _needs(job), is_finally, status, duration)


def _needs(node: Job | Step | None) -> dict[str, str]:
    return {each.name: each.condition.in_words() for each in node.depends_on} if node else {}
