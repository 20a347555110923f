"""A model: a named instance of a model type, with the arguments of its methods."""

from __future__ import annotations

import re

from msgspec.structs import replace

from swamp_core.definition.fields import Fields, derived_id
from swamp_core.definition.inputs import read_schema
from swamp_core.definition.output import OVERRIDE_KEYS, Override, read_override
from swamp_core.definition.problem import Problem
from swamp_core.definition.selection import Selection, read_selection
from swamp_core.values import Document, Value, as_text, mapping_at, uuid_named

SHELL_TYPE = "command/shell"
_KEYS = (
    *("type", "typeVersion", "id", "name", "version", "tags", "inputs"),
    *("globalArguments", "methods", "checks", "reports", "resources"),
)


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
    type_version: str | None = None
    checks: Selection = Selection()
    reports: Selection = Selection()
    resources: dict[str, Override] = {}
    is_upgraded: bool = False
    """Its globals have been brought up to its type's version, and its file has not."""

    @property
    def identity(self) -> Document:
        """As expressions see it."""
        return {"id": self.id, "name": self.name, "version": self.version, "tags": self.tags}

    @property
    def is_new(self) -> bool:
        """A step's model that has never been stored."""
        return not (self.file or self.type_version or self.global_arguments)

    def upgraded_to(self, type_version: str, global_arguments: Document) -> Model:
        return replace(
            self, type_version=type_version, global_arguments=global_arguments, is_upgraded=True
        )

    def arguments(self, method: str) -> Document:
        return mapping_at(mapping_at(self.methods, method), "arguments")


def normalised_type(name: str) -> str:
    """As swamp spells a type: in lower case, with `/` between its segments."""
    spelt = re.sub(r"(::|[./\s])+", "/", name.lower()).strip("/")
    return SHELL_TYPE if spelt == f"@{SHELL_TYPE}" else spelt


def is_namespaced(name: str) -> bool:
    """`ns:name`; but not a name with a port or a time in it, such as `web:80`."""
    return re.fullmatch(r"(\*|[a-z0-9-]+):[A-Za-z@].*", name) is not None


def namespaces_not_built(name: str) -> str:
    return (
        f'"{name}" is a namespaced model, and namespaces are not built: use one of this repository'
    )


def automatic_model(model_type: str, name: str) -> Model:
    """Its id follows from its name, so two processes that define it at once agree."""
    return Model(model_type, uuid_named(f"{model_type}:{name}"), name)


def automatic_document(model: Model) -> Document:
    head = {"type": model.type, "typeVersion": model.type_version, "id": model.id}
    rest = {"version": 1, "tags": {}, "globalArguments": model.global_arguments, "methods": {}}
    return {**head, "name": model.name, **rest}


def parse_model(document: object, file: str) -> tuple[Model, list[Problem]]:
    problems: list[Problem] = []
    fields = Fields(document, file, "", problems)
    name = fields.name("name")
    fields.refuse_slips(_KEYS)
    if fields.has("globalArgs"):
        fields.report("globalArgs", 'is a step\'s key: in a model, write "globalArguments"')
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
        type_version=as_text(fields.values.get("typeVersion")) or None,
        checks=read_selection(fields, "checks"),
        reports=read_selection(fields, "reports"),
        resources={
            spec: _read_resource(fields.child("resources").child(spec), spec)
            for spec in fields.mapping("resources")
        },
    )
    return model, problems


def _read_resource(fields: Fields, spec: str) -> Override:
    fields.refuse_slips((*OVERRIDE_KEYS, "vaultName"))
    return read_override(fields, spec)
