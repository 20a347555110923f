"""One line of history."""

from __future__ import annotations

from swamp_core.instants import Instant, milliseconds_between
from swamp_core.run.record import FINISHED, Run, RunRef, RunStatus
from swamp_core.values import Document, Value


class StepProgress(Value):
    completed: int
    total: int


class RunSummary(Value):
    run_id: str
    workflow_id: str
    workflow_name: str
    status: RunStatus
    started_at: Instant | None = None
    completed_at: Instant | None = None
    duration: int | None = None
    inputs: Document = {}
    resume_inputs: tuple[str, ...] = ()
    tags: dict[str, str] = {}
    trigger_source: str | None = None
    failed_step: str | None = None
    failure_reason: str | None = None
    step_progress: StepProgress | None = None
    parent_run_id: str | None = None
    attempts: int = 1
    is_closed: bool = False

    @property
    def needs_a_person(self) -> bool:
        """A child is for whoever has its parent to see to."""
        return self.status in ("failed", "suspended", "interrupted") and not self.parent_run_id

    @property
    def ref(self) -> RunRef:
        return RunRef(self.workflow_id, self.workflow_name, self.run_id)


def summarise(run: Run) -> RunSummary:
    steps = [step for job in run.jobs for step in job.steps]
    failed = next((s for s in steps if s.is_failure), None) if run.status == "failed" else None
    return RunSummary(
        run_id=run.id,
        workflow_id=run.workflow_id,
        workflow_name=run.workflow_name,
        status=run.status,
        started_at=run.started_at,
        completed_at=run.completed_at,
        duration=milliseconds_between(run.started_at, run.completed_at),
        inputs=run.current_inputs(),
        resume_inputs=run.resume_inputs,
        parent_run_id=run.ancestors[-1].run_id if run.ancestors else None,
        attempts=run.attempt_count,
        is_closed=bool(run.is_closed),
        tags=run.tags,
        trigger_source=run.trigger_source,
        failed_step=failed.step_name if failed else None,
        failure_reason=failed.error if failed else None,
        step_progress=StepProgress(sum(step.status in FINISHED for step in steps), len(steps)),
    )


def newest_first(summaries: list[RunSummary]) -> list[RunSummary]:
    return sorted(summaries, key=lambda run: (run.started_at or "", run.run_id), reverse=True)
