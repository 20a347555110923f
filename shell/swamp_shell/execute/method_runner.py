"""Calling a step's method, and turning what comes of it into the step's outcome."""

from __future__ import annotations

from msgspec.structs import replace

from swamp_core.data.writes import step_provenance
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.launch import Launch
from swamp_core.execution.signals import GaveUp, MethodCall, NeverCalled, Raised, Returned
from swamp_core.run.record import Run
from swamp_core.run.transitions import with_reports
from swamp_core.values import Document
from swamp_shell.calling.call import call_method, stored
from swamp_shell.calling.called import Called, is_small
from swamp_shell.calling.site import Site
from swamp_shell.calling.step_output import StepOutput
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.events import MethodExecuting, ModelResolved
from swamp_shell.execute.event_publisher import EventPublisher
from swamp_shell.methods.context import Handle, MethodNeverStarted, MethodStopped
from swamp_shell.workspace import Workspace


class MethodRunner:
    def __init__(
        self,
        workspace: Workspace,
        launch: Launch,
        skips: Skips,
        publisher: EventPublisher,
        supervisor: Supervisor,
    ) -> None:
        self._workspace = workspace
        self._launch = launch
        self._skips = skips
        self._publisher = publisher
        self._supervisor = supervisor

    def call(self, key: StepKey, call: MethodCall) -> Returned | Raised | NeverCalled | GaveUp:
        """Raises OSError for a fault of ours."""
        site = replace(
            self._site(key, call.model.name, call.method, call.step_label), step=call.step
        )
        call = stored(call, site)
        self._announce(key, call)
        try:
            called = call_method(call, site)
        except MethodNeverStarted:
            return NeverCalled(key)
        except MethodStopped:
            return GaveUp(key)
        finally:
            last_lines = site.output.close()
        self._publisher.reports += called.reports
        if called.error is not None:
            self._publisher.failed_methods[key] = call.method
            label = (
                f'model.method("{call.model.name}", "{call.method}"): ' if call.step_label else ""
            )
            return Raised(
                key,
                label + called.error,
                self._output(called),
                called.artifacts(),
                last_lines,
                called.exit_code,
                called.has_timed_out,
            )
        if not call.step_label:
            self._publisher.data_handles[key] = tuple(map(self._shown, called.handles))
        return Returned(key, self._output(called) or {}, called.artifacts(), last_lines)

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

    def _site(self, key: StepKey, model: str, method: str, label: str | None = None) -> Site:
        return Site(
            self._workspace,
            StepOutput(key, model, method, self._publisher, self._workspace.secrets),
            self._supervisor,
            step_provenance(self._launch.run, StepKey(key.job, label or key.step)),
            self._skips,
            self._launch.workflow.reports,
        )

    def _output(self, called: Called) -> Document | None:
        """A workflow's report must be told of kept steps too, so for that more is recorded."""
        if self._launch.workflow.reports.require:
            return {**called.output(), **called.facts(self._workspace.secrets.redactor("message"))}
        return called.output() if called.error is None else None

    def _shown(self, handle: Handle) -> Document:
        redactor, attributes = self._workspace.secrets.redactor("output"), handle.attributes
        masked = redactor.value(attributes, attributes) if attributes and is_small(handle) else None
        return Handle(handle.stored, masked if isinstance(masked, dict) else None).described()

    def _announce(self, key: StepKey, call: MethodCall) -> None:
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
