"""Evaluating, while a resume is planned, what execution will evaluate when it gets there."""

from collections.abc import Collection, Iterator
from functools import cached_property

from swamp_core.definition.workflow import GateTask, StepKey, WorkflowTask
from swamp_core.errors import Unevaluated
from swamp_core.execution.children import input_digests, overrides_for
from swamp_core.execution.fan_out import Item, items_of
from swamp_core.execution.state import State
from swamp_core.execution.step_scope import step_scope
from swamp_core.expression.scope import Scope
from swamp_core.run.launch import Launch
from swamp_core.run.record import Run, StepRun
from swamp_core.values import Document
from swamp_core.world import World


class Foresight:
    """An expression that has no value yet is left for execution to judge."""

    def __init__(self, launch: Launch, world: World) -> None:
        self._launch = launch
        self._world = world
        self._items: dict[StepKey, dict[str, Item]] = {}

    @cached_property
    def _state(self) -> State:
        return State.of(self._launch, self._world)

    def still_matches(self, template: StepKey, step: StepRun) -> bool:
        task = self._state.program.templates.by_key[template].task
        try:
            if step.status == "succeeded":
                return self._item(template, step).digest == step.item_digest
            if step.child_run is None or not isinstance(task, WorkflowTask):
                return False
            digests = input_digests(task, self._scope(template, step), self._launch.run.id)
            return digests == step.child_run.input_digests
        except KeyError:
            return False
        except Unevaluated:
            return True

    def displaced(self, template: StepKey, steps: Collection[StepRun]) -> Iterator[StepRun]:
        """The failed iterations whose items have left, and whose names a sibling's item now has."""
        failed = [step for step in steps if step.is_failure and step.item_digest]
        try:
            items = self._items_of(template) if failed else {}
        except Unevaluated:
            return
        present = {item.digest for item in items.values()}
        stored = {step.item_digest for step in steps}
        for step in failed:
            successor = items.get(step.step_name)
            if successor and step.item_digest not in present and successor.digest in stored:
                yield step

    def child_overrides(self, job: str, step: StepRun, child: Run) -> Document:
        template = self._state.program.templates.of(job, step)
        if template is None or not isinstance(template.task, WorkflowTask):
            return {}
        try:
            return overrides_for(
                child, template.task, self._scope(StepKey(job, template.name), step)
            )
        except (KeyError, Unevaluated):
            return {}

    def prompts(self, template: StepKey) -> dict[str, str]:
        """What a gate would ask now, by the name of its step or iteration. Raises Unevaluated."""
        definition, scope = (
            self._state.program.templates.by_key[template],
            step_scope(self._state, template.job),
        )
        if not isinstance(definition.task, GateTask):
            return {}
        items = self._items_of(template) if definition.for_each else None
        scopes = (
            {template.step: scope}
            if items is None
            else {name: item.bind(scope) for name, item in items.items()}
        )
        prompt = definition.task.prompt
        return {
            name: each.shown_text(prompt, shows_resume_inputs=True) for name, each in scopes.items()
        }

    def _scope(self, template: StepKey, step: StepRun) -> Scope:
        scope = step_scope(self._state, template.job)
        is_iteration = step.step_name != template.step
        return self._item(template, step).bind(scope) if is_iteration else scope

    def _item(self, template: StepKey, step: StepRun) -> Item:
        """Raises KeyError if it has left the collection."""
        return self._items_of(template)[step.step_name]

    def _items_of(self, template: StepKey) -> dict[str, Item]:
        if template not in self._items:
            definition = self._state.program.templates.by_key[template]
            scope = step_scope(self._state, template.job)
            self._items[template] = items_of(definition, scope, self._launch.run.id)
        return self._items[template]
