"""Reading one run's files: its record, the journal that extends it, and its history."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace
from returns.result import Failure, Result, Success

from swamp_core.refusals import UnreadableRecord
from swamp_core.results import is_successful
from swamp_core.run.codec import decode_run
from swamp_core.run.history import adoption_of
from swamp_core.run.journal import encode_lines, may_have_a_journal, may_have_crashed
from swamp_core.run.observation import Journal, Observation, observe
from swamp_core.run.record import Run, RunRef
from swamp_core.values import Value
from swamp_shell.storage import History, decoded_changes
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import load_stored
from swamp_shell.store.history_file import Snapshot, digest_of, read_history
from swamp_shell.store.journal_file import progress_in, read_journal
from swamp_shell.store.layout import Layout
from swamp_shell.store.run_index import stamp_of

T = TypeVar("T")


class RunOnDisk(Value, dict=True):
    seen: Observation
    recorded: Run
    """What `record` decodes to, with no journal applied."""
    record: bytes
    journal: bytes

    @cached_property
    def digest(self) -> str:
        return digest_of(self.record)


class RunFiles:
    def __init__(self, layout: Layout, ref: RunRef, fit_to_show: Callable[[Run], Run]) -> None:
        self.layout = layout
        self.ref = ref
        self._fit_to_show = fit_to_show

    def path(self, extension: str) -> str:
        return self.layout.run_file(self.ref, extension)

    def read(self) -> Result[RunOnDisk | None, UnreadableRecord]:
        """None if there is no record. It takes no lock."""
        return self._steadily(self._read)

    def history(self) -> Result[History, UnreadableRecord]:
        found = self._steadily(lambda: self._history(self._read()))
        return found.map(lambda history: history or History([]))

    def missed_by_history(self, stored: RunOnDisk, known: Snapshot) -> bytes:
        """The lines that a history which ends at `known` lacks, to fold to the run as it reads."""
        lines = progress_in(stored.journal, known.journal_id)
        if known.digest == stored.digest and stored.seen.has_complete_journal:
            return lines
        return lines + encode_lines([adoption_of(self._fit_to_show(stored.seen.run))])

    def _read(self) -> RunOnDisk:
        content = files.read_bytes(self.path("yaml"))
        record = _decode(content, self.ref)
        journal = read_journal(self.path("journal")) if may_have_a_journal(record) else Journal()
        pid_is_alive = may_have_crashed(record) and not journal.is_held and _is_running(record.pid)
        stored = RunOnDisk(observe(record, journal, pid_is_alive), record, content, journal.content)
        if record.attempts or not os.path.exists(self.path("history")):
            return stored
        from swamp_core.run.recall import with_its_past  # swamp has saved the record.

        run = with_its_past(stored.seen.run, self._history(stored).changes)
        return replace(stored, seen=replace(stored.seen, run=run))

    def with_any_journal(self, stored: RunOnDisk) -> RunOnDisk:
        """One that no longer extends the record is still history."""
        return replace(stored, journal=stored.journal or files.read_if_there(self.path("journal")))

    def _history(self, stored: RunOnDisk) -> History:
        saved, position = read_history(files.read_if_there(self.path("history")), stored.digest)
        missed = self.missed_by_history(self.with_any_journal(stored), position.snapshot)
        later = decoded_changes(missed.splitlines())
        return History(saved.changes + later.changes, saved.is_whole and later.is_whole)

    def _steadily(self, read: Callable[[], T]) -> Result[T | None, UnreadableRecord]:
        """An owner that finishes meanwhile takes its journal away, and has not crashed."""
        path = self.path("yaml")
        try:
            while True:
                stamp, found = stamp_of(os.stat(path)), read()
                if stamp == stamp_of(os.stat(path)):
                    return Success(found)
        except FileNotFoundError:
            return Success(None)
        except (OSError, DocumentError) as error:
            reason = files.describe(error) if isinstance(error, OSError) else str(error)
            return Failure(UnreadableRecord(self.layout.relative(path), reason))


def _is_running(pid: int | None) -> bool:
    from swamp_shell.processes import is_running

    return pid is not None and is_running(pid)


def _decode(content: bytes, expected: RunRef) -> Run:
    decoded = decode_run(load_stored(content))
    if not is_successful(decoded):
        raise DocumentError(decoded.failure())
    run = decoded.unwrap()
    if (run.workflow_id, run.id) != (expected.workflow_id, expected.run_id):
        raise DocumentError(f"it is the record of run {run.id} of workflow {run.workflow_id}")
    return run
