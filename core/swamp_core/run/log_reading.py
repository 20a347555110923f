"""A run's log, read back as the lines that it was written from."""

from __future__ import annotations

import re
from typing import cast

from swamp_core.definition.workflow import StepKey
from swamp_core.instants import Instant
from swamp_core.run.log_lines import Level, LogLine
from swamp_core.run.record import Run

_LINE = r"(?s)(\d{4}-\d\d-\d\dT[\d:.]+Z) \[(DBG|INF|WRN|ERR)\] (.*)"
_AFTER_A_LABEL = r"(?s)(?: \((.*?)\))?(?:: (.*))?"
_FIRST_OF_A_STEP = (
    r"(?s)(.*?) \((started|skipped|succeeded|failed[^)]*|waits for approval)\)(: .*)?"
)
_OUR_OWN = r": | \((stderr|started|skipped|succeeded|failed|waits|outcome|\w+( done)? by )"
_LONGEST_LABEL = 1000


class LogReader:
    """A name may hold `: ` or ` (`, so a label is the run's, or is learnt from its first line."""

    def __init__(self, run: Run) -> None:
        self._jobs = sorted((job.job_name for job in run.jobs), key=len, reverse=True)
        self._keys = {"/".join(key): key for key, _ in run.steps()}

    def read(self, line: str) -> tuple[Instant, LogLine] | None:
        """None unless it is ours, and about a step."""
        if not (found := re.fullmatch(_LINE, line)):
            return None
        moment, level, rest = found.groups()
        label = self._known_label(rest)
        if label is None or not re.match(_OUR_OWN, rest[len(label) :]):
            label = self._new_label(rest) or label
        if label is None:
            return None
        parts = re.fullmatch(_AFTER_A_LABEL, rest[len(label) :])
        return parts and (moment, LogLine(cast(Level, level), self._keys[label], *parts.groups()))

    def _known_label(self, rest: str) -> str | None:
        ends = (found.start() for found in re.finditer(r": | \(", rest[:_LONGEST_LABEL]))
        return next((rest[:end] for end in reversed(list(ends)) if rest[:end] in self._keys), None)

    def _new_label(self, rest: str) -> str | None:
        first = re.fullmatch(_FIRST_OF_A_STEP, rest)
        job = next((job for job in self._jobs if rest.startswith(f"{job}/")), None)
        if not (first and job):
            return None
        self._keys[first[1]] = StepKey(job, first[1][len(job) + 1 :])
        return first[1]
