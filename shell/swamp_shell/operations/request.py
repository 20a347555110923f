"""What every request has in common. Its fields are also its payload on the wire."""

from abc import abstractmethod
from typing import ClassVar, Generic, TypeVar

from returns.result import Result

from swamp_core.advice.command import Advice
from swamp_core.refusals import Refusal
from swamp_core.values import Value
from swamp_shell.events import Listener
from swamp_shell.execute.stop import Stop
from swamp_shell.workspace import Workspace

T = TypeVar("T")


class Caller(Value):
    listener: Listener
    stop: Stop
    trigger_source: str = "manual"


class Reply(Value, Generic[T]):
    data: T
    advice: tuple[Advice, ...] = ()


class Request(Value, Generic[T]):
    kind: ClassVar[str]
    swamp_fields: ClassVar[tuple[str, ...] | None] = None
    """The fields that swamp's own server honours; None if it does not know the request."""

    @abstractmethod
    def perform(self, workspace: Workspace, caller: Caller) -> Result[T, Refusal]: ...
