"""All that the core may ask of the outside. Nothing here can write, so nor can a refusal."""

from collections.abc import Iterable
from typing import Protocol

from returns.result import Result

from swamp_core.definition.model import Model, Signature
from swamp_core.definition.workflow import Draft
from swamp_core.expression.analysis import Expression
from swamp_core.refusals import Refusal
from swamp_core.run.outputs import Resource
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Document


class Catalog(Protocol):
    """Workflows, models and model types."""

    def draft(self, name_or_id: str) -> Result[Draft, Refusal]: ...

    def model(self, name_or_id: str) -> Result[Model, str]: ...

    def filed_model(self, model_type: str, name: str) -> Result[Model | None, str]:
        """For a step that names its model's type, and so needs no file: the file's, if any."""

    def direct_model(self, model_type: str, name: str) -> Result[Model, str]:
        """That, else the automatic definition."""

    def models(self) -> Iterable[Model]:
        """Every model that has a definition file."""

    def signature(self, model_type: str, method: str) -> Result[Signature, str]: ...


class Evaluator(Protocol):
    """CEL."""

    @property
    def ambient(self) -> Document:
        """The names that come from outside a run: `env` and `model`."""

    def syntax_error(self, expression: Expression) -> str | None: ...

    def evaluate(self, expression: Expression, names: Document) -> Result[object, str]: ...


class Archive(Protocol):
    """Other runs, and the data that steps wrote."""

    def run(self, ref: RunRef) -> Result[Run | None, Refusal]:
        """The run as it reads now, or None if it has no record."""

    def attributes(self, resource: Resource) -> Result[Document, str]: ...

    def has_later_version(self, resource: Resource) -> bool: ...


class World(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    @property
    def evaluator(self) -> Evaluator: ...

    @property
    def archive(self) -> Archive: ...
