"""Run records: reading them as they are now, listing them, owning them and saving them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from returns.pipeline import is_successful
from returns.result import Failure, Result, Success

from swamp_core.control.selection import Listing
from swamp_core.refusals import Refusal, RunOwned, UnreadableRecord
from swamp_core.run.codec import decode_run, encode_run
from swamp_core.run.journal import header_for, may_have_a_journal, replay
from swamp_core.run.observation import Observation, observe
from swamp_core.run.record import Run, RunRef
from swamp_core.run.summary import RunSummary, summarise
from swamp_shell.store import files, swamp_caches
from swamp_shell.store.documents import DocumentError, dump, load_stored
from swamp_shell.store.journal_file import JournalFile, read_journal
from swamp_shell.store.layout import RUN_PREFIX, Layout
from swamp_shell.store.ownership import exclusively
from swamp_shell.store.run_index import (
    IndexEntry,
    append_to_index,
    read_index,
    rewrite_index,
    stamp_of,
)


class RunStore:
    def __init__(self, layout: Layout, fit_to_show: Callable[[Run], Run] = lambda run: run) -> None:
        self._fit_to_show = fit_to_show
        self._layout = layout
        self._listings: dict[str | None, Listing] = {}
        self._learnt: dict[str, list[IndexEntry]] = {}

    def exists(self, ref: RunRef) -> bool:
        return os.path.isfile(self._layout.run_file(ref, "yaml"))

    def observe(self, ref: RunRef) -> Result[Observation | None, UnreadableRecord]:
        """The record with its journal replayed; None if there is no record. Takes no lock."""
        path = self._layout.run_file(ref, "yaml")
        try:
            while True:
                stamp = stamp_of(os.stat(path))
                record = _decode(files.read_bytes(path), ref)
                seen = self._with_journal(record)
                # An owner that finished meanwhile took its journal away, and did not crash.
                if seen.run.status != "interrupted" or stamp == stamp_of(os.stat(path)):
                    return Success(seen)
        except FileNotFoundError:
            return Success(None)
        except (OSError, DocumentError) as error:
            reason = files.describe(error) if isinstance(error, OSError) else str(error)
            return Failure(UnreadableRecord(self._layout.relative(path), reason))

    def listing(self, workflow_id: str | None = None) -> Listing:
        """Of one workflow, or of all, as this request first saw it. It writes nothing."""
        if workflow_id not in self._listings:
            listing = Listing([], [])
            for each in [workflow_id] if workflow_id else files.names_in(self._layout.all_runs):
                self._list_into(listing, each)
            self._listings[workflow_id] = listing
        return self._listings[workflow_id]

    def remember_listings(self) -> None:
        """Caches what listings had to parse. A refusal does not call this."""
        while self._learnt:
            workflow_id, entries = self._learnt.popitem()
            rewrite_index(self._index(workflow_id), entries)

    @contextmanager
    def own(self, ref: RunRef) -> Iterator[Result[RunRef, Refusal]]:
        folder = self._layout.runs(ref.workflow_id)
        if not os.path.isdir(folder):
            files.ensure_folder(folder)
            files.sync_folder(self._layout.all_runs)
        with exclusively(self._layout.run_file(ref, "lock")) as is_ours:
            yield Success(ref) if is_ours else Failure(RunOwned(ref))

    def begin(self, run: Run) -> JournalFile:
        """The journal comes first, so that a running record of ours is never without one."""
        self.withdraw_cancel(run.ref)
        path = self._layout.run_file(run.ref, "journal")
        journal = JournalFile(path, header_for(run))
        try:
            self._write(run)
        except OSError:
            journal.close()
            raise
        return journal

    def save(self, run: Run) -> None:
        """Puts a run at rest: the record is whole, and stands alone."""
        path = self._write(run)
        files.remove(self._layout.run_file(run.ref, "journal"))
        self.withdraw_cancel(run.ref)
        entry = IndexEntry(os.path.basename(path), stamp_of(os.stat(path)), self._summarise(run))
        append_to_index(self._index(run.workflow_id), entry)

    def ask_to_cancel(self, ref: RunRef, reason: str) -> None:
        """By a file, since the owner may be a server or a program that must not be signalled."""
        files.replace(self._layout.run_file(ref, "cancel"), reason.encode())

    def withdraw_cancel(self, ref: RunRef) -> None:
        files.remove(self._layout.run_file(ref, "cancel"))

    def cancel_request(self, ref: RunRef) -> str | None:
        try:
            return files.read_bytes(self._layout.run_file(ref, "cancel")).decode(errors="replace")
        except OSError:
            return None

    def _write(self, run: Run) -> str:
        path = self._layout.run_file(run.ref, "yaml")
        self._listings.clear()
        files.replace(path, dump(encode_run(run)), durably=True)
        swamp_caches.forget_runs(self._layout, run.workflow_id)
        return path

    def _summarise(self, run: Run) -> RunSummary:
        return summarise(self._fit_to_show(run))

    def _index(self, workflow_id: str) -> str:
        return self._layout.cache(f"{workflow_id}.summaries")

    def _with_journal(self, record: Run) -> Observation:
        if not may_have_a_journal(record):
            return observe(record, None, owner_is_alive=False)
        journal, is_held = read_journal(self._layout.run_file(record.ref, "journal"))
        replayed = replay(record, journal)
        if replayed or (is_held and record.journal_id) or record.status == "cancelled":
            is_alive = is_held and bool(replayed or record.journal_id)
            return observe(record, replayed, owner_is_alive=is_alive, has_journal=bool(journal))
        from swamp_shell.processes import is_running

        is_alive = record.status != "failed" and record.pid is not None and is_running(record.pid)
        return observe(record, None, owner_is_alive=is_alive)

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
                if summary.status in ("running", "pending", "interrupted"):
                    listing.runs.append(summary)  # These change while their record does not.
                    continue
                entry, has_learnt = IndexEntry(name, stamp, summary), True
            listing.runs.append(entry.summary)
            current.append(entry)
        if has_learnt or len(lines) > 2 * len(current):
            self._learnt[workflow_id] = current

    def _summary(self, listing: Listing, workflow_id: str, name: str) -> RunSummary | None:
        run_id = name.removeprefix(RUN_PREFIX).removesuffix(".yaml")
        seen = self.observe(RunRef(workflow_id, "", run_id))
        if not is_successful(seen):
            listing.unreadable.append(seen.failure())
            return None
        observation = seen.unwrap()
        return self._summarise(observation.run) if observation else None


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


def _decode(content: bytes, expected: RunRef) -> Run:
    decoded = decode_run(load_stored(content))
    if not is_successful(decoded):
        raise DocumentError(decoded.failure())
    run = decoded.unwrap()
    if (run.workflow_id, run.id) != (expected.workflow_id, expected.run_id):
        raise DocumentError(f"it is the record of run {run.id} of workflow {run.workflow_id}")
    return run
