"""The automatic definitions of steps' models."""

from __future__ import annotations

import msgspec
from msgspec.structs import replace
from returns.result import Result, Success

from swamp_core.definition.model import Model
from swamp_core.values import Document
from swamp_shell.encoding import json_bytes
from swamp_shell.postgres.session import Session
from swamp_shell.store.layout import segment

_DECODER = msgspec.json.Decoder(Model)


class AutomaticModelTable:
    """An AutomaticModels. Each is read once."""

    def __init__(self, session: Session, delivery: str | None) -> None:
        self._session = session
        self._delivery = delivery
        self._stored: dict[tuple[str, str], Model] = {}
        self._by_key: dict[str, Model] = {}

    def find(self, model_type: str, name: str) -> Result[Model | None, str]:
        if (model_type, name) not in self._stored:
            self._load("WHERE name = %s AND model_type = %s", segment(name), model_type)
        return Success(self._stored.get((model_type, name)))

    def named(self, name_or_id: str) -> Result[Model | None, str]:
        if name_or_id not in self._by_key:
            self._load("WHERE name = %s OR id = %s", *[segment(name_or_id)] * 2)
        return Success(self._by_key.get(name_or_id))

    def everything(self) -> list[Model]:
        self._load("")
        return list(self._stored.values())

    def problems(self) -> list[str]:
        return []

    def create(self, model: Model) -> Model:
        if (model.type, model.name) not in self._stored:
            model = replace(model, is_upgraded=False)
            is_first = self._session.run(
                "INSERT INTO automatic_models SELECT %s, %s, %s, %s"
                " WHERE require_awaited(%s) AND without_sync()"
                " ON CONFLICT DO NOTHING RETURNING true",
                [segment(model.name), model.type, model.id, json_bytes(model), self._delivery],
            )
            if is_first:
                self._remember(model)
            else:
                self.find(model.type, model.name)
        return self._stored[model.type, model.name]

    def update(self, model: Model, type_version: str, global_arguments: Document) -> None:
        model = replace(model, type_version=type_version, global_arguments=global_arguments)
        self._session.run(
            "UPDATE automatic_models SET definition = %s"
            " WHERE name = %s AND model_type = %s AND require_awaited(%s)",
            [json_bytes(model), segment(model.name), model.type, self._delivery],
        )
        self._remember(model)

    def _load(self, where: str, *parameters: str) -> None:
        query = f"SELECT definition FROM automatic_models {where} ORDER BY model_type"
        for (definition,) in self._session.run(query, parameters):
            self._remember(_DECODER.decode(definition))

    def _remember(self, model: Model) -> None:
        self._stored[model.type, model.name] = model
        self._by_key[model.id] = self._by_key[model.name] = model
