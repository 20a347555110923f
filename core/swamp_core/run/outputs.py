"""A step's `output`: how it is recorded, and what `steps.<name>.outputs` reads from it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec
from returns.pipeline import is_successful

from swamp_core.errors import ExpressionError
from swamp_core.expression.lazy import LazyMap
from swamp_core.run.record import Run, RunRef, StepRun
from swamp_core.values import Document, Value, mapping_at

if TYPE_CHECKING:
    from swamp_core.world import Archive


class Resource(Value):
    """One version of a resource that a step wrote."""

    name: str
    version: int
    model_type: str
    model_id: str
    attributes: Document | None = None
    """None when they are too large for the record, and are read from the data store."""


def method_output(model: str, method: str, resources: Iterable[Resource]) -> Document:
    by_spec = {
        resource.name: {resource.name: msgspec.to_builtins(resource)} for resource in resources
    }
    return {"type": "model_method", "model": model, "method": method, "resources": by_spec}


def child_output(child: Run) -> Document:
    return {
        "type": "workflow",
        "workflow": child.workflow_name,
        "workflowId": child.workflow_id,
        "runId": child.id,
        "status": child.status,
    }


def resources_of(step: StepRun) -> Iterator[Resource]:
    specs = mapping_at(step.output if isinstance(step.output, dict) else None, "resources")
    for spec in specs:
        for entry in mapping_at(specs, spec).values():
            try:
                yield msgspec.convert(entry, Resource)
            except msgspec.ValidationError:
                continue  # Another writer's shape: reading it fails by name, as an absent key.


def outputs_of(step: StepRun, archive: "Archive") -> Document:
    """Raises ExpressionError if the data has since been removed."""
    if step.status != "succeeded" or not isinstance(step.output, dict):
        return {}
    if step.output.get("type") == "workflow":
        return mapping_at(step.output, "outputs") or _child_outputs(step.output, archive)
    outputs: dict[str, object] = {}
    for resource in resources_of(step):
        if resource.attributes is not None:
            outputs |= resource.attributes
        elif is_successful(stored := archive.attributes(resource)):
            outputs |= stored.unwrap()
        else:
            raise ExpressionError(
                f'The outputs of step "{step.step_name}" are gone: {stored.failure()}'
            )
    return outputs


def _child_outputs(output: Document, archive: "Archive") -> Document:
    ref = RunRef(*(str(output.get(key, "")) for key in ("workflowId", "workflow", "runId")))
    child = archive.run(ref).value_or(None)
    if child is None:
        raise ExpressionError(f"The record of the child run {ref.run_id} is gone or unreadable")
    steps = {key.step: step for key, step in child.steps()}
    return LazyMap(steps.keys, lambda name: outputs_of(steps[name], archive))
