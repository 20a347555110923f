"""Model definitions: the files under `models/`, and the automatic ones of steps."""

import os
from collections.abc import Iterator
from functools import cached_property

from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core.definition.model import Model, automatic_model, parse_model
from swamp_core.results import or_none
from swamp_core.values import did_you_mean
from swamp_shell.store import files
from swamp_shell.store.documents import DocumentError, dump, load_stored, read_definition
from swamp_shell.store.layout import Layout
from swamp_shell.store.workflow_files import is_definition_file


class ModelFiles:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._unreadable: list[str] = []
        self._stored: dict[tuple[str, str], Model] = {}
        self._stored_by_name: dict[str, Model] = {}

    def filed(self) -> list[Model]:
        valid = filter(None, map(or_none, self._filed.values()))
        return list({model.file: model for model in valid}.values())

    def names(self) -> list[str]:
        known = (*self.filed(), *self._automatic.values(), *self._stored.values())
        return sorted({model.name for model in known})

    def find(self, name_or_id: str) -> Result[Model, str]:
        if name_or_id in self._filed:
            return self._filed[name_or_id]
        if model := self._stored_by_name.get(name_or_id) or self._automatic.get(name_or_id):
            return Success(model)
        hint = did_you_mean(name_or_id, (model.name for model in self.filed()))
        unreadable = "".join(f"; {problem}" for problem in self._unreadable)
        return Failure(f'there is no model "{name_or_id}"{hint}{unreadable}')

    def is_known(self, name_or_id: str) -> bool:
        return any(
            name_or_id in known for known in (self._filed, self._stored_by_name, self._automatic)
        )

    def filed_as(self, model_type: str, name: str) -> Result[Model | None, str]:
        found = self._filed.get(name)
        if found is None:
            return Success(None)
        if is_successful(found) and (model := found.unwrap()).type != model_type:
            return Failure(
                f'the model "{name}" is a {model.type} ({model.file}), not a {model_type}'
            )
        return found

    def automatic(self, model_type: str, name: str) -> Result[Model, str]:
        """The stored definition, else the one that `store` would write."""
        if model := self._stored.get((model_type, name)):
            return Success(model)
        path = self._layout.automatic_definition(model_type, name)
        try:
            return Success(self._remember(_read_automatic(path)))
        except FileNotFoundError:
            return Success(automatic_model(model_type, name))
        except (OSError, DocumentError) as error:
            return Failure(f"{self._layout.relative(path)} cannot be read: {error}")

    def store(self, model: Model, type_version: str) -> Model:
        """The definition that is on disk afterwards, which a rival may have written first."""
        if model.file or (model.type, model.name) in self._stored:
            return model
        path = self._layout.automatic_definition(model.type, model.name)
        head = {"type": model.type, "typeVersion": type_version, "id": model.id, "name": model.name}
        content = dump({**head, "version": 1, "tags": {}, "globalArguments": {}, "methods": {}})
        os.makedirs(os.path.dirname(path), exist_ok=True)
        is_ours = files.create(path, content)
        return self._remember(model if is_ours else _read_automatic(path))

    def _remember(self, model: Model) -> Model:
        self._stored[model.type, model.name] = self._stored_by_name[model.name] = model
        return model

    @cached_property
    def _filed(self) -> dict[str, Result[Model, str]]:
        by_key: dict[str, Result[Model, str]] = {}
        homes: dict[str, str] = {}
        for path in _definition_files(self._layout.path("models")):
            file = self._layout.relative(path)
            try:
                model, problems = parse_model(read_definition(path), file)
            except DocumentError as error:
                self._unreadable.append(f"{file} cannot be read: {error}")
                continue
            for key in dict.fromkeys((model.id, model.name)):
                errors = [str(problem) for problem in problems]
                if key in homes:
                    errors.append(f'both {homes[key]} and {file} define the model "{key}"')
                by_key[key] = Failure("; ".join(errors)) if errors else Success(model)
                homes[key] = file
        return by_key

    @cached_property
    def _automatic(self) -> dict[str, Model]:
        by_key: dict[str, Model] = {}
        for path in _definition_files(self._layout.automatic_definitions):
            try:
                model = _read_automatic(path)
            except (OSError, DocumentError) as error:
                self._unreadable.append(f"{self._layout.relative(path)} cannot be read: {error}")
            else:
                by_key[model.id] = by_key[model.name] = model
        return by_key


def _definition_files(folder: str) -> Iterator[str]:
    for parent, _, names in sorted(os.walk(folder)):
        yield from (f"{parent}/{name}" for name in sorted(names) if is_definition_file(name))


def _read_automatic(path: str) -> Model:
    """Only its identity is used: a step says the rest each time."""
    model, problems = parse_model(load_stored(files.read_bytes(path)), "")
    if problems:
        raise DocumentError(str(problems[0]))
    return Model(model.type, model.id, model.name)
