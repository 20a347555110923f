"""What expressions see of the data store: `data.*`, `file.contents` and `model.<name>`."""

import os
from collections.abc import Callable, Iterable, Iterator

from returns.pipeline import is_successful

from swamp_core import limits
from swamp_core.definition.model import Model
from swamp_core.errors import ExpressionError
from swamp_core.expression.lazy import LazyMap
from swamp_core.values import Document
from swamp_shell.store import files
from swamp_shell.store.data import DataKey, DataStore, Metadata
from swamp_shell.store.documents import DocumentError
from swamp_shell.store.model_files import ModelFiles


class StoredData:
    """Absent data is null. Damaged data is an error, lest a guard take it for absent."""

    def __init__(self, models: ModelFiles, data: DataStore) -> None:
        self._models = models
        self._data = data

    def functions(self) -> dict[str, Callable[..., object]]:
        return {
            "data.latest": self._latest,
            "data.version": self._version,
            "data.listVersions": self._list_versions,
            "data.findBySpec": self._find_by_spec,
            "data.findByTag": self._find_by_tag,
            "file.contents": self._file_contents,
        }

    def models(self) -> LazyMap:
        return LazyMap(self._models.names, self._about_model)

    def _latest(self, model: str, name: str) -> Document | None:
        return next((self._record(*found) for found in self._newest(self._keys(model, name))), None)

    def _version(self, model: str, name: str, version: int) -> Document | None:
        for key in self._keys(model, name):
            if metadata := self._data.metadata(key, int(version)):
                return self._record(key, metadata)
        return None

    def _list_versions(self, model: str, name: str) -> list[int]:
        return [version for key in self._keys(model, name) for version in self._data.versions(key)]

    def _find_by_spec(self, model: str, spec: str) -> list[Document]:
        return [self._record(*found) for found in self._tagged(self._keys(model), "specName", spec)]

    def _find_by_tag(self, tag: str, value: str) -> list[Document]:
        return [self._record(*found) for found in self._tagged(self._data.all_keys(), tag, value)]

    def _file_contents(self, model: str, spec: str) -> str | None:
        for key, metadata in self._tagged(self._keys(model), "specName", spec):
            text = self._text(key, metadata)
            if text is None:
                raise ExpressionError(f'the file "{spec}" is larger than the limit of 16 MiB')
            return text
        return None

    def _model(self, name_or_id: str) -> Model | None:
        if not self._models.is_known(name_or_id):
            return None
        found = self._models.find(name_or_id)
        if not is_successful(found):
            raise ExpressionError(found.failure())
        return found.unwrap()

    def _keys(self, model_name: str, name: str | None = None) -> list[DataKey]:
        model = self._model(model_name)
        if model is None:
            return []
        names = self._data.names(model.type, model.id) if name is None else [name]
        return [DataKey(model.type, model.id, each) for each in names]

    def _newest(self, keys: Iterable[DataKey]) -> Iterator[tuple[DataKey, Metadata]]:
        for key in keys:
            version = self._data.latest(key)
            if version and (metadata := self._data.metadata(key, version)):
                yield key, metadata

    def _tagged(
        self, keys: Iterable[DataKey], tag: str, value: str
    ) -> Iterator[tuple[DataKey, Metadata]]:
        return (found for found in self._newest(keys) if found[1].tags.get(tag) == value)

    def _text(self, key: DataKey, metadata: Metadata) -> str | None:
        path = self._data.raw_path(key, metadata.version)
        is_small = os.path.getsize(path) <= limits.FILE_IN_EXPRESSION_BYTES
        return files.read_bytes(path).decode(errors="replace") if is_small else None

    def _record(self, key: DataKey, metadata: Metadata) -> Document:
        is_json = metadata.content_type == "application/json"
        attributes = self._data.attributes(key, metadata.version) if is_json else {}
        owner = ("ownerType", "ownerRef", "workflowRunId", "workflowName", "jobName", "stepName")
        return {
            **_about_version(metadata),
            **{name: metadata.owner_definition.get(name, "") for name in (*owner, "source")},
            "name": metadata.name,
            "isLatest": metadata.version == self._data.latest(key),
            "attributes": attributes,
            "content": attributes if is_json else self._text(key, metadata),
            "tags": metadata.tags,
            "modelName": metadata.tags.get("modelName", ""),
            "modelId": key.model_id,
            "modelType": key.model_type,
            "specName": metadata.tags.get("specName", ""),
            "dataType": metadata.tags.get("type", ""),
            "lifetime": metadata.lifetime,
            "streaming": metadata.streaming,
        }

    def _file(self, key: DataKey, metadata: Metadata) -> Document:
        return {**_about_version(metadata), "path": self._data.raw_path(key, metadata.version)}

    def _about_model(self, name: str) -> LazyMap:
        model = self._model(name)
        if model is None:
            raise KeyError(name)
        definition = {**model.identity, "globalArguments": model.global_arguments}
        return LazyMap.of(
            definition=lambda: {**definition, "inputs": model.inputs},
            input=lambda: definition,
            resource=lambda: self._by_spec(name, "resource", self._record),
            file=lambda: self._by_spec(name, "file", self._file),
        )

    def _by_spec(
        self, model: str, kind: str, describe: Callable[[DataKey, Metadata], Document]
    ) -> Document:
        specs: dict[str, dict[str, Document]] = {}
        try:
            for key, metadata in self._tagged(self._keys(model), "type", kind):
                spec = metadata.tags.get("specName", metadata.name)
                specs.setdefault(spec, {})[metadata.name] = describe(key, metadata)
        except (OSError, DocumentError) as error:
            raise ExpressionError(
                f'The data of the model "{model}" cannot be read: {error}'
            ) from None
        return specs


def _about_version(metadata: Metadata) -> Document:
    return {
        "id": metadata.id,
        "version": metadata.version,
        "createdAt": metadata.created_at,
        "size": metadata.size,
        "contentType": metadata.content_type,
    }
