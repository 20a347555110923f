"""One name of a model's data, its versions, and the way to read them."""

from collections.abc import Iterable
from typing import Literal, Protocol, TypeAlias

import msgspec

from swamp_core.errors import DataUnreadable
from swamp_core.values import Document, Value

JSON = "application/json"
Kind: TypeAlias = Literal["resource", "file", "report"]


class DataKey(Value):
    model_type: str
    model_id: str
    name: str


class Metadata(Value, kw_only=True):
    id: str
    name: str
    version: int
    content_type: str
    lifetime: str
    garbage_collection: int | str
    streaming: bool
    tags: dict[str, str]
    owner_definition: Document
    created_at: str
    size: int | None = None
    checksum: str | None = None
    lifecycle: str | None = None

    @property
    def kind(self) -> str:
        """A model's own tag may have taken the place of `type`."""
        if (stated := self.tags.get("type")) in ("resource", "file", "report"):
            return str(stated)
        return "resource" if self.content_type == JSON and not self.streaming else "file"

    @property
    def spec(self) -> str:
        return self.tags.get("specName", self.name)

    @property
    def is_deleted(self) -> bool:
        return self.lifecycle == "deleted"

    def owner(self, field: str) -> str:
        return str(self.owner_definition.get(field, ""))


class Version(Value):
    key: DataKey
    metadata: Metadata

    @property
    def number(self) -> int:
        return self.metadata.version


class DataReader(Protocol):
    """Every method raises DataUnreadable for data that is there but damaged."""

    def keys(self, model_type: str, model_id: str) -> list[DataKey]: ...

    def all_keys(self) -> Iterable[DataKey]: ...

    def versions(self, key: DataKey) -> list[int]:
        """Oldest first."""

    def latest(self, key: DataKey) -> int | None: ...

    def find(self, key: DataKey, number: int | None = None) -> Version | None:
        """By default, the latest."""

    def content(self, key: DataKey, number: int) -> bytes: ...

    def shown_content(self, version: Version) -> bytes:
        """A file is stored as it was written. This is it without its secrets."""

    def location(self, key: DataKey, number: int) -> str:
        """Where a script can read it."""


def newest(reader: DataReader, keys: Iterable[DataKey]) -> list[Version]:
    return [version for key in keys if (version := reader.find(key))]


def every_version(reader: DataReader, key: DataKey) -> list[Version]:
    return [found for number in reader.versions(key) if (found := reader.find(key, number))]


def current_versions(reader: DataReader, key: DataKey) -> list[Version]:
    """The newest, and the newest from every other step of its job and run; oldest first.

    So a fan-out over one model loses nothing, and older runs add no duplicates.
    """
    latest = reader.find(key)
    if latest is None or not latest.metadata.owner("workflowRunId"):
        return [latest] if latest else []
    by_step = {
        version.metadata.owner("stepName"): version
        for version in every_version(reader, key)
        if all(
            version.metadata.owner(field) == latest.metadata.owner(field)
            for field in ("workflowRunId", "jobName")
        )
    }
    return sorted(by_step.values(), key=lambda version: version.number)


def decoded(reader: DataReader, key: DataKey, number: int) -> object:
    try:
        return msgspec.json.decode(reader.content(key, number))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise DataUnreadable(f"{reader.location(key, number)} is damaged: {error}") from None
