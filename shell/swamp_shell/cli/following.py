"""Following a run or resume from the terminal, from its first line to its next action."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager

import msgspec

from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.progress import is_detail, progress_lines
from swamp_shell.cli.render import closing_summary
from swamp_shell.events import Event, Listener, Report, Started, Suspended
from swamp_shell.operations.request import Caller, Request
from swamp_shell.stop import Stop, heeded_signals


def follow(
    invocation: Invocation,
    request: Request[Report],
    timeout: float | None,
    *,
    is_stdout_taken: bool = False,
    is_one_of_many: bool = False,
) -> Report:
    stop = Stop(timeout)
    is_text = not (invocation.is_json or is_stdout_taken)
    with stopping_on_signals(stop), _listener(invocation, is_text) as listener:

        def listen(event: Event) -> None:
            if isinstance(event, Started):
                invocation.warn(event.file_warnings)
            if invocation.is_verbose or not is_detail(event):
                listener(event)

        result = invocation.perform(
            request, Caller(listen, stop, wants_details=invocation.is_verbose)
        )
    report = invocation.value_of(result)
    channel = invocation.out if is_text else invocation.terminal.err
    if invocation.is_json:
        invocation.out.json(_document(report), indent=-1 if is_one_of_many else 2)
        for note in report.notes:
            channel.say(note)
    elif not invocation.is_quiet or report.run.status != "succeeded" or report.notes:
        gap = [] if invocation.is_quiet or not is_text else [""]
        channel.write("\n".join([*gap, *closing_summary(report, channel)]))
    invocation.advise(report.advice, channel)
    return report


def start_detached(invocation: Invocation, request: Request[Report], timeout: float | None) -> None:
    from swamp_shell.operations.detach import Detach

    invocation.answer(
        Detach.of(request, timeout), lambda run, _: [f"Run {run.run_id} has started."]
    )


def went_well(report: Report) -> bool:
    return report.run.status in ("succeeded", "suspended")


def _document(report: Report) -> object:
    document = msgspec.to_builtins(report.run)
    if report.reports:
        document["reports"] = report.reports
    if isinstance(report, Suspended) and report.step_id:
        gate = {"stepId": report.step_id, "jobId": report.job_id, "prompt": report.prompt}
        document["approvalRequired"] = gate
    return document


@contextmanager
def _listener(invocation: Invocation, is_text: bool) -> Iterator[Listener]:
    def print_lines(event: Event) -> None:
        for line in progress_lines(event, invocation.out):
            invocation.out.write(line)

    def print_warnings(event: Event) -> None:
        for warning in event.warnings if isinstance(event, Started) else ():
            invocation.terminal.err.say(warning)

    if invocation.is_quiet or not is_text:
        yield print_warnings
    elif invocation.out.is_terminal and not invocation.wants_plain_lines:
        from swamp_shell.cli.live_tree import LiveTree

        with closing(LiveTree(invocation.out)) as tree:
            yield tree
    else:
        yield print_lines


@contextmanager
def stopping_on_signals(stop: Stop) -> Iterator[None]:
    def heed(number: int, _: object) -> None:
        if number == signal.SIGINT:
            stop.cancel("Ctrl-C")
        else:
            stop.interrupt()

    previous = {number: signal.signal(number, heed) for number in heeded_signals()}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
