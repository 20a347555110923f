"""The checks of one step: its expressions, its model, and what it gives to the method."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from returns.result import Result, Success

from swamp_core.definition.model import SHELL_TYPE, Model, is_namespaced, normalised_type
from swamp_core.definition.problem import Problem
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import MethodTask, Step
from swamp_core.expression.template import OPENER, expressions_in, mentions, templates_in
from swamp_core.results import is_successful, or_none
from swamp_core.validation.arguments import (
    argument_problems,
    global_problems,
    method_slips,
    override_problems,
    slips,
)
from swamp_core.validation.scripts import script_problems
from swamp_core.values import Document, mapping_at
from swamp_core.world import World


def is_literal(text: str) -> bool:
    return bool(text) and OPENER not in text


class StepChecks:
    def __init__(self, world: World) -> None:
        self._world = world
        self._checked_models: dict[tuple[str, str], list[Problem]] = {}
        self.types_by_model: dict[str, str] = {}
        """Of the models that steps define."""

    def step(
        self, step: Step, file: str, path: str, inputs: Collection[str], *, is_finally: bool
    ) -> Iterator[Problem]:
        """`inputs` are those that the workflow declares."""
        problems = list(
            self._expressions(step.sources(), file, path, inputs, knows_outcome=is_finally)
        )
        yield from problems
        if not isinstance(task := step.task, MethodTask):
            return
        found = self._model_of(task)
        if not is_successful(found):
            is_absent = self._world.known_model(task.model) == Success(None) and not is_namespaced(
                task.model
            )
            yield Problem(file, f"{path}.task", found.failure(), is_absent and step.allow_failure)
            return
        parses = all(problem.unless_input for problem in problems)
        yield from self._call(step, task, found.unwrap(), file, path, inputs, parses)

    def defaults(self, schema: Document, file: str, above: str = "inputs") -> Iterator[Problem]:
        properties = mapping_at(schema, "properties")
        for name in properties:
            inner, path = mapping_at(properties, name), f"{above}.{name}"
            yield from self._expressions(inner.get("default"), file, f"{path}.default", None)
            yield from self.defaults(inner, file, path)

    def _expressions(
        self,
        value: object,
        file: str,
        above: str,
        inputs: Collection[str] | None,
        *,
        knows_outcome: bool = True,
    ) -> Iterator[Problem]:
        """`inputs` is None in a default, which can read none."""
        for path, text in templates_in(value, above) if mentions(value, OPENER) else ():
            from swamp_core.validation.expressions import Place, template_problems  # If needed.

            judges = path in (f"{above}.guard", f"{above}.task.expr")
            place: Place = "default" if inputs is None else "judgement" if judges else "value"
            place = "retry" if path == f"{above}.retry.when" else place
            yield from template_problems(
                text, Problem(file, path, ""), place, inputs or (), self._world
            )
            if not knows_outcome and any(
                read[:2] == ("run", "outcome") for e in expressions_in(text) for read in e.reads
            ):
                yield Problem(file, path, "reads run.outcome, which only a finally job has")

    def _model_of(self, task: MethodTask) -> Result[Model | None, str]:
        """None if an expression chooses it."""
        name, model_type = task.model, task.model_type
        if not is_literal(name) or not (model_type is None or is_literal(model_type)):
            return Success(None)
        if model_type:
            automatic = Model(model_type, "", name)
            return self._world.filed_model(model_type, name).map(lambda filed: filed or automatic)
        found = self._world.model(name)
        if not is_successful(found) and name in self.types_by_model:  # Another step defines it.
            return Success(Model(self.types_by_model[name], "", name))
        return found

    def _call(
        self,
        step: Step,
        task: MethodTask,
        model: Model | None,
        file: str,
        at: str,
        inputs: Collection[str],
        parses: bool,
    ) -> Iterator[Problem]:
        path, model_type = f"{at}.task", model.type if model else task.model_type or ""
        signature = None
        if is_literal(model_type) and is_literal(task.method):
            signed = self._world.signature(model_type, task.method)
            if not (signature := or_none(signed)):
                yield Problem(file, path, signed.failure())
        if model and model.id and signature:
            upgraded = self._world.upgraded(model)
            if not (model := or_none(upgraded)):
                yield Problem(file, path, upgraded.failure())
        if model and model.file:
            yield from self._filed(task, model, model.file, signature, inputs)
        if signature is None:
            return
        for warning in signature.warnings:
            yield Problem("", "", warning, is_warning=True)
        yield from override_problems(step.overrides, signature, file, at)
        # With a computed name and no model files, only the step can supply arguments.
        if model is None and task.model_type and not any(self._world.models()):
            model = Model(model_type, "", task.model)
        if model and parses:
            yield from argument_problems(task, model, signature, file, path)
        if parses and not isinstance(task.inputs, str) and _is_shell(model_type):
            yield from script_problems(task.inputs.get("run"), file, f"{path}.inputs.run")

    def _filed(
        self,
        task: MethodTask,
        model: Model,
        file: str,
        signature: Signature | None,
        inputs: Collection[str],
    ) -> Iterator[Problem]:
        """In a model's file, an input that the step gives is known too."""
        if (key := (file, task.method)) not in self._checked_models:
            self._checked_models[key] = list(self._definition(task, model, file, signature, inputs))
        for problem in self._checked_models[key]:
            name = problem.unless_input
            if not (
                name and (name in inputs or isinstance(task.inputs, str) or name in task.inputs)
            ):
                yield problem

    def _definition(
        self,
        task: MethodTask,
        model: Model,
        file: str,
        signature: Signature | None,
        run_inputs: Collection[str],
    ) -> Iterator[Problem]:
        inputs = {*run_inputs, *mapping_at(model.inputs, "properties")}
        own, path = model.arguments(task.method), f"methods.{task.method}.arguments"
        problems = [
            *self.defaults(model.inputs, file),
            *self._expressions(model.global_arguments, file, "globalArguments", inputs),
            *self._expressions(own, file, path, inputs),
        ]
        yield from problems
        if signature is None:
            return
        for name, why in slips(own, task, model, task.method, signature).items():
            yield Problem(file, f"{path}.{name}", why)
        for where, why in method_slips(model, task.method, signature, self._world).items():
            yield Problem(file, where, why)
        if shared := signature.global_arguments:
            yield from global_problems(
                model.global_arguments, model.type, shared, file, "globalArguments"
            )
        else:
            for name, why in slips(
                model.global_arguments, task, model, task.method, signature
            ).items():
                yield Problem(file, f"globalArguments.{name}", why)
        if not problems and _is_shell(model.type):
            yield from script_problems(own.get("run"), file, f"{path}.run")


def _is_shell(model_type: str) -> bool:
    return model_type == SHELL_TYPE or normalised_type(model_type) == SHELL_TYPE
