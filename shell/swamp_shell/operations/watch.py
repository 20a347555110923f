"""`workflow watch`."""

from __future__ import annotations

import time
from functools import partial

from returns.result import Failure, Result, Success

from swamp_core.control.told import Told
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import is_successful
from swamp_core.run.attempts import as_an_attempt_left_it, log_span, timeline_of
from swamp_core.run.record import Run
from swamp_shell.events import Report
from swamp_shell.execute.attempt import Executed
from swamp_shell.execute.replay import EventsFromLog
from swamp_shell.operations.finding import load, locate
from swamp_shell.operations.launching import announce, report_on
from swamp_shell.operations.logs import log_lines
from swamp_shell.operations.request import Caller, Request
from swamp_shell.storage import History
from swamp_shell.workspace import Workspace

_POLL_SECONDS = 0.2
_REST_FOR_EACH_SECOND_OF_READING = 20  # A watcher must not slow the run that it watches.


class Watch(Request[Report]):
    kind = "workflow.watch"
    only_reads = True

    run_id_or_workflow: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Report, Refusal]:
        ended: Result[Report, Refusal] = Result.do(
            report_on(Executed(run, [], Told()), None, frozenset(), workspace)
            for found in locate(workspace, self.run_id_or_workflow)
            for seen in load(workspace, found.data)
            for history in workspace.runs.history(found.data)
            for run in _Watcher(seen.run, history, workspace, caller).until_it_ends()
        )
        return announce(ended, caller)


class _Watcher:
    """Follows the attempt that is the latest when it begins."""

    def __init__(self, run: Run, history: History, workspace: Workspace, caller: Caller) -> None:
        self.run, self.workspace, self.caller = run, workspace, caller
        self.number = run.attempt_count
        attempts = timeline_of(history.changes, run).attempts[: self.number]
        self.replay = EventsFromLog(run, (attempts[-1].started_at if attempts else None) or "")
        self.position, _ = log_span(history.changes, self.number) or (0, None)

    def until_it_ends(self) -> Result[Run, Refusal]:
        self.caller.listener(self.replay.started())
        while not self.caller.stop.request:
            began = time.thread_time()
            # A run's last lines are written before it is saved, so the log is read after it.
            if not is_successful(loaded := load(self.workspace, self.run.ref)):
                return Failure(loaded.failure())
            run = loaded.unwrap().run
            if run.attempt_count > self.number:
                return self.workspace.runs.history(run.ref).map(partial(self._overtaken, run))
            rest = (time.thread_time() - began) * _REST_FOR_EACH_SECOND_OF_READING
            self._show_up_to(self.workspace.runs.log_length(run.ref))
            for event in self.replay.of_jobs(run):
                self.caller.listener(event)
            if run.status not in ("running", "pending"):
                return Success(run)
            self._rest(max(rest, _POLL_SECONDS))
        return Failure(BadRequest(f"Run {self.run.id} goes on unwatched.", "stopped"))

    def _rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until and not self.caller.stop.request:
            time.sleep(_POLL_SECONDS / 2)

    def _overtaken(self, run: Run, history: History) -> Run:
        _, end = log_span(history.changes, self.number) or (0, None)
        self._show_up_to(end or self.position)
        return as_an_attempt_left_it(history.changes, self.number) or run

    def _show_up_to(self, end: int) -> None:
        for line in log_lines(self.workspace.runs, self.run.ref, self.position, end):
            for event in self.replay.of_line(line):
                self.caller.listener(event)
        self.position = max(self.position, end)
