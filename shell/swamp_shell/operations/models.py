"""`model create`, `get` and `search`, and `model type describe` and `search`."""

from __future__ import annotations

import os
import uuid
from functools import partial

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.advice.command import Advice
from swamp_core.definition.model import Model
from swamp_core.definition.output import Spec
from swamp_core.refusals import BadRequest, Refusal
from swamp_core.results import or_none
from swamp_core.secrecy.sensitive import with_sensitive_masked
from swamp_core.validation.new_model import new_globals
from swamp_core.values import Document
from swamp_shell.methods.model_type import ModelType
from swamp_shell.operations.request import Caller, Reply, Request, refused
from swamp_shell.store import files
from swamp_shell.store.layout import segment, type_path
from swamp_shell.workspace import Workspace

Answer = Result[Reply[Document], Refusal]


def find_model(workspace: Workspace, name: str) -> Result[Model, Refusal]:
    return refused(workspace.decide(lambda world: world.model(name)), "model_not_found")


def _find_type(workspace: Workspace, name: str) -> Result[ModelType, Refusal]:
    return refused(workspace.types.extended(name), "model_type_not_found")


class CreateModel(Request[Reply[Document]]):
    type: str
    name: str
    global_arguments: Document = {}

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        if segment(self.name) != self.name:
            return Failure(BadRequest(f'"{self.name}" cannot be the name of a file.'))
        if any(model.name == self.name for model in workspace.model_files.everything()):
            return Failure(BadRequest(f'The model "{self.name}" exists already.', "exists"))
        return Result.do(
            reply
            for found in _find_type(workspace, self.type)
            for values in refused(
                workspace.decide(
                    partial(new_globals, self.global_arguments, found.name, found.global_arguments)
                ),
                "invalid_definition",
            )
            for reply in self._write(workspace, found, values)
        )

    def _write(self, workspace: Workspace, model_type: ModelType, values: Document) -> Answer:
        from swamp_shell.store.yaml_writer import block_yaml

        file = f"models/{type_path(model_type.name)}/{self.name}.yaml"
        head = {"id": str(uuid.uuid4()), "name": self.name}
        document = {"type": model_type.name, "typeVersion": model_type.version, **head}
        rest = {"version": 1, "tags": {}, "globalArguments": values, "methods": {}}
        os.makedirs(os.path.dirname(path := workspace.layout.path(file)), exist_ok=True)
        if not files.create(path, block_yaml(document | rest).encode(), mode=files.DEFINITION_MODE):
            return Failure(BadRequest(f"{file} exists already.", "exists"))
        return Success(Reply({**head, "type": model_type.name, "path": file, **_about(model_type)}))


class GetModel(Request[Reply[Document]]):
    name: str

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def described(model: Model, model_type: ModelType) -> Reply[Document]:
            about, shared = _about(model_type), model_type.global_arguments
            # An older name of a sensitive global is known to be so only once it is upgraded.
            values = (or_none(model_type.upgraded(model)) or model).global_arguments
            return Reply(
                {
                    **model.identity,
                    "type": model.type,
                    "globalArguments": with_sensitive_masked(
                        shared.schema if shared else {}, values
                    ),
                    "typeVersion": about["version"],
                    **(
                        {"globalArgumentsSchema": shared.schema} if shared and shared.schema else {}
                    ),
                    "methods": about["methods"],
                }
            )

        return Result.do(
            described(model, model_type)
            for model in find_model(workspace, self.name)
            for model_type in _find_type(workspace, model.type)
        )


class SearchModels(Request[Reply[Document]]):
    query: str = ""

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        results = [
            {"id": model.id, "name": model.name, "type": model.type}
            for model in sorted(workspace.model_files.filed(), key=lambda model: model.name)
            if self.query.casefold() in f"{model.name}\n{model.type}".casefold()
            or self.query == model.id
        ]
        left_out = (Advice(f"Left out {each}") for each in workspace.model_files.problems())
        return Success(Reply({"query": self.query, "results": results}, tuple(left_out)))


class DescribeType(Request[Reply[Document]]):
    type: str
    compact: bool = False

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        def described(model_type: ModelType) -> Reply[Document]:
            resources_first = sorted(
                (model_type.specs or {}).items(), key=lambda each: each[1].kind != "resource"
            )
            specs = [_about_spec(name, spec) for name, spec in resources_first]
            document = {
                "type": _spellings(model_type.name),
                **_about(model_type),
                "dataOutputSpecs": specs,
            }
            if self.compact:
                document["dataOutputSpecs"] = list(model_type.specs or ())
            return Reply(
                _compact(document) if self.compact else document,
                tuple(map(Advice, model_type.warnings)),
            )

        return _find_type(workspace, self.type).map(described)


class SearchTypes(Request[Reply[Document]]):
    query: str = ""

    def perform(self, workspace: Workspace, caller: Caller) -> Answer:
        names = (name for name in workspace.types.names() if self.query.lower() in name.lower())
        document = {"query": self.query, "results": list(map(_spellings, names))}
        return Success(Reply(document, tuple(map(Advice, workspace.types.extensions.problems()))))


def _spellings(name: str) -> Document:
    return {"raw": name, "normalized": name}


def _about(model_type: ModelType) -> Document:
    shared = model_type.global_arguments
    methods = [
        {"name": name, "description": method.description, "arguments": method.arguments.schema}
        for name, method in model_type.methods.items()
    ]
    schema = {"globalArguments": shared.schema} if shared and shared.schema else {}
    return {"version": model_type.version, **schema, "methods": methods}


def _about_spec(name: str, spec: Spec) -> Document:
    kept = {"lifetime": spec.lifetime, "garbageCollection": spec.garbage_collection}
    return {"specName": name, "kind": spec.kind, **msgspec.to_builtins(spec), **kept}


def _compact(document: Document) -> Document:
    """Without the keys that only a validator needs."""

    def compact(value: object) -> object:
        if isinstance(value, dict):
            return _compact(value)
        return list(map(compact, value)) if isinstance(value, list) else value

    noise = ("$schema", "additionalProperties")
    return {key: compact(value) for key, value in document.items() if key not in noise}
