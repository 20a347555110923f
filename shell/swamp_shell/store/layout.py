"""Where things are in a repository. No name from a user becomes a path without passing here."""

from __future__ import annotations

import hashlib
import re
from functools import cached_property, lru_cache

from swamp_core.run.record import RunRef
from swamp_core.values import Document, Value
from swamp_shell.datastore import Datastore

MARKER = ".swamp.yaml"
RUN_PREFIX = "workflow-run-"

_LONGEST_NAME_BYTES = 200


@lru_cache(maxsize=256)
def segment(name: str) -> str:
    """One file name for any text: itself where that is safe, else a likeness with a digest."""
    is_safe = name.isprintable() and "/" not in name and name[:1] not in ("", ".")
    if is_safe and len(name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    likeness = re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:60]
    return f"{likeness}~{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}"


@lru_cache(maxsize=64)
def type_path(model_type: str) -> str:
    return "/".join(map(segment, model_type.split("/")))


class Layout(Value, dict=True):
    root: str
    settings: Document = {}
    """What its marker file says."""
    datastore: Datastore | None = None
    """If it has one, that has its runs, data and automatic definitions."""

    @property
    def collects_automatically(self) -> bool:
        return self.settings.get("autoGc") is True

    def path(self, relative: str) -> str:
        return relative if relative.startswith("/") else f"{self.root}/{relative}"

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.root}/")

    @property
    def all_runs(self) -> str:
        return f"{self.root}/.swamp/workflow-runs"

    def runs(self, workflow_id: str) -> str:
        return f"{self.all_runs}/{segment(workflow_id)}"

    def run_file(self, run: RunRef, extension: str) -> str:
        return f"{self.runs(run.workflow_id)}/{RUN_PREFIX}{segment(run.run_id)}.{extension}"

    def cache(self, name: str) -> str:
        return f"{self.root}/.swamp/cache/{segment(name)}"

    @cached_property
    def automatic_definitions(self) -> str:
        return f"{self.root}/.swamp/auto-definitions"

    def automatic_definition(self, model_type: str, name: str) -> str:
        return f"{self.automatic_definitions}/{type_path(model_type)}/{segment(name)}.yaml"

    @cached_property
    def all_data(self) -> str:
        return f"{self.root}/.swamp/data"

    def model_data(self, model_type: str, model_id: str) -> str:
        return f"{self.all_data}/{type_path(model_type)}/{segment(model_id)}"
