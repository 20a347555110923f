"""The checks that `validate`, `run` and `resume` all make. Every error is reported at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import Draft, GateTask, MethodTask, Task, Workflow, WorkflowTask
from swamp_core.refusals import InvalidDefinition, Refusal, UnknownWorkflow
from swamp_core.results import is_successful, or_none
from swamp_core.validation.controls import NO_GATE_IN_FINALLY, control_problems
from swamp_core.validation.input_names import misspelt_inputs
from swamp_core.validation.steps import StepChecks, is_literal
from swamp_core.validation.structure import structure_problems
from swamp_core.validation.unordered_reads import doubtful_reads
from swamp_core.values import mapping_at
from swamp_core.world import World


def load_workflow(name_or_id: str, world: World) -> Result[Workflow, Refusal]:
    """The workflow with its findings, if it and all that it names can run."""
    return world.draft(name_or_id).bind(lambda draft: _accepted(draft, find_problems(draft, world)))


def read_workflow(document: object) -> Result[Workflow, Refusal]:
    """From values alone, so with no check of its expressions, models or child workflows."""
    draft = parse_workflow(document)
    return _accepted(draft, (*draft.problems, *structure_problems(draft), *control_problems(draft)))


def _accepted(draft: Draft, problems: tuple[Problem, ...]) -> Result[Workflow, Refusal]:
    if _is_sound(problems):
        return Success(replace(draft.workflow, findings=problems))
    errors = tuple(problem for problem in problems if not problem.is_warning)
    return Failure(InvalidDefinition(draft.workflow.name, errors))


def _is_sound(problems: Iterable[Problem]) -> bool:
    return all(problem.is_warning or problem.unless_input for problem in problems)


def find_problems(draft: Draft, world: World) -> tuple[Problem, ...]:
    presumed = len(world.presumed)
    _ask_ahead(draft, world, {draft.workflow.name})
    if len(world.presumed) > presumed:
        return (Problem(draft.file, "", "has not been checked yet"),)
    problems = tuple(dict.fromkeys(_Checker(world).workflow(draft, ())))
    return (*problems, *doubtful_reads(draft)) if _is_sound(problems) else problems


def _ask_ahead(draft: Draft, world: World, seen: set[str]) -> None:
    """Asks what the checks will, which is far quicker than making them with presumed answers."""
    tasks = [step.task for job in draft.workflow.jobs for step in job.steps]
    world.models()
    calls = {
        (task.model_type, "" if task.model_type else task.model, task.method)
        for task in tasks
        if isinstance(task, MethodTask) and is_literal(task.method)
    }
    for model_type, name, method in sorted(calls, key=str):
        model = or_none(world.known_model(name)) if is_literal(name) else None
        if model and is_successful(world.signature(model.type, method)):
            world.upgraded(model)
        elif model_type and is_literal(model_type):
            world.signature(model_type, method)
    for task in tasks:
        if (
            isinstance(task, WorkflowTask)
            and is_literal(task.workflow)
            and task.workflow not in seen
        ):
            seen.add(task.workflow)
            if child := or_none(world.draft(task.workflow)):
                _ask_ahead(child, world, seen)


def nesting_error(callers: Sequence[str], callee: str) -> str | None:
    chain = " -> ".join([*callers, callee])
    if callee in callers:
        return f"workflows call one another in a cycle: {chain}"
    if len(callers) > limits.WORKFLOW_NESTING:
        return f"workflows nest past the limit of {limits.WORKFLOW_NESTING}: {chain}"
    return None


class _Checker:
    """Walks a workflow, and each that it calls."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.steps = StepChecks(world)
        self.children: dict[tuple[str, int], tuple[Problem, ...]] = {}

    def workflow(self, draft: Draft, callers: tuple[str, ...]) -> Iterator[Problem]:
        workflow, file = draft.workflow, draft.file
        inputs = mapping_at(workflow.inputs, "properties")
        yield from draft.problems
        yield from structure_problems(draft)
        yield from control_problems(draft)
        yield from self.steps.defaults(workflow.inputs, file)
        for _, step in workflow.steps():
            if isinstance(step.task, MethodTask) and step.task.model_type:
                self.steps.types_by_model[step.task.model] = step.task.model_type
        last = workflow.finally_job_names
        for path, job, step in workflow.located_steps():
            yield from self.steps.step(step, file, path, inputs, is_finally=job in last)
            if job in last and isinstance(step.task, WorkflowTask) and self._asks(step.task, set()):
                why = f'{NO_GATE_IN_FINALLY}, and "{step.task.workflow}" has one'
                yield Problem(file, f"{path}.task.workflowIdOrName", why)
            if isinstance(step.task, WorkflowTask) and is_literal(step.task.workflow):
                yield from self._child(step.task, (*callers, workflow.name), file, f"{path}.task")

    def _asks(self, task: Task, seen: set[str]) -> bool:
        """Whether it is a gate, or calls a workflow that has one at any depth."""
        if not isinstance(task, WorkflowTask):
            return isinstance(task, GateTask)
        if task.workflow in seen or not is_literal(task.workflow):
            return False
        seen.add(task.workflow)
        child = or_none(self.world.draft(task.workflow))
        return any(self._asks(s.task, seen) for _, s in (child.workflow.steps() if child else ()))

    def _child(
        self, task: WorkflowTask, callers: tuple[str, ...], file: str, path: str
    ) -> Iterator[Problem]:
        found, where = self.world.draft(task.workflow), f"{path}.workflowIdOrName"
        if not is_successful(found):
            refusal = found.failure()
            yield Problem(file, where, f'the workflow "{task.workflow}" {_why_missing(refusal)}')
            if isinstance(refusal, InvalidDefinition | UnknownWorkflow):
                yield from refusal.problems
            return
        child = found.unwrap()
        if error := nesting_error(callers, child.workflow.name):
            yield Problem(file, where, error)
            return
        if (key := (task.workflow, len(callers))) not in self.children:
            self.children[key] = tuple(dict.fromkeys(self.workflow(child, callers)))
        given = None if isinstance(task.inputs, str) else task.inputs
        yield from _with_inputs(self.children[key], given)
        if given and _is_sound(self.children[key]):
            for slip in misspelt_inputs(child.workflow, given, {}, (), self.world):
                yield Problem(file, f"{path}.inputs", f'in "{task.workflow}", {slip}')


def _with_inputs(problems: Iterable[Problem], given: Collection[str] | None) -> Iterator[Problem]:
    """A child's problems, settled by the inputs that its step gives; None if they are computed."""
    for problem in problems:
        if problem.unless_input is None:
            yield problem
        elif given is not None and problem.unless_input not in given:
            yield replace(problem, unless_input=None)


def _why_missing(refusal: Refusal) -> str:
    if not isinstance(refusal, UnknownWorkflow):
        return "cannot be loaded"
    return "does not exist" + (f' (did you mean "{refusal.closest}"?)' if refusal.closest else "")
