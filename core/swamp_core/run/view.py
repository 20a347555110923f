"""A run as `--json`, the wire and the library show it."""

from msgspec.structs import replace

from swamp_core.instants import milliseconds_between
from swamp_core.run.record import FINISHED, AssertResult, JobRun, Run, RunStatus, Status, StepRun
from swamp_core.values import Document, Value


class StepView(Value):
    name: str
    status: Status
    error: str | None = None
    duration: int | None = None
    """In milliseconds, as are the others."""
    allowed_failure: bool = False
    data_artifacts: tuple[Document, ...] = ()
    assert_result: AssertResult | None = None


class JobView(Value):
    name: str
    status: Status
    steps: tuple[StepView, ...]
    duration: int | None = None


class RunView(Value, kw_only=True):
    id: str
    workflow_id: str
    workflow_name: str
    inputs: Document = {}
    resume_inputs: tuple[str, ...] = ()
    """The inputs whose values were not stored, and so are not in `inputs`."""
    status: RunStatus
    jobs: tuple[JobView, ...]
    duration: int | None = None
    path: str | None = None
    workflow_data_artifacts: tuple[Document, ...] | None = None
    initiated_by: str | None = None
    cancel_reason: str | None = None


def view_run(run: Run, path: str) -> RunView:
    has_stopped = run.status in ("cancelled", "interrupted")
    return RunView(
        id=run.id,
        workflow_id=run.workflow_id,
        workflow_name=run.workflow_name,
        inputs=run.current_inputs(),
        resume_inputs=run.resume_inputs,
        status=run.status,
        jobs=tuple(_stopped(job) if has_stopped else job for job in map(_view_job, run.jobs)),
        cancel_reason=run.cancel_reason,
        duration=milliseconds_between(run.started_at, run.completed_at),
        path=path,
        workflow_data_artifacts=run.workflow_data_artifacts or None,
        initiated_by=run.initiated_by,
    )


def _stopped(job: JobView) -> JobView:
    """In a run that has stopped, nothing runs and no gate can be answered."""
    steps = tuple(
        replace(s, status="pending") if s.status == "waiting_approval" else s for s in job.steps
    )
    if job.status in FINISHED:
        return replace(job, steps=steps)
    is_unknown = job.status == "unknown" or any(step.status == "unknown" for step in steps)
    return replace(job, steps=steps, status="unknown" if is_unknown else "pending")


def _view_job(job: JobRun) -> JobView:
    duration = milliseconds_between(job.started_at, job.completed_at)
    return JobView(job.job_name, job.status, tuple(map(_view_step, job.steps)), duration)


def _view_step(step: StepRun) -> StepView:
    result = step.assert_result
    return StepView(
        name=step.step_name,
        status=step.status,
        error=step.error,
        duration=milliseconds_between(step.started_at, step.completed_at),
        allowed_failure=bool(step.allowed_failure),
        data_artifacts=step.data_artifacts or (),
        assert_result=result
        and AssertResult(result.passed, result.expr, result.message, result.severity),
    )
