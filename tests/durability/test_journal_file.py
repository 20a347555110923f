"""The journal keeps zeros ahead of its lines, which no reader takes for progress."""

import errno
import os

import pytest

from swamp_core.run.changes import ProcessStarted
from swamp_core.run.journal import Header, encode_lines
from swamp_shell.store.journal_file import JournalFile, progress_in, read_journal

HEADER = Header(1, "id", "fingerprint")
ENTRIES = [ProcessStarted("main", f"step-{n}", n, 1.0) for n in range(500)]
FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.journal"


@pytest.fixture
def journal(path):
    opened = JournalFile(str(path), HEADER)
    yield opened
    opened.close()


def test_it_seldom_grows_and_reads_as_its_lines(journal, path):
    sizes = set()
    for entry in ENTRIES:
        journal.append([entry])
        sizes.add(path.stat().st_size)
    assert len(sizes) < 12
    assert read_journal(str(path)).content == encode_lines([HEADER, *ENTRIES])
    assert progress_in(path.read_bytes(), "id") == encode_lines(ENTRIES)


def test_a_reader_stops_where_the_owner_had_not_yet_written(journal, path):
    with path.open("ab") as file:
        file.write(b'the end of a later line"}\n')
    assert read_journal(str(path)).content == encode_lines([HEADER])


def test_it_goes_on_with_no_room_to_set_aside_and_after_a_torn_line(journal, path, monkeypatch):
    def refuse(*_):
        raise FULL

    def tear(descriptor, content, real=os.write):
        real(descriptor, content[:9])
        raise FULL

    monkeypatch.setattr(os, "pwrite", refuse)
    journal.append(ENTRIES[:50])
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "write", tear)
        journal.append(ENTRIES[50:51])
    journal.append(ENTRIES[51:52])
    assert path.read_bytes() == encode_lines([HEADER, *ENTRIES[:50], ENTRIES[51]])
