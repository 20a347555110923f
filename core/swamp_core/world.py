"""All that the core may ask of the outside. None of it is stored, so nor is a refusal."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from returns.result import Result

from swamp_core.data.stored import DataReader
from swamp_core.definition.model import Model
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import Draft
from swamp_core.refusals import Refusal
from swamp_core.run.record import Run, RunRef
from swamp_core.secrecy.kinds import Kind, Sink
from swamp_core.secrecy.redactor import Redactor


class Catalog(Protocol):
    """Workflows, models and model types."""

    def draft(self, name_or_id: str) -> Result[Draft, Refusal]: ...

    def model(self, name_or_id: str) -> Result[Model, str]: ...

    def known_model(self, name_or_id: str) -> Result[Model | None, str]:
        """None only if there is certainly no such model."""

    def filed_model(self, model_type: str, name: str) -> Result[Model | None, str]:
        """For a step that names its model's type, and so needs no file: the file's, if any."""

    def direct_model(self, model_type: str, name: str) -> Result[Model, str]:
        """That, else the automatic definition."""

    def models(self) -> Iterable[Model]:
        """Every model that has a definition file."""

    def model_names(self) -> list[str]: ...

    def upgraded(self, model: Model) -> Result[Model, str]:
        """With the globals that the current version of its type expects."""

    def signature(self, model_type: str, method: str) -> Result[Signature, str]: ...


class Secrets(Protocol):
    """The vaults, and the secrets that this request has met so far."""

    def read(self, vault: str, key: str) -> Result[str, str]:
        """From then on, the redactors know the value."""

    def vault_type(self, vault: str) -> Result[str | None, str]:
        """None if there is no such vault; a Failure if there is one that cannot be used."""

    def learn(self, kind: Kind, value: object) -> None: ...

    def learn_every_vault(self) -> None:
        """For text that was stored with no redactor. It is slow, so only for that."""

    def redactor(self, sink: Sink) -> Redactor: ...


class Archive(Protocol):
    """Other runs."""

    def run(self, ref: RunRef) -> Result[Run | None, Refusal]:
        """The run as it reads now, or None if it has no record."""


class World(Protocol):
    @property
    def catalog(self) -> Catalog: ...

    @property
    def archive(self) -> Archive: ...

    @property
    def data(self) -> DataReader: ...

    @property
    def secrets(self) -> Secrets: ...

    @property
    def environment(self) -> Mapping[str, str]: ...

    def is_stopping(self) -> bool:
        """True once the request is cancelled or interrupted, which ends a long expression."""
