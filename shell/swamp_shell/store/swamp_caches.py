"""swamp's caches, which go stale when we write. Once they are invalid, it rebuilds them."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

from swamp_core.data.stored import DataKey
from swamp_shell.store import files
from swamp_shell.store.layout import Layout

if TYPE_CHECKING:
    import sqlite3

_BUSY_SECONDS = 30


def forget_runs(layout: Layout, workflow_id: str) -> None:
    files.remove(f"{layout.runs(workflow_id)}/.runs-index.json")


class Catalog:
    """swamp's index of data, if the repository has one. Close it."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._path = f"{layout.all_data}/_catalog.db"
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._inode: int | None = None

    def forget(self, keys: Iterable[DataKey]) -> str | None:
        """Returns why it could not. The step has had its effect, so that must not fail it."""
        if not os.access(self._path, os.F_OK):
            return None
        import sqlite3

        try:
            with self._lock, self._connected() as database:
                _delete_rows(database, keys)
        except FileNotFoundError:
            return None
        except (sqlite3.Error, OSError) as error:
            path = self._layout.relative(self._path)
            return f"{path} is stale ({error}); delete it before using swamp here"
        return None

    def stamp(self) -> object:
        """It changes whenever swamp writes data, and not for what we `forget`."""
        if not os.access(self._path, os.F_OK):
            return None
        import sqlite3

        try:
            with self._lock:
                database = self._connected()
                return database, database.execute("PRAGMA data_version").fetchall()
        except (sqlite3.Error, OSError) as error:
            return str(error)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _connected(self) -> sqlite3.Connection:
        """To the file that is there now, since swamp may have replaced it."""
        import sqlite3

        inode = os.stat(self._path).st_ino
        if self._database is None or inode != self._inode:
            self._disconnect()
            self._database = sqlite3.connect(
                self._path, timeout=_BUSY_SECONDS, check_same_thread=False
            )
            self._inode = inode
        return self._database

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None


def _delete_rows(database: sqlite3.Connection, keys: Iterable[DataKey]) -> None:
    # Only the row is known of this table, not the names of its columns.
    for column in database.execute("PRAGMA table_info(catalog_meta)").fetchall():
        name = column[1].replace('"', '""')
        database.execute(f"DELETE FROM catalog_meta WHERE \"{name}\" = 'populated'")
    if database.execute("PRAGMA table_info(catalog)").fetchall():
        database.executemany(
            "DELETE FROM catalog WHERE model_id = ? AND data_name = ?",
            [(key.model_id, key.name) for key in keys],
        )
