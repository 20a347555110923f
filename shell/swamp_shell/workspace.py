"""A repository, opened for one request: the core's World, and the stores that the shell writes."""

import getpass
import os
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import TypeVar

from returns.result import Failure, Result

from swamp_core.errors import DataUnreadable
from swamp_core.refusals import BadRequest, Refusal, StorageFailed
from swamp_core.run.foreign import fit_to_show
from swamp_core.run.record import Run
from swamp_shell.catalog import FileCatalog
from swamp_shell.execute.stop import Stop
from swamp_shell.known_secrets import KnownSecrets
from swamp_shell.methods.model_type import ModelType
from swamp_shell.methods.registry import Registry, TypeSource
from swamp_shell.store.archive import FileArchive
from swamp_shell.store.data import DataStore
from swamp_shell.store.files import describe
from swamp_shell.store.layout import Layout
from swamp_shell.store.runs import RunStore

T = TypeVar("T")

TOKEN_VARIABLE = "SWAMP_SERVER_TOKEN"


class Workspace:
    """Definitions are read once, so an edit takes effect from the next request. Close it."""

    def __init__(
        self,
        layout: Layout,
        model_types: Iterable[ModelType] = (),
        runs: RunStore | None = None,
        stop: Stop | None = None,
    ) -> None:
        self.layout = layout
        self._stop = stop or Stop()
        # Not copied without need: a process that inherits it starts a good deal sooner.
        self.environment: Mapping[str, str] = os.environ
        if TOKEN_VARIABLE in os.environ:
            self.environment = {k: v for k, v in os.environ.items() if k != TOKEN_VARIABLE}
        self.secrets = KnownSecrets(layout, os.environ)
        self.types = Registry(model_types, self._open_extensions)
        self.runs = runs or RunStore(layout, self.fit_to_show)
        self.data = DataStore(layout, self.secrets)
        self.catalog = FileCatalog(layout, self.types)
        self.archive = FileArchive(self.runs)

    def is_stopping(self) -> bool:
        return self._stop.request is not None

    def stopping_with(self, stop: Stop) -> "Workspace":
        """The same in all but what ends its expressions, which for a run is its own cancel too."""
        view = copy(self)
        view._stop = stop
        return view

    def fit_to_show(self, run: Run) -> Run:
        return fit_to_show(run, self)

    def close(self) -> None:
        self.types.close()

    def _open_extensions(self) -> TypeSource:
        from swamp_shell.typescript.extensions import Extensions

        return Extensions(self)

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
    except MemoryError:
        return Failure(BadRequest("There is not enough memory for that.", "out_of_memory"))
    except DataUnreadable as error:
        return Failure(StorageFailed(str(error)))
