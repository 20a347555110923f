"""Typed reads of one map in a file. A bad value is noted and replaced, so reading goes on."""

from __future__ import annotations

import re
import uuid
from collections.abc import Collection, Iterator, Mapping
from typing import TypeVar, cast

from swamp_core import limits
from swamp_core.definition.problem import Problem
from swamp_core.instants import seconds_of
from swamp_core.values import Document, as_text, did_you_mean, kind_of, near_miss

T = TypeVar("T")
Choice = TypeVar("Choice", bound=str)

UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


def derived_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


class Fields:
    def __init__(self, value: object, file: str, path: str, problems: list[Problem]) -> None:
        self.file = file
        self.path = path
        self.problems = problems
        self.values: Document = value if isinstance(value, dict) else {}
        if not isinstance(value, dict):
            self.report(
                "", "is missing" if value is None else f"must be a map, not {kind_of(value)}"
            )
            self.problems = []  # Its keys would all be reported missing, to no purpose.

    def report(self, key: str, message: str, *, is_warning: bool = False) -> None:
        self.problems.append(Problem(self.file, self._path_to(key), message, is_warning))

    def allow(
        self, known: Collection[str], unbuilt: Mapping[str, str], *, warn: bool = False
    ) -> None:
        """Reports every other key; `unbuilt` gives the workaround for keys that swamp honours.

        With `warn`, only a near miss of a known key is an error.
        """
        for key in self.values:
            if key in unbuilt:
                self.report(key, f'"{key}" is not built yet: {unbuilt[key]}')
            elif key not in known:
                is_warning = warn and not near_miss(key, known)
                self.report(
                    key, f'unknown key "{key}"{did_you_mean(key, known)}', is_warning=is_warning
                )

    def refuse_slips(self, known: Collection[str]) -> None:
        """Any other unknown key is left alone."""
        for key in self.values:
            if meant := near_miss(key, known):
                self.report(key, f'unknown key "{key}" (did you mean "{meant}"?)')

    def child(self, key: str) -> Fields:
        return Fields(self.values.get(key), self.file, self._path_to(key), self.problems)

    def children(
        self, key: str, *, required: bool = False, text_as: str | None = None
    ) -> Iterator[Fields]:
        """With `text_as`, an entry that is text stands for a map with just that key."""
        if required and self.values.get(key) in (None, []):
            self.report(key, "needs at least one entry")
        if key not in self.values:
            return
        items: list[object] = self._typed(key, list, "a list") or []
        path = self._path_to(key)
        for index, item in enumerate(items):
            entry = {text_as: item} if text_as and isinstance(item, str) else item
            yield Fields(entry, self.file, f"{path}[{index}]", self.problems)

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def text(self, key: str, *, required: bool = False) -> str:
        if (value := self.values.get(key)) and type(value) is str:
            return value
        if required and value in (None, ""):
            self.report(key, "is missing")
        return self._typed(key, str, "text (put it in quotes)") or ""

    def texts(self, key: str) -> tuple[str, ...]:
        items: list[object] = self._typed(key, list, "a list") or []
        if not all(isinstance(item, str) for item in items):
            self.report(key, "must be a list of names")
        return tuple(map(as_text, items))

    def name(self, key: str) -> str:
        name = self.text(key, required=True)
        if not name.isprintable() and re.search(r"[\x00-\x1f\x7f-\x9f]", name):
            self.report(key, "must not hold a line break or other control character")
        return name

    def uuid(self, key: str) -> str:
        value = self.text(key)
        if value and not re.fullmatch(UUID, value):
            self.report(key, f'must be a UUID, not "{value}"; leave it out to have one derived')
            return ""
        return value

    def choice(
        self, key: str, choices: Collection[Choice], default: Choice | None
    ) -> Choice | None:
        value = self.text(key, required=default is None)
        chosen = cast(Choice, value) if value in choices else None
        if value and chosen is None:
            listed = ", ".join(choices)
            self.report(key, f'"{value}" is not one of {listed}{did_you_mean(value, choices)}')
        return chosen or default

    def flag(self, key: str) -> bool:
        return key in self.values and bool(self._typed(key, bool, "true or false"))

    def number(self, key: str) -> float:
        value = self.values.get(key, 0)
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            return value
        return self._typed(key, float, "a number") or 0

    def count(self, key: str) -> int:
        value = self.number(key)
        if value < 0 or value % 1 != 0:
            self.report(key, "must be a whole number, 0 or more")
            return 0
        return int(value)

    def seconds(self, key: str, default: float) -> float:
        if not self.has(key):
            return default
        seconds = seconds_of(as_text(self.values[key]))
        if seconds is None:
            self.report(key, "must be a time such as 500ms, 30s or 5m, or a number of seconds")
        elif seconds > limits.RETRY_DELAY_DAYS * 86_400:
            self.report(key, f"passes the limit of {limits.RETRY_DELAY_DAYS} days")
        return seconds or 0

    def mapping(self, key: str) -> Document:
        return self._typed(key, dict, "a map") or {}

    def tags(self, key: str = "tags") -> dict[str, str]:
        tags = self.mapping(key)
        for name, value in tags.items():
            if not isinstance(value, str | int):
                self.report(
                    f"{key}.{name}", f"must be text (put it in quotes), not {kind_of(value)}"
                )
        return {name: as_text(value) for name, value in tags.items()}

    def _typed(self, key: str, expected: type[T], description: str) -> T | None:
        value = self.values.get(key)
        if value is None or isinstance(value, expected):
            return value
        self.report(key, f"must be {description}, not {kind_of(value)}")
        return None

    def _path_to(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path and key else self.path or key
