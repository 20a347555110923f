"""Turns an attempt's changes into events and log lines, and passes a child's up to its parent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypedDict

from msgspec.structs import replace

from swamp_core.data.reports import ReportResult
from swamp_core.definition.workflow import StepKey
from swamp_core.family.relatives import nested_key, nested_line
from swamp_core.instants import milliseconds_between
from swamp_core.run.changes import (
    Expanded,
    FinallyStarted,
    JobChanged,
    JournalEntry,
    StepChanged,
)
from swamp_core.run.log_lines import LogLine, lines_for
from swamp_core.run.record import JobRun, Run, RunOutcome
from swamp_core.values import Document
from swamp_shell import events
from swamp_shell.clock import now
from swamp_shell.events import Event, Listener, StepEvent


class _Where(TypedDict):
    job_id: str
    step_id: str
    job_step_count: int | None
    for_each_template: str | None
    for_each_index: int | None


class Parent(NamedTuple):
    publisher: EventPublisher
    step: StepKey


class EventPublisher:
    def __init__(self, run: Run, log: Callable[[str], None], above: Listener | Parent) -> None:
        self._run_id = run.id
        self._outcome = run.outcome
        self._log = log
        self._above = above
        self._step_counts = {job.job_name: len(job.steps) for job in run.jobs}
        self._expanded_jobs: set[str] = set()
        self._indexes: dict[StepKey, int] = {}
        self._begun_by_a_call: set[StepKey] = set()
        self.fault: OSError | None = None
        """A write to the log that failed, for the attempt to act on."""
        self.reports: list[ReportResult] = []
        self.failed_methods: dict[StepKey, str] = {}
        self.data_handles: dict[StepKey, tuple[Document, ...]] = {}

    def tell(self, event: Event) -> None:
        if not isinstance(self._above, Parent):
            self._above(event)
        elif isinstance(event, StepEvent):
            parent, key = self._above
            job, path = nested_key(key, event.step_id)
            parent.tell(
                replace(event, job_id=job, step_id=path, is_nested=True, job_step_count=None)
            )

    def log(self, lines: Sequence[LogLine], *, labels_each_line: bool = True) -> None:
        if not lines:
            return
        try:
            moment = now()
            self._log(
                "".join(each.written(moment, labels_each_line=labels_each_line) for each in lines)
            )
        except OSError as error:
            self.fault = error
        if isinstance(self._above, Parent):
            parent, caller = self._above
            nested = [nested_line(caller, each) for each in lines if each.key]
            parent.log(nested, labels_each_line=labels_each_line)

    def announce(self, changes: Sequence[JournalEntry]) -> None:
        self.log([line for change in changes for line in lines_for(change)])
        for change in changes:
            match change:
                case StepChanged():
                    for event in self._step_events(change):
                        self.tell(event)
                case JobChanged(job):
                    self.tell(_job_event(job, self._outcome))
                case Expanded(job_name, replaces, steps):
                    self._expanded_jobs.add(job_name)
                    self._step_counts[job_name] += len(steps) - len(replaces)
                    self._indexes |= {
                        StepKey(job_name, name): i for i, name in enumerate(change.names)
                    }
                case FinallyStarted(outcome):
                    self._outcome = outcome
                case _:
                    pass

    def _step_events(self, change: StepChanged) -> Iterator[Event]:
        key, step = StepKey(change.job, change.step.step_name), change.step
        count = self._step_counts[key.job] if key.job in self._expanded_jobs else None
        where: _Where = {
            "job_id": key.job,
            "step_id": key.step,
            "job_step_count": count,
            "for_each_template": step.for_each_template,
            "for_each_index": self._indexes.get(key),
        }
        has_begun = step.status in ("running", "waiting_approval") or step.assert_result
        if has_begun and key not in self._begun_by_a_call:
            yield events.StepStarted(**where)
        if step.in_expression_call:
            self._begun_by_a_call.add(key)
        elif change.next_try:
            self._begun_by_a_call.discard(key)
        if result := step.assert_result:
            yield events.AssertJudged(
                **where,
                passed=result.passed,
                message=result.message,
                severity=result.severity,
                expr=result.expr,
            )
        if step.status == "waiting_approval":
            prompt = step.approval_prompt or ""
            yield events.ApprovalRequested(**where, run_id=self._run_id, prompt=prompt)
        elif step.status == "succeeded":
            duration = milliseconds_between(step.started_at, step.completed_at)
            yield events.StepCompleted(
                **where, duration=duration, data_handles=self.data_handles.pop(key, ())
            )
        elif step.status == "failed":
            allowed, method = bool(step.allowed_failure), self.failed_methods.get(key)
            yield events.StepFailed(
                **where,
                error=step.error or "",
                allowed_failure=allowed,
                method_name=method,
                next_try=change.next_try,
            )
        elif step.status == "skipped":
            yield events.StepSkipped(**where, because=change.note)


def _job_event(job: JobRun, outcome: RunOutcome | None) -> Event:
    if job.status == "running":
        return events.JobStarted(job.job_name, outcome)
    if job.status == "skipped":
        return events.JobSkipped(job.job_name)
    return events.JobCompleted(job.job_name, job.status)
