"""`worker list`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec
from returns.result import Result

from swamp_core.refusals import Refusal
from swamp_core.values import Document
from swamp_shell.operations.datastore import database_of
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.workspace import Workspace

if TYPE_CHECKING:
    from swamp_shell.postgres.database import Database

Answer = Reply[list[Document]]


class ListWorkers(Request[Answer]):
    def perform(self, workspace: Workspace, caller: Caller) -> Result[Answer, Refusal]:
        def listed(database: Database) -> Answer:
            from swamp_shell.postgres.workers import list_workers

            return Reply(msgspec.to_builtins(list_workers(database.session)))

        return database_of(workspace).map(listed)
