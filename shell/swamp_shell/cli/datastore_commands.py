"""`swamp datastore`."""

from collections.abc import Iterator

from typer import Exit

from swamp_shell.cli.groups import root
from swamp_shell.cli.invocation import Invocation
from swamp_shell.cli.options import command, command_group
from swamp_shell.cli.terminal import Channel
from swamp_shell.operations.datastore import Imported, ImportRepository, InitDatastore, Migrated
from swamp_shell.text import printable

datastore_group = command_group("Manage the database that SWAMP_DATASTORE names.")
root.add_typer(datastore_group, name="datastore")


@command(datastore_group, "init", remote=False, examples=("swamp datastore init",))
def init(invocation: Invocation) -> None:
    """Make or migrate the schema. It is safe to repeat."""

    def as_text(done: Migrated, _: Channel) -> Iterator[str]:
        now = "already" if done.version == done.previous_version else "now"
        yield f"The datastore {now} has schema {done.version}."

    invocation.answer(InitDatastore(), as_text)


@command(datastore_group, "import", remote=False, examples=("swamp datastore import",))
def import_repository(invocation: Invocation) -> None:
    """Copy this repository's runs at rest, and its data. It is safe to repeat."""

    def as_text(done: Imported, _: Channel) -> Iterator[str]:
        yield (
            f"Runs copied: {done.runs:,}. Versions of data copied: {done.versions:,}. "
            f"Runs that were there already: {done.already_there:,}."
        )
        yield from (printable(f"Left out. {each}") for each in done.left_out)

    if invocation.answer(ImportRepository(), as_text).left_out:
        raise Exit(1)
