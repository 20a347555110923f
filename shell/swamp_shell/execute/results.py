"""Storing what a method returned, as versioned data tagged with its run and step."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from swamp_core.definition.model import Model
from swamp_core.definition.workflow import StepKey
from swamp_core.run.outputs import Resource
from swamp_core.run.record import Run
from swamp_core.values import Document, Value
from swamp_shell.methods.model_type import MethodFailed, Output
from swamp_shell.store.data import DataKey, DataStore, Metadata, NewData

# Attributes up to this size are kept in the record too, where retention cannot remove them.
_LARGEST_INLINE_BYTES = 4096


class FileFailed(Exception):
    """A method's own iterator raised, which is the step's failure and not the disk's."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


class Encoded(Value):
    resources: Mapping[str, bytes]
    files: Mapping[str, bytes | Iterable[bytes]]


class Stored(Value):
    key: DataKey
    metadata: Metadata
    tags: dict[str, str]
    resource: Resource | None
    """None for a file."""

    def artifact(self) -> Document:
        """As a record lists it."""
        data = self.metadata
        return {"dataId": data.id, "name": data.name, "version": data.version, "tags": self.tags}

    def handle(self) -> Document:
        """As an event describes it."""
        data, attributes = self.metadata, self.resource.attributes if self.resource else None
        return {
            **self.artifact(),
            "specName": data.name,
            "kind": data.tags["type"],
            "size": data.size,
            "metadata": {
                "contentType": data.content_type,
                "lifetime": data.lifetime,
                "garbageCollection": data.garbage_collection,
                "streaming": data.streaming,
                "tags": data.tags,
                "ownerDefinition": data.owner_definition,
            },
            **({} if attributes is None else {"attributes": attributes}),
        }


def encode(output: Output) -> Encoded:
    """Before anything is written, so that a method with a bad result leaves no data."""
    if not isinstance(output, Output):
        raise MethodFailed(f"The method must return an Output, not {type(output).__name__}")
    if clash := output.resources.keys() & output.files.keys():
        raise MethodFailed(f'"{min(clash)}" names both a resource and a file')
    for name, content in output.files.items():
        if isinstance(content, str):
            raise MethodFailed(f'The file "{name}" must be bytes, not text')
    resources = {name: msgspec.json.encode(value) for name, value in output.resources.items()}
    for name, raw in resources.items():
        if not raw.startswith(b"{"):
            raise MethodFailed(f'The resource "{name}" must be a struct or a mapping')
    return Encoded(resources, output.files)


def store(result: Encoded, run: Run, step: StepKey, model: Model, data: DataStore) -> list[Stored]:
    """Files are written first, so that a guard which finds a resource finds the whole result."""
    origin = {"workflowId": run.workflow_id, "workflowRunId": run.id, "source": "step-output"}
    place = {"workflow": run.workflow_name, "job": step.job, "step": step.step}
    owner = {
        **{"ownerType": "model-method", "ownerRef": model.id, **origin},
        **{"workflowName": run.workflow_name, "jobName": step.job, "stepName": step.step},
    }
    initiator = {"initiatedBy": run.initiated_by} if run.initiated_by else {}

    def write(name: str, raw: bytes | None, chunks: Iterable[bytes]) -> Stored:
        kind, content_type = (
            ("file", "text/plain") if raw is None else ("resource", "application/json")
        )
        tags = {
            **run.tags,
            "type": kind,
            "specName": name,
            "modelName": model.name,
            **origin,
            **place,
        }
        is_large = raw is not None and len(raw) > _LARGEST_INLINE_BYTES
        key = DataKey(model.type, model.id, name)
        written = data.write(key, NewData(chunks, content_type, tags, owner, is_sole_copy=is_large))
        attributes = None if raw is None or is_large else msgspec.json.decode(raw)
        resource = Resource(name, written.version, model.type, model.id, attributes)
        return Stored(key, written, tags | initiator, None if raw is None else resource)

    files = [write(name, None, _chunks(content)) for name, content in result.files.items()]
    return [*(write(name, raw, [raw]) for name, raw in result.resources.items()), *files]


def _chunks(content: bytes | Iterable[bytes]) -> Iterator[bytes]:
    try:
        for chunk in [content] if isinstance(content, bytes) else content:
            yield b"" + chunk  # Raises here, and not in the store, if it is not bytes.
    except Exception as error:
        raise FileFailed(error) from None
