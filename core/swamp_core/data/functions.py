"""`data.*`, `file.contents`, `vault.get` and `model.<name>`. Absent data is null."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from returns.pipeline import is_successful

from swamp_core.cel.values import ABSENT, LazyMap, NoValue, not_for, whole
from swamp_core.data.query import parse_query, rows
from swamp_core.data.records import file_record, readable, record, secret, text_of
from swamp_core.data.stored import DataKey, Version, current_versions, newest
from swamp_core.data.writes import varied_name
from swamp_core.definition.model import Model
from swamp_core.errors import DataUnreadable
from swamp_core.values import Document
from swamp_core.world import World


class DataFunctions:
    def __init__(self, world: World) -> None:
        self._world = world
        self._data = world.data

    def call(self, function: str, arguments: Sequence[object]) -> object:
        return readable(lambda: self._dispatch(function, arguments))

    def _dispatch(self, function: str, arguments: Sequence[object]) -> object:
        match function, arguments:
            case "data.latest" | "data.version" | "data.listVersions", [
                m,
                str(name),
                list(vary),
                *n,
            ]:
                return self._dispatch(function, [m, varied_name(name, vary), *n])
            case "data.latest", [str(model), str(name)]:
                return self._one(model, name, None)
            case "data.version", [str(model), str(name), number] if whole(number) is not None:
                return self._one(model, name, whole(number))
            case "data.listVersions", [str(model), str(name)]:
                return [n for key in self._keys(model, name) for n in self._data.versions(key)]
            case "data.findBySpec", [str(model), str(spec)]:
                return self._tagged(self._keys(model), "specName", spec)
            case "data.findByTag", [str(tag), str(value)]:
                return self._tagged(self._data.all_keys(), tag, value)
            case "data.query", [str(predicate)]:
                return self._query(predicate, None)
            case "data.query", [str(predicate), str(select)]:
                return self._query(predicate, select)
            case "file.contents", [str(model), str(spec)]:
                found = (
                    v for v in newest(self._data, self._keys(model)) if v.metadata.spec == spec
                )
                return next((text_of(version, self._world) for version in found), None)
            case "vault.get", [str(vault), str(key)]:
                return secret(self._world, vault, key)
            case "model", [str(name)]:
                return self._about(known) if (known := self._model(name)) else ABSENT
            case _:
                return not_for(function, *arguments)

    def _model(self, name_or_id: str) -> Model | None:
        found = self._world.catalog.known_model(name_or_id)
        if not is_successful(found):
            raise DataUnreadable(found.failure())
        return found.unwrap()

    def _keys(self, model_name: str, name: str | None = None) -> list[DataKey]:
        if (model := self._model(model_name)) is None:
            return []
        if name is None:
            return self._data.keys(model.type, model.id)
        return [DataKey(model.type, model.id, name)]

    def _one(self, model: str, name: str, number: int | None) -> object:
        found = (self._data.find(key, number) for key in self._keys(model, name))
        return next((record(version, self._world) for version in found if version), None)

    def _tagged(self, keys: Iterable[DataKey], tag: str, value: str) -> list[LazyMap]:
        return [
            record(version, self._world)
            for key in keys
            for version in current_versions(self._data, key)
            if version.metadata.tags.get(tag) == value
        ]

    def _query(self, predicate: str, select: str | None) -> object:
        query = parse_query(predicate, select)
        if not is_successful(query):
            return NoValue(self._world.secrets.redactor("message").text(query.failure()))
        found = []
        for row in rows(query.unwrap(), self._world):
            if isinstance(row, NoValue):
                return row
            found.append(row)
        return found

    def _about(self, model: Model) -> LazyMap:
        def by_spec(kind: str, describe: Callable[[Version, World], Document]) -> object:
            specs: dict[str, dict[str, Document]] = {}
            for version in newest(self._data, self._data.keys(model.type, model.id)):
                if (metadata := version.metadata).kind == kind:
                    specs.setdefault(metadata.spec, {})[metadata.name] = describe(
                        version, self._world
                    )
            return specs

        definition = {**model.identity, "globalArguments": model.global_arguments}
        return LazyMap.of(
            {
                "definition": lambda: {**definition, "inputs": model.inputs},
                "input": lambda: definition,
                "resource": cache(lambda: readable(lambda: by_spec("resource", record))),
                "file": cache(lambda: readable(lambda: by_spec("file", file_record))),
            }
        )
