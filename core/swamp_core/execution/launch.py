"""A run that has passed its checks. Only a Launch can be executed, so a refusal cannot be."""

from __future__ import annotations

from collections.abc import Collection

from returns.result import Failure, Result, Success

from swamp_core import questions
from swamp_core.definition.workflow import Severity, StepKey, Workflow
from swamp_core.evaluation.inputs import Inputs, given_within, settle_inputs
from swamp_core.instants import Instant
from swamp_core.refusals import InvalidDefinition, InvalidInputs, NoWorkers, Refusal
from swamp_core.run.changes import Decided
from swamp_core.run.record import JobRun, Pasts, Run, RunRef, StepRun
from swamp_core.run.transitions import withhold_inputs
from swamp_core.schemas import coerce
from swamp_core.validation.input_names import misspelt_inputs
from swamp_core.validation.sensitive_inputs import inputs_handed_over_as_secrets
from swamp_core.values import Document, KeyPath, Value, leaves, overlaps, without
from swamp_core.world import World


class Launch(Value):
    workflow: Workflow
    run: Run
    inputs: Inputs
    """The run's inputs with the withheld and secret ones in place; these are never stored."""
    before: Run | None = None
    """The run as it is stored, unless it is new."""
    overridden: tuple[str, ...] = ()
    """The names of the inputs that this resume gives."""
    decisions: tuple[Decided, ...] = ()
    """Those that are saved with its reset."""
    lacking: dict[StepKey, tuple[str, ...]] = {}
    """After a rejection or a cancel: the unstored inputs that each `finally` step reads."""


class Origin(Value):
    """Who started a run, and how."""

    initiated_by: str | None = None
    trigger_source: str | None = None
    tags: dict[str, str] = {}
    fail_on: Severity | None = None
    ancestors: tuple[RunRef, ...] = ()
    callers: tuple[StepKey, ...] = ()
    past: Pasts = {}


def check_inputs(
    workflow: Workflow,
    given: Document,
    world: World,
    excused: Collection[KeyPath] = (),
    secret: Collection[KeyPath] = (),
    stored: Document | None = None,
) -> Result[Inputs, Refusal]:
    """`given` has a resume's inputs merged over the `stored` ones."""

    def refusal(errors: tuple[str, ...]) -> Refusal:
        return InvalidInputs(workflow.name, errors)

    names = {*given, *(path[0] for path in excused)}
    if errors := tuple(
        p for p in workflow.findings if p.unless_input and p.unless_input not in names
    ):
        return Failure(InvalidDefinition(workflow.name, errors))
    if slips := tuple(misspelt_inputs(workflow, given, stored or {}, excused, world)):
        return Failure(refusal(slips))
    handed = inputs_handed_over_as_secrets(workflow, coerce(workflow.inputs, given), world)
    secret = {*secret, *(each.path for each in handed if each.is_secret)}
    return settle_inputs(workflow.inputs, given, world, excused=excused, secret=secret).alt(refusal)


def check_workers_can_be_used(workflow: Workflow, world: World) -> Result[None, Refusal]:
    """Its children count too, or it would do part of its work first."""
    for each in filter(None, world.reachable_from([workflow]).values()):
        placed = next((key for key, step in each.steps() if step.placement), None)
        if placed and (missing := world.ask(questions.SettingThatWorkersLack())):
            return Failure(NoWorkers(each.name, placed, missing))
    return Success(None)


def plan_run(
    workflow: Workflow,
    given: Document,
    origin: Origin,
    world: World,
    run_id: str,
    now: Instant,
    withheld: Collection[KeyPath] = (),
    secret: Collection[KeyPath] = (),
) -> Result[Launch, Refusal]:
    """A parent says which of the inputs that it gives must not be stored, and which are secret."""

    def launch(inputs: Inputs) -> Launch:
        typed = coerce(workflow.inputs, given)
        handed = inputs_handed_over_as_secrets(workflow, typed, world)
        unstored = {*withheld, *given_within(typed, inputs.secret)}
        unstored |= {each.path for each in handed if not each.is_secret}
        left_out = {*unstored, *inputs.secret}
        if redactor := world.secrets.redactor("output"):
            unstored |= {
                path
                for path, value in leaves(given)
                if redactor.finds_in(value) and not overlaps(path, left_out)
            }
        run = Run(
            id=run_id,
            workflow_id=workflow.id,
            workflow_name=workflow.name,
            status="pending",
            started_at=now,
            inputs=without(inputs.values, {*unstored, *inputs.secret}),
            secret_inputs=tuple(sorted(inputs.secret)),
            is_redacted=True,
            for_each_steps=tuple(key for key, step in workflow.steps() if step.for_each),
            tags=workflow.tags | origin.tags,
            fail_on=origin.fail_on,
            initiated_by=origin.initiated_by,
            trigger_source=origin.trigger_source,
            ancestors=origin.ancestors,
            callers=origin.callers,
            past=origin.past,
            has_finally=bool(workflow.finally_jobs) or None,
            jobs=tuple(
                JobRun(
                    job_name=job.name,
                    status="pending",
                    steps=tuple(StepRun(step.name, "pending") for step in job.steps),
                )
                for job in workflow.jobs
            ),
        )
        return Launch(workflow, withhold_inputs(run, unstored), inputs)

    return Result.do(
        launch(inputs)
        for _ in check_workers_can_be_used(workflow, world)
        for inputs in check_inputs(workflow, given, world, secret=secret)
    )
