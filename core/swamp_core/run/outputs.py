"""A step's `output`: how it is recorded, and what `steps.<name>.outputs` reads from it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import msgspec

from swamp_core.cel.values import ABSENT, LazyMap, NoValue
from swamp_core.data.records import as_read
from swamp_core.data.stored import DataKey, decoded
from swamp_core.errors import DataUnreadable
from swamp_core.expression.template import OPENER
from swamp_core.run.record import Run, RunRef, StepRun
from swamp_core.values import Document, Value, mapping_at
from swamp_core.world import World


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
    handles = listed if isinstance(listed := output.get("dataHandles"), list) else []
    as_stored = {
        handle.get("name"): {"attributes": handle["attributes"]}
        for handle in handles
        if isinstance(handle, dict) and "attributes" in handle
    }
    specs = mapping_at(output, "resources")
    for of_spec in (mapping_at(specs, spec) for spec in specs):
        for name in of_spec:
            try:
                entry = {**mapping_at(of_spec, name), **as_stored.get(name, {})}
                yield msgspec.convert(entry, Resource)
            except msgspec.ValidationError:
                continue  # Another writer's shape: reading it fails by name, as an absent key.


def attributes_of(resource: Resource, world: World, *, resolves_secrets: bool = True) -> object:
    """A map, or a NoValue if the data has since been removed."""
    content: object = resource.attributes
    try:
        content = (
            decoded(world.data, resource.key, resource.version) if content is None else content
        )
    except DataUnreadable as error:
        return NoValue(f'the data "{resource.name}" cannot be read: {error}', ending="fatal")
    return as_read(content, resource.key, world) if resolves_secrets else content


def outputs_of(step: StepRun, world: World, *, resolves_secrets: bool = True) -> object:
    """A map, or a NoValue. A field that cannot be read is a NoValue too."""
    if step.status != "succeeded" or not isinstance(step.output, dict):
        return {}
    if step.output.get("type") == "workflow":
        stored = mapping_at(step.output, "outputs")
        return stored or _child_outputs(step.output, world, resolves_secrets)
    holders: dict[str, dict[str, Document]] = {}
    for resource in resources_of(step.output):
        attributes = attributes_of(resource, world, resolves_secrets=resolves_secrets)
        if isinstance(attributes, NoValue):
            gone = f'The outputs of step "{step.step_name}" are gone: {attributes.reason}'
            return NoValue(gone, ending="fatal")
        if isinstance(attributes, Mapping):
            for field in attributes:
                holders.setdefault(field, {})[resource.name] = attributes
    return LazyMap(holders.keys, lambda field: _field(field, holders.get(field, {})))


def _field(field: str, holders: Mapping[str, Document]) -> object:
    if len(holders) > 1:
        return ambiguous(f'The output "{field}"', "resources", holders)
    return next((attributes[field] for attributes in holders.values()), ABSENT)


def ambiguous(subject: str, kind: str, owners: Iterable[str]) -> NoValue:
    first, second, *others = owners
    named = f'"{first}" and "{second}"' + (f", and {len(others)} more," if others else "")
    return NoValue(f"{subject} is ambiguous: the {kind} {named} each have one", ending="fatal")


def iteration_outputs(
    iterations: Iterable[StepRun], world: World, *, resolves_secrets: bool = True
) -> LazyMap:
    read = partial(outputs_of, world=world, resolves_secrets=resolves_secrets)
    return LazyMap.of({step.step_name: partial(read, step) for step in iterations})


def _child_outputs(output: Document, world: World, resolves_secrets: bool) -> object:
    """A forEach is under its own name, as inside the child; an iteration can be asked for too."""
    ref = RunRef(*(str(output.get(key, "")) for key in ("workflowId", "workflow", "runId")))
    child = world.archive.run(ref).value_or(None)
    if child is None:
        gone = f"The record of the child run {ref.run_id} is gone or unreadable"
        return NoValue(gone, ending="fatal")
    by_name: dict[str, dict[str, list[StepRun]]] = {}
    listed: dict[str, None] = {}
    for key, step in child.steps():
        template = step.for_each_template or key.step
        listed[key.step if OPENER in template else template] = None
        for name in {key.step, template}:
            by_name.setdefault(name, {}).setdefault(key.job, []).append(step)

    def lookup(name: str) -> object:
        homes = by_name.get(name, {})
        if len(homes) != 1:
            return ambiguous(f'The child\'s step "{name}"', "jobs", homes) if homes else ABSENT
        (steps,) = homes.values()
        if steps[0].step_name == name:
            return outputs_of(steps[0], world, resolves_secrets=resolves_secrets)
        return iteration_outputs(steps, world, resolves_secrets=resolves_secrets)

    return LazyMap(listed.keys, lookup)


def readable_part(outputs: object) -> tuple[object, list[str]]:
    """Outputs as plain values, and the reason for each that is left out."""
    missing: list[str] = []

    def plain(value: object) -> object:
        if isinstance(value, NoValue):
            missing.append(value.reason)
            return ABSENT
        if not isinstance(value, LazyMap):
            return value
        return {key: item for key in value if (item := plain(value[key])) is not ABSENT}

    found = plain(outputs)
    return None if found is ABSENT else found, missing
