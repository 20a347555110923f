"""swamp's caches, which go stale when we write. Once they are invalid, it rebuilds them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import closing, suppress

from swamp_core.data.stored import DataKey
from swamp_shell.store import files
from swamp_shell.store.layout import Layout
from swamp_shell.store.run_index import stamp_of

_BUSY_SECONDS = 30


def forget_runs(layout: Layout, workflow_id: str) -> None:
    files.remove(f"{layout.runs(workflow_id)}/.runs-index.json")


def catalog_stamp(layout: Layout) -> list[object]:
    """It changes whenever swamp writes data."""
    stamps: list[object] = []
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            stamps.append(stamp_of(os.stat(_catalog(layout) + suffix)))
    return stamps


def _catalog(layout: Layout) -> str:
    return f"{layout.all_data}/_catalog.db"


def forget_data(layout: Layout, keys: Iterable[DataKey]) -> str | None:
    """Returns why it could not. The step has had its effect, so that must not fail it."""
    if not os.access(path := _catalog(layout), os.F_OK):
        return None
    import sqlite3

    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database, database:
            # Only the row is known of this table, not the names of its columns.
            for column in database.execute("PRAGMA table_info(catalog_meta)").fetchall():
                name = column[1].replace('"', '""')
                database.execute(f"DELETE FROM catalog_meta WHERE \"{name}\" = 'populated'")
            if database.execute("PRAGMA table_info(catalog)").fetchall():
                database.executemany(
                    "DELETE FROM catalog WHERE model_id = ? AND data_name = ?",
                    [(key.model_id, key.name) for key in keys],
                )
    except sqlite3.Error as error:
        return f"{layout.relative(path)} is stale ({error}); delete it before using swamp here"
    return None
