"""A step's `output`, as its record holds it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import msgspec

from swamp_core.data.stored import DataKey
from swamp_core.run.record import Run
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Document, Value, mapping_at, without


class Resource(Value):
    """One version of a resource that a step wrote."""

    name: str
    version: int
    model_type: str
    model_id: str
    attributes: Document | None = None
    """None when they are not in the record, and are read from the data store."""

    @property
    def key(self) -> DataKey:
        return DataKey(self.model_type, self.model_id, self.name)


def method_output(model: str, method: str, resources: Iterable[tuple[str, Resource]]) -> Document:
    """Each resource comes with the name of its spec."""
    by_spec: dict[str, dict[str, object]] = {}
    for spec, resource in resources:
        by_spec.setdefault(spec, {})[resource.name] = msgspec.to_builtins(resource)
    return {"type": "model_method", "model": model, "method": method, "resources": by_spec}


def without_secrets(output: Document, redactor: Redactor) -> Document:
    """A resource that holds one is left to be read from the data store."""

    def plain(resource: Document) -> Document:
        has_one = redactor.finds_in(list(mapping_at(resource, "attributes").values()))
        return without(resource, [("attributes",)]) if has_one else resource

    specs = mapping_at(output, "resources")
    resources = {
        spec: {name: plain(mapping_at(of_spec, name)) for name in of_spec}
        for spec in specs
        for of_spec in [mapping_at(specs, spec)]
    }
    return {**output, "resources": resources}


def child_output(child: Run) -> Document:
    return {
        "type": "workflow",
        "workflow": child.workflow_name,
        "workflowId": child.workflow_id,
        "runId": child.id,
        "status": child.status,
    }


def resources_of(output: object) -> Iterator[Resource]:
    """swamp records a sensitive field in clear, but its handles have the reference to the vault."""
    if not isinstance(output, dict):
        return
    as_stored = _attributes_in(output["dataHandles"]) if "dataHandles" in output else {}
    for of_spec in mapping_at(output, "resources").values():
        for name, entry in of_spec.items() if isinstance(of_spec, dict) else ():
            if name in as_stored and isinstance(entry, dict):
                entry = {**entry, "attributes": as_stored[name]}
            try:
                yield msgspec.convert(entry, Resource)
            except msgspec.ValidationError:
                continue  # Another writer's shape: reading it fails by name, as an absent key.


def _attributes_in(handles: object) -> dict[object, object]:
    return {
        handle.get("name"): handle["attributes"]
        for handle in (handles if isinstance(handles, list) else ())
        if isinstance(handle, dict) and "attributes" in handle
    }
