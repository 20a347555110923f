"""The run log's lines: `<time> [<level>] <job>/<step>: <text>`.

Our own words stand in brackets after the step's name, where no output of a step can be.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.changes import (
    AttemptEnded,
    AttemptStarted,
    Change,
    Decided,
    FinallyStarted,
    NextTry,
    OwnerLost,
    StepChanged,
    decision_in_words,
)
from swamp_core.run.history import Commit
from swamp_core.run.record import StepRun
from swamp_core.values import Value

Level: TypeAlias = Literal["DBG", "INF", "WRN", "ERR"]

_LABELLED = r"\d{4}-\d\d-\d\dT[\d:.]+Z \[[A-Z]{3}\] "


class LogLine(Value):
    level: Level
    key: StepKey | None
    """None for a line about the whole run."""
    remark: str | None = None
    text: str | None = None

    def written(self, now: Instant, *, labels_each_line: bool = True) -> str:
        label = "/".join(self.key) if self.key else "run"
        prefix = f"{now} [{self.level}] {label}" + (f" ({self.remark})" if self.remark else "")
        if self.text is None:
            return f"{prefix}\n"
        text = self.text.replace("\n", f"\n{prefix}: ") if labels_each_line else self.text
        return f"{prefix}: {text}\n"


def lines_for_commit(commit: Commit) -> Iterator[LogLine]:
    """Of its changes to steps, only a lost one is news: its cause explains the others."""
    for change in commit.changes:
        if not isinstance(change, StepChanged) or change.step.status == "unknown":
            yield from lines_for(change)


def lines_for(change: Change) -> Iterator[LogLine]:
    """Each start, end, skip and decision has one."""
    match change:
        case StepChanged(job, step, next_try=NextTry(number, of, in_ms)):
            remark = f"failed; try {number} of {of} in {in_ms / 1000:g} s"
            yield LogLine("WRN", StepKey(job, step.step_name), remark, step.error)
        case StepChanged(job, step, note) if step.status != "pending":
            yield _about_step(StepKey(job, step.step_name), step, note)
        case AttemptStarted(_, command, by):
            yield LogLine("INF", None, f"{'started' if command == 'run' else 'resumed'} by {by}")
        case AttemptEnded(_, status):
            yield LogLine("ERR" if status == "failed" else "INF", None, status)
        case FinallyStarted(outcome):
            yield LogLine("INF", None, f"{outcome}, and runs its finally jobs")
        case OwnerLost():
            yield LogLine("WRN", None, "had been interrupted")
        case Decided(action, _, by, reason, job, step):
            yield LogLine(
                "INF",
                StepKey(job, step) if job and step else None,
                decision_in_words(action, by),
                reason,
            )
        case _:
            pass


def _about_step(key: StepKey, step: StepRun, note: str | None) -> LogLine:
    match step.status:
        case "running":
            return LogLine("INF", key, "started")
        case "waiting_approval":
            return LogLine("INF", key, "waits for approval", step.approval_prompt)
        case "failed":
            return LogLine(
                "ERR", key, "failed, allowed" if step.allowed_failure else "failed", step.error
            )
        case "unknown":
            return LogLine("WRN", key, "outcome unknown")
        case _:
            return LogLine("INF", key, step.status, note)


class Labels(Value):
    wanted: tuple[str, ...]
    unwanted: tuple[str, ...]
    """Those that begin like a wanted one, as `build (arm)` does like `build`."""


def lines_labelled(lines: Iterable[str], labels: Labels) -> Iterator[str]:
    """A line with no label goes on from the one before it."""
    labelled, is_wanted = re.compile(_LABELLED), False
    for line in lines:
        if found := labelled.match(line):
            is_wanted = line.startswith(labels.wanted, found.end()) and not line.startswith(
                labels.unwanted, found.end()
            )
        if is_wanted:
            yield line
