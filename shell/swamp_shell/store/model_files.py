"""Model definitions: the files under `models/`, and the automatic ones of steps."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.definition.fields import UUID
from swamp_core.definition.model import (
    Model,
    automatic_model,
    parse_model,
)
from swamp_core.questions import ModelIndex
from swamp_core.results import is_successful, or_none
from swamp_core.values import Document
from swamp_core.world import valid_models
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import dump, load_stored, read_definition
from swamp_shell.store.layout import Layout, segment
from swamp_shell.store.workflow_files import is_definition

# A folder is listed again whenever a model is missed; but a large one only once a second.
_FEW_FILES = 200


class ModelFiles:
    """Each file is read once. One that appears later is found when its model is first missed."""

    def __init__(self, layout: Layout, type_name: Callable[[str], str]) -> None:
        self._layout = layout
        self._type_name = type_name
        self._lock = threading.RLock()
        self._folder = _Arrivals(layout.path("models"), self._note_unlistable)
        self._automatic_folder = _Arrivals(layout.automatic_definitions, self._note_unlistable)
        self._filed: dict[str, Result[Model, str]] = {}
        self._homes: dict[str, str] = {}
        self._automatic: dict[str, Model] = {}
        self._stored: dict[tuple[str, str], tuple[str, Model]] = {}
        self._searched_types: set[str] = set()
        self._unreadable: list[str] = []

    def index(self) -> ModelIndex:
        with self._lock:
            return dict(self._by_key())

    def filed(self) -> list[Model]:
        return valid_models(self.index())

    def problems(self) -> list[str]:
        """Of the files that `filed` leaves out."""
        invalid = (found.failure() for found in self._by_key().values() if not is_successful(found))
        return list(dict.fromkeys((*invalid, *self._unreadable)))

    def everything(self) -> list[Model]:
        """By name. An automatic definition gives way to a file."""
        self._read_automatic_arrivals()
        by_name = {model.name: model for model in (*self._automatic.values(), *self.filed())}
        return [by_name[name] for name in sorted(by_name)]

    def known(self, name_or_id: str) -> Result[Model | None, str]:
        """While a file cannot be read, it may be the model that is missed."""
        if name_or_id not in self._by_key() and name_or_id not in self._automatic:
            self._read_filed_arrivals()
            self._read_automatic_arrivals(f"{segment(name_or_id)}.yaml")
        if name_or_id in self._filed:
            return self._filed[name_or_id]
        if name_or_id in self._automatic or not self._unreadable:
            return Success(self._automatic.get(name_or_id))
        return Failure(f'there is no model "{name_or_id}"; {"; ".join(self._unreadable)}')

    def automatic(self, model_type: str, name: str) -> Result[Model, str]:
        """The stored definition, else the one that `store` would write."""
        model_type = self._type_name(model_type)
        path = self._layout.automatic_definition(model_type, name)
        if (model_type, name) not in self._stored:
            try:
                self._load_automatic(path)
            except FileNotFoundError:
                self._load_those_named_by_id(os.path.dirname(path))
            except (OSError, DocumentError) as error:
                return Failure(f"{self._layout.relative(path)} cannot be read: {error}")
        stored = self._stored.get((model_type, name))
        return Success(stored[1] if stored else automatic_model(model_type, name))

    def store(self, model: Model, type_version: str, own_globals: Document | None = None) -> Model:
        """Saves what a call changes in a definition. Its id may be a rival's, who was first."""
        if model.file:
            if model.is_upgraded:
                self._save_upgrade(model, model.file)
            return model
        if (model.type, model.name) not in self._stored:
            self._create_automatic(model, type_version, own_globals or {})
        with self._lock:
            path, stored = self._stored[model.type, model.name]
            is_behind = model.is_upgraded and stored.type_version != type_version
            wanted = own_globals or (model if is_behind else stored).global_arguments
            if is_behind or wanted != stored.global_arguments:
                document = _read_map(path) | {
                    "typeVersion": type_version,
                    "globalArguments": wanted,
                }
                files.replace(path, dump(document))
                self._load_automatic(path)
        return replace(model, id=stored.id)

    def _create_automatic(self, model: Model, type_version: str, own_globals: Document) -> None:
        path = self._layout.automatic_definition(model.type, model.name)
        head = {"type": model.type, "typeVersion": type_version, "id": model.id, "name": model.name}
        rest = {"version": 1, "tags": {}, "globalArguments": own_globals, "methods": {}}
        files.ensure_folder(os.path.dirname(path))
        if files.create(path, dump(head | rest)):
            self._remember(
                path, replace(model, type_version=type_version, global_arguments=own_globals)
            )
        else:
            self._load_automatic(path)

    def _save_upgrade(self, model: Model, file: str) -> None:
        from swamp_shell.store.definition_edits import save_upgrade

        with self._lock:
            if (
                current := or_none(self._filed[model.id])
            ) and current.type_version != model.type_version:
                save_upgrade(self._layout.path(file), current, model)
                saved = Success(replace(model, is_upgraded=False))
                self._filed |= {model.id: saved, model.name: saved}

    def _note_unlistable(self, error: OSError) -> None:
        problem = f"{self._layout.relative(error.filename)} cannot be read: {error.strerror}"
        if not isinstance(error, FileNotFoundError) and problem not in self._unreadable:
            self._unreadable.append(problem)

    def _by_key(self) -> dict[str, Result[Model, str]]:
        if not self._folder.has_looked:
            self._read_filed_arrivals()
        return self._filed

    def _read_filed_arrivals(self) -> None:
        with self._lock:
            for path in self._folder.new_files():
                self._load_filed(self._layout.relative(path))
            self._folder.has_looked = True

    def _load_filed(self, file: str) -> None:
        try:
            model, problems = parse_model(
                read_definition(self._layout.path(file), may_be_swamps=True), file
            )
        except DocumentError as error:
            self._unreadable.append(f"{file} cannot be read: {error}")
            return
        if not model.name:
            self._unreadable.append(str(problems[0]))
            return
        model = replace(model, type=self._type_name(model.type))
        for key in dict.fromkeys((model.id, model.name)):
            errors = [str(problem) for problem in problems]
            if key in self._homes:
                errors.append(f'both {self._homes[key]} and {file} define the model "{key}"')
            self._filed[key] = Failure("; ".join(errors)) if errors else Success(model)
            self._homes[key] = file

    def _read_automatic_arrivals(self, expected_name: str | None = None) -> None:
        with self._lock:
            for path in self._automatic_folder.new_files(expected_name):
                try:
                    self._load_automatic(path)
                except (OSError, DocumentError) as error:
                    self._unreadable.append(
                        f"{self._layout.relative(path)} cannot be read: {error}"
                    )

    def _load_those_named_by_id(self, folder: str) -> None:
        """swamp may name an automatic definition's file by its id."""
        if folder not in self._searched_types:
            self._searched_types.add(folder)
            if any(re.fullmatch(rf"{UUID}\.yaml", name) for name in files.names_in(folder)):
                self._read_automatic_arrivals()

    def _load_automatic(self, path: str) -> None:
        model, problems = parse_model(_read_map(path), "")
        if problems:
            raise DocumentError(str(problems[0]))
        self._remember(path, replace(model, type=self._type_name(model.type), file=None))

    def _remember(self, path: str, model: Model) -> None:
        with self._lock:
            self._automatic_folder.seen.add(path)
            self._stored[model.type, model.name] = path, model
            self._automatic[model.id] = self._automatic[model.name] = model


class _Arrivals:
    """The definition files under a folder, each given once."""

    def __init__(self, folder: str, on_error: Callable[[OSError], None]) -> None:
        self._on_error = on_error
        self._folder = folder
        self._folders: set[str] = set()
        self._next_listing = 0.0
        self.seen: set[str] = set()
        self.has_looked = False

    def new_files(self, expected_name: str | None = None) -> Iterator[str]:
        """A file of the expected name is looked for even when no listing is due."""
        paths = [f"{folder}/{expected_name}" for folder in self._folders if expected_name]
        if len(self.seen) < _FEW_FILES or time.monotonic() > self._next_listing:
            paths = list(files.under(self._folder, self._on_error))
            self._folders = {path.rpartition("/")[0] for path in paths}
            self._next_listing = time.monotonic() + 1
        for path in paths:
            if path not in self.seen and is_definition(path):
                self.seen.add(path)
                yield path


def _read_map(path: str) -> dict[str, object]:
    document = load_stored(files.read_bytes(path))
    if not isinstance(document, dict):
        raise DocumentError("is not a map of keys")
    return document
