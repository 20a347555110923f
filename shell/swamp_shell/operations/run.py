"""`workflow run`."""

import uuid

from returns.result import Result

from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import Severity
from swamp_core.refusals import Refusal
from swamp_core.run.launch import Launch, Origin, plan_run
from swamp_core.validation.checks import load_workflow
from swamp_core.values import Document
from swamp_shell.clock import now
from swamp_shell.events import Report
from swamp_shell.execute.slots import Pools, process_pools
from swamp_shell.operations.launching import announce, carry_out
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
        def start(launch: Launch, pools: Pools) -> Result[Report, Refusal]:
            with workspace.runs.own(launch.run.ref) as owned:
                return owned.bind(lambda _: carry_out(workspace, pools, caller, launch, self))

        origin = Origin(workspace.user, caller.trigger_source, self.runtime_tags, self.fail_on)
        ended: Result[Report, Refusal] = Result.do(
            report
            for pools in process_pools(workspace.environment)
            for workflow in load_workflow(self.workflow_id_or_name, workspace)
            for launch in plan_run(
                workflow, self.inputs, origin, workspace, str(uuid.uuid4()), now()
            )
            for report in start(launch, pools)
        )
        return announce(ended, caller)
