"""What a model type is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import msgspec
from returns.result import Result, Success

from swamp_core.data.reports import ReportScope
from swamp_core.definition.model import Model
from swamp_core.definition.output import Spec
from swamp_core.definition.signature import MethodKind, Parameters, Signature
from swamp_core.execution.preconditions import CheckScope
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.script import Script
from swamp_core.values import Document, Value, kind_of
from swamp_shell.methods.context import CallFailed, Console, Handle, MethodContext

Arguments = TypeVar("Arguments", bound=msgspec.Struct)


class Output(Value):
    """What a method that succeeded leaves in the data store, by name."""

    resources: Mapping[str, msgspec.Struct | Mapping[str, object]] = {}
    files: Mapping[str, bytes | Iterable[bytes]] = {}
    handles: tuple[Handle, ...] = ()
    """Which of what it wrote as it went are the step's results. By default, all."""


class Method(Value):
    arguments: Parameters
    invoke: Callable[[MethodCall, MethodContext], Output]
    description: str = ""
    kind: MethodKind = "action"
    awaits_supervision: bool = False
    """It has no effect before it has entered `context.supervising`."""


class Check(Value):
    scope: CheckScope
    failures: Callable[[MethodCall, MethodContext], list[str] | None]
    """None if it passes."""


class ModelType(Value):
    name: str
    methods: Mapping[str, Method]
    version: str = "2026.01.01.1"
    """In swamp's calendar form; stored with automatic definitions."""
    specs: Mapping[str, Spec] | None = None
    """What it may write. None allows any name, kept for ever."""
    global_arguments: Parameters | None = None
    checks: Mapping[str, Check] = {}
    reports: tuple[str, ...] = ()
    upgrade: Callable[[Model], Result[Document | None, str]] | None = None
    """Gives the globals of an older definition for this version, or None if they need no change."""
    warnings: tuple[str, ...] = ()

    def signature(self, method: str) -> Signature:
        return Signature(
            self.methods[method].arguments, self.global_arguments, self.specs, self.warnings
        )

    def upgraded(self, model: Model) -> Result[Model, str]:
        if model.is_new or self.upgrade is None:
            return Success(model)
        return self.upgrade(model).map(
            lambda values: model if values is None else model.upgraded_to(self.version, values)
        )


class ReportType(Value):
    scope: ReportScope
    labels: tuple[str, ...]
    execute: Callable[[Document, Console], tuple[str, object]]
    """From the facts of a call or a run, to Markdown and JSON."""


def method(
    arguments: type[Arguments],
    body: Callable[[Arguments, MethodContext], Output],
    *,
    description: str = "",
    kind: MethodKind = "action",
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
                raise CallFailed(f'The argument "{name}" {mismatch(name, given[name])}')
            given[name] = call.scripts[name]
        try:
            converted = msgspec.convert(given, arguments, strict=False)
        except msgspec.ValidationError as error:
            why = context.redactor("message").text(str(error))
            raise CallFailed(f"The arguments do not fit {call.method}: {why}") from None
        return body(converted, context)

    required = frozenset(name for name, field in fields.items() if field.required)
    parameters = Parameters(frozenset(fields), required, mismatch, _schema(arguments, scripts))
    return Method(parameters, invoke, description, kind)


def _schema(arguments: type, scripts: Iterable[str]) -> Document:
    try:
        (reference,), parts = msgspec.json.schema_components(
            [arguments], schema_hook=lambda _: {"title": "any"}
        )
    except TypeError:  # A field that JSON Schema cannot describe.
        return {}
    schema = parts[reference["$ref"].rpartition("/")[2]]
    properties = schema.get("properties", {}) | {name: {"type": "string"} for name in scripts}
    others = {name: part for name, part in parts.items() if name not in ("Script", "Hole")}
    return {**schema, "properties": properties} | ({"$defs": others} if len(others) > 1 else {})
