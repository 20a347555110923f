"""The journal's lines, and replaying them over the record that they extend."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

import msgspec

from swamp_core.run.changes import Decided, JournalEntry, ProcessStarted
from swamp_core.run.live_run import LiveRun
from swamp_core.run.record import Run
from swamp_core.run.transitions import INTERRUPT_TAG
from swamp_core.values import Value, digest

T = TypeVar("T")

FORMAT = 1
_ENCODER = msgspec.json.Encoder()


class Header(Value, tag="journal"):
    format: int
    journal_id: str
    fingerprint: str


class Replay(Value):
    run: Run
    processes: tuple[ProcessStarted, ...]
    is_whole: bool
    """False if a damaged line, other than a torn last one, hid later progress."""


def header_for(run: Run) -> Header:
    return Header(FORMAT, run.journal_id or "", _fingerprint(run))


def encode_lines(entries: Iterable[Value]) -> bytes:
    return _ENCODER.encode_lines(entries)


def replay(record: Run, journal: bytes) -> Replay | None:
    """None if the journal does not extend this record."""
    *lines, _torn = journal.split(b"\n")
    if not _extends(header_of(journal), record):
        return None
    decoder: msgspec.json.Decoder[JournalEntry] = msgspec.json.Decoder(JournalEntry)
    live = LiveRun.of(record)
    processes: list[ProcessStarted] = []
    for line in lines[1:]:
        entry = decoded_line(decoder, line)
        if isinstance(entry, ProcessStarted):
            processes.append(entry)
        elif isinstance(entry, Decided):
            continue
        elif entry and live.accepts(entry):
            live = live.apply(entry)
        else:
            return Replay(live.to_run(), tuple(processes), is_whole=False)
    return Replay(live.to_run(), tuple(processes), is_whole=True)


def decoded_line(decoder: msgspec.json.Decoder[T], line: bytes) -> T | None:
    """None if it is damaged."""
    try:
        return decoder.decode(line)
    except (msgspec.DecodeError, UnicodeError):
        return None


def header_of(journal: bytes) -> Header | None:
    line, newline, _ = journal[:4096].partition(b"\n")
    return decoded_line(msgspec.json.Decoder(Header), line) if newline else None


def may_have_crashed(record: Run) -> bool:
    """When `swamp serve` boots, it marks runs whose owner is gone as failed, with a tag."""
    is_marked = record.status == "failed" and INTERRUPT_TAG in record.tags
    return is_marked or record.status in ("running", "pending", "interrupted")


def may_have_a_journal(record: Run) -> bool:
    """swamp cancels a live run by saving its own stale copy of the record."""
    return record.status == "cancelled" or may_have_crashed(record)


def _extends(header: Header | None, record: Run) -> bool:
    if header is None or header.format != FORMAT or not may_have_a_journal(record):
        return False
    if record.journal_id is not None:
        return record.journal_id == header.journal_id
    return record.status in ("failed", "cancelled") and header.fingerprint == _fingerprint(record)


def _fingerprint(run: Run) -> str:
    """Survives swamp marking the run, which drops `journalId`, but not swamp running a step."""
    started = [
        (job.job_name, s.step_name, s.started_at)
        for job in run.jobs
        for s in job.steps
        if s.started_at
    ]
    return digest([run.pid, started], salt=run.id)
