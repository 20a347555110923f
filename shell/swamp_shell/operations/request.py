"""What every request has in common. Its fields are also its payload on the wire."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, ClassVar, Generic, TypeVar

from msgspec import Meta
from returns.result import Result

from swamp_core.advice.command import Advice
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.values import Value
from swamp_shell.events import Listener
from swamp_shell.methods.model_type import ModelType
from swamp_shell.methods.registry import TypeSource
from swamp_shell.remembered import Memory
from swamp_shell.stop import Stop
from swamp_shell.storage import DataStore, RunStore
from swamp_shell.store.faults import refusing_on_a_fault
from swamp_shell.store.layout import Layout
from swamp_shell.workspace import Workspace

if TYPE_CHECKING:
    from swamp_shell.postgres.database import Database

T = TypeVar("T")

Count = Annotated[int, Meta(ge=0)]


class Caller(Value):
    listener: Listener
    stop: Stop
    trigger_source: str = "manual"
    user: str | None = None
    """Who is recorded as asking. By default, the user of this process."""
    wants_details: bool = True
    """Each step's `ModelResolved`, `MethodExecuting` and data handles. Else none is made."""


class Reply(Value, Generic[T]):
    data: T
    advice: tuple[Advice, ...] = ()
    warnings: tuple[str, ...] = ()


class Request(Value, Generic[T]):
    kind: ClassVar[str]
    swamp_fields: ClassVar[tuple[str, ...] | None] = None
    """The fields that swamp's own server honours; None if it does not know the request."""
    only_reads: ClassVar[bool] = False

    @property
    def changes_nothing(self) -> bool:
        return self.only_reads

    @abstractmethod
    def perform(self, workspace: Workspace, caller: Caller) -> Result[T, Refusal]: ...


def perform(
    request: Request[T],
    layout: Layout,
    caller: Caller,
    model_types: Iterable[ModelType] = (),
    runs: RunStore | None = None,
    data: DataStore | None = None,
) -> Result[T, Refusal]:
    """In a workspace of its own. By default, runs and data are where the layout says."""
    with open_workspace(layout, caller, model_types, runs, data) as workspace:
        return refusing_on_a_fault(lambda: request.perform(workspace, caller))


def open_workspace(
    layout: Layout,
    caller: Caller,
    model_types: Iterable[ModelType] = (),
    runs: RunStore | None = None,
    data: DataStore | None = None,
    memory: Memory | None = None,
    database: Database | None = None,
) -> closing[Workspace]:
    return closing(
        Workspace(
            layout,
            model_types,
            _open_extensions,
            caller.stop,
            runs,
            data,
            caller.user,
            memory,
            database,
        )
    )


def _open_extensions(workspace: Workspace) -> TypeSource:
    from swamp_shell.typescript.extensions import Extensions

    return Extensions(workspace)


def refused(result: Result[T, str], code: str) -> Result[T, Refusal]:
    """For a failure that is in words already."""

    def refusal(why: str) -> Refusal:
        return BadRequest(
            why[:1].upper() + why[1:] if why.startswith(("the ", "there ")) else why, code
        )

    return result.alt(refusal)
