"""A run's history on disk: batches of changes, a JSON line each, only ever appended.

A batch ends with a `Saved` line, and is synced before the record is replaced. That line has a
digest of the record before and after, so the last batch counts only if the record is no longer the
one before. A batch that does not count, or was cut short, stays in the file and is passed over.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable

import msgspec

from swamp_core.run.journal import decoded_line, encode_lines
from swamp_core.values import Value
from swamp_shell.storage import History, decoded_changes
from swamp_shell.store import files

FORMAT = 1

_SAVED = b'{"type":"saved"'
_TAIL_BYTES = 4096


class Snapshot(Value):
    digest: str = ""
    """Of the record's bytes. It is empty while there is none."""
    journal_id: str | None = None
    """Of an attempt whose progress is not yet in the history."""


class Saved(Value, tag="saved"):
    format: int
    number: int
    """A batch takes the place of an earlier one with its number, which did not count."""
    lines: int
    before: Snapshot
    after: Snapshot


class Position(Value):
    """Where the batches that count leave off."""

    batches: int = 0
    snapshot: Snapshot = Snapshot()


class Batch(Value):
    lines: bytes
    after: Snapshot


def digest_of(record: bytes) -> str:
    return hashlib.sha256(record).hexdigest()


def position_in(path: str, digest: str) -> Position:
    """`digest` is that of the record as it is now. Only the end of the file is read."""
    try:
        size = os.path.getsize(path)
    except FileNotFoundError:
        return Position()
    window = _TAIL_BYTES
    while True:
        *lines, _torn = files.read_range(path, max(0, size - window), size).split(b"\n")
        if last := next(filter(None, map(_saved, reversed(lines))), None):
            return _position_after(last, digest)
        if window >= size:
            return Position()
        window *= 16


def append_batches(path: str, position: Position, batches: Iterable[Batch]) -> Position:
    """Durably, but for the folder of a new file, which the record's own save syncs."""
    chunks = (
        [b"\n"] if position.batches or os.path.exists(path) else []
    )  # It may end in a torn line.
    for batch in batches:
        saved = Saved(
            FORMAT, position.batches + 1, batch.lines.count(b"\n"), position.snapshot, batch.after
        )
        chunks += [batch.lines, encode_lines([saved])]
        position = Position(saved.number, saved.after)
    files.append(path, chunks)
    return position


def read_history(content: bytes, digest: str) -> tuple[History, Position]:
    *lines, _torn = content.split(b"\n")
    batches: dict[int, list[bytes]] = {}
    position = Position()
    for index, line in enumerate(lines):
        if saved := _saved(line):
            batches[saved.number] = lines[max(0, index - saved.lines) : index]
            position = _position_after(saved, digest)
    counted = [batches.get(number, [b""]) for number in range(1, position.batches + 1)]
    return decoded_changes(line for batch in counted for line in batch), position


def _saved(line: bytes) -> Saved | None:
    saved = decoded_line(msgspec.json.Decoder(Saved), line) if line.startswith(_SAVED) else None
    if saved and saved.format != FORMAT:
        raise OSError(f"A run's history has format {saved.format}, which needs a later release")
    return saved


def _position_after(last: Saved, digest: str) -> Position:
    if digest == last.before.digest != last.after.digest:
        return Position(last.number - 1, last.before)
    return Position(last.number, last.after)
