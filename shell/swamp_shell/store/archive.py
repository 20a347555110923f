"""The core's Archive, over a repository's runs."""

from returns.result import Result, Success

from swamp_core.refusals import Refusal
from swamp_core.run.record import Run, RunRef
from swamp_shell.store.runs import RunStore


class FileArchive:
    def __init__(self, runs: RunStore) -> None:
        self._runs = runs
        self._succeeded: dict[RunRef, Run] = {}

    def run(self, ref: RunRef) -> Result[Run | None, Refusal]:
        if ref in self._succeeded:
            return Success(self._succeeded[ref])
        return self._runs.observe(ref).map(
            lambda seen: self._remembered(seen.run) if seen else None
        )

    def _remembered(self, run: Run) -> Run:
        if run.status == "succeeded":  # It can never change again.
            self._succeeded[run.ref] = run
        return run
