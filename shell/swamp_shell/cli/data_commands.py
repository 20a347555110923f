"""`data`."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from typer import Argument, Option

from swamp_core.values import Document, as_text, counted
from swamp_shell.cli import render
from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command, command_group
from swamp_shell.cli.terminal import Channel
from swamp_shell.operations.data import GetData, ListData, ListVersions, QueryData
from swamp_shell.operations.retention import Collected, CollectGarbage
from swamp_shell.text import printable

data_group = command_group("Read the data that methods wrote, and remove what has expired.")
root.add_typer(data_group, name="data")

OfWorkflow = Annotated[str | None, Option("--workflow", metavar="NAME", help="Of its latest run.")]
OfRun = Annotated[str | None, Option("--run", metavar="ID", help="Of this run.")]


@command(
    data_group,
    "get",
    remote=False,
    examples=("swamp data get fleet summary", "swamp data get --workflow rollout summary"),
)
def get(
    invocation: Invocation,
    first: Annotated[str, Argument(metavar="[MODEL] NAME")],
    second: Annotated[str | None, Argument(hidden=True, metavar="")] = None,
    version: Annotated[int | None, Option(metavar="N", help="By default, the latest.")] = None,
    no_content: Annotated[bool, Option("--no-content", help="Only what is known of it.")] = False,
    workflow: OfWorkflow = None,
    run_id: OfRun = None,
) -> None:
    """Show one piece of data."""

    def as_lines(found: Document, out: Channel) -> Iterator[str]:
        shown = ("name", "version", "modelName", "contentType", "size", "createdAt", "lifetime")
        yield from render.fields({key: found.get(key) for key in (*shown, "tags", "contentPath")})
        if "content" in found:
            content = invocation.masked(found["content"])
            text = content if isinstance(content, str) else msgspec.json.format(as_text(content))
            yield from ("", printable(text.removesuffix("\n"), keeps_lines=True))

    model, name = (None, first) if second is None else (first, second)
    invocation.answer(GetData(model, name, version, workflow, run_id, not no_content), as_lines)


@command(
    data_group,
    "list",
    remote=False,
    examples=("swamp data list fleet", "swamp data list --workflow rollout"),
)
def list_data(
    invocation: Invocation,
    model: Annotated[str | None, Argument(metavar="[MODEL]")] = None,
    kind: Annotated[
        str | None, Option("--type", metavar="TYPE", help="resource, file or report.")
    ] = None,
    workflow: OfWorkflow = None,
    run_id: OfRun = None,
) -> None:
    """List a model's data, or what a run wrote."""

    def as_table(found: Document, _: Channel) -> Iterator[str]:
        columns = {"NAME": "name", "TYPE": "type", "VERSION": "version", "SIZE": "size"}
        more = (
            {"MODEL": "modelName", "STEP": "stepName"}
            if "runId" in found
            else {"CREATED": "createdAt"}
        )
        items = [item for group in render.listed(found, "groups") for item in group["items"]]
        return render.columns(columns | more, items, "There is no data.")

    invocation.answer(ListData(model, kind, workflow, run_id), as_table)


@command(data_group, "versions", remote=False, examples=("swamp data versions fleet summary",))
def versions(
    invocation: Invocation,
    model: Annotated[str, Argument(metavar="MODEL")],
    name: Annotated[str, Argument(metavar="NAME")],
) -> None:
    """List the versions of one piece of data, newest first."""
    columns = {"VERSION": "version", "CREATED": "createdAt", "SIZE": "size"}
    invocation.answer(
        ListVersions(model, name),
        lambda found, _: render.columns(columns, render.listed(found, "versions"), ""),
    )


@command(
    data_group,
    "query",
    remote=False,
    examples=("""swamp data query 'specName == "host"' --select attributes.name""",),
)
def query(
    invocation: Invocation,
    predicate: Annotated[str, Argument(metavar="PREDICATE", help="CEL over a record's fields.")],
    select: Annotated[str | None, Option(metavar="CEL", help="What to give for each.")] = None,
    limit: Annotated[int | None, Option(min=0, metavar="N", help="At most this many.")] = None,
) -> None:
    """Find data, of any model."""

    def as_lines(found: Document, _: Channel) -> Iterator[str]:
        results = render.listed(found, "results")
        if select:
            yield from (printable(as_text(invocation.masked(each))) for each in results)
        else:
            columns = {
                "MODEL": "modelName",
                "NAME": "name",
                "SPEC": "specName",
                "VERSION": "version",
            }
            yield from render.columns(
                columns | {"CREATED": "createdAt"}, results, "No data matches."
            )

    invocation.answer(QueryData(predicate, select, limit), as_lines)


@command(
    data_group, "gc", remote=False, examples=("swamp data gc --dry-run", "swamp data gc --yes")
)
def gc(
    invocation: Invocation,
    dry_run: Annotated[bool, Option("--dry-run", help="Count, and remove nothing.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove expired data and surplus versions, but none that an unfinished run wrote."""
    if not (dry_run or yes or invocation.is_json):
        preview = invocation.value_of(invocation.perform(CollectGarbage(dry_run=True))).data
        if preview.versions_deleted:
            what = _amount(preview)
            invocation.confirm(f"Remove {what}?", f"That would remove {what}. To do it, add --yes.")

    def as_lines(done: Collected, _: Channel) -> Iterator[str]:
        yield from (
            printable(f"{each['dataName']} has expired: {each['reason']}")
            for each in done.expired_entries
        )
        yield f"{'Would remove' if dry_run else 'Removed'} {_amount(done)}."

    invocation.answer(CollectGarbage(dry_run), as_lines)


def _amount(collected: Collected) -> str:
    count = collected.versions_deleted
    return f"{counted(count, 'version')} of data ({collected.bytes_reclaimed:,} bytes)"
