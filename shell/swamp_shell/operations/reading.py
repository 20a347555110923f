"""Loading a run, with the children that stopped when it did, under their locks or without."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial

from returns.result import Result

from swamp_core.control.recovery import StoppedFamily, stopped_with
from swamp_core.refusals import Refusal
from swamp_core.results import all_of
from swamp_core.run.observation import Observation
from swamp_core.run.record import RunRef
from swamp_shell.operations.finding import load, load_owned, own
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


class RunLoader:
    """Loads runs for a command. With `locks`, it owns each until those are closed."""

    def __init__(self, workspace: Workspace, locks: ExitStack | None) -> None:
        self._workspace = workspace
        self._locks = locks
        self.owners: dict[str, OwnedRun] = {}

    def read(self, ref: RunRef) -> Result[Observation, Refusal]:
        if self._locks is None:
            return load(self._workspace, ref)
        owned = own(self._workspace, ref, self._locks)
        return owned.bind(lambda run: load_owned(self.owners.setdefault(ref.run_id, run), ref))

    def stopped_with(self, root: Observation) -> Result[StoppedFamily, Refusal]:
        """The run, and the descendants that are to be recovered with it."""
        from swamp_shell.processes import is_alive

        def gathered(refs: list[RunRef], below: list[Observation]) -> StoppedFamily:
            alive = {p for seen in (root, *below) for p in seen.processes if is_alive(p)}
            return StoppedFamily({root.run.ref: root, **dict(zip(refs, below, strict=True))}, alive)

        return Result.do(
            gathered(refs, below)
            for refs in self._workspace.decide(partial(stopped_with, root.run))
            for below in all_of(map(self.read, refs))
        )
