"""The secrets that a resume must mask, though none of its own steps reads them."""

from __future__ import annotations

from collections.abc import Iterator

from swamp_core.data.resources import resources_of
from swamp_core.data.vaulted import references
from swamp_core.definition.workflow import MethodTask, Workflow
from swamp_core.evaluation.outputs import attributes_of
from swamp_core.execution.launch import Launch
from swamp_core.expression.template import OPENER, expressions_in
from swamp_core.family.gates import current_workflow
from swamp_core.family.relatives import child_of
from swamp_core.run.record import Run
from swamp_core.validation.reads import possible_models
from swamp_core.world import World


def learn_earlier_secrets(launch: Launch, world: World) -> None:
    for vault, key in set(_vault_keys_met(launch.before or launch.run, launch.workflow, world)):
        world.secret(vault, key)


def _vault_keys_met(run: Run, workflow: Workflow | None, world: World) -> Iterator[tuple[str, str]]:
    """What its earlier attempts read from vaults or wrote there, which a later step may print."""
    for _, template in workflow.steps() if workflow else ():
        sources: list[object] = [template.sources()]
        if isinstance(task := template.task, MethodTask):
            for model in possible_models(task, world):
                own = model.methods if OPENER in task.method else model.arguments(task.method)
                sources += [model.global_arguments, own]
        yield from (key for each in expressions_in(sources) for key in each.vault_keys)
    for _, step in run.steps():
        for resource in resources_of(step.output):
            content = attributes_of(resource, world, resolves_secrets=False)
            yield from ((vault, key) for _, vault, key in references(content, resource.key))
        if (child := child_of(step, world)) and len(child.ancestors) > len(run.ancestors):
            yield from _vault_keys_met(child, current_workflow(child, world), world)
