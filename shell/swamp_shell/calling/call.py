"""The one place where a method is called: preconditions, checks, the method, then its reports."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from swamp_core import limits
from swamp_core.data.reports import wanted_reports
from swamp_core.definition.output import Override
from swamp_core.evaluation.scope import Scope
from swamp_core.execution import preconditions
from swamp_core.execution.methods import call_with_values
from swamp_core.execution.signals import MethodCall
from swamp_core.results import is_successful
from swamp_core.values import Document, did_you_mean
from swamp_shell.calling.called import Called
from swamp_shell.calling.model_data import ModelData
from swamp_shell.calling.site import Site, SiteConsole
from swamp_shell.encoding import json_bytes
from swamp_shell.methods.context import (
    CallFailed,
    CommandFailed,
    EngineFault,
    Handle,
    MethodFailed,
    MethodNeverStarted,
    MethodStopped,
)
from swamp_shell.methods.model_type import ModelType, Output
from swamp_shell.storage import DataUnreadable


def stored(call: MethodCall, site: Site) -> MethodCall:
    """Saves what the call changes in its model's definition. Raises OSError."""
    workspace = site.workspace
    version = workspace.types.model_type(call.model.type).unwrap().version
    model = workspace.model_files.store(call.model, version, call.globals_to_store)
    return call if model is call.model else replace(call, model=model)


def call_method(call: MethodCall, site: Site) -> Called:
    """Raises MethodStopped if its outcome is unknown, and OSError for a fault of ours."""
    model_type = site.workspace.types.with_method(call.model.type, call.method).unwrap()
    context = _Context(call, model_type, site)
    try:
        called = Called(call, _results(call, model_type, context))
    except (MethodStopped, MemoryError):
        raise
    except EngineFault as fault:
        raise fault.cause from None
    except (Exception, SystemExit) as error:
        if context.is_stopping:  # The signal that stops us may well have killed it too.
            raise MethodStopped from None
        called = Called(call, _newest_of_each(context.data.written), _described(error, context))
        if isinstance(error, CommandFailed):
            called = replace(called, exit_code=error.exit_code, has_timed_out=error.has_timed_out)
    if context.data.fault:
        raise context.data.fault
    selections = (call.model.reports, site.workflow_reports)
    if names := wanted_reports(model_type.reports, selections, call.method, site.skips):
        from swamp_shell.calling.reports import report_on_call

        called = report_on_call(names, called, site)
    return called


def _results(call: MethodCall, model_type: ModelType, context: _Context) -> tuple[Handle, ...]:
    method, data = model_type.methods[call.method], context.data
    _check_preconditions(call, model_type, context)
    output = method.invoke(call, context)
    returned = _stored(output, data)
    handles = (
        *(output.handles or _newest_of_each(data.written[: -len(returned) or None])),
        *returned,
    )
    names = set()
    for handle in handles:
        if (name := handle.stored.key.name) in names:
            raise CallFailed(f'The method returned the data "{name}" more than once')
        names.add(name)
    return _newest_of_each((*handles, *data.mark_deleted())) if method.kind == "delete" else handles


def _check_preconditions(call: MethodCall, model_type: ModelType, context: _Context) -> None:
    model, kind, site = call.model, model_type.methods[call.method].kind, context.site
    for vault in preconditions.vaults_needed(model, model_type.specs or {}, kind):
        if not is_successful(found := site.workspace.secrets.vault_for_fields(vault)):
            raise CallFailed(f'"{model.name}" writes sensitive fields. {found.failure()}')
    if why := preconditions.why_deleted(model, call.method, kind, context.data.latest):
        raise CallFailed(why)
    if model_type.checks or model.checks.require:
        _run_checks(call, model_type, context)


def _run_checks(call: MethodCall, model_type: ModelType, context: _Context) -> None:
    model, kind, site = call.model, model_type.methods[call.method].kind, context.site
    for name in set(model.checks.required(call.method)) - {*model_type.checks, *model.checks.skip}:
        hint = did_you_mean(name, model_type.checks)
        raise CallFailed(f'"{model.name}" requires the check "{name}", which its type lacks{hint}')
    scopes = {name: check.scope for name, check in model_type.checks.items()}
    failed: dict[str, list[str]] = {}
    for name in preconditions.checks_to_run(scopes, model, call.method, kind, site.skips):
        if (errors := model_type.checks[name].failures(call, context)) is not None:
            failed[name] = [context.redactor("message").text(error) for error in errors]
    if failed:
        raise CallFailed(preconditions.checks_failed(model, call.method, failed))


def _stored(output: Output, data: ModelData) -> list[Handle]:
    """Files are written first, so that a guard which finds a resource finds the whole result."""
    if not isinstance(output, Output):
        raise CallFailed(f"The method must return an Output, not {type(output).__name__}")
    if clash := output.resources.keys() & output.files.keys():
        raise CallFailed(f'"{min(clash)}" names both a resource and a file')
    if output.files:
        json_bytes(output.resources)  # If that fails, no file is left without them.
    files = [data.write_file(name, name, each, None) for name, each in output.files.items()]
    return [data.write_resource(n, n, each, None) for n, each in output.resources.items()] + files


def _newest_of_each(handles: Iterable[Handle]) -> tuple[Handle, ...]:
    return tuple({handle.stored.key: handle for handle in handles}.values())


def _described(error: BaseException, context: _Context) -> str:
    text = str(error).encode(errors="replace").decode()
    if isinstance(error, CallFailed | DataUnreadable):
        return text
    text = context.redactor("message").text(text)
    if isinstance(error, MethodFailed):
        return text
    import traceback

    context.site.output.trace("".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"{type(error).__name__}: {text}"


class _Context(SiteConsole):
    """The MethodContext."""

    def __init__(self, call: MethodCall, model_type: ModelType, site: Site) -> None:
        super().__init__(site)
        self._call = call
        self.model_name = call.model.name
        self.step = site.step
        self.global_arguments = call.global_arguments
        self.data = ModelData(call, model_type, site)

    def read_resource(self, name: str, version: int | None = None) -> Document | None:
        return self.data.read_resource(name, version)

    def write_resource(
        self, spec: str, name: str, content: object, options: Override | None = None
    ) -> Handle:
        return self.data.write_resource(spec, name, content, options)

    def write_file(
        self,
        spec: str,
        name: str,
        content: bytes | Iterable[bytes],
        options: Override | None = None,
    ) -> Handle:
        return self.data.write_file(spec, name, content, options)

    def delete_resource(self, name: str) -> None:
        self.data.delete_resource(name)

    def run_method(self, model: str, method: str, arguments: Document) -> tuple[Handle, ...]:
        site = replace(self.site, callers=(*self.site.callers, self._call.model.name))
        if len(site.callers) > limits.WORKFLOW_NESTING:
            raise CallFailed(
                f"Methods call one another past the limit of {limits.WORKFLOW_NESTING}"
            )
        planned = site.workspace.decide(
            lambda world: call_with_values(
                model, method, arguments, Scope.of(world, inputs={}, self={})
            )
        )
        if not is_successful(planned):
            raise MethodStopped if self.is_stopping else CallFailed(planned.failure().reason)
        try:
            called = call_method(stored(planned.unwrap(), site), site)
        except MethodNeverStarted:  # This one has.
            raise MethodStopped from None
        except OSError as error:
            self.data.fault = error
            raise EngineFault(error) from None
        if called.error is not None:
            raise CallFailed(called.error)
        return called.handles
