"""Model definitions: the files under `models/`, over the automatic ones of steps."""

from __future__ import annotations

import threading
from collections.abc import Callable

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.definition.model import (
    Model,
    automatic_model,
    parse_model,
)
from swamp_core.questions import ModelIndex
from swamp_core.results import is_successful, or_none
from swamp_core.values import Document
from swamp_core.world import valid_models
from swamp_shell.storage import AutomaticModels
from swamp_shell.store.arrivals import Arrivals
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import definition_bytes
from swamp_shell.store.layout import Layout
from swamp_shell.store.parsed_files import ParsedFiles


class ModelFiles:
    """Each file is read once. One that appears later is found when its model is first missed."""

    def __init__(
        self,
        layout: Layout,
        type_name: Callable[[str], str],
        automatic: AutomaticModels,
        parsed: ParsedFiles,
    ) -> None:
        self._parsed = parsed
        self._layout = layout
        self._type_name = type_name
        self._automatic = automatic
        self._lock = threading.RLock()
        self._folder = Arrivals(layout, layout.path("models"))
        self._has_looked = False
        self._filed: dict[str, Result[Model, str]] = {}
        self._homes: dict[str, str] = {}
        self._unreadable = self._folder.unreadable

    def index(self) -> ModelIndex:
        with self._lock:
            return dict(self._by_key())

    def filed(self) -> list[Model]:
        return valid_models(self.index())

    def problems(self) -> list[str]:
        """Of the files that `filed` leaves out."""
        invalid = (found.failure() for found in self._by_key().values() if not is_successful(found))
        return list(dict.fromkeys((*invalid, *self._unreadable, *self._automatic.problems())))

    def everything(self) -> list[Model]:
        """By name. An automatic definition gives way to a file."""
        by_name = {model.name: model for model in (*self._automatic.everything(), *self.filed())}
        return [by_name[name] for name in sorted(by_name)]

    def automatic_ones(self) -> list[Model]:
        return self._automatic.everything()

    def known(self, name_or_id: str) -> Result[Model | None, str]:
        """While a file cannot be read, it may be the model that is missed."""
        if name_or_id in self._by_key():
            return self._filed[name_or_id]
        if or_none(automatic := self._automatic.named(name_or_id)):
            return automatic
        self._read_filed_arrivals()
        if name_or_id in self._filed:
            return self._filed[name_or_id]
        problems = [*self._unreadable, *([] if is_successful(automatic) else [automatic.failure()])]
        missing = f'there is no model "{name_or_id}"; {"; ".join(problems)}'
        return Failure(missing) if problems else automatic

    def automatic(self, model_type: str, name: str) -> Result[Model, str]:
        """The stored definition, else the one that `store` would write."""
        model_type = self._type_name(model_type)
        found = self._automatic.find(model_type, name)
        return found.map(lambda stored: stored or automatic_model(model_type, name))

    def store(self, model: Model, type_version: str, own_globals: Document | None = None) -> Model:
        """Saves what a call changes in a definition. Its id may be a rival's, who was first."""
        if model.file:
            if model.is_upgraded:
                self._save_upgrade(model, model.file)
            return model
        new = replace(model, type_version=type_version, global_arguments=own_globals or {})
        stored = self._automatic.create(new)
        is_behind = model.is_upgraded and stored.type_version != type_version
        wanted = own_globals or (model if is_behind else stored).global_arguments
        if is_behind or wanted != stored.global_arguments:
            with self._lock:
                self._automatic.update(stored, type_version, wanted)
        return replace(model, id=stored.id)

    def _save_upgrade(self, model: Model, file: str) -> None:
        from swamp_shell.store.definition_edits import save_upgrade

        with self._lock:
            if (
                current := or_none(self._filed[model.id])
            ) and current.type_version != model.type_version:
                save_upgrade(self._layout.path(file), current, model)
                saved = Success(replace(model, is_upgraded=False))
                self._filed |= {model.id: saved, model.name: saved}

    def _by_key(self) -> dict[str, Result[Model, str]]:
        if not self._has_looked:
            self._read_filed_arrivals()
        return self._filed

    def _read_filed_arrivals(self) -> None:
        with self._lock:
            for path in self._folder.new_files():
                self._load_filed(self._layout.relative(path))
            self._has_looked = True

    def _load_filed(self, file: str) -> None:
        try:
            content = definition_bytes(self._layout.path(file))
            model, problems = parse_model(self._parsed.load(content, may_be_swamps=True), file)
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
