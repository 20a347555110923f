"""`workflow recover`."""

from collections.abc import Callable
from contextlib import ExitStack

from returns.result import Result, Success

from swamp_core.advice.command import Advice, on_run
from swamp_core.advice.next_action import next_action
from swamp_core.control.recovery import (
    Assessment,
    assess,
    needs_recovery,
    recover,
    stopped_tree,
)
from swamp_core.control.selection import check_status
from swamp_core.refusals import Refusal
from swamp_core.run.observation import Observation
from swamp_core.run.record import Run, RunRef
from swamp_shell.clock import now
from swamp_shell.operations.finding import find_run, find_workflow, observed
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.workspace import Workspace

_Read = Callable[[RunRef], Result[Observation, Refusal]]


class Recover(Request[Reply[Assessment]]):
    kind = "workflow.recover"

    workflow_id_or_name: str
    run_id: str | None = None
    assess_only: bool = False
    acknowledge_unknown: bool = False

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Assessment], Refusal]:
        with ExitStack() as locks:

            def read(ref: RunRef) -> Result[Observation, Refusal]:
                if self.assess_only:
                    return observed(workspace, ref)
                owned = locks.enter_context(workspace.runs.own(ref))
                return owned.bind(lambda _: observed(workspace, ref))

            return Result.do(
                reply
                for workflow in find_workflow(workspace, self.workflow_id_or_name)
                for ref in find_run(workspace, workflow, self.run_id, "recover")
                for root in read(ref)
                for tree in _tree(root, workspace, read)
                for reply in self._act(tree, workspace)
            )

    def _act(
        self, tree: list[Observation], workspace: Workspace
    ) -> Result[Reply[Assessment], Refusal]:
        from swamp_shell.processes import is_alive

        assessment = assess(tree, is_alive)
        if self.assess_only:
            option = ("--acknowledge-unknown",) if assessment.needs_acknowledgement else ()
            advice = Advice("To recover", on_run("recover", tree[0].run.ref, *option))
            return Success(Reply(assessment, (advice,)))

        def save(runs: list[Run]) -> Reply[Assessment]:
            for run in runs:
                workspace.runs.save(run)
            return Reply(assessment, next_action(runs[-1], workspace, now()))

        return recover(tree, assessment, now(), acknowledged=self.acknowledge_unknown).map(save)


def _tree(
    root: Observation, workspace: Workspace, read: _Read
) -> Result[list[Observation], Refusal]:
    def take(ref: RunRef) -> Result[Observation | None, Refusal]:
        """A child that is live, or was never started, is not ours to lock."""
        return workspace.archive.run(ref).bind(
            lambda child: read(ref) if child and needs_recovery(child) else Success(None)
        )

    if not needs_recovery(root.run):
        return check_status(root.run, "recover", workspace, now()).map(lambda _: [root])
    return stopped_tree(root, take)
