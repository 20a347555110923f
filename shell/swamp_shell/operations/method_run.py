"""`model method run`: one call, by the path that a step's takes, with no run around it."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from typing import IO

from returns.result import Failure, Result, Success

from swamp_core.cel.values import NoValue
from swamp_core.data.reports import ReportResult
from swamp_core.data.writes import own_provenance
from swamp_core.definition.selection import Skips
from swamp_core.definition.workflow import StepKey
from swamp_core.evaluation.scope import Scope
from swamp_core.execution.methods import call_by_itself
from swamp_core.execution.signals import MethodCall
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import or_none
from swamp_core.run.log_lines import LogLine
from swamp_core.secrecy.sensitive import with_sensitive_masked
from swamp_core.values import Document, Value, mapping_at
from swamp_core.world import World
from swamp_shell.calling.call import call_method, stored
from swamp_shell.calling.called import Called
from swamp_shell.calling.site import Site
from swamp_shell.calling.step_output import StepOutput
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.clock import now
from swamp_shell.events import Event, Listener
from swamp_shell.execute.watchdog import watching
from swamp_shell.methods.context import MethodStopped
from swamp_shell.operations.request import Caller, Request
from swamp_shell.operations.retention import collect_if_automatic
from swamp_shell.store import files
from swamp_shell.store.layout import segment, type_path
from swamp_shell.workspace import Workspace

_FAILED = "method_execution_failed"


class Artifact(Value):
    id: str
    name: str
    path: str
    attributes: Document | None = None


class MethodResult(Value):
    model_id: str
    model_name: str
    model_type: str
    method_name: str
    status: str
    duration: int
    output_id: str
    log_file: str
    data_artifacts: list[Artifact]
    reports: dict[str, ReportResult]
    global_arguments: object
    method_arguments: object
    initiated_by: str


class _Audience(Value):
    listener: Listener
    file: IO[bytes]

    def tell(self, event: Event) -> None:
        self.listener(event)

    def log(self, lines: Sequence[LogLine], *, labels_each_line: bool = True) -> None:
        text = "".join(line.written(now(), labels_each_line=labels_each_line) for line in lines)
        with suppress(OSError):  # The method must finish all the same.
            self.file.write(text.encode(errors="replace"))


class RunMethod(Skips, Request[MethodResult]):
    model: str
    method: str
    model_type: str | None = None
    inputs: Document = {}
    tags: dict[str, str] = {}

    def perform(self, workspace: Workspace, caller: Caller) -> Result[MethodResult, Refusal]:
        def plan(world: World) -> Result[MethodCall, NoValue]:
            scope = Scope.of(world, inputs={}, self={})
            return call_by_itself(self.model, self.method, self.inputs, scope, self.model_type)

        if (call := or_none(planned := workspace.decide(plan))) is None:
            return Failure(BadRequest(planned.failure().reason, "invalid_call"))
        began, log_file = time.monotonic(), _log_file(call)
        try:
            called = self._call(call, workspace, caller, workspace.layout.path(log_file))
        except MethodStopped:
            why = (caller.stop.request and caller.stop.request.reason) or "it was told to"
            message = f"{call.method} stopped part-way ({why}), so its outcome is unknown."
            return Failure(BadRequest(message, "method_stopped"))
        if called.error is not None:
            return Failure(BadRequest(called.error, _FAILED))
        collect_if_automatic(workspace)
        return Success(
            _result(called, round((time.monotonic() - began) * 1000), log_file, workspace)
        )

    def _call(
        self, call: MethodCall, workspace: Workspace, caller: Caller, log_path: str
    ) -> Called:
        files.ensure_folder(os.path.dirname(log_path))
        supervisor, names = Supervisor(lambda _: None, caller.stop), (call.model.name, call.method)
        opener = partial(os.open, mode=files.FILE_MODE)
        with (
            open(log_path, "ab", 0, opener=opener) as log,
            watching(caller.stop, supervisor, lambda: None),
        ):
            output = StepOutput(
                StepKey(*names), *names, _Audience(caller.listener, log), workspace.secrets
            )
            site = Site(
                workspace, output, supervisor, own_provenance(workspace.user, self.tags), self
            )
            with closing(output):
                return call_method(stored(call, site), site)


def _log_file(call: MethodCall) -> str:
    moment = now().replace(":", "-").replace(".", "-")
    folder = f".swamp/outputs/{type_path(call.model.type)}/{segment(call.method)}"
    return f"{folder}/{call.model.id}-{moment}.log"


def _result(called: Called, duration: int, log_file: str, workspace: Workspace) -> MethodResult:
    call, redactor = called.call, workspace.secrets.redactor("message")
    artifacts = [
        Artifact(
            (version := handle.stored).metadata.id,
            version.metadata.name,
            workspace.layout.relative(
                os.path.dirname(workspace.data.address(version.key, version.number))
            ),
            handle.attributes,
        )
        for handle in called.handles
    ]
    shared = workspace.types.model_type(call.model.type).unwrap().global_arguments
    written = call.globals_to_store or call.model.global_arguments
    arguments = mapping_at(called.facts(redactor), "methodArgs")
    return MethodResult(
        call.model.id,
        call.model.name,
        call.model.type,
        call.method,
        "succeeded",
        duration,
        str(uuid.uuid4()),
        log_file,
        artifacts,
        {result.name: result for result in called.reports},
        with_sensitive_masked(shared.schema if shared else {}, written, keeps_expressions=True),
        arguments,
        workspace.user,
    )
