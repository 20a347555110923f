"""The definition files under a folder, each given once, as they appear."""

from __future__ import annotations

import time
from collections.abc import Iterator

from swamp_shell.store import files
from swamp_shell.store.layout import Layout
from swamp_shell.store.workflow_files import is_definition

# A folder is listed again whenever a model is missed; but a large one only once a second.
_FEW_FILES = 200


class Arrivals:
    def __init__(self, layout: Layout, folder: str) -> None:
        self._layout = layout
        self._folder = folder
        self._folders: set[str] = set()
        self._next_listing = 0.0
        self.seen: set[str] = set()
        self.unreadable: list[str] = []

    def new_files(self, expected_name: str | None = None) -> Iterator[str]:
        """A file of the expected name is looked for even when no listing is due."""
        paths = [f"{folder}/{expected_name}" for folder in self._folders if expected_name]
        if len(self.seen) < _FEW_FILES or time.monotonic() > self._next_listing:
            paths = list(files.under(self._folder, self._note_unlistable))
            self._folders = {path.rpartition("/")[0] for path in paths}
            self._next_listing = time.monotonic() + 1
        for path in paths:
            if path not in self.seen and is_definition(path):
                self.seen.add(path)
                yield path

    def _note_unlistable(self, error: OSError) -> None:
        problem = f"{self._layout.relative(error.filename)} cannot be read: {error.strerror}"
        if not isinstance(error, FileNotFoundError) and problem not in self.unreadable:
            self.unreadable.append(problem)
