"""The automatic definitions of steps' models, in swamp's layout."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.definition.fields import UUID
from swamp_core.definition.model import Model, automatic_document, parse_model
from swamp_core.values import Document
from swamp_shell.store import files
from swamp_shell.store.arrivals import Arrivals
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import dump, load_stored
from swamp_shell.store.layout import Layout, segment


class AutomaticModelFiles:
    """An AutomaticModels. Each file is read once."""

    def __init__(self, layout: Layout, type_name: Callable[[str], str]) -> None:
        self._layout = layout
        self._type_name = type_name
        self._lock = threading.RLock()
        self._folder = Arrivals(layout, layout.automatic_definitions)
        self._by_key: dict[str, Model] = {}
        self._stored: dict[tuple[str, str], tuple[str, Model]] = {}
        self._searched_types: set[str] = set()
        self._types_with_a_folder: set[str] = set()

    def find(self, model_type: str, name: str) -> Result[Model | None, str]:
        if (model_type, name) not in self._stored:
            path = self._layout.automatic_definition(model_type, name)
            try:
                self._load(path)
            except FileNotFoundError:
                if model_type not in self._searched_types:
                    self._searched_types.add(model_type)
                    self._load_those_named_by_id(os.path.dirname(path))
            except (OSError, DocumentError) as error:
                return Failure(f"{self._layout.relative(path)} cannot be read: {error}")
        stored = self._stored.get((model_type, name))
        return Success(stored[1] if stored else None)

    def named(self, name_or_id: str) -> Result[Model | None, str]:
        if name_or_id not in self._by_key:
            self._read_arrivals(f"{segment(name_or_id)}.yaml")
        if name_or_id in self._by_key or not self.problems():
            return Success(self._by_key.get(name_or_id))
        return Failure("; ".join(self.problems()))

    def everything(self) -> list[Model]:
        self._read_arrivals()
        return [model for _, model in list(self._stored.values())]

    def problems(self) -> list[str]:
        return self._folder.unreadable

    def create(self, model: Model) -> Model:
        if (model.type, model.name) not in self._stored:
            path = self._layout.automatic_definition(model.type, model.name)
            if model.type not in self._types_with_a_folder:
                files.ensure_folder(os.path.dirname(path))
                self._types_with_a_folder.add(model.type)
            if files.create(path, dump(automatic_document(model))):
                self._remember(path, model)
            else:
                self._load(path)
        return self._stored[model.type, model.name][1]

    def update(self, model: Model, type_version: str, global_arguments: Document) -> None:
        path, _ = self._stored[model.type, model.name]
        changes = {"typeVersion": type_version, "globalArguments": global_arguments}
        files.replace(path, dump(_read_map(path) | changes))
        self._load(path)

    def _read_arrivals(self, expected_name: str | None = None) -> None:
        with self._lock:
            for path in self._folder.new_files(expected_name):
                try:
                    self._load(path)
                except (OSError, DocumentError) as error:
                    self.problems().append(f"{self._layout.relative(path)} cannot be read: {error}")

    def _load_those_named_by_id(self, folder: str) -> None:
        """swamp may name an automatic definition's file by its id."""
        if any(re.fullmatch(rf"{UUID}\.yaml", name) for name in files.names_in(folder)):
            self._read_arrivals()

    def _load(self, path: str) -> None:
        model, problems = parse_model(_read_map(path), "")
        if problems:
            raise DocumentError(str(problems[0]))
        self._remember(path, replace(model, type=self._type_name(model.type), file=None))

    def _remember(self, path: str, model: Model) -> None:
        with self._lock:
            self._folder.seen.add(path)
            self._stored[model.type, model.name] = path, model
            self._by_key[model.id] = self._by_key[model.name] = model


def _read_map(path: str) -> dict[str, object]:
    document = load_stored(files.read_bytes(path))
    if not isinstance(document, dict):
        raise DocumentError("is not a map of keys")
    return document
