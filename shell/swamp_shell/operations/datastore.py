"""`datastore init` and `import`."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Value
from swamp_shell.datastore import URL_VARIABLE, Datastore
from swamp_shell.operations.request import Caller, Reply, Request, open_workspace
from swamp_shell.store.layout import Layout
from swamp_shell.workspace import Workspace

if TYPE_CHECKING:
    from swamp_shell.postgres.database import Database

_NO_DATASTORE = BadRequest(
    f"That needs a datastore: set {URL_VARIABLE} to a postgresql:// address.", "no_datastore"
)


def datastore_of(layout: Layout) -> Result[Datastore, Refusal]:
    return Success(layout.datastore) if layout.datastore else Failure(_NO_DATASTORE)


def database_of(workspace: Workspace) -> Result[Database, Refusal]:
    return Success(workspace.database) if workspace.database else Failure(_NO_DATASTORE)


class Migrated(Value):
    version: int
    previous_version: int


class InitDatastore(Request[Reply[Migrated]]):
    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Migrated], Refusal]:
        def init(datastore: Datastore) -> Reply[Migrated]:
            from swamp_shell.postgres.migrations import VERSION
            from swamp_shell.postgres.schema import migrate
            from swamp_shell.postgres.session import Session

            with closing(Session(datastore, checks_schema=False)) as session:
                return Reply(Migrated(VERSION, migrate(session)))

        return datastore_of(workspace.layout).map(init)


class Imported(Value):
    runs: int
    versions: int
    already_there: int
    """Runs that an earlier import copied."""
    left_out: tuple[str, ...]
    """Each in words, with the reason."""


class ImportRepository(Request[Reply[Imported]]):
    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Imported], Refusal]:
        def copy(database: Database) -> Reply[Imported]:
            from swamp_shell.operations.importing import Importer

            with open_workspace(replace(workspace.layout, datastore=None), caller) as local:
                importer = Importer(local, workspace, database)
                importer.copy_everything()
            counts = (importer.runs, importer.versions, importer.already_there)
            return Reply(Imported(*counts, tuple(importer.left_out)))

        return database_of(workspace).map(copy)
