"""A repository's runs, in swamp's layout."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal, TypeVar

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.control.listing import Listing
from swamp_core.refusals import Refusal, RunOwned, UnreadableRecord
from swamp_core.results import is_successful, or_none
from swamp_core.run.observation import Observation
from swamp_core.run.record import AT_REST, Run, RunRef
from swamp_core.run.search import Filter
from swamp_core.run.summary import RunSummary, summarise
from swamp_shell.remembered import Remembered
from swamp_shell.storage import CancelRequest, History, OwnedRun
from swamp_shell.store import files, swamp_caches
from swamp_shell.store.layout import RUN_PREFIX, Layout
from swamp_shell.store.owned_run import OwnedRunFiles
from swamp_shell.store.ownership import exclusively
from swamp_shell.store.run_files import RunFiles
from swamp_shell.store.run_index import (
    IndexEntry,
    append_to_index,
    read_index,
    rewrite_index,
    stamp_of,
)

T = TypeVar("T", bound=Result[Any, UnreadableRecord])


class FileRunStore:
    """A RunStore. `fit_to_show` keeps swamp's secrets out of what it derives from a record."""

    def __init__(
        self,
        layout: Layout,
        fit_to_show: Callable[[Run], Run] = lambda run: run,
        remembered: Remembered | None = None,
    ) -> None:
        self._remembered = remembered
        self._fit_to_show = fit_to_show
        self._layout = layout
        self._listings: dict[str | None, Listing] = {}
        self._learnt: dict[str, list[IndexEntry]] = {}

    def find(self, run_id: str, workflow_id: str | None = None) -> RunRef | None:
        folders = [workflow_id] if workflow_id else files.names_in(self._layout.all_runs)
        refs = (RunRef(folder, "", run_id) for folder in folders)
        return next((r for r in refs if os.path.isfile(self._layout.run_file(r, "yaml"))), None)

    def load(self, run: RunRef) -> Result[Observation | None, UnreadableRecord]:
        def read() -> Result[Observation | None, UnreadableRecord]:
            return self._files(run).read().map(lambda stored: stored.seen if stored else None)

        return self._unless_unchanged(run, Observation, read)

    def history(self, run: RunRef) -> Result[History, UnreadableRecord]:
        return self._unless_unchanged(run, History, self._files(run).history)

    def listing(self, workflow_id: str | None = None, *, afresh: bool = False) -> Listing:
        """Of one workflow, or of all. It writes nothing."""
        if afresh or (listing := self._listings.get(workflow_id)) is None:
            listing = Listing([], [])
            for each in [workflow_id] if workflow_id else files.names_in(self._layout.all_runs):
                self._list_into(listing, each)
            self._listings[workflow_id] = listing
        return listing

    def search(self, wanted: Filter, limit: int | None = None, offset: int = 0) -> Listing:
        return self.listing(wanted.workflow_id).narrowed(wanted, limit, offset)

    @contextmanager
    def admission(self, workflow_id: str) -> Iterator[None]:
        path = os.path.join(self._folder(workflow_id), "admission.lock")
        with exclusively(path, waits=True):
            yield

    def remember_listings(self) -> None:
        """Caches what listings had to parse. A refusal does not call this."""
        while self._learnt:
            workflow_id, entries = self._learnt.popitem()
            rewrite_index(self._index(workflow_id), entries)

    @contextmanager
    def own(self, run: RunRef) -> Iterator[Result[OwnedRun, Refusal]]:
        self._folder(run.workflow_id)
        with (
            exclusively(self._layout.run_file(run, "lock")) as is_ours,
            closing(OwnedRunFiles(self._files(run), self._note_saved)) as owned,
        ):
            yield Success(owned) if is_ours else Failure(RunOwned(run))
        self._listings.clear()

    def ask_to_cancel(self, run: RunRef, request: CancelRequest | None) -> None:
        """By a file, since the owner may be a server or a program that must not be signalled."""
        if request is None:
            files.remove(self._layout.run_file(run, "cancel"))
        else:
            files.replace(self._layout.run_file(run, "cancel"), msgspec.json.encode(request))

    def add_to_log(self, run: RunRef, text: str) -> None:
        files.append(self._layout.run_file(run, "log"), [text.encode(errors="replace")])

    def log_length(self, run: RunRef) -> int:
        path = self._layout.run_file(run, "log")
        return os.path.getsize(path) if os.path.exists(path) else 0

    def read_log(self, run: RunRef, start: int, end: int) -> bytes:
        return (
            files.read_range(self._layout.run_file(run, "log"), start, end) if end > start else b""
        )

    def address(self, run: RunRef, part: Literal["record", "log"]) -> str:
        """As swamp gives them: a record's whole path, and a log's from the repository."""
        if part == "record":
            return self._layout.run_file(run, "yaml")
        return self._layout.relative(self._layout.run_file(run, "log"))

    def _unless_unchanged(self, run: RunRef, what: type, read: Callable[[], T]) -> T:
        """With no journal, a run changes only as its record does, or as swamp's process ends."""
        record = self._layout.run_file(run, "yaml")
        if self._remembered is None or os.path.exists(self._layout.run_file(run, "journal")):
            return read()
        try:
            stamp = stamp_of(os.stat(record))
        except OSError:
            return read()
        return self._remembered.of((record, what), stamp, read, _is_at_rest)

    def _folder(self, workflow_id: str) -> str:
        """It is made if need be."""
        folder = self._layout.runs(workflow_id)
        if not os.path.isdir(folder):
            files.ensure_folder(folder)
            files.sync_folder(self._layout.all_runs)
        return folder

    def _files(self, run: RunRef) -> RunFiles:
        return RunFiles(self._layout, run, self._fit_to_show)

    def _note_saved(self, run: Run) -> None:
        self._listings.clear()
        swamp_caches.forget_runs(self._layout, run.workflow_id)
        if run.status in AT_REST:
            path = self._layout.run_file(run.ref, "yaml")
            entry = IndexEntry(
                os.path.basename(path), stamp_of(os.stat(path)), self._summarise(run)
            )
            append_to_index(self._index(run.workflow_id), entry)

    def _summarise(self, run: Run) -> RunSummary:
        return summarise(self._fit_to_show(run))

    def _index(self, workflow_id: str) -> str:
        return self._layout.cache(f"{workflow_id}.summaries")

    def _list_into(self, listing: Listing, workflow_id: str) -> None:
        lines = read_index(self._index(workflow_id))
        cached = {entry.file: entry for entry in lines}
        current: list[IndexEntry] = []
        has_learnt = False
        for name, status in _records_in(self._layout.runs(workflow_id)):
            entry, stamp = cached.get(name), stamp_of(status)
            if entry is None or entry.stamp != stamp:
                summary = self._summary(listing, workflow_id, name)
                if summary is None:
                    continue
                if summary.status not in AT_REST:
                    listing.runs.append(summary)
                    continue
                entry, has_learnt = IndexEntry(name, stamp, summary), True
            listing.runs.append(entry.summary)
            current.append(entry)
        if has_learnt or len(lines) > 2 * len(current):
            self._learnt[workflow_id] = current

    def _summary(self, listing: Listing, workflow_id: str, name: str) -> RunSummary | None:
        run_id = name.removeprefix(RUN_PREFIX).removesuffix(".yaml")
        seen = self.load(RunRef(workflow_id, "", run_id))
        if not is_successful(seen):
            listing.unreadable.append(seen.failure())
            return None
        observation = seen.unwrap()
        return self._summarise(observation.run) if observation else None


def _is_at_rest(found: Result[object, UnreadableRecord]) -> bool:
    value = or_none(found)
    return value.run.status in AT_REST if isinstance(value, Observation) else value is not None


def _records_in(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return
    try:
        for name in os.listdir(descriptor):
            if name.endswith(".yaml") and name.startswith(RUN_PREFIX):
                try:
                    yield name, os.stat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
    finally:
        os.close(descriptor)
