"""Carrying out a Launch, with the events that open and close it."""

from typing import TypedDict

from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.advice.next_action import next_action
from swamp_core.control.notes import closing_notes
from swamp_core.data.reports import ReportResult
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import StepKey
from swamp_core.refusals import Refusal, StorageFailed
from swamp_core.results import or_none
from swamp_core.run.family import NESTING, failed_so_far
from swamp_core.run.gates import gates_below
from swamp_core.run.launch import Launch
from swamp_core.run.record import FINISHED
from swamp_core.run.view import RunView, view_run
from swamp_core.values import Value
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
from swamp_shell.execute.attempt import Ending, ProgressLost, Surroundings, execute
from swamp_shell.execute.listeners import SerialListener
from swamp_shell.execute.slots import Pools
from swamp_shell.operations.request import Caller
from swamp_shell.store.files import describe
from swamp_shell.workspace import Workspace


class Resumption(Value):
    age: str
    warnings: tuple[str, ...]
    had_failed: frozenset[StepKey]


class _About(TypedDict):
    run: RunView
    failures: tuple[StepFailure, ...]
    notes: tuple[str, ...]
    advice: tuple[Advice, ...]
    reports: tuple[ReportResult, ...]


def carry_out(
    workspace: Workspace,
    pools: Pools,
    caller: Caller,
    launch: Launch,
    skips: Skips,
    resumption: Resumption | None = None,
) -> Result[Report, Refusal]:
    """The run must be owned."""
    listener, started = SerialListener(caller.listener), _started(launch, resumption)
    try:
        ending = execute(
            launch, Surroundings(workspace, pools, caller.stop, listener, skips), started
        )
    except ProgressLost as lost:
        return Failure(StorageFailed(describe(lost.cause), launch.run.ref))
    if listener.error:
        raise listener.error
    if workspace.layout.settings.get("autoGc"):
        from swamp_shell.operations.retention import collect_if_automatic

        collect_if_automatic(workspace)
    had_failed = resumption.had_failed if resumption else frozenset()
    return Success(_report(workspace, launch, ending, had_failed))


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


def _report(
    workspace: Workspace, launch: Launch, ending: Ending, had_failed: frozenset[StepKey]
) -> Report:
    run = workspace.fit_to_show(ending.run)
    failed_reports = (each for each in ending.reports if not each.success)
    warnings = dict.fromkeys(
        f"Warning: the report {r.name} failed: {r.error}" for r in failed_reports
    )
    advice = (
        () if run.status == "succeeded" else next_action(run, workspace, now(), launch.workflow)
    )
    failures = {(each.job, each.step): each for each in ending.failures}
    for key, failed in failed_so_far(run, workspace) if run.status == "suspended" else ():
        if NESTING in key.step:
            failures.setdefault(key, StepFailure(*key, failed.error or ""))
    about: _About = {
        "run": view_run(run, workspace.layout.run_file(run.ref, "yaml")),
        "failures": tuple(failures.values()),
        "notes": (*closing_notes(run, had_failed, workspace), *warnings),
        "advice": advice,
        "reports": tuple(ending.reports),
    }
    if run.status != "suspended":
        return (Completed if run.status in ("succeeded", "failed") else Stopped)(**about)
    gate = next(gates_below(run, workspace, now()), None)
    job, step, prompt = (gate.job, gate.step, gate.prompt) if gate else ("", "", "")
    return Suspended(**about, job_id=job, step_id=step, prompt=prompt)
