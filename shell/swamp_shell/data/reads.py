"""Reading several versions at once from any DataStore."""

from __future__ import annotations

from collections.abc import Iterable

from swamp_core.data.stored import DataKey, Version, current_among, decoded
from swamp_core.questions import DataVersions
from swamp_core.results import is_successful
from swamp_shell.storage import DataStore, DataUnreadable


def newest(store: DataStore, keys: Iterable[DataKey]) -> list[Version]:
    return [version for key in keys if (version := store.find(key))]


def every_version(store: DataStore, key: DataKey) -> list[Version]:
    return [found for number in store.versions(key) if (found := store.find(key, number))]


def current_versions(store: DataStore, key: DataKey) -> list[Version]:
    latest = store.find(key)
    if latest is None or not latest.metadata.owner("workflowRunId"):
        return [latest] if latest else []
    return current_among(every_version(store, key), latest)


def select_by_reading(
    store: DataStore, wanted: DataVersions, keys: list[DataKey] | None = None
) -> list[Version]:
    """Name by name. With `keys`, no other can match."""
    if keys is None:
        keys = store.keys(*wanted.model) if wanted.model else store.all_keys()
    if wanted.which == "newest":
        return wanted.tagged(newest(store, keys))
    versions_of = current_versions if wanted.which == "current" else every_version
    return wanted.tagged(version for key in keys for version in versions_of(store, key))


def json_content(store: DataStore, version: Version) -> object:
    found = decoded(store.content(version.key, version.number))
    if not is_successful(found):
        raise DataUnreadable(f"{store.address(version.key, version.number)} {found.failure()}")
    return found.unwrap()
