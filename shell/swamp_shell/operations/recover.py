"""`workflow recover`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

from returns.result import Result, Success

from swamp_core.advice.command import to_finish_recovery
from swamp_core.control.recovery import (
    Assessment,
    assess,
    check_recoverable,
    needs_recovery,
    recover,
    stopped_with,
)
from swamp_core.refusals import Refusal
from swamp_core.results import all_of
from swamp_core.run.history import Commit
from swamp_core.run.observation import Observation
from swamp_core.run.record import RunRef
from swamp_shell.clock import now
from swamp_shell.execute.saving import save
from swamp_shell.operations.finding import find_run, find_workflow, load, load_owned, own
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


class Recover(Request[Reply[Assessment]]):
    kind = "workflow.recover"

    workflow_id_or_name: str
    run_id: str | None = None
    assess_only: bool = False
    acknowledge_unknown: bool = False

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Assessment], Refusal]:
        owners: dict[str, OwnedRun] = {}
        with ExitStack() as locks:

            def read(ref: RunRef) -> Result[Observation, Refusal]:
                if self.assess_only:
                    return load(workspace, ref)
                owned = own(workspace, ref, locks)
                return owned.bind(lambda run: load_owned(owners.setdefault(ref.run_id, run), ref))

            return Result.do(
                reply
                for workflow in find_workflow(workspace, self.workflow_id_or_name)
                for ref in find_run(workspace, workflow, self.run_id, "recover")
                for root in read(ref)
                for _ in workspace.decide(partial(check_recoverable, root.run, now=now()))
                for below in workspace.decide(partial(stopped_with, root.run))
                for children in all_of(map(read, below))
                for reply in self._act([root, *children], owners, workspace)
            )

    def _act(
        self, read: list[Observation], owners: Mapping[str, OwnedRun], workspace: Workspace
    ) -> Result[Reply[Assessment], Refusal]:
        from swamp_shell.processes import is_alive

        tree = [seen for seen in read if needs_recovery(seen.run)]  # One may have just gone on.
        assessment = assess(tree, {p for seen in tree for p in seen.processes if is_alive(p)})
        if self.assess_only:
            needed = assessment.needs_acknowledgement
            advice = to_finish_recovery(tree[0].run.ref, needs_acknowledgement=needed)
            return Success(Reply(assessment, (advice,)))

        def save_all(commits: list[Commit]) -> Reply[Assessment]:
            for commit in commits:
                save(owners[commit.run.id], commit)
            return Reply(assessment, workspace.advice_on(commits[-1].run))

        acknowledged = self.acknowledge_unknown
        return recover(tree, assessment, workspace.user, now(), acknowledged=acknowledged).map(
            save_all
        )
