"""A repository, opened for one request: the core's World, and the stores that the shell writes."""

import getpass
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from returns.result import Failure, Result

from swamp_core.refusals import Refusal, StorageFailed
from swamp_shell.catalog import FileCatalog
from swamp_shell.expressions.evaluator import CelEvaluator
from swamp_shell.expressions.stored_data import StoredData
from swamp_shell.methods.model_type import ModelType
from swamp_shell.methods.registry import Registry
from swamp_shell.store.archive import FileArchive
from swamp_shell.store.data import DataStore
from swamp_shell.store.files import describe
from swamp_shell.store.layout import Layout
from swamp_shell.store.runs import RunStore

T = TypeVar("T")

TOKEN_VARIABLE = "SWAMP_SERVER_TOKEN"


class Workspace:
    """Definitions are read once, so an edit takes effect from the next request."""

    def __init__(
        self, layout: Layout, model_types: Iterable[ModelType] = (), runs: RunStore | None = None
    ) -> None:
        self.layout = layout
        # Not copied without need: a process that inherits it starts a good deal sooner.
        self.environment: Mapping[str, str] = os.environ
        if TOKEN_VARIABLE in os.environ:
            self.environment = {k: v for k, v in os.environ.items() if k != TOKEN_VARIABLE}
        self.types = Registry(model_types)
        self.runs = runs or RunStore(layout)
        self.data = DataStore(layout)
        self.catalog = FileCatalog(layout, self.types)
        self.archive = FileArchive(self.runs, self.data)
        self.evaluator = CelEvaluator(
            self.environment, StoredData(self.catalog.model_files, self.data)
        )

    @property
    def user(self) -> str:
        try:
            return getpass.getuser()
        except (KeyError, OSError):  # A container may run as a user who has no name.
            return f"uid {os.getuid()}"


def guarded(action: Callable[[], Result[T, Refusal]]) -> Result[T, Refusal]:
    """A disk that is full, read-only or forbidden gives a refusal like any other."""
    try:
        return action()
    except OSError as error:
        return Failure(StorageFailed(describe(error)))
