"""Running a module's method, check, upgrade or report in a host."""

from __future__ import annotations

from contextlib import closing

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.definition.model import Model
from swamp_core.definition.signature import parameters_of
from swamp_core.execution.signals import MethodCall
from swamp_core.run.tries import StepTry
from swamp_core.schemas import coerce
from swamp_core.validation.arguments import literal_secrets
from swamp_core.values import Document, Value
from swamp_shell.methods.context import (
    CallFailed,
    Console,
    EngineFault,
    MethodContext,
    MethodFailed,
    MethodNeverStarted,
)
from swamp_shell.methods.model_type import ModelType, Output
from swamp_shell.typescript.cache import Cache
from swamp_shell.typescript.context_calls import MethodCalls, ReadingCalls
from swamp_shell.typescript.exports import TypeExport, version_order
from swamp_shell.typescript.modules import Module, Modules
from swamp_shell.typescript.pool import DenoHosts
from swamp_shell.workspace import Workspace


class ModulePart(Value):
    """A method or a check, and where it is."""

    name: str
    module: Module
    exported: str
    """`model` or `extension`."""
    base: Module | None
    """The module that defines the type, unless Python does."""


class Calls:
    def __init__(
        self, workspace: Workspace, hosts: DenoHosts, modules: Modules, cache: Cache
    ) -> None:
        self._workspace = workspace
        self._hosts = hosts
        self._modules = modules
        self._cache = cache
        self._upgraded: dict[str, Document] = {}

    def method(self, member: ModulePart, call: MethodCall, context: MethodContext) -> Output:
        model_type = self._type_of(call)
        with closing(
            MethodCalls(self._workspace, context, member.module.source, model_type)
        ) as calls:
            request = {"type": "method", **self._about(member, call, model_type, context.step)}
            returned = self._exchange(request, context, calls, member.module, member.base)
        try:
            listed = msgspec.convert(returned, list[tuple[str, int]])
            return Output(handles=tuple(calls.handles[each] for each in listed))
        except (msgspec.ValidationError, KeyError):
            why = "holds something that is no handle of this call: is an await missing?"
            raise CallFailed(f"The dataHandles of {call.method} {why}") from None

    def check(
        self, member: ModulePart, call: MethodCall, context: MethodContext
    ) -> list[str] | None:
        request = {"type": "check", **self._about(member, call, self._type_of(call), context.step)}
        calls = ReadingCalls(self._workspace, context, member.module.source)
        try:
            errors = self._exchange(request, context, calls, member.module, member.base)
        except MethodFailed as error:
            return [str(error)]
        return [str(error) for error in errors] if isinstance(errors, list) else None

    def report(self, module: Module, facts: Document, console: Console) -> tuple[str, object]:
        facts = {**facts, "repoDir": self._workspace.layout.root}
        request = {"type": "report", "module": module.url, "exported": "report", "facts": facts}
        result = self._exchange(
            request, console, ReadingCalls(self._workspace, console, module.source), module
        )
        try:
            return msgspec.convert(result, tuple[str, object])
        except msgspec.ValidationError:
            raise CallFailed("Its markdown must be text") from None

    def upgrade(
        self, module: Module, exported: TypeExport, model: Model
    ) -> Result[Document | None, str]:
        """Remembered, so that `validate` need not start Deno for it; but never with a secret."""
        current = version_order(model.type_version)
        if not (versions := [each for each in exported.upgrades if version_order(each) > current]):
            return Success(None)
        request = {
            "type": "upgrade",
            "module": module.url,
            "versions": versions,
            "globals": model.global_arguments,
        }
        key = msgspec.json.encode([request, module.loaded.stamps]).decode()
        if key not in self._upgraded:
            if (upgraded := self._cache.read(key, dict[str, object])) is None:
                try:
                    upgraded = msgspec.convert(
                        self._modules.ask(module.imports, request), dict[str, object]
                    )
                except (CallFailed, msgspec.ValidationError) as error:
                    return Failure(f'The model "{model.name}" could not be upgraded: {error}')
                if not literal_secrets(upgraded, parameters_of(exported.global_arguments)):
                    self._cache.write(key, upgraded)
            self._upgraded[key] = {
                name: _as_written(value, model.global_arguments.get(name))
                for name, value in upgraded.items()
            }
        return Success(self._upgraded[key])

    def _type_of(self, call: MethodCall) -> ModelType:
        return self._workspace.types.extended(call.model.type).unwrap()

    def _about(
        self, member: ModulePart, call: MethodCall, model_type: ModelType, step: StepTry | None
    ) -> Document:
        model, shared = call.model, model_type.global_arguments
        parameters = model_type.methods[call.method].arguments
        absent = (
            shared.names.difference(call.global_arguments, call.unresolved_globals)
            if shared
            else ()
        )
        return {
            "module": member.module.url,
            "exported": member.exported,
            "name": member.name,
            "base": member.base and member.base.url,
            "globals": coerce(shared.schema if shared else {}, call.global_arguments, deeply=False),
            "unresolved": call.unresolved_globals,
            "arguments": coerce(parameters.schema, call.arguments, deeply=False),
            "inherited": sorted(filter(parameters.takes_global, absent)),
            "facts": {
                "definition": model.identity,
                "modelType": model.type,
                "modelId": model.id,
                "methodName": call.method,
                "step": step,
                "repoDir": self._workspace.layout.root,
            },
        }

    def _exchange(
        self, request: Document, console: Console, calls: ReadingCalls, *modules: Module | None
    ) -> object:
        def while_waiting() -> None:
            if console.is_stopping:
                raise MethodNeverStarted

        imports = {edge: to for module in modules if module for edge, to in module.imports.items()}
        try:
            with (
                self._hosts.lent(imports, while_waiting, is_step=True) as host,
                console.supervising(host.pid),
            ):
                done = host.exchange(request, console.write, calls.serve, lambda: None)
        except OSError as error:
            raise EngineFault(error) from None
        if done.error is None:
            return done.value
        for frame in self._modules.own_frames(done):
            console.log(frame, "error")
        raise MethodFailed(done.error)


def _as_written(value: object, before: object) -> object:
    """JavaScript has only doubles, so a number that it left alone may come back spelt otherwise."""
    if isinstance(value, dict) and isinstance(before, dict):
        return {key: _as_written(item, before.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(before, list) and len(value) == len(before):
        return list(map(_as_written, value, before))
    are_numbers = {type(value), type(before)} <= {int, float}
    return before if are_numbers and float(str(value)) == float(str(before)) else value
