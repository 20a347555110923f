"""`repo init`."""

from __future__ import annotations

import os
import uuid

from returns.result import Failure, Result, Success

from swamp_core.refusals import BadRepository, Refusal
from swamp_shell.clock import now
from swamp_shell.store import files
from swamp_shell.store.layout import MARKER

# The version of swamp whose formats we write.
_MARKER_TEMPLATE = """\
swampVersion: "20260206.200442.0"
initializedAt: "{now}"
repoId: "{id}"
"""


def init_repository(path: str) -> Result[str, Refusal]:
    root = os.path.abspath(path)
    if os.path.exists(f"{root}/{MARKER}"):
        return Failure(BadRepository(root, "is already a swamp repository."))
    for folder in ("workflows", "models"):
        os.makedirs(f"{root}/{folder}", exist_ok=True)
    files.ensure_folder(f"{root}/.swamp")
    files.create(f"{root}/.swamp/.gitignore", b"*\n")
    marker = _MARKER_TEMPLATE.format(now=now(), id=uuid.uuid4())
    files.create(f"{root}/{MARKER}", marker.encode(), mode=files.DEFINITION_MODE)
    return Success(root)
