"""What a method is given while it runs, and the ways in which it can end."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from swamp_core.data.stored import Version
from swamp_core.definition.output import Override
from swamp_core.run.tries import StepTry
from swamp_core.secrecy.kinds import Sink
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Document, Value

Stream: TypeAlias = Literal["stdout", "stderr"]
LogLevel: TypeAlias = Literal["debug", "info", "warning", "error"]


class MethodFailed(Exception):
    """Fails the step with just this message. Any other exception fails it too, under its name."""


class CallFailed(MethodFailed):
    """In our own words, with any secret in them masked already. So the redactor leaves it alone."""


class CommandFailed(CallFailed):
    """With what a step's `retry.when` can read of it."""

    def __init__(self, message: str, exit_code: int, *, has_timed_out: bool = False) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.has_timed_out = has_timed_out


class MethodStopped(Exception):
    """The method gave up because the run is stopping, so its outcome is unknown."""


class MethodNeverStarted(MethodStopped):
    """The run stopped before any of the method had run."""


class EngineFault(Exception):
    """Ours, such as a full disk. Not an OSError, lest a method take it for its own failure."""

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


class Handle(Value):
    """One version of data that a method wrote."""

    stored: Version
    attributes: Document | None = None
    """Of a resource, as they are stored."""
    may_be_inline: bool = True
    """Whether a run's record may have a copy of them."""

    def artifact(self) -> Document:
        """As a record lists it."""
        data = self.stored.metadata
        return {"dataId": data.id, "name": data.name, "version": data.version, "tags": data.tags}

    def described(self) -> Document:
        """As swamp's events and extensions know it."""
        data = self.stored.metadata
        return {
            **self.artifact(),
            "specName": data.spec,
            "kind": data.kind,
            "size": data.size,
            "metadata": {
                "contentType": data.content_type,
                "lifetime": data.lifetime,
                "garbageCollection": data.garbage_collection,
                "streaming": data.streaming,
                "tags": data.tags,
                "ownerDefinition": data.owner_definition,
            },
            **({} if self.attributes is None else {"attributes": self.attributes}),
        }


class Console(Protocol):
    """The part that a report has too."""

    @property
    def root(self) -> Path:
        """The repository's folder."""

    @property
    def environment(self) -> Mapping[str, str]:
        """Ours, without the server's token and the workers' key."""

    @property
    def is_stopping(self) -> bool:
        """True once the run is cancelled or interrupted: raise MethodStopped soon."""

    def log(self, line: str, level: LogLevel = "info") -> None:
        """Shows a line under the step's name, and keeps it in the run log."""

    def write(self, stream: Stream, chunk: bytes) -> None:
        """Like `log`, for raw output that may end in the middle of a line."""

    def supervising(self, pid: int) -> AbstractContextManager[None]:
        """Puts a process that leads its own session in the run's care.

        A cancel ends it, after which the block raises MethodStopped, and `recover` waits for it.
        """

    def keep_secret(self, value: str) -> None:
        """From now on it is masked, as a value from a vault is."""

    def redactor(self, sink: Sink) -> Redactor: ...


class MethodContext(Console, Protocol):
    """Its methods raise MethodFailed for what the model's type does not allow."""

    @property
    def model_name(self) -> str: ...

    @property
    def step(self) -> StepTry | None:
        """The step that calls it. None for `swamp model method run`."""

    @property
    def global_arguments(self) -> Document: ...

    def read_resource(self, name: str, version: int | None = None) -> Document | None:
        """This model's, with its sensitive fields from the vault."""

    def write_resource(
        self, spec: str, name: str, content: object, options: Override | None = None
    ) -> Handle:
        """Stores it at once. It stays even if the method then fails."""

    def write_file(
        self,
        spec: str,
        name: str,
        content: bytes | Iterable[bytes],
        options: Override | None = None,
    ) -> Handle: ...

    def delete_resource(self, name: str) -> None:
        """Erases every version."""

    def run_method(self, model: str, method: str, arguments: Document) -> tuple[Handle, ...]:
        """Calls a method of any model, as part of this step."""
