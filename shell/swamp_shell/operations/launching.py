"""Executing an attempt for a caller, with the events that open and close it."""

from __future__ import annotations

from functools import partial
from typing import TypedDict

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.advice.wording import next_action
from swamp_core.control.ending import ending_of
from swamp_core.control.notes import Resumption
from swamp_core.data.reports import ReportResult
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.execution.launch import Launch
from swamp_core.refusals import Refusal, StorageFailed
from swamp_core.results import or_none
from swamp_core.run.record import FINISHED
from swamp_core.run.view import RunView
from swamp_shell.clock import now
from swamp_shell.events import (
    Completed,
    JobOutline,
    Report,
    Started,
    StepFailure,
    Stopped,
    Suspended,
)
from swamp_shell.execute.attempt import Executed, execute
from swamp_shell.execute.context import AttemptContext, ProgressLost
from swamp_shell.execute.event_publisher import Parent
from swamp_shell.execute.listeners import SerialListener
from swamp_shell.execute.slots import process_pools
from swamp_shell.operations.request import Caller
from swamp_shell.storage import OwnedRun
from swamp_shell.store.files import describe
from swamp_shell.workspace import Workspace


class _About(TypedDict):
    run: RunView
    failures: tuple[StepFailure, ...]
    notes: tuple[str, ...]
    advice: tuple[Advice, ...]
    reports: tuple[ReportResult, ...]


def context_for(
    workspace: Workspace, caller: Caller, skips: Skips
) -> Result[AttemptContext, Refusal]:
    return process_pools(workspace.environment).map(
        lambda pools: AttemptContext(
            workspace, pools, caller.stop, caller.listener, skips, caller.wants_details
        )
    )


def execute_and_report(
    owned: OwnedRun, opened: Launch, context: AttemptContext, resumption: Resumption | None = None
) -> Result[Report, Refusal]:
    assert not isinstance(context.audience, Parent), "only a child has one"
    workspace, listener = context.workspace, SerialListener(context.audience)
    listener(_started(opened, resumption))
    workspace.use_caches()
    try:
        executed = execute(owned, opened, replace(context, audience=listener))
    except ProgressLost as lost:
        return Failure(StorageFailed(describe(lost.cause), opened.run.ref))
    if listener.error:
        raise listener.error
    if workspace.layout.collects_automatically:
        from swamp_shell.operations.retention import collect_if_automatic

        collect_if_automatic(workspace)
    had_failed = resumption.had_failed if resumption else frozenset()
    return Success(report_on(executed, opened.workflow, had_failed, workspace))


def announce(result: Result[Report, Refusal], caller: Caller) -> Result[Report, Refusal]:
    """Called once the lock is released, so that whoever hears the end can resume at once."""
    if report := or_none(result):
        assert isinstance(report, Completed | Suspended | Stopped)
        caller.listener(report)
    return result


def _started(launch: Launch, resumption: Resumption | None) -> Started:
    needs = {job.name: tuple(d.name for d in job.depends_on) for job in launch.workflow.jobs}
    jobs = tuple(
        JobOutline(
            job.job_name,
            len(job.steps),
            needs[job.job_name],
            job.status,
            sum(step.status in FINISHED for step in job.steps),
        )
        for job in launch.run.jobs
    )
    return Started(
        launch.run.id,
        launch.workflow.name,
        jobs,
        is_resume=resumption is not None,
        age=resumption.age if resumption else None,
        warnings=resumption.warnings if resumption else (),
        file_warnings=launch.workflow.warnings,
    )


def report_on(
    executed: Executed,
    workflow: Workflow | None,
    had_failed: frozenset[StepKey],
    workspace: Workspace,
) -> Report:
    run, address = executed.run, workspace.runs.address(executed.run.ref, "record")
    ending = workspace.decide(partial(ending_of, run, workflow, had_failed, address, now=now()))
    failed_reports = (each for each in executed.reports if not each.success)
    warnings = dict.fromkeys(
        f"Warning: the report {r.name} failed: {r.error}" for r in failed_reports
    )
    about: _About = {
        "run": ending.view,
        "failures": tuple(StepFailure(*c.path, c.error, c.last_lines) for c in ending.causes),
        "notes": (*ending.notes, *executed.told.notes, *executed.told.warnings, *warnings),
        "advice": next_action(ending.situation) if ending.situation else (),
        "reports": tuple(executed.reports),
    }
    if run.status != "suspended":
        return (Completed if run.status in ("succeeded", "failed") else Stopped)(**about)
    job, step, prompt = (
        (gate.job, gate.step, gate.prompt) if (gate := ending.gate) else ("", "", "")
    )
    return Suspended(**about, job_id=job, step_id=step, prompt=prompt)
