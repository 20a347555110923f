"""The commands about definitions: `validate`, `create`, `get`, `search` and `repo init`."""

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument

from swamp_shell.cli import render
from swamp_shell.cli.groups import repo_group, workflow_group
from swamp_shell.cli.options import Query, WorkflowName, command
from swamp_shell.cli.session import Session
from swamp_shell.cli.terminal import Channel, printable
from swamp_shell.operations.authoring import (
    CreateWorkflow,
    Definition,
    GetWorkflow,
    SearchWorkflows,
    WorkflowsFound,
)
from swamp_shell.operations.init import init_repository
from swamp_shell.operations.validate import Validate
from swamp_shell.workspace import guarded


@command(
    workflow_group,
    "validate",
    examples=("swamp workflow validate", "swamp workflow validate release"),
)
def validate(
    session: Session,
    workflow: Annotated[str | None, Argument(metavar="[WORKFLOW]", help="By default, all.")] = None,
) -> None:
    """Report every error in a workflow, with its file and key path."""
    if not session.answer(Validate(workflow), render.verdict_lines).passed:
        raise typer.Exit(1)


@command(workflow_group, "create", remote=False, examples=("swamp workflow create release",))
def create(session: Session, name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Write a workflow file to start from."""
    session.answer(CreateWorkflow(name), lambda entry, _: [printable(f"Created {entry.path}")])


@command(workflow_group, "get", remote=False, examples=("swamp workflow get release --json",))
def get(session: Session, workflow: WorkflowName) -> None:
    """Print a workflow's definition."""

    def as_text(definition: Definition, _: Channel) -> Iterator[str]:
        from swamp_shell.store.yaml_writer import block_yaml

        yield printable(
            f"# {definition.path}\n{block_yaml(definition.document)}".rstrip(), keeps_lines=True
        )

    session.answer(
        GetWorkflow(workflow), as_text, lambda found: {**found.document, "path": found.path}
    )


@command(workflow_group, "search", "list", remote=False, examples=("swamp workflow search deploy",))
def search(session: Session, query: Query = "") -> None:
    """List the workflows."""

    def as_table(found: WorkflowsFound, _: Channel) -> Iterator[str]:
        rows = [
            (entry.name, str(entry.job_count), " ".join((entry.description or "").split()))
            for entry in found.results
        ]
        return render.table(("NAME", "JOBS", "DESCRIPTION"), rows, "No workflow was found.")

    session.answer(SearchWorkflows(query), as_table)


@command(repo_group, "init", remote=False, examples=("swamp repo init", "swamp repo init ops"))
def init(
    session: Session,
    path: Annotated[str | None, Argument(metavar="[DIR]", help="By default, this folder.")] = None,
) -> None:
    """Make a folder a repository."""
    root = session.accept(guarded(lambda: init_repository(path or session.repo_dir or ".")))
    if session.is_json:
        session.out.json({"path": root})
    elif not session.is_quiet:
        session.out.say(f"Made a repository in {root}")
