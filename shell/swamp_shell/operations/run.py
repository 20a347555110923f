"""`workflow run`."""

from __future__ import annotations

import uuid
from contextlib import ExitStack
from functools import partial

from returns.result import Result

from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import Severity, Workflow
from swamp_core.execution.exclusion import check_exclusion
from swamp_core.execution.launch import Launch, Origin, plan_run
from swamp_core.refusals import Refusal
from swamp_core.values import Document
from swamp_core.world import World
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.admission import admission
from swamp_shell.execute.attempt import open_attempt
from swamp_shell.operations.finding import checked_workflow, own
from swamp_shell.operations.launching import announce, context_for, execute_and_report
from swamp_shell.operations.request import Caller, Request
from swamp_shell.storage import OwnedRun
from swamp_shell.workspace import Workspace


class StartRun(Skips, Request[Report]):
    kind = "workflow.run"
    swamp_fields = ("workflowIdOrName", "inputs", "runtimeTags", *Skips.__struct_encode_fields__)

    workflow_id_or_name: str
    inputs: Document = {}
    runtime_tags: dict[str, str] = {}
    fail_on: Severity | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Report, Refusal]:
        origin = Origin(workspace.user, caller.trigger_source, self.runtime_tags, self.fail_on)

        def opened(workflow: Workflow) -> Result[tuple[OwnedRun, Launch], Refusal]:
            with admission(workflow, workspace):
                return Result.do(
                    (owned, open_attempt(owned, launch, workspace))
                    for launch in workspace.decide(partial(plan, workflow, str(uuid.uuid4())))
                    for owned in own(workspace, launch.run.ref, locks)
                )

        def plan(workflow: Workflow, run_id: str, world: World) -> Result[Launch, Refusal]:
            planned = plan_run(workflow, self.inputs, origin, world, run_id, now())
            return planned.bind(lambda launch: check_exclusion(launch, world))

        with ExitStack() as locks:
            ended: Result[Report, Refusal] = Result.do(
                report
                for context in context_for(workspace, caller, self)
                for workflow in checked_workflow(workspace, self.workflow_id_or_name)
                for owned, launch in opened(workflow)
                for report in execute_and_report(owned, launch, context)
            )
        return announce(ended, caller)
