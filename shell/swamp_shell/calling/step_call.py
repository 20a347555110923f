"""A step's call, and what comes of it. An owner and a worker make it alike."""

from __future__ import annotations

from swamp_core.data.reports import ReportResult
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.signals import (
    GaveUp,
    MethodCall,
    MethodOutcome,
    NeverCalled,
    Raised,
    Returned,
)
from swamp_core.values import Document, Value
from swamp_shell.calling.call import call_method
from swamp_shell.calling.called import Called, is_small
from swamp_shell.calling.site import Site
from swamp_shell.methods.context import Handle, MethodNeverStarted, MethodStopped


class StepResult(Value):
    outcome: MethodOutcome
    reports: tuple[ReportResult, ...] = ()
    data_handles: tuple[Document, ...] = ()
    """As events show them."""


def call_for_step(
    key: StepKey, call: MethodCall, site: Site, *, shows_data: bool = True
) -> StepResult:
    """Raises OSError for a fault of ours."""
    try:
        called = call_method(call, site)
    except MethodNeverStarted:
        return StepResult(NeverCalled(key))
    except MethodStopped:
        return StepResult(GaveUp(key))
    finally:
        last_lines = site.output.close()
    output, artifacts = _output(called, site), called.artifacts()
    if called.error is None:
        shown = tuple(_shown(handle, site) for handle in called.handles) if shows_data else ()
        return StepResult(Returned(key, output or {}, artifacts, last_lines), called.reports, shown)
    label = f'model.method("{call.model.name}", "{call.method}"): ' if call.step_label else ""
    ending = (last_lines, called.exit_code, called.has_timed_out)
    return StepResult(Raised(key, label + called.error, output, artifacts, *ending), called.reports)


def _output(called: Called, site: Site) -> Document | None:
    """A workflow's report must be told of kept steps too, so for that more is recorded."""
    if site.workflow_reports.require:
        return {**called.output(), **called.facts(site.workspace.secrets.redactor("message"))}
    return called.output() if called.error is None else None


def _shown(handle: Handle, site: Site) -> Document:
    redactor, attributes = site.workspace.secrets.redactor("output"), handle.attributes
    masked = redactor.value(attributes, attributes) if attributes and is_small(handle) else None
    return Handle(handle.stored, masked if isinstance(masked, dict) else None).described()
