"""`workflow create`, `get` and `search`."""

from __future__ import annotations

import os
import re
import uuid

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice, to_start_anew
from swamp_core.definition.graph import job_levels, levels
from swamp_core.definition.workflow import Job, Step
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.validation.checks import read_workflow
from swamp_core.values import Document, Value
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.store import files
from swamp_shell.store.workflow_files import WorkflowFile
from swamp_shell.workspace import Workspace

_WORKFLOW = """\
id: "{id}"
name: {name}
jobs:
  - name: main
    steps:
      - name: hello
        task:
          type: model_method
          modelType: command/shell
          modelName: {model}
          methodName: execute
          inputs:
            run: |
              set -eu  # Or only the last command could fail the step.
              echo hello
"""


class WorkflowEntry(Value):
    id: str
    name: str
    path: str = ""
    description: str | None = None
    job_count: int | None = None


class CreateWorkflow(Request[Reply[WorkflowEntry]]):
    name: str

    def perform(
        self, workspace: Workspace, caller: Caller
    ) -> Result[Reply[WorkflowEntry], Refusal]:
        name, workflow_id = self.name, str(uuid.uuid4())
        if not re.fullmatch(r"\w[\w.-]{0,59}", name):
            allowed = "up to 60 letters, digits, dots, hyphens and underscores"
            return Failure(BadRequest(f'"{name}" cannot be part of a file name: use {allowed}.'))
        for entry in workspace.workflow_files.readable:
            if entry.ref.name == name:
                return Failure(
                    BadRequest(f'The workflow "{name}" exists already, in {entry.file}.')
                )
        quoted, model = (msgspec.json.encode(text).decode() for text in (name, f"{name}-hello"))
        path = workspace.layout.path(f"workflows/workflow-{name}.yaml")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        content = _WORKFLOW.format(id=workflow_id, name=quoted, model=model).encode()
        if not files.create(path, content, mode=files.DEFINITION_MODE):
            return Failure(BadRequest(f"{workspace.layout.relative(path)} exists already."))
        return Success(Reply(WorkflowEntry(workflow_id, name, path), (to_start_anew(name),)))


class GetWorkflow(Request[Reply[Document]]):
    """Gives the definition, with its `path`."""

    kind = "workflow.get"
    swamp_fields = ("workflowIdOrName",)
    only_reads = True

    workflow_id_or_name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Document], Refusal]:
        return Result.do(
            Reply({"id": entry.ref.id, **entry.document, "path": workspace.layout.path(entry.file)})
            for entry in workspace.workflow_files.find(self.workflow_id_or_name)
        )


class GraphNode(Value):
    name: str
    depends_on: tuple[tuple[str, str], ...]
    """Each name, with its condition in words."""
    does: str = ""
    steps: tuple[GraphNode, ...] = ()


class Graph(Value):
    name: str
    jobs: tuple[GraphNode, ...]


class GetGraph(Request[Reply[Graph]]):
    kind = "workflow.graph"
    only_reads = True

    workflow_id_or_name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Graph], Refusal]:
        return Result.do(
            Reply(
                Graph(
                    workflow.name,
                    tuple(_node(job) for level in job_levels(workflow) for job in level),
                )
            )
            for entry in workspace.workflow_files.find(self.workflow_id_or_name)
            for workflow in read_workflow(entry.document)
        )


def _node(part: Job | Step) -> GraphNode:
    needs = tuple((each.name, each.condition.in_words()) for each in part.depends_on)
    if isinstance(part, Step):
        return GraphNode(part.name, needs, part.in_words())
    return GraphNode(
        part.name,
        needs,
        "finally" * part.is_finally,
        steps=tuple(_node(s) for level in levels(part.steps) for s in level),
    )


class WorkflowsFound(Value):
    query: str
    results: tuple[WorkflowEntry, ...]


class SearchWorkflows(Request[Reply[WorkflowsFound]]):
    kind = "workflow.search"
    swamp_fields = ("query",)
    only_reads = True

    query: str = ""

    def perform(
        self, workspace: Workspace, caller: Caller
    ) -> Result[Reply[WorkflowsFound], Refusal]:
        workflow_files = workspace.workflow_files
        results = tuple(
            entry
            for entry in (_entry(file, workspace) for file in workflow_files.readable)
            if self.query.casefold() in f"{entry.name}\n{entry.description or ''}".casefold()
            or self.query == entry.id
        )
        unreadable = tuple(Advice(f"Left out {problem}") for problem in workflow_files.unreadable)
        return Success(Reply(WorkflowsFound(self.query, results), unreadable))


def _entry(file: WorkflowFile, workspace: Workspace) -> WorkflowEntry:
    description, jobs = file.document.get("description"), file.document.get("jobs")
    return WorkflowEntry(
        file.ref.id,
        file.ref.name,
        workspace.layout.path(file.file),
        description if isinstance(description, str) else None,
        len(jobs) if isinstance(jobs, list) else 0,
    )
