"""`workflow run`."""

from __future__ import annotations

import uuid
from contextlib import ExitStack
from functools import partial

from returns.result import Result, Success

from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import Severity, Workflow
from swamp_core.execution.launch import Launch, Origin, plan_run
from swamp_core.refusals import Refusal
from swamp_core.values import Document
from swamp_core.world import World
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.attempt import open_attempt
from swamp_shell.execute.slots import process_pools
from swamp_shell.operations.finding import checked_workflow, own
from swamp_shell.operations.launching import announce, execute_and_report
from swamp_shell.operations.request import Caller, Request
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

        def plan(workflow: Workflow, world: World) -> Result[Launch, Refusal]:
            return plan_run(workflow, self.inputs, origin, world, str(uuid.uuid4()), now())

        with ExitStack() as locks:
            ended: Result[Report, Refusal] = Result.do(
                report
                for pools in process_pools(workspace.environment)
                for workflow in checked_workflow(workspace, self.workflow_id_or_name)
                for launch in workspace.decide(partial(plan, workflow))
                for owned in own(workspace, launch.run.ref, locks)
                for opened in Success(open_attempt(owned, launch, workspace))
                for report in execute_and_report(owned, opened, workspace, pools, caller, self)
            )
        return announce(ended, caller)
