"""The events of an attempt, made again from its log for someone who only watches."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypedDict

from swamp_core.definition.workflow import StepKey
from swamp_core.family.relatives import NESTING
from swamp_core.instants import Instant, milliseconds_between
from swamp_core.run.changes import NextTry
from swamp_core.run.log_lines import LogLine
from swamp_core.run.log_reading import LogReader
from swamp_core.run.record import FINISHED, JobRun, Run, Status
from swamp_shell import events
from swamp_shell.events import Event, JobOutline


class _Where(TypedDict):
    job_id: str
    step_id: str
    is_nested: bool
    job_step_count: int | None


class EventsFromLog:
    def __init__(self, run: Run, began: Instant) -> None:
        self._run, self._began = run, began
        self._reader = LogReader(run)
        self._counts = {job.job_name: len(job.steps) for job in run.jobs}
        self._jobs = {job.job_name: self._at_the_start(job) for job in run.jobs}
        self._starts: dict[StepKey, Instant] = {}

    def started(self) -> events.Started:
        jobs = tuple(
            JobOutline(
                job.job_name,
                len(job.steps),
                (),
                self._jobs[job.job_name],
                sum(s.status in FINISHED and self._is_old(s.completed_at) for s in job.steps),
            )
            for job in self._run.jobs
        )
        run = self._run
        return events.Started(run.id, run.workflow_name, jobs, is_resume=run.attempt_count > 1)

    def of_jobs(self, run: Run) -> Iterator[Event]:
        """The log says nothing of them, so they follow from the run as it reads now."""
        for job in run.jobs:
            self._counts[job.job_name] = len(job.steps)
            if job.status in FINISHED and self._jobs[job.job_name] != job.status:
                self._jobs[job.job_name] = job.status
                yield events.JobCompleted(job.job_name, job.status)

    def of_line(self, text: str) -> Iterator[Event]:
        moment, line = self._reader.read(text) or ("", None)
        if line is None or line.key is None:
            return
        if self._jobs[line.key.job] == "pending":
            self._jobs[line.key.job] = "running"
            yield events.JobStarted(line.key.job)
        if event := self._of_step(line.key, line, moment):
            yield event

    def _of_step(self, key: StepKey, line: LogLine, moment: Instant) -> Event | None:
        text, remark = line.text or "", line.remark or ""
        where: _Where = {
            "job_id": key.job,
            "step_id": key.step,
            "is_nested": NESTING in key.step,
            "job_step_count": None if NESTING in key.step else self._counts[key.job],
        }
        if again := re.fullmatch(r"failed; try (\d+) of (\d+) in (\S+) s", remark):
            next_try = NextTry(int(again[1]), int(again[2]), round(float(again[3]) * 1000))
            return events.StepFailed(**where, error=text, next_try=next_try)
        match remark:
            case "" | "stderr":
                is_output = not remark and line.level in ("INF", "DBG")
                return events.MethodOutput(
                    **where,
                    model_name="",
                    method_name="",
                    stream="stdout" if is_output else "stderr",
                    line=text.removesuffix("\r"),
                    is_debug=line.level == "DBG",
                )
            case "started":
                self._starts[key] = moment
                return events.StepStarted(**where)
            case "succeeded":
                took = milliseconds_between(self._starts.pop(key, None), moment)
                return events.StepCompleted(**where, duration=took)
            case "failed" | "failed, allowed":
                return events.StepFailed(**where, error=text, allowed_failure=remark != "failed")
            case "skipped":
                return events.StepSkipped(**where, because=line.text)
            case "waits for approval":
                return events.ApprovalRequested(**where, run_id=self._run.id, prompt=text)
            case _:
                return None

    def _at_the_start(self, job: JobRun) -> Status:
        return (
            job.status if job.status in FINISHED and self._is_old(job.completed_at) else "pending"
        )

    def _is_old(self, moment: Instant | None) -> bool:
        return (moment or "") < self._began
