"""The answers to the core's questions, from a repository's definitions and stores."""

from __future__ import annotations

from functools import partial
from operator import methodcaller
from typing import Any

from returns.result import Failure, Result, Success

from swamp_core import limits, questions
from swamp_core.data.stored import DataKey
from swamp_core.definition.model import Model
from swamp_core.questions import Question
from swamp_core.refusals import Refusal
from swamp_core.results import or_none
from swamp_core.run.record import Run, RunRef
from swamp_shell.data.ephemeral import WithEphemeralData
from swamp_shell.datastore import Datastore, setting_that_workers_lack
from swamp_shell.methods.registry import Registry
from swamp_shell.remembered import Remembered
from swamp_shell.secret_keeper import SecretKeeper
from swamp_shell.storage import DataUnreadable, RunStore
from swamp_shell.store.model_files import ModelFiles
from swamp_shell.store.workflow_files import WorkflowFiles


class Answerer:
    def __init__(
        self,
        workflow_files: WorkflowFiles,
        model_files: ModelFiles,
        types: Registry,
        secrets: SecretKeeper,
        runs: RunStore,
        data: WithEphemeralData,
        datastore: Datastore | None,
    ) -> None:
        self._datastore = datastore
        self._workflows, self._models, self._types = workflow_files, model_files, types
        self._secrets, self._runs, self._data = secrets, runs, data
        self._contents = Remembered(4)
        self._succeeded: dict[RunRef, Run] = {}

    def answer(self, question: Question[Any]) -> object:
        match question:
            case questions.AboutData():
                try:
                    return Success(self._about_data(question))
                except DataUnreadable as error:
                    return Failure(str(error))
            case questions.UpgradedModel(model_type, name, is_filed):
                found = (
                    self._models.known(name)
                    if is_filed
                    else self._models.automatic(model_type, name)
                )
                return found.bind(self._upgraded)
            case questions.WorkflowNamed(name):
                return self._workflows.draft(name)
            case questions.FiledModels():
                return self._models.index()
            case questions.ModelNamed(name):
                return self._models.known(name)
            case questions.AutomaticModel(model_type, name):
                return self._models.automatic(model_type, name)
            case questions.ModelNames():
                return [model.name for model in self._models.everything()]
            case questions.TypeName(written):
                return self._types.type_name(written)
            case questions.SignatureOf(model_type, method):
                return self._types.with_method(model_type, method).map(
                    methodcaller("signature", method)
                )
            case questions.VaultSecret(vault, key):
                return self._secrets.look_up(vault, key)
            case questions.VaultType(vault):
                return self._secrets.vault_type(vault)
            case questions.EverySecret():
                return self._secrets.every_secret()
            case questions.SettingThatWorkersLack():
                return setting_that_workers_lack(self._datastore)
            case questions.StoredRun(ref):
                return self._run(ref)
            case questions.RunsOf(workflow_id):
                listing = self._runs.listing(workflow_id, afresh=True)
                unreadable = next(map(Failure, listing.unreadable), None)
                return unreadable or Success(listing.runs)
            case questions.DataPath(key, number):
                return self._data.path(key, number)
            case questions.DataAddress(key, number):
                return self._data.address(key, number)
            case _:
                raise NotImplementedError(question)

    def _about_data(self, question: Question[Any]) -> object:
        data = self._data
        match question:
            case questions.DataVersion(key, number):
                return data.find(key, number)
            case questions.LatestNumber(key):
                return data.latest(key)
            case questions.DataNumbers(key):
                return data.versions(key)
            case questions.DataContent(key, number, is_masked):
                version = data.find(key, number) if is_masked else None
                return data.shown_content(version) if version else self._content(key, number)
            case questions.DataVersions():
                return data.select(question)
            case _:
                raise NotImplementedError(question)

    def _content(self, key: DataKey, number: int) -> bytes:
        """The very same bytes for each step that reads it, so that the core parses them once."""
        read = partial(self._data.content, key, number)
        return self._contents.of((key, number), self._data.removals, read, _is_large)

    def _upgraded(self, model: Model | None) -> Result[Model, str]:
        assert model is not None, "the core names a model that it was told of"
        return self._types.model_type(model.type).bind(lambda found: found.upgraded(model))

    def _run(self, ref: RunRef) -> Result[Run | None, Refusal]:
        if ref in self._succeeded:
            return Success(self._succeeded[ref])
        found = self._runs.load(ref).map(lambda seen: seen.run if seen else None)
        if (run := or_none(found)) and run.status == "succeeded":  # It can never change again.
            self._succeeded[ref] = run
        return found


def _is_large(content: bytes) -> bool:
    return len(content) > limits.LARGE_TEXT_BYTES
