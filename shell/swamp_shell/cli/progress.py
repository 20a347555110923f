"""A run's events as lines: one as each step starts and ends, and its output under its name."""

from __future__ import annotations

from swamp_core.instants import duration
from swamp_core.run.changes import NextTry
from swamp_shell import events
from swamp_shell.cli.terminal import AGAIN, Channel
from swamp_shell.events import Event, StepEvent
from swamp_shell.text import printable


def is_detail(event: Event) -> bool:
    """Whether only `-v` shows it."""
    return isinstance(event, events.ModelResolved) or (
        isinstance(event, events.MethodOutput) and event.is_debug
    )


def progress_lines(event: Event, out: Channel) -> list[str]:
    if isinstance(event, events.Started):
        verb = "Resuming" if event.is_resume else "Starting"
        opening = out.paint(
            printable(f"{verb} run {event.run_id} of {event.workflow_name}"), "bold"
        )
        return [opening, *map(printable, filter(None, (event.age, *event.warnings)))]
    if isinstance(event, events.JobStarted) and event.outcome == "cancelled":
        return [
            printable(f"Cancelled. The finally job {event.job_id} runs; Ctrl-C again stops it.")
        ]
    if not isinstance(event, StepEvent) or isinstance(event, events.MethodExecuting):
        return []
    label = printable(f"{event.job_id}/{event.step_id}")
    match event:
        case events.StepStarted():
            return [f"{out.mark('running')} {label} started"]
        case events.StepCompleted():
            took = f" in {duration(event.duration)}" if event.duration is not None else ""
            return [f"{out.mark('succeeded')} {label} succeeded{took}"]
        case events.MethodOutput():
            return [f"  {out.paint(f'{label} |', 'dim')} {printable(event.line)}"]
        case events.ModelResolved():
            called = f"calls {event.method_name} of {event.model_name} ({event.model_type})"
            return [out.paint(f"  {label} {printable(called)}", "dim")]
        case events.StepFailed(next_try=NextTry(number, of, in_ms)):
            again = f"try {number} of {of} in {duration(in_ms)}"
            return [
                f"{out.paint(AGAIN, 'yellow')} {label} failed: {printable(event.error)}; {again}"
            ]
        case events.StepFailed():
            mark = out.mark("failed", event.allowed_failure)
            allowed = " (allowed)" if event.allowed_failure else ""
            return [f"{mark} {label} failed{allowed}: {printable(event.error)}"]
        case events.StepSkipped():
            because = f": {printable(event.because)}" if event.because else ""
            return [f"{out.mark('skipped')} {label} skipped{because}"]
        case events.ApprovalRequested():
            prompt = printable(event.prompt)
            return [f"{out.mark('waiting_approval')} {label} waits for approval: {prompt}"]
        case _:
            return []
