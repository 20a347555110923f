"""The checks that `validate`, `run` and `resume` all make. Every error is reported at once."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.definition.graph import Node, cycles
from swamp_core.definition.model import Model
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.problem import Problem
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import Draft, MethodTask, Step, Workflow, WorkflowTask
from swamp_core.expression.template import OPENER, templates_in
from swamp_core.refusals import InvalidDefinition, Refusal, UnknownWorkflow
from swamp_core.results import or_none
from swamp_core.validation.arguments import argument_problems, global_problems, override_problems
from swamp_core.values import Document, did_you_mean, mapping_at
from swamp_core.world import World


def load_workflow(name_or_id: str, world: World) -> Result[Workflow, Refusal]:
    """The workflow, if it and all that it names can run."""
    return world.catalog.draft(name_or_id).bind(
        lambda draft: _accepted(draft, find_problems(draft, world))
    )


def read_workflow(document: object) -> Result[Workflow, Refusal]:
    """From values alone, so with no check of its expressions, models or child workflows."""
    draft = parse_workflow(document)
    return _accepted(draft, (*draft.problems, *_structure_problems(draft)))


def _accepted(draft: Draft, problems: Iterable[Problem]) -> Result[Workflow, Refusal]:
    errors = tuple(problem for problem in problems if not problem.is_warning)
    return (
        Failure(InvalidDefinition(draft.workflow.name, errors))
        if errors
        else Success(draft.workflow)
    )


def find_problems(draft: Draft, world: World) -> tuple[Problem, ...]:
    return tuple(dict.fromkeys(_Checker(world).workflow(draft, ())))


def nesting_error(callers: Sequence[str], callee: str) -> str | None:
    chain = " -> ".join([*callers, callee])
    if callee in callers:
        return f"workflows call one another in a cycle: {chain}"
    if len(callers) > limits.WORKFLOW_NESTING:
        return f"workflows nest past the limit of {limits.WORKFLOW_NESTING}: {chain}"
    return None


def located_steps(workflow: Workflow) -> Iterator[tuple[str, str, Step]]:
    """Each step with its key path and the name of its job."""
    for job_index, job in enumerate(workflow.jobs):
        for step_index, step in enumerate(job.steps):
            yield f"jobs[{job_index}].steps[{step_index}]", job.name, step


class _Checker:
    def __init__(self, world: World) -> None:
        self.world = world
        self.checked_children: set[tuple[str, int]] = set()
        self.checked_methods: set[tuple[str, str]] = set()
        self.types_by_model: dict[str, str] = {}

    def workflow(self, draft: Draft, callers: tuple[str, ...]) -> Iterator[Problem]:
        workflow, file = draft.workflow, draft.file
        inputs = mapping_at(workflow.inputs, "properties")
        yield from draft.problems
        yield from _structure_problems(draft)
        yield from self._defaults(workflow.inputs, file)
        for _, step in workflow.steps():
            if isinstance(step.task, MethodTask) and step.task.model_type:
                self.types_by_model[step.task.model] = step.task.model_type
        for path, _, step in located_steps(workflow):
            problems = list(self._expressions(step.sources(), file, path, inputs))
            yield from problems
            if isinstance(step.task, MethodTask):
                yield from self._method(step, step.task, file, path, inputs, not problems)
            elif isinstance(step.task, WorkflowTask) and _is_literal(step.task.workflow):
                where = f"{path}.task.workflowIdOrName"
                yield from self._child(step.task.workflow, (*callers, workflow.name), file, where)

    def _expressions(
        self,
        value: object,
        file: str,
        above: str,
        inputs: Collection[str],
        *,
        is_default: bool = False,
    ) -> Iterator[Problem]:
        for path, text in templates_in(value, above):
            from swamp_core.validation.expressions import Place, template_errors  # If there is one.

            judges = path in (f"{above}.guard", f"{above}.task.expr")
            place: Place = "default" if is_default else "judgement" if judges else "value"
            for error in template_errors(text, place, inputs, self.world):
                yield Problem(file, path, error)

    def _defaults(self, schema: Document, file: str, above: str = "inputs") -> Iterator[Problem]:
        properties = mapping_at(schema, "properties")
        for name in properties:
            inner, path = mapping_at(properties, name), f"{above}.{name}"
            default = inner.get("default")
            yield from self._expressions(default, file, f"{path}.default", (), is_default=True)
            yield from self._defaults(inner, file, path)

    def _method(
        self,
        step: Step,
        task: MethodTask,
        file: str,
        at: str,
        inputs: Collection[str],
        parses: bool,
    ) -> Iterator[Problem]:
        path, catalog = f"{at}.task", self.world.catalog
        found = self._model_of(task)
        if not is_successful(found):
            yield Problem(file, path, found.failure())
            return
        model = found.unwrap()
        model_type = model.type if model else task.model_type or ""
        signature = None
        if _is_literal(model_type) and _is_literal(task.method):
            signed = catalog.signature(model_type, task.method)
            if not (signature := or_none(signed)):
                yield Problem(file, path, signed.failure())
        if model and signature:
            upgraded = catalog.upgraded(model)
            if not (model := or_none(upgraded)):
                yield Problem(file, path, upgraded.failure())
        if model and model.file:
            yield from self._model(model, model.file, task.method, signature, inputs)
        if signature is None:
            return
        yield from (Problem("", "", warning, is_warning=True) for warning in signature.warnings)
        yield from override_problems(step.overrides, signature, file, at)
        # With a computed name and no model files, only the step can supply arguments.
        if model is None and task.model_type and not any(catalog.models()):
            model = Model(model_type, "", task.model)
        if model and parses:
            yield from argument_problems(task, model, signature, file, path)

    def _model_of(self, task: MethodTask) -> Result[Model | None, str]:
        """None if an expression chooses it."""
        catalog, name, model_type = self.world.catalog, task.model, task.model_type
        if not _is_literal(name) or not (model_type is None or _is_literal(model_type)):
            return Success(None)
        if model_type:
            automatic = Model(model_type, "", name)
            return catalog.filed_model(model_type, name).map(lambda filed: filed or automatic)
        found = catalog.model(name)
        if not is_successful(found) and name in self.types_by_model:  # Another step defines it.
            return Success(Model(self.types_by_model[name], "", name))
        return found

    def _model(
        self,
        model: Model,
        file: str,
        method: str,
        signature: Signature | None,
        run_inputs: Collection[str],
    ) -> Iterator[Problem]:
        if (file, method) in self.checked_methods:
            return
        self.checked_methods.add((file, method))
        inputs = {*run_inputs, *mapping_at(model.inputs, "properties")}
        yield from self._defaults(model.inputs, file)
        yield from self._expressions(model.global_arguments, file, "globalArguments", inputs)
        arguments = f"methods.{method}.arguments"
        yield from self._expressions(model.arguments(method), file, arguments, inputs)
        if signature and (shared := signature.global_arguments):
            own = model.global_arguments
            yield from global_problems(own, model.type, shared, file, "globalArguments")

    def _child(
        self, name: str, callers: tuple[str, ...], file: str, path: str
    ) -> Iterator[Problem]:
        found = self.world.catalog.draft(name)
        if not is_successful(found):
            refusal = found.failure()
            yield Problem(file, path, f'the workflow "{name}" {_why_missing(refusal)}')
            if isinstance(refusal, InvalidDefinition | UnknownWorkflow):
                yield from refusal.problems
        elif error := nesting_error(callers, found.unwrap().workflow.name):
            yield Problem(file, path, error)
        elif (name, len(callers)) not in self.checked_children:
            self.checked_children.add((name, len(callers)))
            yield from self.workflow(found.unwrap(), callers)


def _why_missing(refusal: Refusal) -> str:
    if not isinstance(refusal, UnknownWorkflow):
        return "cannot be loaded"
    return "does not exist" + (f' (did you mean "{refusal.closest}"?)' if refusal.closest else "")


def _is_literal(text: str) -> bool:
    return bool(text) and OPENER not in text


def _structure_problems(draft: Draft) -> Iterator[Problem]:
    jobs, file = draft.workflow.jobs, draft.file
    if sum(len(job.steps) for job in jobs) > limits.STEPS_PER_RUN:
        yield Problem(file, "jobs", f"passes the limit of {limits.STEPS_PER_RUN:,} steps a run")
    yield from _graph_problems(jobs, "job", file, "jobs")
    for index, job in enumerate(jobs):
        yield from _graph_problems(job.steps, "step", file, f"jobs[{index}].steps")


def _graph_problems(nodes: Sequence[Node], kind: str, file: str, path: str) -> Iterator[Problem]:
    names = {node.name for node in nodes}
    seen: set[str] = set()
    for index, node in enumerate(nodes):
        if node.name in seen and node.name:
            yield Problem(
                file, f"{path}[{index}].name", f'the {kind} name "{node.name}" is repeated'
            )
        seen.add(node.name)
        for position, dependency in enumerate(node.depends_on):
            if dependency.name and dependency.name not in names:
                message = (
                    f'unknown {kind} "{dependency.name}"{did_you_mean(dependency.name, names)}'
                )
                yield Problem(file, f"{path}[{index}].dependsOn[{position}].{kind}", message)
    for cycle in islice(cycles(nodes), limits.LISTED_IN_A_MESSAGE):
        yield Problem(file, path, f"{kind}s depend on one another in a cycle: {' -> '.join(cycle)}")
