"""The seam between the engine and where runs and data are kept.

Every store must pass `tests/store/test_any_store.py`.
A method raises OSError if the store cannot be read or written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal, Protocol, TypeAlias

import msgspec
from returns.result import Result

from swamp_core.control.listing import Listing
from swamp_core.data.stored import DataKey, Version
from swamp_core.data.writes import NewVersion
from swamp_core.definition.model import Model
from swamp_core.questions import DataVersions
from swamp_core.refusals import Refusal, UnreadableRecord
from swamp_core.results import or_none
from swamp_core.run.changes import Change, JournalEntry, ProcessStarted
from swamp_core.run.history import Commit
from swamp_core.run.journal import decoded_line
from swamp_core.run.observation import Observation
from swamp_core.run.record import RunRef
from swamp_core.run.search import Filter
from swamp_core.secrecy.kinds import Sink
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Document, Value

Content: TypeAlias = Callable[[int], Iterable[bytes]]
"""Given the number of its version, which a reference to a vault includes."""


class CancelRequest(Value):
    by: str | None = None
    reason: str | None = None
    stops_finally_jobs: bool = False


class History(Value):
    changes: list[Change]
    is_whole: bool = True
    """False if some are damaged, and left out."""


def decoded_changes(lines: Iterable[bytes]) -> History:
    decoder: msgspec.json.Decoder[Change] = msgspec.json.Decoder(Change)
    changes = [decoded_line(decoder, line) for line in lines]
    return History([each for each in changes if each is not None], None not in changes)


class OwnedRun(Protocol):
    """The only way to change a run. If it is let go during an attempt, the run is interrupted."""

    def load(self) -> Result[Observation | None, UnreadableRecord]:
        """None for a run that has never been saved."""

    def save(self, commit: Commit) -> None:
        """Durably. A run that is `running` after it has begun an attempt; any other has none."""

    def append(self, changes: Sequence[JournalEntry]) -> None:
        """An attempt's progress, which outlasts our death. Its cost does not grow with the run."""

    def sync(self) -> None:
        """From any thread. All that was appended then outlasts a power cut too."""

    def note_process(self, started: ProcessStarted) -> None:
        """From any thread. It outlasts our death, but need not outlast a power cut."""

    def loss(self) -> OSError | None:
        """Why it is no longer ours. Nothing can be saved then, and its steps must end."""

    def log(self, text: str) -> None:
        """Whole lines, from any thread."""

    def cancel_request(self) -> CancelRequest | None:
        """One that was made during this attempt."""

    def delete(self) -> None:
        """The run, its history and its log."""


class RunStore(Protocol):
    """A reader never gets in an owner's way."""

    def own(self, run: RunRef) -> AbstractContextManager[Result[OwnedRun, Refusal]]:
        """Refused at once while another has it, in any thread or process."""

    def load(self, run: RunRef) -> Result[Observation | None, UnreadableRecord]:
        """The run as it reads now, with an attempt's progress. None if there is no such run."""

    def history(self, run: RunRef) -> Result[History, UnreadableRecord]:
        """Every change, oldest first. They fold to the run that `load` gives."""

    def find(self, run_id: str, workflow_id: str | None = None) -> RunRef | None:
        """By its whole id, without loading it. The workflow's name may be left empty."""

    def listing(self, workflow_id: str | None = None, *, afresh: bool = False) -> Listing:
        """It may be as this request first saw it, unless it is wanted `afresh`."""

    def search(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> Listing:
        """Newest first."""

    def admission(self, workflow_id: str) -> AbstractContextManager[None]:
        """One holder at a time, in any thread or process. The others wait."""

    def remember_listings(self) -> None:
        """Lets it cache what it has listed, which a request that is refused never does."""

    def ask_to_cancel(self, run: RunRef, request: CancelRequest | None) -> None:
        """None withdraws the request."""

    def add_to_log(self, run: RunRef, text: str) -> None:
        """Whole lines, about a run that another may own."""

    def log_length(self, run: RunRef) -> int: ...

    def read_log(self, run: RunRef, start: int, end: int) -> bytes: ...

    def address(self, run: RunRef, part: Literal["record", "log"]) -> str:
        """For telling the operator where it is."""


def loaded_if_owned(owned: Result[OwnedRun, Refusal]) -> Observation | None:
    return or_none(owned.bind(lambda run: run.load()))


class Secrets(Protocol):
    """What a DataStore needs of the request's secrets."""

    def learn_every_vault(self) -> None: ...

    def redactor(self, sink: Sink) -> Redactor: ...


class DataUnreadable(Exception):
    """Stored data is there, and damaged or forbidden. It must never be taken for absent."""


class KeyNeeded(DataUnreadable):
    """The data holds a secret, and the store has no key to encrypt or decrypt it with."""


class DataStore(Protocol):
    """A method that reads raises DataUnreadable."""

    def write(
        self,
        new: NewVersion,
        content: Content,
        *,
        durably: bool = False,
        secrets: Redactor | None = None,
    ) -> Version:
        """The next version. Content that may hold `secrets` gets a masked copy for showing."""

    def reserve(self, key: DataKey, after: int) -> int:
        """A number for a version that is kept elsewhere. A store that hosts share gives it once."""

    def remove(self, key: DataKey, numbers: Iterable[int] | None = None) -> None:
        """By default, every version."""

    def keys(self, model_type: str, model_id: str) -> list[DataKey]: ...

    def all_keys(self) -> list[DataKey]: ...

    def select(self, wanted: DataVersions) -> list[Version]: ...

    def versions(self, key: DataKey) -> list[int]:
        """Oldest first."""

    def latest(self, key: DataKey) -> int | None: ...

    def find(self, key: DataKey, number: int | None = None) -> Version | None:
        """By default, the latest."""

    def content(self, key: DataKey, number: int) -> bytes: ...

    def shown_content(self, version: Version) -> bytes:
        """Without its secrets."""

    def address(self, key: DataKey, number: int) -> str:
        """For telling the operator where it is."""

    def path(self, key: DataKey, number: int) -> str:
        """Where a script on this host can read it."""


class AutomaticModels(Protocol):
    """The definitions that steps make for their models. Types are spelt as the repository does."""

    def find(self, model_type: str, name: str) -> Result[Model | None, str]: ...

    def named(self, name_or_id: str) -> Result[Model | None, str]:
        """None only if there is certainly none."""

    def everything(self) -> list[Model]: ...

    def problems(self) -> list[str]:
        """Of those that were met, and could not be read."""

    def create(self, model: Model) -> Model:
        """Returns the one that is stored, which may be older, or a rival's."""

    def update(self, model: Model, type_version: str, global_arguments: Document) -> None: ...


class SensitiveFields(Protocol):
    """A shared store keeps them itself, since a vault belongs to one host."""

    def vault(self) -> Result[str, str]:
        """The name by which resources refer to it, unless it cannot keep a secret."""

    def read(self, vault: str, key: str) -> Result[str | None, str]: ...

    def write(self, vault: str, key: str, value: str) -> None: ...

    def every_value(self) -> list[str]: ...
