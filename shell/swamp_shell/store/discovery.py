"""Finding the repository, and refusing one that we cannot work in."""

from __future__ import annotations

import os
from collections.abc import Mapping

from returns.result import Failure, Result

from swamp_core.refusals import BadRepository, Refusal
from swamp_shell.datastore import URL_VARIABLE, datastore_in
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import definition_bytes
from swamp_shell.store.layout import MARKER, Layout
from swamp_shell.store.parsed_files import ParsedFiles

REPOSITORY_VARIABLE = "SWAMP_REPO_DIR"


def find_repository(named: str | None, environment: Mapping[str, str]) -> Result[Layout, Refusal]:
    named = named or environment.get(REPOSITORY_VARIABLE)
    start = root = os.path.abspath(named or ".")
    while not os.path.isfile(os.path.join(root, MARKER)):
        if named or root == os.path.dirname(root):
            missing = f"no {MARKER} is in it{'' if named else ' or above it'}"
            reason = f"is not a swamp repository: {missing}.\nTo make one:  swamp repo init"
            return Failure(BadRepository(start, reason))
        root = os.path.dirname(root)
    return _check_marker(Layout(root), environment)


def _check_marker(layout: Layout, environment: Mapping[str, str]) -> Result[Layout, Refusal]:
    try:
        marker = ParsedFiles(layout).load(definition_bytes(layout.path(MARKER)))
    except DocumentError as error:
        return Failure(BadRepository(layout.path(MARKER), f"cannot be read: {error}"))
    settings = marker if isinstance(marker, dict) else {}
    if settings.get("datastore") is not None:
        reason = (
            f"uses one of swamp's datastores (datastore: in {MARKER}), which are not built. "
            f"Remove that setting. To share runs, set {URL_VARIABLE} to a postgresql:// address."
        )
        return Failure(BadRepository(layout.root, reason))
    return datastore_in(environment).map(lambda found: Layout(layout.root, settings, found))
