"""`datastore init` and `import`, and `worker list`."""

from __future__ import annotations

from contextlib import closing

import msgspec
from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Document, Value
from swamp_shell.datastore import URL_VARIABLE, Datastore
from swamp_shell.operations.request import Caller, Reply, Request, open_workspace
from swamp_shell.store.layout import Layout
from swamp_shell.workspace import Workspace


def datastore_of(layout: Layout) -> Result[Datastore, Refusal]:
    if layout.datastore:
        return Success(layout.datastore)
    why = f"That needs a datastore: set {URL_VARIABLE} to a postgresql:// address."
    return Failure(BadRequest(why, "no_datastore"))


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
        def copy(_: Datastore) -> Reply[Imported]:
            from swamp_shell.operations.importing import Importer

            with open_workspace(replace(workspace.layout, datastore=None), caller) as local:
                importer = Importer(local, workspace)
                importer.copy_everything()
            counts = (importer.runs, importer.versions, importer.already_there)
            return Reply(Imported(*counts, tuple(importer.left_out)))

        return datastore_of(workspace.layout).map(copy)


class ListWorkers(Request[Reply[list[Document]]]):
    only_reads = True

    def perform(
        self, workspace: Workspace, caller: Caller
    ) -> Result[Reply[list[Document]], Refusal]:
        def listed(_: Datastore) -> Reply[list[Document]]:
            from swamp_shell.postgres.workers import list_workers

            assert workspace.database, "it has a datastore"
            return Reply(msgspec.to_builtins(list_workers(workspace.database.session)))

        return datastore_of(workspace.layout).map(listed)
