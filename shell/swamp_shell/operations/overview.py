"""What the dashboard draws: a run or a workflow, as a graph."""

from __future__ import annotations

from functools import partial

from returns.result import Result

from swamp_core.control.overview import (
    Overview,
    Section,
    drawable_workflow,
    overview_of,
    sections_of,
)
from swamp_core.definition.workflow import Workflow
from swamp_core.refusals import Refusal
from swamp_core.run.record import Run
from swamp_core.values import Value
from swamp_shell.clock import now
from swamp_shell.operations.finding import load, locate
from swamp_shell.operations.request import Caller, Request
from swamp_shell.workspace import Workspace


class GetOverview(Request[Overview]):
    kind = "workflow.history.overview"
    only_reads = True

    run_id_or_workflow: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Overview, Refusal]:
        def overview(run: Run) -> Overview:
            # Asked first, it spares a pass over every step with a presumed workflow.
            workspace.decide(lambda world: world.draft(run.workflow_id))
            return workspace.decide(partial(overview_of, run, now=now()))

        return Result.do(
            overview(seen.run)
            for found in locate(workspace, self.run_id_or_workflow)
            for seen in load(workspace, found.data)
        )


class Outline(Value):
    workflow: Workflow
    sections: tuple[Section, ...]


class GetOutline(Request[Outline]):
    kind = "workflow.outline"
    only_reads = True

    workflow_id_or_name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Outline, Refusal]:
        name = self.workflow_id_or_name
        drawable = workspace.decide(partial(drawable_workflow, name))
        draft = workspace.workflow_files.draft(name)
        return draft.map(lambda found: Outline(found.workflow, sections_of(drawable)))
