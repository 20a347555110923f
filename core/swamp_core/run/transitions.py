"""The named changes to steps, jobs and runs.

`replace` is not type-checked, so changes of status are gathered here, behind the table.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.lifecycle import require
from swamp_core.run.record import (
    FINISHED,
    ApprovalDecision,
    AssertResult,
    ChildLink,
    JobRun,
    Run,
    RunStatus,
    Status,
    StepRun,
)
from swamp_core.values import Document, KeyPath

INTERRUPT_TAG = "interrupt_reason"


def _move_step(step: StepRun, status: Status, **fields: object) -> StepRun:
    require("step", step.status, status)
    if step.delivery and status in FINISHED:
        fields["delivery"] = None
    return replace(step, status=status, **fields)


def start_step(step: StepRun, now: Instant, delivery: str | None = None) -> StepRun:
    step = _for_its_next_try(step)
    return _move_step(step, "running", started_at=now, child_run=None, delivery=delivery)


def run_by(step: StepRun, worker: str | None) -> StepRun:
    return replace(step, worker=worker) if worker else step


def leave_on_its_worker(step: StepRun) -> StepRun:
    """Pending, with its try still under way."""
    return _move_step(step, "pending")


def adopt_delivery(step: StepRun) -> StepRun:
    return _move_step(step, "running")


def _for_its_next_try(step: StepRun) -> StepRun:
    if step.next_try_at is None:
        return step
    return replace(step, tries=step.tries_made + 1, next_try_at=None, error=None, started_at=None)


def wait_to_try_again(failed: StepRun, at: Instant) -> StepRun:
    kept = {"started_at": failed.started_at, "error": failed.error, "tries": failed.tries}
    return replace(reset_step(failed), next_try_at=at, **kept)


def never_called(step: StepRun, now: Instant) -> StepRun:
    """The try that it was about to make does not count."""
    if step.tries is None:
        return reset_step(step, step.child_run if step.in_expression_call else None)
    return replace(wait_to_try_again(step, now), tries=step.tries - 1)


def mark_done(step: StepRun, now: Instant) -> StepRun:
    require("step", step.status, "succeeded")
    marked = {"tries": step.tries_made, "is_marked_done": True}
    return replace(reset_step(step), status="succeeded", started_at=now, completed_at=now, **marked)


def start_expression_call(step: StepRun, now: Instant) -> StepRun:
    return _move_step(step, "running", started_at=now, in_expression_call=True)


def start_child(step: StepRun, now: Instant, child: ChildLink) -> StepRun:
    """A step whose child was waiting at a gate is running already."""
    return replace(step if step.status == "running" else start_step(step, now), child_run=child)


def succeed_step(
    step: StepRun, now: Instant, output: Document, artifacts: tuple[Document, ...] = ()
) -> StepRun:
    return _move_step(
        step, "succeeded", completed_at=now, output=output, data_artifacts=artifacts or None
    )


def with_results(
    step: StepRun, output: Document | None, artifacts: tuple[Document, ...], lines: tuple[str, ...]
) -> StepRun:
    """What a method left before it failed."""
    return replace(step, output=output, data_artifacts=artifacts or None, last_lines=lines or None)


def fail_step(step: StepRun, now: Instant, error: str, *, allowed: bool) -> StepRun:
    step = _for_its_next_try(step)
    return _move_step(
        step,
        "failed",
        started_at=step.started_at or now,
        completed_at=now,
        error=error,
        allowed_failure=allowed or None,
    )


def skip_step(step: StepRun, now: Instant, *, by_condition: bool) -> StepRun:
    return _move_step(
        step, "skipped", completed_at=now, child_run=None, skipped_by_condition=by_condition or None
    )


def skip_after_a_failure(step: StepRun, now: Instant, failed: str) -> StepRun:
    return replace(skip_step(step, now, by_condition=False), skipped_after=failed)


def record_assert(
    step: StepRun, began: Instant, now: Instant, result: AssertResult, *, allowed: bool
) -> StepRun:
    judged = replace(step, assert_result=result, started_at=began)
    if result.passed:
        return _move_step(judged, "succeeded", completed_at=now)
    return fail_step(judged, now, result.message, allowed=allowed)


def ask_approval(step: StepRun, now: Instant, prompt: str) -> StepRun:
    return _move_step(step, "waiting_approval", started_at=now, approval_prompt=prompt)


def decide_gate(step: StepRun, now: Instant, decision: ApprovalDecision) -> StepRun:
    decided = replace(step, approval_decision=decision)
    if decision.approved:
        return _move_step(decided, "succeeded", completed_at=now)
    return fail_step(decided, now, decision.reason or "Approval rejected", allowed=False)


def start_clock(gate: StepRun, now: Instant) -> StepRun:
    """A gate's timeout counts from its start, which is when it can first be answered."""
    return replace(gate, started_at=now)


def adopt_rejection(step: StepRun, now: Instant, error: str) -> StepRun:
    return replace(fail_step(step, now, error, allowed=False), child_rejected=True)


def lose_step(step: StepRun) -> StepRun:
    return _move_step(step, "unknown")


def reset_step(step: StepRun, child: ChildLink | None = None) -> StepRun:
    """Clears all that an attempt left, but for a `child` to continue."""
    require("step", step.status, "pending")
    return StepRun(
        step.step_name,
        "pending",
        for_each_template=step.for_each_template,
        item_digest=step.item_digest,
        child_run=child,
        extra=step.extra,
    )


def as_iteration(step: StepRun, template: str, item_digest: str | None) -> StepRun:
    return replace(step, for_each_template=template, item_digest=item_digest)


def _move_job(job: JobRun, status: Status, **fields: object) -> JobRun:
    require("job", job.status, status)
    return replace(job, status=status, **fields)


def start_job(job: JobRun, now: Instant) -> JobRun:
    return _move_job(job, "running", started_at=now)


def end_job(job: JobRun, now: Instant, status: Status) -> JobRun:
    return _move_job(job, status, completed_at=now)


def reset_job(job: JobRun) -> JobRun:
    return _move_job(job, "pending", started_at=None, completed_at=None)


def with_steps(job: JobRun, steps: Iterable[StepRun]) -> JobRun:
    return replace(job, steps=tuple(steps))


def with_jobs(run: Run, jobs: Iterable[JobRun]) -> Run:
    return replace(run, jobs=tuple(jobs))


def map_steps(run: Run, change: Callable[[StepKey, StepRun], StepRun]) -> Run:
    return with_jobs(
        run,
        (
            with_steps(job, (change(StepKey(job.job_name, s.step_name), s) for s in job.steps))
            for job in run.jobs
        ),
    )


def _move_run(run: Run, status: RunStatus, **fields: object) -> Run:
    require("run", run.status, status)
    return replace(run, status=status, **fields)


def open_run(run: Run, *, pid: int, journal_id: str, log_file: str) -> Run:
    attempts = 1 if run.status == "pending" else run.attempt_count + 1
    owned = replace(run, attempts=attempts, pid=pid, journal_id=journal_id, log_file=log_file)
    return _move_run(owned, "running", completed_at=None, was_cancelled=None)


def open_finally(ended: Run, *, pid: int | None, journal_id: str | None) -> Run:
    """It is running again, or still, with its outcome settled. That is no attempt of its own."""
    opened = {"outcome": ended.status, "completed_at": None, "pid": pid, "journal_id": journal_id}
    return replace(ended, status="running", **opened)


def end_run(run: Run, now: Instant, status: RunStatus) -> Run:
    return _move_run(run, status, completed_at=now, journal_id=None, outcome=None)


def suspend_run(run: Run) -> Run:
    return _move_run(
        run,
        "suspended",
        completed_at=None,
        journal_id=None,
        cancel_reason=run.cancel_reason if run.outcome == "cancelled" else None,
        was_cancelled=run.status == "cancelled" or run.was_cancelled,
    )


def cancel_run(run: Run, now: Instant, reason: str | None) -> Run:
    """If its other jobs had ended by themselves, only its `finally` jobs are left to recover."""
    outcome = None if run.outcome == "cancelled" else run.outcome
    reason = run.cancel_reason or reason if run.outcome == "cancelled" else reason
    is_closed = run.status == "failed" or None
    ended = end_run(run, now, "cancelled")
    return replace(ended, cancel_reason=reason, outcome=outcome, is_closed=is_closed)


def interrupt_run(run: Run) -> Run:
    tags = {name: value for name, value in run.tags.items() if name != INTERRUPT_TAG}
    return _move_run(run, "interrupted", completed_at=None, tags=tags)


def still_running(run: Run) -> Run:
    """For reading: its owner is alive, though swamp may have saved it as cancelled."""
    return replace(run, status="running", completed_at=None) if run.status == "cancelled" else run


def end_by_rejection(run: Run, now: Instant) -> Run:
    """The jobs that hold a rejection fail with the run. All later work stays pending."""
    jobs = (
        end_job(job, now, "failed")
        if job.status == "running" and any(step.is_rejected for step in job.steps)
        else job
        for job in run.jobs
    )
    return end_run(with_jobs(run, jobs), now, "failed")


def withhold_inputs(run: Run, paths: Iterable[KeyPath]) -> Run:
    withheld = sorted(run.withheld_inputs().union(paths))
    nested = {path[0] for path in withheld if len(path) > 1}
    return replace(
        run,
        resume_inputs=tuple(dict.fromkeys((*run.resume_inputs, *(path[0] for path in withheld)))),
        resume_input_paths=tuple(path for path in withheld if path[0] in nested),
    )


def with_reports(run: Run, artifacts: tuple[Document, ...]) -> Run:
    return replace(run, workflow_data_artifacts=artifacts) if artifacts else run


def rename_workflow(run: Run, name: str) -> Run:
    """A workflow keeps its runs when it is renamed, and printed commands need the new name."""
    return replace(run, workflow_name=name)
