"""`workflow history logs`."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.control.log_labels import labels_for
from swamp_core.refusals import BadRequest, LogTooLong, Refusal
from swamp_core.results import or_none
from swamp_core.run.attempts import log_span
from swamp_core.run.changes import Change
from swamp_core.run.log_lines import lines_labelled
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Value
from swamp_shell.operations.finding import locate
from swamp_shell.operations.request import Caller, Count, Reply, Request
from swamp_shell.storage import History, RunStore
from swamp_shell.workspace import Workspace

_FOLLOW_SECONDS = 0.2


class Log(Value):
    lines: list[str]
    path: str


class Continuation(Value):
    """What a follower needs to ask for the lines that come next."""

    run_id: str
    position: int
    is_live: bool


class Logs(Value, tag="log"):
    log: Log
    continuation: Continuation | None = None


class GetLogs(Request[Reply[Logs]]):
    kind = "workflow.history.logs"
    only_reads = True
    swamp_fields = ("runIdOrWorkflow", "tail")

    run_id_or_workflow: str
    tail: Count | None = None
    attempt: int | None = None
    step: str | None = None
    follow_from: Count | None = None
    """0 at first, and then the position of the last answer."""

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Logs], Refusal]:
        return locate(workspace, self.run_id_or_workflow).bind(
            lambda found: self._read(found, workspace)
        )

    def after(self, answer: Logs) -> GetLogs | None:
        """What a follower asks next, after a pause. None once the run has no more to say."""
        if not ((more := answer.continuation) and more.is_live):
            return None
        time.sleep(_FOLLOW_SECONDS)
        return GetLogs(more.run_id, None, self.attempt, self.step, more.position)

    def _read(self, found: Reply[RunRef], workspace: Workspace) -> Result[Reply[Logs], Refusal]:
        runs, ref = workspace.runs, found.data
        seen = or_none(runs.load(ref))  # A damaged record does not keep anyone from its log.
        run, length = seen.run if seen else None, runs.log_length(ref)

        def reply(lines: list[str], end: int) -> Reply[Logs]:
            # A run's last line follows its save, so a follower asks until there is nothing new.
            has_news = bool(self.follow_from) and end > (self.follow_from or 0)
            is_live = (has_news or bool(run and run.status == "running")) and end >= length
            more = None if self.follow_from is None else Continuation(ref.run_id, end, is_live)
            log = Log(_fit_to_show(lines, run, workspace), runs.address(ref, "log"))
            return Reply(Logs(log, more), found.advice)

        is_narrowed = self.attempt is not None or self.step is not None
        return Result.do(
            reply(lines, end)
            for history in (runs.history(ref) if is_narrowed else Success(History([])))
            for start, end in self._span(history.changes, length)
            for wanted in self._filter(history.changes, run, workspace)
            for lines in _within_the_limit(
                _read_lines(runs, ref, start, end, self.tail, wanted), runs.address(ref, "log")
            )
        )

    def _span(self, changes: list[Change], length: int) -> Result[tuple[int, int], Refusal]:
        span = (0, None) if self.attempt is None else log_span(changes, self.attempt)
        if span is None:
            return Failure(
                BadRequest(f"The run has no attempt {self.attempt}.", "attempt_not_found")
            )
        return Success((max(span[0], self.follow_from or 0), min(span[1] or length, length)))

    def _filter(
        self, changes: list[Change], run: Run | None, workspace: Workspace
    ) -> Result[_Filter | None, Refusal]:
        if (name := self.step) is None:
            return Success(None)
        chosen = workspace.decide(lambda world: labels_for(name, changes, run, world))
        return chosen.map(lambda labels: partial(lines_labelled, labels=labels))


_Filter: TypeAlias = Callable[[Iterable[str]], Iterable[str]]


def _read_lines(
    runs: RunStore, ref: RunRef, start: int, end: int, tail: int | None, wanted: _Filter | None
) -> list[str] | None:
    """None if they are past the limit."""
    if tail is not None and wanted is None:
        return _last_lines(runs, ref, start, end, tail)
    lines: deque[str] = deque(maxlen=tail)
    size = 0
    for line in (wanted or iter)(log_lines(runs, ref, start, end)):
        lines.append(line)
        if tail is None and (size := size + len(line) + 1) > limits.LOG_READ_BYTES:
            return None
    return list(lines)


def log_lines(runs: RunStore, ref: RunRef, start: int, end: int) -> Iterator[str]:
    rest = b""
    for at in range(start, end, limits.MIB):
        whole, newline, rest = (
            rest + runs.read_log(ref, at, min(end, at + limits.MIB))
        ).rpartition(b"\n")
        yield from whole.decode(errors="replace").split("\n") if newline else ()
    if rest:
        yield rest.decode(errors="replace")


def _last_lines(runs: RunStore, ref: RunRef, start: int, end: int, count: int) -> list[str] | None:
    window = limits.MIB
    while window <= limits.LOG_READ_BYTES:
        text = runs.read_log(ref, max(start, end - window), end).decode(errors="replace")
        lines = text.removesuffix("\n").rsplit("\n", count) if text else []
        if len(lines) > count or end - start <= window:
            return lines[1:] if len(lines) > count else lines
        window *= 4
    return None


def _within_the_limit(lines: list[str] | None, address: str) -> Result[list[str], Refusal]:
    return Failure(LogTooLong(address)) if lines is None else Success(lines)


def _fit_to_show(lines: list[str], run: Run | None, workspace: Workspace) -> list[str]:
    """Our own logs were masked as they were written."""
    if not lines or (run and run.is_redacted):
        return lines
    if run:
        workspace.fit_to_show(run)  # For its secret inputs.
    workspace.secrets.learn_every_vault()
    return workspace.secrets.redactor("output").text("\n".join(lines)).split("\n")
