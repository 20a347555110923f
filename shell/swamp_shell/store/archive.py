"""The core's Archive, over a repository's runs and data."""

from returns.result import Failure, Result, Success

from swamp_core.refusals import Refusal
from swamp_core.run.outputs import Resource
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Document
from swamp_shell.store import files
from swamp_shell.store.data import DataKey, DataStore
from swamp_shell.store.documents import DocumentError
from swamp_shell.store.runs import RunStore


class FileArchive:
    def __init__(self, runs: RunStore, data: DataStore) -> None:
        self._runs = runs
        self._data = data
        self._succeeded: dict[RunRef, Run] = {}

    def run(self, ref: RunRef) -> Result[Run | None, Refusal]:
        if ref in self._succeeded:
            return Success(self._succeeded[ref])
        return self._runs.observe(ref).map(
            lambda seen: self._remembered(seen.run) if seen else None
        )

    def has_later_version(self, resource: Resource) -> bool:
        return (self._data.latest(_key(resource)) or 0) > resource.version

    def attributes(self, resource: Resource) -> Result[Document, str]:
        try:
            return Success(self._data.attributes(_key(resource), resource.version))
        except OSError as error:
            return Failure(files.describe(error))
        except DocumentError as error:
            return Failure(str(error))

    def _remembered(self, run: Run) -> Run:
        if run.status == "succeeded":  # It can never change again.
            self._succeeded[run.ref] = run
        return run


def _key(resource: Resource) -> DataKey:
    return DataKey(resource.model_type, resource.model_id, resource.name)
