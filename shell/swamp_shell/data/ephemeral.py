"""Data with the lifetime `ephemeral`, which lasts for one request and reaches no store."""

from __future__ import annotations

import threading
from collections.abc import Iterable

from msgspec.structs import astuple, replace

from swamp_core.data.stored import DataKey, Version
from swamp_core.data.writes import NewVersion
from swamp_core.questions import DataVersions
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Value
from swamp_shell.data.measure import Measure
from swamp_shell.data.reads import select_by_reading
from swamp_shell.storage import Content, DataStore


class HeldVersion(Value):
    version: Version
    content: bytes


class WithEphemeralData:
    """A DataStore over another, which gets every other version."""

    def __init__(self, lasting: DataStore) -> None:
        self._lasting = lasting
        self._held: dict[DataKey, dict[int, HeldVersion]] = {}
        self._numbering = threading.RLock()
        self.removals = 0
        """After one, a number may stand for another version."""

    def held(self, model_id: str | None = None) -> list[HeldVersion]:
        names = [each for key, each in list(self._held.items()) if model_id in (None, key.model_id)]
        return [version for versions in names for version in versions.values()]

    def hold(self, versions: Iterable[HeldVersion]) -> None:
        with self._numbering:
            for each in versions:
                key = each.version.key
                self._held[key] = {**self._held.get(key, {}), each.version.number: each}

    def write(
        self,
        new: NewVersion,
        content: Content,
        *,
        durably: bool = False,
        secrets: Redactor | None = None,
    ) -> Version:
        if new.lifetime != "ephemeral":
            new = replace(new, after=max(self._held[new.key])) if new.key in self._held else new
            return self._lasting.write(new, content, durably=durably, secrets=secrets)
        with self._numbering:
            number, measure = self.reserve(new.key, new.after), Measure()
            raw = measure(b"".join(content(number)))
            self.hold([HeldVersion(version := measure.described(new, number), raw)])
        return version

    def reserve(self, key: DataKey, after: int) -> int:
        return self._lasting.reserve(key, max(after, *self._held.get(key, [0])))

    def remove(self, key: DataKey, numbers: Iterable[int] | None = None) -> None:
        self._lasting.remove(key, numbers)
        self.removals += 1
        if numbers is None:
            self._held.pop(key, None)

    def keys(self, model_type: str, model_id: str) -> list[DataKey]:
        held = (k for k in list(self._held) if (k.model_type, k.model_id) == (model_type, model_id))
        return list(dict.fromkeys((*self._lasting.keys(model_type, model_id), *held)))

    def all_keys(self) -> list[DataKey]:
        return list(dict.fromkeys((*self._lasting.all_keys(), *self._held)))

    def select(self, wanted: DataVersions) -> list[Version]:
        lasting = self._lasting.select(wanted)
        held = [k for k in list(self._held) if wanted.model in (None, (k.model_type, k.model_id))]
        if not held:
            return lasting
        others = (version for version in lasting if version.key not in self._held)
        found = (*others, *select_by_reading(self, wanted, held))
        return sorted(found, key=lambda version: astuple(version.key))

    def versions(self, key: DataKey) -> list[int]:
        return sorted({*self._lasting.versions(key), *self._held.get(key, ())})

    def latest(self, key: DataKey) -> int | None:
        return max(self.versions(key)) if key in self._held else self._lasting.latest(key)

    def find(self, key: DataKey, number: int | None = None) -> Version | None:
        if key in self._held and number is None:
            number = self.latest(key)
        held = self._held.get(key, {}).get(number or 0)
        return held.version if held else self._lasting.find(key, number)

    def content(self, key: DataKey, number: int) -> bytes:
        held = self._held.get(key, {}).get(number)
        return held.content if held else self._lasting.content(key, number)

    def shown_content(self, version: Version) -> bytes:
        held = self._held.get(version.key, {}).get(version.number)
        return held.content if held else self._lasting.shown_content(version)

    def address(self, key: DataKey, number: int) -> str:
        return self._lasting.address(key, number)

    def path(self, key: DataKey, number: int) -> str:
        return self._lasting.path(key, number)
