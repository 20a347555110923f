"""Writing one run's files, under its lock."""

from __future__ import annotations

import errno
import os
import threading
from collections.abc import Callable, Sequence

import msgspec
from returns.result import Result

from swamp_core.refusals import UnreadableRecord
from swamp_core.results import or_none
from swamp_core.run.changes import JournalEntry, ProcessStarted
from swamp_core.run.history import Commit
from swamp_core.run.journal import decoded_line, encode_lines, header_for
from swamp_core.run.observation import Observation
from swamp_core.run.record import Run
from swamp_shell.storage import CancelRequest
from swamp_shell.store import files, swamp_caches
from swamp_shell.store.history_file import (
    Batch,
    Position,
    Snapshot,
    append_batches,
    digest_of,
    position_in,
)
from swamp_shell.store.journal_file import JournalFile, progress_in
from swamp_shell.store.record_text import RecordText
from swamp_shell.store.run_files import RunFiles, RunOnDisk


class OwnedRunFiles:
    """An OwnedRun. `on_saved` is told of each new record."""

    def __init__(self, run_files: RunFiles, on_saved: Callable[[Run], None]) -> None:
        self._files = run_files
        self._on_saved = on_saved
        self._loaded: RunOnDisk | None = None
        self._position: Position | None = None
        self._text = RecordText()
        self._journal: JournalFile | None = None
        self._log: int | None = None
        self._logging = threading.Lock()

    def load(self) -> Result[Observation | None, UnreadableRecord]:
        found = self._files.read()
        self._loaded = or_none(found)
        return found.map(lambda stored: stored.seen if stored else None)

    def save(self, commit: Commit) -> None:
        """The history comes first, then any journal, so that the record never lacks either."""
        run, (position, batches) = commit.run, self._caught_up()
        self._loaded = None  # It holds a whole record, as will the next line.
        record, is_opening = self._text.of(run), run.status == "running"
        lines = self._progress(position) + encode_lines(commit.changes)
        batches.append(
            Batch(lines, Snapshot(digest_of(record), run.journal_id if is_opening else None))
        )
        self._position = None  # If this fails, it is read again.
        position = append_batches(self._files.path("history"), position, batches)
        files.remove(self._files.path("cancel"))
        if is_opening:
            self._journal = JournalFile(self._files.path("journal"), header_for(run))
        files.replace(self._files.path("yaml"), record, durably=True)
        self._position = position
        if not is_opening:
            files.remove(self._files.path("journal"))
            self._close_journal()
        self._on_saved(run)

    def append(self, changes: Sequence[JournalEntry]) -> None:
        self._open_journal().append(changes)

    def sync(self) -> None:
        self._open_journal().sync()

    def note_process(self, started: ProcessStarted) -> None:
        self._open_journal().append([started], needs_a_sync=False)

    def loss(self) -> None:
        """A file lock lasts as long as its process."""

    def log(self, text: str) -> None:
        with self._logging:
            try:
                if self._log is None:
                    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
                    self._log = os.open(self._files.path("log"), flags, files.FILE_MODE)
                files.write_all(self._log, text.encode(errors="replace"))
            except OSError as error:
                error.filename = self._files.path("log")
                raise

    def cancel_request(self) -> CancelRequest | None:
        try:
            content = files.read_bytes(self._files.path("cancel"))
        except OSError:
            return None
        return decoded_line(msgspec.json.Decoder(CancelRequest), content) or CancelRequest()

    def delete(self) -> None:
        """The record goes last, so that a crash leaves nothing that a second try would miss."""
        for extension in ("cancel", "log", "history", "journal", "yaml"):
            files.remove(self._files.path(extension))
        swamp_caches.forget_runs(self._files.layout, self._files.ref.workflow_id)

    def close(self) -> None:
        self._close_journal()
        with self._logging:
            if self._log is not None:
                os.close(self._log)
            self._log = -1  # A method that was left behind may still print.

    def _progress(self, position: Position) -> bytes:
        journal = files.read_bytes(self._files.path("journal")) if self._journal else b""
        return progress_in(journal, position.snapshot.journal_id)

    def _open_journal(self) -> JournalFile:
        if (journal := self._journal) is None:
            raise OSError(errno.EBADF, "The attempt has ended")
        return journal

    def _close_journal(self) -> None:
        if self._journal:
            self._journal.close()
            self._journal = None

    def _caught_up(self) -> tuple[Position, list[Batch]]:
        """A crash, or swamp, may have taken the run past its history."""
        if self._position:
            return self._position, []
        stored = self._loaded or or_none(self._files.read())
        position = position_in(self._files.path("history"), stored.digest if stored else "")
        if stored is None:
            return position, []
        if stored.digest == position.snapshot.digest:  # So it is as we spelt it.
            self._text.learn(stored.recorded, stored.record)
        stored = self._files.with_any_journal(stored)
        missed = self._files.missed_by_history(stored, position.snapshot)
        return position, [Batch(missed, Snapshot(stored.digest))] if missed else []
