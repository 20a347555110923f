"""A workflow, as its file defines it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from swamp_core.definition.problem import Problem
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
    operands: tuple["Condition", ...] = ()


class Dependency(Value):
    name: str
    condition: Condition = Condition()


class MethodTask(Value):
    model: str
    method: str
    model_type: str | None = None
    inputs: Document | str = {}
    global_args: Document | str = {}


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


class Step(Value):
    name: str
    task: Task
    depends_on: tuple[Dependency, ...] = ()
    weight: float = 0
    concurrency: int = 0
    for_each: ForEach | None = None
    guard: str | bool = False
    allow_failure: bool = False

    def sources(self) -> Document:
        """Everything that may hold an expression, by its key path in the file."""
        sources: dict[str, object] = {"guard": self.guard}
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


class WorkflowRef(Value):
    id: str
    name: str


class Workflow(Value):
    id: str
    name: str
    jobs: tuple[Job, ...]
    description: str = ""
    tags: dict[str, str] = {}
    inputs: Document = {}
    """A JSON Schema; empty if the workflow declares no inputs."""
    concurrency: int = 0

    @property
    def ref(self) -> WorkflowRef:
        return WorkflowRef(self.id, self.name)

    def steps(self) -> Iterator[tuple[StepKey, Step]]:
        return ((StepKey(job.name, step.name), step) for job in self.jobs for step in job.steps)


class Draft(Value):
    """As much of a workflow as its file allows, so that every check can report its errors."""

    workflow: Workflow
    file: str
    problems: tuple[Problem, ...] = ()
