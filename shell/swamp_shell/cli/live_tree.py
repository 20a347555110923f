"""On a terminal: a tree of jobs and steps with a progress bar, kept below the scrolling lines."""

from __future__ import annotations

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from heapq import nsmallest

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from swamp_core.family.relatives import NESTING
from swamp_core.instants import duration
from swamp_core.run.changes import NextTry
from swamp_core.run.record import FINISHED, Status
from swamp_shell import events
from swamp_shell.cli.progress import progress_lines
from swamp_shell.cli.terminal import LOOKS, Channel
from swamp_shell.events import Event
from swamp_shell.text import printable

_STEP_STATUSES: dict[type, Status] = {
    events.StepStarted: "running",
    events.ApprovalRequested: "waiting_approval",
    events.StepCompleted: "succeeded",
    events.StepFailed: "failed",
    events.StepSkipped: "skipped",
}
_URGENCY: dict[Status, int] = {"running": 0, "failed": 1, "waiting_approval": 1, "pending": 2}
_FRAME_SECONDS = 0.1


@dataclass
class _Job:
    name: str
    status: Status
    total: int
    finished: int
    steps: dict[str, Status] = field(default_factory=dict)
    next_tries: dict[str, tuple[NextTry, float]] = field(default_factory=dict)
    """For a step that is tried again: its next or present try, and when that is due."""

    def remark_on(self, step: str) -> str:
        if step not in self.next_tries:
            return ""
        (next_try, due), now = self.next_tries[step], time.monotonic()
        countdown = f" in {duration(math.ceil(due - now) * 1000)}" if due > now else ""
        return f"  try {next_try.number} of {next_try.of}{countdown}"


class LiveTree:
    """Events only change the model; a thread draws it ten times a second."""

    def __init__(self, out: Channel) -> None:
        self._out = out
        self._console = Console(
            file=out.stream, color_system="standard" if out.has_colour else None
        )
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._painter = threading.Thread(target=self._paint_until_closed, daemon=True)
        self._began = time.monotonic()
        self._title = ""
        self._jobs: dict[str, _Job] = {}
        self._lines: list[str] = []

    def __call__(self, event: Event) -> None:
        with self._lock:
            self._lines += progress_lines(event, self._out)
            self._note(event)
        if isinstance(event, events.Started):
            self._painter.start()

    def close(self) -> None:
        self._closing.set()
        if self._painter.is_alive():
            self._painter.join()

    def _note(self, event: Event) -> None:
        match event:
            case events.Started():
                self._title = event.workflow_name
                self._jobs = {
                    j.id: _Job(j.id, j.status, j.step_count, j.finished_steps) for j in event.jobs
                }
            case events.JobStarted(name):
                self._jobs[name].status = "running"
            case events.JobSkipped(name):
                self._jobs[name].status = "skipped"
            case events.JobCompleted(name, status):
                self._jobs[name].status = status
            case events.StepFailed(next_try=NextTry() as next_try):
                due = time.monotonic() + next_try.in_ms / 1000
                self._jobs[event.job_id].next_tries[event.step_id] = next_try, due
            case events.StepEvent() if type(event) in _STEP_STATUSES:
                job, status = self._jobs[event.job_id], _STEP_STATUSES[type(event)]
                job.steps[event.step_id] = status
                job.total = event.job_step_count or job.total
                job.finished += not event.is_nested and status in FINISHED
            case _:
                pass

    def _paint_until_closed(self) -> None:
        with suppress(OSError), self._live:  # The terminal may hang up.
            while not self._closing.wait(_FRAME_SECONDS):
                self._paint()
            self._paint()

    def _paint(self) -> None:
        with self._lock:
            lines, self._lines = self._lines, []
            frame = self._frame()
        self._live.update(frame, refresh=not lines)
        if lines:
            self._console.print(Text.from_ansi("\n".join(lines)), soft_wrap=True)

    def _frame(self) -> RenderableType:
        room = max(4, self._console.height // 2)
        tree = Tree(Text(printable(self._title), "bold"))
        jobs = list(self._jobs.values())
        shown = [jobs[index] for index in _most_urgent([job.status for job in jobs], room // 2)]
        unfolded = sum(job.status in ("running", "failed") for job in shown)
        for job in shown:
            count = (
                "skipped"
                if job.status == "skipped"
                else f"{min(job.finished, job.total)}/{job.total}"
            )
            branch = tree.add(_row(job.status, f"{job.name}  {count}"))
            if job.status in ("running", "failed"):
                _add_steps(branch, job, max(1, (room - len(shown)) // unfolded))
        _add_rest(tree, len(jobs) - len(shown))
        total = sum(job.total for job in jobs)
        finished = min(total, sum(job.finished for job in jobs))
        elapsed = timedelta(seconds=int(time.monotonic() - self._began))
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(total, finished, width=30), f"{finished}/{total} steps  {elapsed}")
        return Group(Text(), tree, bar)


def _add_steps(branch: Tree, job: _Job, room: int) -> None:
    """A child's steps hang from the step that started it, if that is shown."""
    steps = [step for step in job.steps.items() if job.status == "running" or step[1] == "failed"]
    nodes: dict[str, Tree] = {}
    for index in _most_urgent([status for _, status in steps], room):
        path, status = steps[index]
        parent, _, name = path.rpartition(NESTING)
        row = _row(status, (name if parent in nodes else path) + job.remark_on(path))
        nodes[path] = nodes.get(parent, branch).add(row)
    _add_rest(branch, len(steps) - len(nodes))


def _add_rest(tree: Tree, hidden: int) -> None:
    if hidden:
        tree.add(Text(f"and {hidden} more", "dim"))


def _most_urgent(statuses: list[Status], room: int) -> list[int]:
    """Indexes, in order. Spare room goes to what finished last."""

    def rank(index: int) -> tuple[int, int]:
        status = statuses[index]
        return (_URGENCY[status], index) if status in _URGENCY else (len(_URGENCY), -index)

    return sorted(nsmallest(room, range(len(statuses)), key=rank))


def _row(status: Status, label: str) -> Text:
    return Text.assemble(LOOKS[status], " ", printable(label), no_wrap=True, overflow="ellipsis")
