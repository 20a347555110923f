"""Saving a commit with its lines in the log."""

from __future__ import annotations

from contextlib import suppress

from swamp_core.run.history import Commit
from swamp_core.run.log_lines import lines_for_commit
from swamp_shell.clock import now
from swamp_shell.storage import OwnedRun


def save(owned: OwnedRun, commit: Commit) -> None:
    owned.save(commit)
    lines = lines_for_commit(commit)
    with suppress(OSError):  # It is saved, and the history has all that these lines say.
        owned.log("".join(line.written(now()) for line in lines))
