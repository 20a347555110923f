"""Having a step's method called, here or on a worker, and telling the run's audience of it."""

from __future__ import annotations

from collections.abc import Callable

from swamp_core.data.writes import step_provenance
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.launch import Launch
from swamp_core.execution.signals import (
    Adopt,
    Callee,
    Deliver,
    MethodCall,
    Outcome,
    Raised,
    Withdrawn,
)
from swamp_core.run.record import Run
from swamp_core.run.transitions import with_reports
from swamp_core.run.tries import StepTry
from swamp_shell.calling.call import stored
from swamp_shell.calling.site import Site
from swamp_shell.calling.step_call import StepResult, call_for_step
from swamp_shell.calling.step_output import StepOutput
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.events import MethodExecuting, ModelResolved
from swamp_shell.execute.context import AttemptContext
from swamp_shell.execute.event_publisher import EventPublisher
from swamp_shell.workspace import Workspace


class MethodRunner:
    def __init__(
        self,
        workspace: Workspace,
        launch: Launch,
        context: AttemptContext,
        publisher: EventPublisher,
        supervisor: Supervisor,
        is_halted: Callable[[], bool],
    ) -> None:
        self._workspace = workspace
        self._launch = launch
        self._skips = context.skips
        self._wants_details = context.wants_details
        self._is_halted = is_halted
        self._publisher = publisher
        self._supervisor = supervisor

    def call(self, key: StepKey, callee: MethodCall | Deliver | Adopt) -> Outcome:
        """Raises OSError for a fault of ours."""
        if isinstance(callee, MethodCall):
            call, site = self._prepared(key, callee)
            return self._noted(call, call_for_step(key, call, site, shows_data=self._wants_details))
        from swamp_shell.execute.dispatch import Dispatch

        dispatch = Dispatch(
            self._workspace,
            self._supervisor.stop,
            self._is_halted,
            self._launch.run.id,
            key,
            callee.id,
        )
        if isinstance(callee, Deliver):
            call, site = self._prepared(key, callee.call)
            return self._noted(call, dispatch.send(call, callee.placement, site))
        if (left := dispatch.call_left_on_a_worker()) is None:
            return Withdrawn(key)
        self._announce(key, left)
        return self._noted(left, dispatch.adopt(self._site(key, left.model.name, left.method)))

    def awaits_supervision(self, callee: Callee) -> bool:
        """Whether it has no effect until its process is supervised. A check or a report might."""
        if not isinstance(callee, MethodCall):
            return False
        model = callee.model
        model_type = self._workspace.types.with_method(model.type, callee.method).unwrap()
        has_reports = (
            model_type.reports or model.reports.require or self._launch.workflow.reports.require
        )
        method = model_type.methods[callee.method]
        return method.awaits_supervision and not (model_type.checks or has_reports)

    def _prepared(self, key: StepKey, call: MethodCall) -> tuple[MethodCall, Site]:
        site = self._site(key, call.model.name, call.method, call.step_label, call.step)
        call = stored(call, site)
        self._announce(key, call)
        return call, site

    def _noted(self, call: MethodCall, result: StepResult | Outcome) -> Outcome:
        if not isinstance(result, StepResult):
            return result
        outcome = result.outcome
        self._publisher.reports += result.reports
        if isinstance(outcome, Raised):
            self._publisher.failed_methods[outcome.step] = call.method
        elif not call.step_label:
            self._publisher.data_handles[outcome.step] = result.data_handles
        return outcome

    def with_its_reports(self, run: Run) -> Run:
        """Runs the workflow's own reports, if it has come to an end."""
        if not self._launch.workflow.reports.require or run.status not in ("succeeded", "failed"):
            return run
        from swamp_shell.calling.reports import report_on_run

        site = self._site(StepKey(run.workflow_name, "reports"), run.workflow_name, "report")
        done = report_on_run(run, self._launch.workflow, site)
        site.output.close()
        self._publisher.reports += done.results
        return with_reports(run, tuple(handle.artifact() for handle in done.handles))

    def _site(
        self,
        key: StepKey,
        model: str,
        method: str,
        label: str | None = None,
        step: StepTry | None = None,
    ) -> Site:
        return Site(
            self._workspace,
            StepOutput(key, model, method, self._publisher, self._workspace.secrets),
            self._supervisor,
            step_provenance(self._launch.run, StepKey(key.job, label or key.step)),
            self._skips,
            self._launch.workflow.reports,
            step=step,
        )

    def _announce(self, key: StepKey, call: MethodCall) -> None:
        if not self._wants_details:
            return
        (job, step), model = key, call.model
        self._publisher.tell(
            ModelResolved(
                job_id=job,
                step_id=step,
                model_name=model.name,
                model_type=model.type,
                model_id=model.id,
                method_name=call.method,
            )
        )
        self._publisher.tell(
            MethodExecuting(
                job_id=job, step_id=step, model_name=model.name, method_name=call.method
            )
        )
