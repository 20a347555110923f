"""A run as `--json`, the wire and the library show it."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant, milliseconds_between
from swamp_core.run.record import (
    FINISHED,
    ApprovalDecision,
    AssertResult,
    JobRun,
    Run,
    RunStatus,
    Status,
    StepRun,
)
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
    approval_decision: ApprovalDecision | None = None
    child: RunView | None = None
    tries: int | None = None
    """If its `retry` has made more than one."""
    next_try_at: Instant | None = None
    skip_reason: str | None = None
    marked_done: bool = False
    worker: str | None = None
    left_on_a_worker: bool = False
    """An earlier attempt sent it, and has not learnt its outcome."""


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
    attempts: int = 1


def view_run(run: Run, path: str | None, children: Mapping[StepKey, RunView]) -> RunView:
    jobs = (_view_job(job, children) for job in run.jobs)
    has_stopped = run.status in ("cancelled", "interrupted")
    return RunView(
        id=run.id,
        workflow_id=run.workflow_id,
        workflow_name=run.workflow_name,
        inputs=run.current_inputs(),
        resume_inputs=run.resume_inputs,
        status=run.status,
        jobs=tuple(_stopped(job) if has_stopped else job for job in jobs),
        attempts=run.attempt_count,
        cancel_reason=run.cancel_reason,
        duration=milliseconds_between(run.started_at, run.completed_at),
        path=path,
        workflow_data_artifacts=run.workflow_data_artifacts or None,
        initiated_by=run.initiated_by,
    )


def _stopped(job: JobView) -> JobView:
    """In a run that has stopped, nothing runs and no gate can be answered."""
    steps = tuple(
        replace(s, status="pending", next_try_at=None)
        if s.status == "waiting_approval" or s.next_try_at
        else s
        for s in job.steps
    )
    if job.status in FINISHED:
        return replace(job, steps=steps)
    is_unknown = job.status == "unknown" or any(step.status == "unknown" for step in steps)
    return replace(job, steps=steps, status="unknown" if is_unknown else "pending")


def why_it_never_started(failed: str) -> str:
    return f'"{failed}" failed, and failFast starts no more'


def _view_job(job: JobRun, children: Mapping[StepKey, RunView]) -> JobView:
    duration = milliseconds_between(job.started_at, job.completed_at)
    steps = (
        _view_step(s, children.get(StepKey(job.job_name, s.step_name)) if children else None)
        for s in job.steps
    )
    return JobView(job.job_name, job.status, tuple(steps), duration)


def _view_step(step: StepRun, child: RunView | None) -> StepView:
    result = step.assert_result
    return StepView(
        name=step.step_name,
        status=step.status,
        error=step.error,
        duration=milliseconds_between(step.started_at, step.completed_at),
        allowed_failure=bool(step.allowed_failure),
        data_artifacts=step.data_artifacts or (),
        approval_decision=step.approval_decision and replace(step.approval_decision, extra={}),
        child=child,
        tries=step.tries if step.tries_made > 1 else None,
        next_try_at=step.next_try_at,
        skip_reason=step.skipped_after and why_it_never_started(step.skipped_after),
        marked_done=bool(step.is_marked_done),
        worker=step.worker,
        left_on_a_worker=bool(step.delivery) and step.status == "pending",
        assert_result=result
        and AssertResult(result.passed, result.expr, result.message, result.severity),
    )
