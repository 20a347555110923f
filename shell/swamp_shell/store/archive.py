"""The core's Archive, over a repository's runs and data."""

from returns.pipeline import is_successful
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
        seen = self._runs.observe(ref)
        if not is_successful(seen):
            return Failure(seen.failure())
        observation = seen.unwrap()
        if observation and observation.run.status == "succeeded":  # It can never change again.
            self._succeeded[ref] = observation.run
        return Success(observation.run if observation else None)

    def attributes(self, resource: Resource) -> Result[Document, str]:
        try:
            return Success(self._data.attributes(data_key(resource), resource.version))
        except OSError as error:
            return Failure(files.describe(error))
        except DocumentError as error:
            return Failure(str(error))


def data_key(resource: Resource) -> DataKey:
    return DataKey(resource.model_type, resource.model_id, resource.name)
