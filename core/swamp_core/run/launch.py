"""A run that has passed its checks. Only a Launch can be executed, so a refusal cannot be."""

from collections.abc import Collection

from returns.result import Result

from swamp_core.definition.inputs import resolve_inputs
from swamp_core.definition.workflow import Severity, Workflow
from swamp_core.instants import Instant
from swamp_core.refusals import InvalidInputs, Refusal
from swamp_core.run.record import JobRun, Run, RunRef, StepRun
from swamp_core.values import Document, Value


class Launch(Value):
    workflow: Workflow
    run: Run
    inputs: Document
    """The run's inputs with the withheld ones in place; these are never stored."""


class Origin(Value):
    """Who started a run, and how."""

    initiated_by: str | None = None
    trigger_source: str | None = None
    tags: dict[str, str] = {}
    fail_on: Severity | None = None
    ancestors: tuple[RunRef, ...] = ()


def check_inputs(
    workflow: Workflow, given: Document, excused: Collection[str] = ()
) -> Result[Document, Refusal]:
    def refusal(errors: tuple[str, ...]) -> Refusal:
        return InvalidInputs(workflow.name, errors)

    return resolve_inputs(workflow.inputs, given, excused).alt(refusal)


def plan_run(
    workflow: Workflow,
    given: Document,
    origin: Origin,
    run_id: str,
    now: Instant,
    withheld: tuple[str, ...] = (),
) -> Result[Launch, Refusal]:
    def launch(inputs: Document) -> Launch:
        run = Run(
            id=run_id,
            workflow_id=workflow.id,
            workflow_name=workflow.name,
            status="pending",
            started_at=now,
            inputs={name: value for name, value in inputs.items() if name not in withheld},
            resume_inputs=withheld,
            tags=workflow.tags | origin.tags,
            fail_on=origin.fail_on,
            initiated_by=origin.initiated_by,
            trigger_source=origin.trigger_source,
            ancestors=origin.ancestors,
            jobs=tuple(
                JobRun(
                    job_name=job.name,
                    status="pending",
                    steps=tuple(StepRun(step.name, "pending") for step in job.steps),
                )
                for job in workflow.jobs
            ),
        )
        return Launch(workflow, run, inputs)

    return check_inputs(workflow, given).map(launch)
