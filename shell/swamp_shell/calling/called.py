"""What came of a call, and how a step records it."""

from __future__ import annotations

from swamp_core.data.reports import ReportResult
from swamp_core.data.resources import Resource, method_output
from swamp_core.execution.signals import MethodCall
from swamp_core.secrecy.redactor import MASK, Redactor
from swamp_core.values import Document, Value
from swamp_shell.calling.model_data import LARGEST_INLINE_BYTES
from swamp_shell.methods.context import Handle


class Called(Value):
    call: MethodCall
    handles: tuple[Handle, ...]
    error: str | None = None
    reports: tuple[ReportResult, ...] = ()
    report_handles: tuple[Handle, ...] = ()
    exit_code: int | None = None
    has_timed_out: bool = False

    def artifacts(self) -> tuple[Document, ...]:
        return tuple(handle.artifact() for handle in (*self.handles, *self.report_handles))

    def output(self) -> Document:
        """A small resource is in it whole, where retention cannot remove it."""
        resources = (
            (handle.stored.metadata.spec, _resource(handle))
            for handle in self.handles
            if handle.attributes is not None
        )
        return method_output(self.call.model.name, self.call.method, resources)

    def facts(self, redactor: Redactor) -> Document:
        """What a report is told of the call. It holds nothing that may not be stored."""
        call = self.call

        def shown(values: Document) -> Document:
            return {k: MASK if k in call.hidden else redactor.value(v) for k, v in values.items()}

        return {
            "modelType": call.model.type,
            "modelId": call.model.id,
            "methodArgs": shown(call.arguments),
            "globalArgs": shown(call.global_arguments),
        }


def is_small(handle: Handle) -> bool:
    metadata = handle.stored.metadata
    return (metadata.size or 0) <= LARGEST_INLINE_BYTES and metadata.lifetime != "ephemeral"


def _resource(handle: Handle) -> Resource:
    key, attributes = handle.stored.key, handle.attributes
    attributes = attributes if handle.may_be_inline and is_small(handle) else None
    return Resource(key.name, handle.stored.number, key.model_type, key.model_id, attributes)
