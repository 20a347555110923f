"""Evaluating, while a resume is planned, what execution will evaluate when it gets there."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property

from returns.result import Success

from swamp_core.definition.workflow import GateTask, StepKey, WorkflowTask
from swamp_core.evaluation.scope import Evaluated, Scope
from swamp_core.execution.children import input_digests, overrides_for
from swamp_core.execution.fan_out import Item, items_of
from swamp_core.execution.launch import Launch
from swamp_core.execution.state import State
from swamp_core.execution.step_scope import step_scope
from swamp_core.family.relatives import child_of
from swamp_core.results import each_of, is_successful, or_none
from swamp_core.run.record import Run, StepRun
from swamp_core.values import Document
from swamp_core.world import World


class PlanTimeEvaluator:
    """An expression that has no value yet is left for execution to judge."""

    def __init__(self, launch: Launch, world: World) -> None:
        self._launch = launch
        self._world = world
        self._items: dict[StepKey, Evaluated[dict[str, Item]]] = {}

    @cached_property
    def _state(self) -> State:
        return State.of(self._launch)

    def still_matches(self, template: StepKey, step: StepRun) -> bool:
        """Whether a succeeded iteration's item, or a child's inputs, are what they were."""
        task, link = self._state.program.templates.by_key[template].task, step.child_run
        if step.status == "failed" and (child := child_of(step, self._world)) and child.is_closed:
            return False
        if not is_successful(items := self._items_of(template)):
            return True
        if step.status == "succeeded":
            item = items.unwrap().get(step.step_name)
            return item is not None and item.digest == step.item_digest
        scope = self._scope(template, step)
        if scope is None or link is None or not isinstance(task, WorkflowTask):
            return False
        digests = input_digests(task, scope, self._launch.run.id)
        return digests.value_or(link.input_digests) == link.input_digests

    def displaced(self, template: StepKey, steps: Collection[StepRun]) -> Iterator[StepRun]:
        """The failed iterations whose items have left, and whose names a sibling's item now has."""
        failed = [step for step in steps if step.is_failure and step.item_digest]
        items = self._items_of(template).value_or({}) if failed else {}
        present = {item.digest for item in items.values()}
        stored = {step.item_digest for step in steps}
        for step in failed:
            successor = items.get(step.step_name)
            if successor and step.item_digest not in present and successor.digest in stored:
                yield step

    def has_new_items(self, template: StepKey, steps: Collection[StepRun]) -> bool:
        """Whether a forEach that will not expand again has items that none of its steps had."""
        if any(step.step_name == template.step and step.status == "pending" for step in steps):
            return False
        had = {step.step_name: step.item_digest for step in steps}
        items = self._items_of(template).value_or({})
        return any(had.get(name, "") not in (item.digest, None) for name, item in items.items())

    def child_overrides(self, job: str, step: StepRun, child: Run) -> Document:
        template = self._state.program.templates.of(job, step)
        if template is None or not isinstance(template.task, WorkflowTask):
            return {}
        scope = self._scope(StepKey(job, template.name), step)
        return (scope and or_none(overrides_for(child, template.task, scope))) or {}

    def prompts(self, template: StepKey) -> Evaluated[dict[str, str]]:
        """What a gate would ask now, by the name of its step or iteration."""
        definition = self._state.program.templates.by_key[template]
        if not isinstance(gate := definition.task, GateTask):
            return Success({})
        scope = step_scope(self._state, template.job, self._world)

        def asked(items: dict[str, Item]) -> Evaluated[dict[str, str]]:
            scopes = {name: item.bind(scope) for name, item in items.items()}
            scopes = scopes if definition.for_each else {template.step: scope}
            return each_of(
                {n: s.shown_text(gate.prompt, shows_resume_inputs=True) for n, s in scopes.items()}
            )

        return self._items_of(template).bind(asked)

    def _scope(self, template: StepKey, step: StepRun) -> Scope | None:
        """None for an iteration whose item cannot be found."""
        scope = step_scope(self._state, template.job, self._world)
        if step.step_name == template.step:
            return scope
        item = (or_none(self._items_of(template)) or {}).get(step.step_name)
        return item.bind(scope) if item else None

    def _items_of(self, template: StepKey) -> Evaluated[dict[str, Item]]:
        if template not in self._items:
            definition = self._state.program.templates.by_key[template]
            scope = step_scope(self._state, template.job, self._world)
            self._items[template] = items_of(definition, scope, self._launch.run.id)
        return self._items[template]
