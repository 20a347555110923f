"""The members of swamp's context that reach Python, each answered through our own context."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import msgspec

from swamp_core import limits
from swamp_core.cel.conversions import to_json
from swamp_core.cel.values import NoValue
from swamp_core.data import writes
from swamp_core.data.stored import DataKey
from swamp_core.definition.fields import UUID
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override
from swamp_core.evaluation.data_functions import look_up, versions_of
from swamp_core.evaluation.records import or_fatal, record
from swamp_core.results import is_successful
from swamp_core.values import Document, Value, as_text
from swamp_core.world import World
from swamp_shell.data.reads import newest
from swamp_shell.methods.context import (
    CallFailed,
    Console,
    EngineFault,
    Handle,
    LogLevel,
    MethodContext,
    MethodFailed,
    MethodStopped,
)
from swamp_shell.methods.model_type import ModelType
from swamp_shell.storage import DataUnreadable
from swamp_shell.typescript.sources import Source
from swamp_shell.workspace import Workspace


class _Options(Value):
    tags: dict[str, str | int | float | bool] = {}
    lifetime: str | None = None
    garbage_collection: int | str | None = None
    content_type: str | None = None
    streaming: bool | None = None

    def as_override(self, spec: str) -> Override:
        tags = {name: as_text(value) for name, value in self.tags.items()}
        return Override(
            spec,
            self.lifetime,
            self.garbage_collection,
            tags,
            content_type=self.content_type,
            streaming=self.streaming,
        )


class _NestedCall(Value):
    definition: str
    method: str
    arguments: Document = {}


class _Call(Value):
    """The fields of all the calls, of which each uses a few."""

    type: str
    name: str = ""
    spec: str | None = None
    version: int | None = None
    data: object = None
    options: _Options | None = None
    path: str = ""
    level: LogLevel = "info"
    line: str = ""
    model: str = ""
    model_type: str = ""
    model_id: str = ""
    predicate: str = ""
    select: str | None = None
    call: _NestedCall | None = None


class ReadingCalls:
    """Those of a check or a report."""

    def __init__(self, workspace: Workspace, console: Console, source: Source) -> None:
        self._workspace = workspace
        self._console = console
        self._source = source

    def serve(self, message: Document) -> Document:
        """An error is thrown in the module, which may catch it. Our own faults are kept apart."""
        try:
            return {"value": self._answer(msgspec.convert(message, _Call))}
        except msgspec.ValidationError as error:
            return {"error": f"The arguments of {message['type']} are not valid: {error}"}
        except (MethodFailed, DataUnreadable) as error:
            return {"error": str(error)}
        except (EngineFault, MethodStopped):
            return {"error": "The run is stopping"}

    def _answer(self, call: _Call) -> object:
        data = self._workspace.data
        match call.type:
            case "log":
                self._console.log(call.line, call.level)
                return None
            case "extensionFile":
                return self._extension_file(call.path)
            case "getContent":
                found = data.find(DataKey(*self._owner(call), call.name), call.version)
                return found and data.content(found.key, found.number)
            case "listVersions":
                return data.versions(DataKey(*self._owner(call), call.name))
            case "findAllForModel":
                return [each.metadata for each in newest(data, data.keys(*self._owner(call)))]
            case "findAllGlobal":
                return [
                    {
                        "data": each.metadata,
                        "modelType": each.key.model_type,
                        "modelId": each.key.model_id,
                    }
                    for each in newest(data, data.all_keys())
                ]
            case "findByNameGlobal":
                model = self._model(call.name)
                return model and {"type": model.type, "definition": _definition(model)}
            case "readModelData":
                return self._plain(partial(_records, call.model, call.spec))
            case "queryData":
                arguments = [call.predicate, *filter(None, [call.select])]
                return self._plain(partial(look_up, "data.query", arguments))
            case _:
                raise CallFailed(f"{call.type} works only while its method runs")

    def _owner(self, call: _Call) -> tuple[str, str]:
        """The id may be a model's name."""
        model_type = self._workspace.types.type_name(call.model_type)
        named = None if re.fullmatch(UUID, call.model_id) else self._model(call.model_id)
        return model_type, named.id if named else call.model_id

    def _model(self, name: str) -> Model | None:
        found = self._workspace.model_files.known(name)
        if not is_successful(found):
            raise CallFailed(found.failure())
        return found.unwrap()

    def _plain(self, read: Callable[[World], object]) -> object:
        if isinstance(plain := self._workspace.decide(lambda world: to_json(read(world))), NoValue):
            raise CallFailed(plain.reason)
        return plain

    def _extension_file(self, relative: str) -> str:
        if (folder := self._source.files_folder()) is None:
            raise CallFailed("extensionFile needs a manifest.yaml in a folder above the module")
        path = os.path.normpath(os.path.join(folder, relative))
        if not path.startswith(f"{folder}/"):
            raise CallFailed(f'extensionFile takes a path inside the extension, not "{relative}"')
        return path


class MethodCalls(ReadingCalls):
    """Close it, to remove the files that writers were filling."""

    def __init__(
        self, workspace: Workspace, context: MethodContext, source: Source, model_type: ModelType
    ) -> None:
        super().__init__(workspace, context, source)
        self._context = context
        self._specs = model_type.specs
        self._writers: dict[str, _Call] = {}
        self._cleanup = ExitStack()
        self._folder: str | None = None
        self.handles: dict[tuple[object, object], Handle] = {}

    def close(self) -> None:
        self._cleanup.close()

    def _answer(self, call: _Call) -> object:
        context = self._context
        match call.type:
            case "writeResource":
                return self._handed_out(
                    context.write_resource(call.spec or "", call.name, call.data, _asked(call))
                )
            case "readResource":
                return context.read_resource(call.name, call.version)
            case "deleteResource":
                context.delete_resource(call.name)
                return None
            case "openFile":
                return self._open_file(call)
            case "storeFile":
                return self._store_file(call.path)
            case "runModel" if call.call:
                return self._run_model(call.call)
            case _:
                return super()._answer(call)

    def _open_file(self, call: _Call) -> str:
        if not is_successful(found := writes.find_spec(self._specs, "file", call.spec or "")):
            raise CallFailed(found.failure())
        if why := writes.name_problem(call.name):
            raise CallFailed(why)
        self._folder = self._folder or self._cleanup.enter_context(tempfile.TemporaryDirectory())
        descriptor, path = tempfile.mkstemp(dir=self._folder)
        os.close(descriptor)
        self._writers[path] = call
        return path

    def _store_file(self, path: str) -> Document:
        if (opened := self._writers.pop(path, None)) is None:
            raise CallFailed("A file writer stores one version: create another for the next")
        with open(path, "rb") as file:
            chunks = iter(partial(file.read, limits.MIB), b"")
            handle = self._context.write_file(
                opened.spec or "", opened.name, chunks, _asked(opened)
            )
        os.unlink(path)
        return self._handed_out(handle)

    def _run_model(self, nested: _NestedCall) -> Document:
        try:
            handles = self._context.run_method(nested.definition, nested.method, nested.arguments)
        except MethodFailed as error:
            return {"ok": False, "error": {"message": str(error)}}
        return {"ok": True, "resources": [self._handed_out(handle) for handle in handles]}

    def _handed_out(self, handle: Handle) -> Document:
        self.handles[handle.stored.metadata.name, handle.stored.number] = handle
        return handle.described()


def _asked(call: _Call) -> Override | None:
    return call.options.as_override(call.spec or "") if call.options else None


def _definition(model: Model) -> Document:
    return {**model.identity, "globalArguments": model.global_arguments, "methods": model.methods}


def _records(model: str, spec: str | None, world: World) -> object:
    if isinstance(versions := or_fatal(versions_of(model, "current", world)), NoValue):
        return versions
    return [
        record(each, world)
        for each in versions
        if each.metadata.spec == spec or (spec is None and each.metadata.kind != "report")
    ]
