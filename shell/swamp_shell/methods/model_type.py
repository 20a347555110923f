"""What a model type is made of."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol, TypeAlias, TypeVar

import msgspec

from swamp_core.definition.model import Signature
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.script import Script
from swamp_core.values import Value, kind_of

Arguments = TypeVar("Arguments", bound=msgspec.Struct)
Stream: TypeAlias = Literal["stdout", "stderr"]


class MethodFailed(Exception):
    """Fails the step with just this message. Any other exception fails it too, under its name."""


class MethodStopped(Exception):
    """The method gave up because the run is stopping, so its outcome is unknown."""


class MethodContext(Protocol):
    @property
    def root(self) -> Path:
        """The repository's folder."""

    @property
    def model_name(self) -> str: ...

    @property
    def environment(self) -> Mapping[str, str]:
        """Ours, without the server's token."""

    @property
    def is_stopping(self) -> bool:
        """True once the run is cancelled or interrupted: raise MethodStopped soon."""

    def log(self, line: str) -> None:
        """Shows a line under the step's name, and keeps it in the run log."""

    def write(self, stream: Stream, chunk: bytes) -> None:
        """Like `log`, for raw output that may end in the middle of a line."""

    def supervising(self, pid: int) -> AbstractContextManager[None]:
        """Puts a process that leads its own session in the run's care.

        A cancel ends it, after which the block raises MethodStopped, and `recover` waits for it.
        """


class Output(Value):
    """What a method that succeeded leaves in the data store, by name."""

    resources: Mapping[str, msgspec.Struct | Mapping[str, object]] = {}
    files: Mapping[str, bytes | Iterable[bytes]] = {}


class Method(Value):
    signature: Signature
    invoke: Callable[[MethodCall, MethodContext], Output]


class ModelType(Value):
    name: str
    methods: Mapping[str, Method]
    version: str = "2026.01.01.1"
    """In swamp's calendar form; stored with automatic definitions."""


def method(
    arguments: type[Arguments], body: Callable[[Arguments, MethodContext], Output]
) -> Method:
    """A field typed `Script` gets its text with the values of expressions kept apart."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(arguments)}
    scripts = [name for name, field in fields.items() if field.type is Script]

    def mismatch(name: str, value: object) -> str | None:
        if name in scripts:
            return (
                None
                if isinstance(value, str)
                else f"must be text (put it in quotes), not {kind_of(value)}"
            )
        try:
            msgspec.convert(value, fields[name].type, strict=False)
        except msgspec.ValidationError as error:
            return str(error)
        return None

    def invoke(call: MethodCall, context: MethodContext) -> Output:
        given = dict(call.arguments)
        for name in given.keys() & scripts:
            if name not in call.scripts:
                raise MethodFailed(f'The argument "{name}" {mismatch(name, given[name])}')
            given[name] = call.scripts[name]
        try:
            converted = msgspec.convert(given, arguments, strict=False)
        except msgspec.ValidationError as error:
            raise MethodFailed(f"The arguments do not fit {call.method}: {error}") from None
        return body(converted, context)

    required = frozenset(name for name, field in fields.items() if field.required)
    return Method(Signature(frozenset(fields), required, mismatch), invoke)
