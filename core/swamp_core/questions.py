"""All that the core may ask about the outside. A question is a value, and the shell answers it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Generic, Literal, TypeAlias, TypeVar

from returns.result import Failure, Result, Success

from swamp_core.data.stored import DataKey, Version
from swamp_core.definition.model import Model
from swamp_core.definition.signature import Signature
from swamp_core.definition.workflow import Draft
from swamp_core.refusals import Refusal, UnknownWorkflow
from swamp_core.run.record import Run, RunRef
from swamp_core.run.summary import RunSummary
from swamp_core.values import Value

T = TypeVar("T", covariant=True)

ModelIndex: TypeAlias = Mapping[str, Result[Model, str]]
"""By name and by id. A file with errors gives them in its model's place."""


_UNANSWERED = Failure("it has not been answered yet")


class Question(Value, Generic[T]):
    is_settled: ClassVar[bool] = False
    """Whether its answer holds for the whole of a request, so that it is asked only once."""

    @abstractmethod
    def presumed(self) -> T:
        """Stands in for the answer, so that a decision can go on and find its other questions."""


class _Fallible(Question[Result[T, str]]):
    def presumed(self) -> Result[T, str]:
        return _UNANSWERED


class WorkflowNamed(Question[Result[Draft, Refusal]]):
    is_settled = True
    name_or_id: str

    def presumed(self) -> Result[Draft, Refusal]:
        return Failure(UnknownWorkflow(self.name_or_id))


class FiledModels(Question[ModelIndex]):
    is_settled = True

    def presumed(self) -> ModelIndex:
        return {}


class ModelNamed(_Fallible[Model | None]):
    """None only if there is certainly no such model, not even one that was made just now."""

    name_or_id: str


class AutomaticModel(_Fallible[Model]):
    """The definition that is stored for a step's model, else the one that would be."""

    model_type: str
    name: str


class UpgradedModel(_Fallible[Model]):
    """With the globals that the current version of its type expects."""

    model_type: str
    name: str
    is_filed: bool


class ModelNames(Question[Sequence[str]]):
    def presumed(self) -> Sequence[str]:
        return ()


class TypeName(Question[str]):
    """How a model type is spelt in the repository."""

    is_settled = True
    written: str

    def presumed(self) -> str:
        return self.written


class SignatureOf(_Fallible[Signature]):
    is_settled = True
    model_type: str
    method: str


class VaultSecret(_Fallible[str]):
    vault: str
    key: str


class VaultType(_Fallible[str | None]):
    """None if there is no such vault."""

    is_settled = True
    vault: str


class EverySecret(Question[Sequence[str]]):
    """Of all the vaults. It is slow, so it is only for text that was stored with no redactor."""

    is_settled = True

    def presumed(self) -> Sequence[str]:
        return ()


class SettingThatWorkersLack(Question[str | None]):
    """None if steps can be sent to workers."""

    is_settled = True

    def presumed(self) -> str | None:
        return None


class StoredRun(Question[Result[Run | None, Refusal]]):
    """The run as it reads now, or None if it has no record."""

    run: RunRef

    def presumed(self) -> Result[Run | None, Refusal]:
        return Success(None)


class RunsOf(Question[Result[Sequence[RunSummary], Refusal]]):
    """A workflow's, as they read now. One that cannot be read is the failure."""

    workflow_id: str

    def presumed(self) -> Result[Sequence[RunSummary], Refusal]:
        return Success(())


class AboutData(_Fallible[T]):
    """It fails if the data is there, and cannot be read."""


class DataVersions(AboutData[Sequence[Version]]):
    """Of one model, given as its type and id, or of all. They come by name, then version."""

    which: Literal["newest", "current", "every"]
    model: tuple[str, str] | None = None
    tag: tuple[str, str] | None = None
    """Only those that have this tag, with this value."""

    def tagged(self, versions: Iterable[Version]) -> list[Version]:
        if self.tag is None:
            return list(versions)
        name, value = self.tag
        return [version for version in versions if version.metadata.tags.get(name) == value]


class DataVersion(AboutData[Version | None]):
    key: DataKey
    number: int | None = None
    """None for the latest."""


class LatestNumber(AboutData[int | None]):
    key: DataKey


class DataNumbers(AboutData[Sequence[int]]):
    key: DataKey


class DataContent(AboutData[bytes]):
    key: DataKey
    number: int
    is_masked: bool = False
    """A file is stored as it was written, and has its secrets masked for showing."""


class DataAddress(Question[str]):
    """For telling the operator where a version is."""

    key: DataKey
    number: int

    def presumed(self) -> str:
        return ""


class DataPath(DataAddress):
    """Where a script can read it."""
