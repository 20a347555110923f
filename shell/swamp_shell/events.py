"""The one stream of events. The terminal, the server and library callbacks all consume it.

Encoded, they are swamp's. What we add goes in fields, which swamp's client ignores.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from swamp_core.advice.command import Advice
from swamp_core.data.reports import ReportResult
from swamp_core.definition.workflow import Severity
from swamp_core.run.changes import NextTry
from swamp_core.run.record import RunOutcome, Status
from swamp_core.run.view import RunView
from swamp_core.values import Document, Value
from swamp_shell.methods.context import Stream


class _Event(Value, tag_field="kind"):
    pass


class JobOutline(Value):
    id: str
    step_count: int
    depends_on: tuple[str, ...]
    status: Status = "pending"
    finished_steps: int = 0


class Started(_Event, tag="started"):
    run_id: str
    workflow_name: str
    jobs: tuple[JobOutline, ...]
    is_resume: bool = False
    age: str | None = None
    """On a resume: when the run started, and whether later ones exist."""
    warnings: tuple[str, ...] = ()
    file_warnings: tuple[str, ...] = ()
    """Those that `validate` gives."""


class JobStarted(_Event, tag="job_started"):
    job_id: str
    outcome: RunOutcome | None = None
    """For a `finally` job: how the others ended."""


class JobCompleted(_Event, tag="job_completed"):
    job_id: str
    status: Status


class JobSkipped(_Event, tag="job_skipped"):
    job_id: str


class StepEvent(_Event, kw_only=True):
    job_id: str
    step_id: str
    """For a step of a child run, its path: `call > build`."""
    is_nested: bool = False
    job_step_count: int | None = None
    """Set once a forEach has changed the number of steps in the job."""
    for_each_template: str | None = None
    for_each_index: int | None = None


class StepStarted(StepEvent, tag="step_started"):
    pass


class ModelResolved(StepEvent, tag="model_resolved", kw_only=True):
    model_name: str
    model_type: str
    model_id: str
    method_name: str


class MethodExecuting(StepEvent, tag="method_executing", kw_only=True):
    model_name: str
    method_name: str


class MethodOutput(StepEvent, tag="method_output", kw_only=True):
    model_name: str
    method_name: str
    stream: Stream
    line: str
    is_debug: bool = False


class AssertJudged(StepEvent, tag="assert_result", kw_only=True):
    passed: bool
    message: str
    severity: Severity
    expr: str


class ApprovalRequested(StepEvent, tag="approval_requested", kw_only=True):
    run_id: str
    prompt: str


class StepCompleted(StepEvent, tag="step_completed", kw_only=True):
    duration: int | None = None
    data_handles: tuple[Document, ...] = ()


class StepFailed(StepEvent, tag="step_failed", kw_only=True):
    error: str
    allowed_failure: bool = False
    method_name: str | None = None
    next_try: NextTry | None = None
    """Set if its `retry` will try it again."""


class StepSkipped(StepEvent, tag="step_skipped", kw_only=True):
    because: str | None = None


class StepFailure(Value):
    job: str
    step: str
    error: str
    last_lines: tuple[str, ...] = ()


class Report(_Event, kw_only=True):
    """How an attempt ended: the last event, and the result of a run or resume."""

    run: RunView
    failures: tuple[StepFailure, ...] = ()
    notes: tuple[str, ...] = ()
    advice: tuple[Advice, ...] = ()
    reports: tuple[ReportResult, ...] = ()


class Completed(Report, tag="completed", kw_only=True):
    """Succeeded or failed."""


class Suspended(Report, tag="suspended", kw_only=True):
    job_id: str
    step_id: str
    prompt: str


class Stopped(Report, tag="cancelled", kw_only=True):
    """Cancelled or interrupted."""


Event: TypeAlias = (
    Started
    | JobStarted
    | JobCompleted
    | JobSkipped
    | StepStarted
    | ModelResolved
    | MethodExecuting
    | MethodOutput
    | AssertJudged
    | ApprovalRequested
    | StepCompleted
    | StepFailed
    | StepSkipped
    | Completed
    | Suspended
    | Stopped
)
Listener: TypeAlias = Callable[[Event], None]
