"""`workflow recover`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

from returns.result import Result, Success

from swamp_core.advice.command import to_finish_recovery
from swamp_core.control.recovery import (
    Assessment,
    StoppedFamily,
    assess,
    check_recoverable,
    recover,
)
from swamp_core.refusals import Refusal
from swamp_core.run.history import Commit
from swamp_shell.clock import now
from swamp_shell.execute.saving import save
from swamp_shell.operations.finding import find_run, find_workflow
from swamp_shell.operations.reading import RunLoader
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


class Recover(Request[Reply[Assessment]]):
    kind = "workflow.recover"

    workflow_id_or_name: str
    run_id: str | None = None
    assess_only: bool = False
    acknowledge_unknown: bool = False

    @property
    def changes_nothing(self) -> bool:
        return self.assess_only

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Assessment], Refusal]:
        with ExitStack() as locks:
            reader = RunLoader(workspace, None if self.assess_only else locks)
            return Result.do(
                reply
                for workflow in find_workflow(workspace, self.workflow_id_or_name)
                for ref in find_run(workspace, workflow, self.run_id, "recover")
                for root in reader.read(ref)
                for _ in workspace.decide(partial(check_recoverable, root.run, now=now()))
                for stopped in reader.stopped_with(root)
                for reply in self._act(stopped, reader.owners, workspace)
            )

    def _act(
        self, stopped: StoppedFamily, owners: Mapping[str, OwnedRun], workspace: Workspace
    ) -> Result[Reply[Assessment], Refusal]:
        tree = list(stopped.to_recover().values())
        assessment = assess(tree, stopped.alive)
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
