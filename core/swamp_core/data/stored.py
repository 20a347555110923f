"""One name of a model's data, and its versions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import msgspec
from returns.result import Failure, Result, Success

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

    @property
    def writer(self) -> tuple[str, str]:
        """Its run and job."""
        return self.owner("workflowRunId"), self.owner("jobName")

    def owner(self, field: str) -> str:
        return str(self.owner_definition.get(field, ""))


class Version(Value):
    key: DataKey
    metadata: Metadata

    @property
    def number(self) -> int:
        return self.metadata.version


def current_among(versions: Sequence[Version], latest: Version) -> list[Version]:
    """Of one name: the latest, and the newest from every other step of its job and run.

    So a fan-out over one model loses nothing, and older runs add no duplicates.
    """
    by_step = {
        version.metadata.owner("stepName"): version
        for version in versions
        if version.metadata.writer == latest.metadata.writer
    }
    return sorted(by_step.values(), key=lambda version: version.number)


def decoded(content: bytes) -> Result[object, str]:
    try:
        return Success(msgspec.json.decode(content))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return Failure(f"is damaged: {error}")
