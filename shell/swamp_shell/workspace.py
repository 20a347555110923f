"""A repository, opened for one request: its definitions, its stores, and the way to the core."""

from __future__ import annotations

import getpass
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from swamp_core.advice.command import Advice
from swamp_core.advice.wording import next_action
from swamp_core.control.showing import fit_to_show
from swamp_core.questions import Question
from swamp_core.run.record import Run
from swamp_core.world import Concluded, Facts, World, consult
from swamp_shell.answers import Answerer
from swamp_shell.clock import now
from swamp_shell.data.ephemeral import WithEphemeralData
from swamp_shell.datastore import KEY_VARIABLE
from swamp_shell.methods.model_type import ModelType
from swamp_shell.methods.registry import Registry, TypeSource
from swamp_shell.remembered import Memory, Remembered
from swamp_shell.secret_keeper import SecretKeeper
from swamp_shell.stop import Stop
from swamp_shell.storage import AutomaticModels, DataStore, RunStore
from swamp_shell.store.automatic_models import AutomaticModelFiles
from swamp_shell.store.data import FileDataStore
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import definition_bytes
from swamp_shell.store.layout import MARKER, Layout
from swamp_shell.store.model_files import ModelFiles
from swamp_shell.store.parsed_files import ParsedFiles
from swamp_shell.store.runs import FileRunStore
from swamp_shell.store.workflow_files import WorkflowFiles

if TYPE_CHECKING:
    from swamp_shell.postgres.database import Database

T = TypeVar("T")

TOKEN_VARIABLE = "SWAMP_SERVER_TOKEN"
_HIDDEN_VARIABLES = (TOKEN_VARIABLE, KEY_VARIABLE)


class Workspace:
    """Definitions are read once, so an edit takes effect from the next request. Close it."""

    def __init__(
        self,
        layout: Layout,
        model_types: Iterable[ModelType],
        open_extensions: Callable[[Workspace], TypeSource],
        stop: Stop,
        runs: RunStore | None = None,
        data: DataStore | None = None,
        user: str | None = None,
        memory: Memory | None = None,
        database: Database | None = None,
    ) -> None:
        """A worker gives the `database` that it has. Any other request connects by itself."""
        self._user = user
        self.layout = layout
        self._stop = stop
        variables = os.environ.copy()
        self._variables = {k: v for k, v in variables.items() if k not in _HIDDEN_VARIABLES}
        # A process that inherits our own starts a good deal sooner.
        self.environment: Mapping[str, str] = (
            os.environ if len(self._variables) == len(variables) else self._variables
        )
        self.database = database = database or _database_of(layout)
        self.secrets = SecretKeeper(layout, variables, database.fields if database else None)
        self.types = Registry(model_types, lambda: open_extensions(self))
        self._parsed = parsed = ParsedFiles(layout)
        remembered = memory.definitions if memory else Remembered()
        self.workflow_files = WorkflowFiles(layout, remembered, parsed)
        self._data_files = FileDataStore(layout, self.secrets)
        self.catalog = self._data_files.catalog
        automatic: AutomaticModels
        if database:
            runs = runs or database.runs(self.fit_to_show)
            data = data or database.data(layout, self.secrets)
            automatic = database.automatic_models
        else:
            runs = runs or FileRunStore(layout, self.fit_to_show, memory.runs if memory else None)
            data = data or self._data_files
            automatic = AutomaticModelFiles(layout, self.types.type_name)
        self.runs: RunStore = runs
        self.data = WithEphemeralData(data)
        self.model_files = ModelFiles(layout, self.types.type_name, automatic, parsed)
        self._answerer = Answerer(
            self.workflow_files,
            self.model_files,
            self.types,
            self.secrets,
            self.runs,
            self.data,
            layout.datastore,
        )
        self._settled: dict[Question[Any], object] = {}

    def decide(self, decision: Callable[[World], T], ahead: Iterable[Question[Any]] = ()) -> T:
        """Consults the core, and answers its questions until it has none left."""
        answers, unanswered = self._settled.copy(), ahead
        while True:
            for question in unanswered:
                answers[question] = self._answerer.answer(question)
                if question.is_settled:
                    self._settled[question] = answers[question]
            facts = Facts(answers, self._variables, self.secrets.known)
            outcome = consult(facts, decision, self.is_stopping)
            if isinstance(outcome, Concluded):
                self.secrets.learn_all(outcome.secrets)
                return outcome.value
            unanswered = outcome.questions

    def use_caches(self) -> None:
        """Once a request can no longer be refused, it may write what makes the next one quicker."""
        with suppress(DocumentError):
            self._parsed.load(definition_bytes(self.layout.path(MARKER)))
        self._parsed.remember()
        self._data_files.index_tags()

    def is_stopping(self) -> bool:
        return self._stop.request is not None

    def stopping_with(self, stop: Stop) -> Workspace:
        """The same in all but what ends its expressions, which for a run is its own cancel too."""
        view = copy(self)
        view._stop = stop
        return view

    def fit_to_show(self, run: Run) -> Run:
        return run if run.is_redacted else self.decide(lambda world: fit_to_show(run, world))

    def advice_on(self, run: Run) -> tuple[Advice, ...]:
        from swamp_core.control.situation import situation_of  # It loads the planner.

        return next_action(self.decide(lambda world: situation_of(run, world, now())))

    def close(self) -> None:
        self.types.close()
        self._data_files.close()
        if self.database:
            self.database.close()

    @cached_property
    def user(self) -> str:
        try:
            return self._user or getpass.getuser()
        except (KeyError, OSError):  # A container may run as a user who has no name.
            return f"uid {os.getuid()}"


def _database_of(layout: Layout) -> Database | None:
    if layout.datastore is None:
        return None
    from swamp_shell.postgres.database import Database

    return Database(layout.datastore)
