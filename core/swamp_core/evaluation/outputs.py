"""What `steps.<name>.outputs` reads from a step's `output`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import partial

from swamp_core.cel.values import ABSENT, LazyMap, NoValue, ambiguous
from swamp_core.data.resources import Resource, resources_of
from swamp_core.evaluation.records import as_read, or_fatal, stored_json
from swamp_core.expression.template import OPENER
from swamp_core.run.record import StepRun
from swamp_core.values import Document, mapping_at
from swamp_core.world import World


def attributes_of(resource: Resource, world: World, *, resolves_secrets: bool = True) -> object:
    """A map, or a NoValue if the data has since been removed."""
    if (content := resource.attributes) is not None:
        return as_read(content, resource.key, world) if resolves_secrets else content
    found = stored_json(resource.key, resource.version, world, resolves_secrets=resolves_secrets)
    return or_fatal(found.alt(lambda error: f'the data "{resource.name}" cannot be read: {error}'))


def outputs_of(step: StepRun, world: World, *, resolves_secrets: bool = True) -> object:
    """A map, or a NoValue. A field that cannot be read is a NoValue too."""
    if step.status != "succeeded" or not isinstance(step.output, dict):
        return {}
    if step.output.get("type") == "workflow":
        stored = mapping_at(step.output, "outputs")
        return stored or _child_outputs(step, world, resolves_secrets)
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


def _iteration_outputs(
    iterations: Iterable[StepRun], world: World, *, resolves_secrets: bool = True
) -> LazyMap:
    read = partial(outputs_of, world=world, resolves_secrets=resolves_secrets)
    return LazyMap.of({step.step_name: partial(read, step) for step in iterations})


def _child_outputs(caller: StepRun, world: World, resolves_secrets: bool) -> object:
    """A forEach is under its own name, as inside the child; an iteration can be asked for too."""
    ref = caller.child
    assert ref is not None, "its output is a workflow's"
    child = world.run(ref).value_or(None)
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
        return _iteration_outputs(steps, world, resolves_secrets=resolves_secrets)

    return LazyMap(listed.keys, lookup)


def readable_part(outputs: object) -> tuple[object, list[str]]:
    """Outputs as plain values, and the reason for each that is left out."""
    missing: list[str] = []

    def plain(value: object) -> object:
        if isinstance(value, NoValue):
            missing.append(value.reason)
            return ABSENT
        if not isinstance(value, LazyMap):
            return deepcopy(value)  # A large one is shared with later readers.
        return {key: item for key in value if (item := plain(value[key])) is not ABSENT}

    found = plain(outputs)
    return None if found is ABSENT else found, missing
