"""A model: a named instance of a model type, with the arguments of its methods."""

import uuid
from collections.abc import Callable

from swamp_core.definition.fields import Fields, derived_id
from swamp_core.definition.inputs import read_schema
from swamp_core.definition.problem import Problem
from swamp_core.values import Document, Value, mapping_at


class Model(Value):
    type: str
    id: str
    name: str
    version: int = 1
    tags: dict[str, str] = {}
    global_arguments: Document = {}
    inputs: Document = {}
    methods: Document = {}
    file: str | None = None
    """None for a model that a step defines by its type and name."""

    @property
    def identity(self) -> Document:
        """As expressions see it."""
        return {"id": self.id, "name": self.name, "version": self.version, "tags": self.tags}

    def arguments(self, method: str) -> Document:
        return mapping_at(mapping_at(self.methods, method), "arguments")


class Signature(Value):
    """The arguments that a method takes."""

    names: frozenset[str]
    required: frozenset[str]
    mismatch: Callable[[str, object], str | None]
    """Why that argument cannot have that value, if it cannot."""


def automatic_model(model_type: str, name: str) -> Model:
    """Its id follows from its name, so two processes that define it at once agree."""
    return Model(model_type, str(uuid.uuid5(uuid.NAMESPACE_OID, f"{model_type}:{name}")), name)


def parse_model(document: object, file: str) -> tuple[Model, list[Problem]]:
    problems: list[Problem] = []
    fields = Fields(document, file, "", problems)
    name = fields.name("name")
    model = Model(
        type=fields.name("type"),
        id=fields.uuid("id") or derived_id(name),
        name=name,
        version=fields.count("version") or 1,
        tags=fields.tags(),
        global_arguments=fields.mapping("globalArguments"),
        inputs=read_schema(fields),
        methods=fields.mapping("methods"),
        file=file,
    )
    return model, problems
