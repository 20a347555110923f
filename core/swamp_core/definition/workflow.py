"""A workflow, as its file defines it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from swamp_core.definition.output import Override
from swamp_core.definition.placement import Placement
from swamp_core.definition.problem import Problem
from swamp_core.definition.selection import Selection
from swamp_core.values import Document, Value

Severity: TypeAlias = Literal["low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")

ConditionType: TypeAlias = Literal[
    "always", "succeeded", "failed", "completed", "skipped", "and", "or", "not"
]


class StepKey(NamedTuple):
    """Step names are unique only within a job."""

    job: str
    step: str

    def __str__(self) -> str:
        return f'step "{self.step}" in job "{self.job}"'


class Condition(Value):
    type: ConditionType = "succeeded"
    operands: tuple[Condition, ...] = ()

    def in_words(self) -> str:
        inner = [operand.in_words() for operand in self.operands]
        if self.type == "not":
            return f"not {inner[0]}"
        return f"({f' {self.type} '.join(inner)})" if inner else self.type


class Dependency(Value):
    name: str
    condition: Condition = Condition()


class MethodTask(Value):
    model: str
    method: str
    model_type: str | None = None
    inputs: Document | str = {}
    global_args: Document | str = {}
    other_keys: tuple[str, ...] = ()
    """Those that no task has. One of them may be an argument in the wrong place."""


class WorkflowTask(Value):
    workflow: str
    inputs: Document | str = {}


class GateTask(Value):
    prompt: str
    timeout: float | None = None


class AssertTask(Value):
    expr: str
    message: str
    severity: Severity = "high"


Task: TypeAlias = MethodTask | WorkflowTask | GateTask | AssertTask


class ForEach(Value):
    item: str
    collection: object


class Retry(Value):
    """How a method that fails is tried again within an attempt. Times are in seconds."""

    tries: int
    delay: float = 1
    backoff: float = 2
    max_delay: float = 300
    when: str | None = None
    """Bare CEL over `error`."""


class Step(Value):
    name: str
    task: Task
    depends_on: tuple[Dependency, ...] = ()
    weight: float = 0
    concurrency: int = 0
    for_each: ForEach | None = None
    guard: str | bool = False
    allow_failure: bool = False
    overrides: tuple[Override, ...] = ()
    retry: Retry | None = None
    keeps_succeeded: bool = False
    fails_fast: bool = False
    undoes: tuple[str, ...] | None = None
    """The steps that it rolls back. None if its file does not say."""
    placement: Placement | None = None
    """None if it runs on its owner."""

    def in_words(self) -> str:
        match self.task:
            case MethodTask(model, method):
                does = f"{model}.{method}"
            case WorkflowTask(workflow):
                does = f"workflow {workflow}"
            case GateTask():
                does = "gate"
            case AssertTask():
                does = "assert"
        each = f" for each {self.for_each.item}" if self.for_each else ""
        tries = f", up to {self.retry.tries} tries" if self.retry else ""
        does += f" on {self.placement.in_words()}" if self.placement else ""
        return does + each + (", guarded" if self.guard else "") + tries

    def sources(self) -> Document:
        """Everything that may hold an expression, by its key path in the file."""
        sources: dict[str, object] = {"guard": self.guard}
        if self.retry and self.retry.when:
            sources["retry.when"] = "${{ " + self.retry.when + "\n}}"
        if placement := self.placement:
            sources |= {"target": placement.target, "platform": placement.platform}
            sources["labels"] = placement.labels
        if self.for_each:
            sources |= {"name": self.name, "forEach.in": self.for_each.collection}
        match self.task:
            case MethodTask(model, method, model_type, inputs, global_args):
                sources["task.modelName" if model_type else "task.modelIdOrName"] = model
                sources |= {"task.methodName": method, "task.modelType": model_type}
                sources |= {"task.inputs": inputs, "task.globalArgs": global_args}
            case WorkflowTask(workflow, inputs):
                sources |= {"task.workflowIdOrName": workflow, "task.inputs": inputs}
            case GateTask(prompt):
                sources["task.prompt"] = prompt
            case AssertTask(expr, message):
                sources |= {"task.expr": "${{ " + expr + "\n}}", "task.message": message}
        return sources


class Job(Value):
    name: str
    steps: tuple[Step, ...]
    depends_on: tuple[Dependency, ...] = ()
    weight: float = 0
    concurrency: int = 0
    is_finally: bool = False


class WorkflowRef(Value):
    id: str
    name: str


class Workflow(Value, dict=True):
    id: str
    name: str
    jobs: tuple[Job, ...]
    description: str = ""
    tags: dict[str, str] = {}
    inputs: Document = {}
    """A JSON Schema; empty if the workflow declares no inputs."""
    concurrency: int = 0
    reports: Selection = Selection()
    findings: tuple[Problem, ...] = ()
    """Once it is checked: its warnings, and the errors that depend on a run's inputs."""
    is_exclusive: bool = False

    @property
    def ref(self) -> WorkflowRef:
        return WorkflowRef(self.id, self.name)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(str(problem) for problem in self.findings if problem.is_warning)

    def steps(self) -> Iterator[tuple[StepKey, Step]]:
        return zip(self._keys, (step for job in self.jobs for step in job.steps), strict=True)

    @cached_property
    def _keys(self) -> list[StepKey]:
        return [StepKey(job.name, step.name) for job in self.jobs for step in job.steps]

    @property
    def finally_jobs(self) -> tuple[Job, ...]:
        return tuple(job for job in self.jobs if job.is_finally)

    @property
    def finally_job_names(self) -> frozenset[str]:
        return frozenset(job.name for job in self.finally_jobs)

    def located_steps(self) -> Iterator[tuple[str, str, Step]]:
        """Each step with its key path and the name of its job."""
        for job_index, job in enumerate(self.jobs):
            for step_index, step in enumerate(job.steps):
                yield f"jobs[{job_index}].steps[{step_index}]", job.name, step


class Draft(Value):
    """As much of a workflow as its file allows, so that every check can report its errors."""

    workflow: Workflow
    file: str
    problems: tuple[Problem, ...] = ()
