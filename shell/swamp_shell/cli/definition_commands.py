"""The commands about workflow files, with `repo init` and `version`."""

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument, Option

from swamp_core.values import Document
from swamp_shell.cli import render
from swamp_shell.cli.groups import repo_group, root, workflow_group
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import Query, WorkflowName, command, command_group
from swamp_shell.cli.render import Branch
from swamp_shell.cli.terminal import Channel
from swamp_shell.operations.authoring import (
    CreateWorkflow,
    GetGraph,
    GetWorkflow,
    Graph,
    GraphNode,
    SearchWorkflows,
    WorkflowsFound,
)
from swamp_shell.operations.init import init_repository
from swamp_shell.operations.validate import Validate
from swamp_shell.store.faults import refusing_on_a_fault
from swamp_shell.text import printable


@command(
    workflow_group,
    "validate",
    examples=("swamp workflow validate", "swamp workflow validate release"),
)
def validate(
    invocation: Invocation,
    workflow: Annotated[str | None, Argument(metavar="[WORKFLOW]", help="By default, all.")] = None,
) -> None:
    """Report every error in a workflow, with its file and key path."""
    if not invocation.answer(Validate(workflow), render.verdict_lines).passed:
        raise typer.Exit(1)


@command(workflow_group, "create", remote=False, examples=("swamp workflow create release",))
def create(invocation: Invocation, name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Write a workflow file to start from."""
    invocation.answer(CreateWorkflow(name), lambda entry, _: [printable(f"Created {entry.path}")])


@command(workflow_group, "get", examples=("swamp workflow get release --json",))
def get(
    invocation: Invocation,
    workflow: WorkflowName,
    graph: Annotated[
        bool, Option("--graph", help="Draw its jobs and steps, in the order they run.")
    ] = False,
) -> None:
    """Print a workflow's definition."""
    if graph:
        invocation.answer(GetGraph(workflow), _graph_lines)
        return

    def as_text(found: Document, _: Channel) -> Iterator[str]:
        from swamp_shell.store.yaml_writer import block_yaml

        text = block_yaml({key: value for key, value in found.items() if key != "path"})
        yield printable(f"# {found.get('path', '')}\n{text}".rstrip(), keeps_lines=True)

    invocation.answer(GetWorkflow(workflow), as_text)


def _graph_lines(graph: Graph, out: Channel) -> Iterator[str]:
    def label(node: GraphNode) -> str:
        needs = ", ".join(f"{name} {when}" for name, when in node.depends_on)
        notes = "  ".join(filter(None, (node.does, needs and f"← {needs}")))
        return (
            f"{printable(node.name)}  {out.paint(printable(notes), 'dim')}"
            if notes
            else printable(node.name)
        )

    yield out.paint(printable(graph.name), "bold")
    yield from render.tree(
        Branch(label(job), [Branch(label(step)) for step in job.steps]) for job in graph.jobs
    )


schema_group = command_group("The shape of a workflow file.")
workflow_group.add_typer(schema_group, name="schema")


@command(
    schema_group,
    "get",
    remote=False,
    examples=("swamp workflow schema get > workflow.schema.json",),
)
def schema(invocation: Invocation) -> None:
    """Print the JSON Schema of a workflow file, for editors and agents."""
    from swamp_core.definition.file_schema import workflow_schema

    invocation.out.json(workflow_schema())


@command(workflow_group, "search", "list", examples=("swamp workflow search deploy",))
def search(invocation: Invocation, query: Query = "") -> None:
    """List the workflows."""

    def as_table(found: WorkflowsFound, _: Channel) -> Iterator[str]:
        rows = [
            (entry.name, str(entry.job_count), " ".join((entry.description or "").split()))
            for entry in found.results
        ]
        return render.table(("NAME", "JOBS", "DESCRIPTION"), rows, "No workflow was found.")

    invocation.answer(SearchWorkflows(query), as_table)


@command(repo_group, "init", remote=False, examples=("swamp repo init", "swamp repo init ops"))
def init(
    invocation: Invocation,
    path: Annotated[str | None, Argument(metavar="[DIR]", help="By default, this folder.")] = None,
) -> None:
    """Make a folder a repository."""
    folder = invocation.accept(
        refusing_on_a_fault(lambda: init_repository(path or invocation.repo_dir or "."))
    )
    if invocation.is_json:
        invocation.out.json({"path": folder})
    elif not invocation.is_quiet:
        invocation.out.say(f"Made a repository in {folder}")


@command(root, "version", remote=False, examples=("swamp version --json",))
def version(invocation: Invocation) -> None:
    """Print the version."""
    if invocation.is_json:
        invocation.out.json({"version": installed_version()})
    else:
        invocation.out.say(f"swamp-workflows {installed_version()}")


def installed_version() -> str:
    from importlib import metadata

    return metadata.version("swamp-workflows")
