"""The kinds of secret, and the sinks that each is kept from."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import unquote

from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import Value, as_text

Kind: TypeAlias = Literal["declared", "likely", "resume input"]
Sink: TypeAlias = Literal["data", "output", "message"]
"""A step's stored data; the terminal, logs and events; and errors, which a record keeps."""

KEPT_FROM: dict[Kind, tuple[Sink, ...]] = {
    "declared": ("data", "output", "message"),
    "likely": ("output", "message"),
    "resume input": ("message",),
}
# A shorter value would match ordinary words.
_SHORTEST: dict[Kind, int] = {"declared": 3, "likely": 8, "resume input": 4}
_SECRET_ENDINGS = (
    *("TOKEN", "SECRET", "PASSWORD", "PASSWD", "APIKEY", "API_KEY"),
    *("ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY", "WORKER_KEY"),
)
_KNOWS_NOTHING = Redactor()
_QUERY_PASSWORD = r"[?&]password=([^&\s]+)"
_URL_PASSWORD = r"://[^/:\s]*:([^/\s]+)@"


class Secret(NamedTuple):
    kind: Kind
    text: str

    def is_in(self, chunks: Iterable[bytes]) -> bool:
        return _KNOWS_NOTHING.knowing(self.text).is_in(chunks)


class KnownSecrets(Value):
    """The secrets that have been met, as a redactor for each sink."""

    texts: frozenset[tuple[Sink, str]] = frozenset()
    redactors: dict[Sink, Redactor] = {}

    def redactor(self, sink: Sink) -> Redactor:
        return self.redactors.get(sink, _KNOWS_NOTHING)

    def with_secret(self, kind: Kind, text: str) -> KnownSecrets:
        new = [sink for sink in KEPT_FROM[kind] if (sink, text) not in self.texts]
        if not new:
            return self
        redactors = {sink: self.redactor(sink).knowing(text) for sink in new}
        return KnownSecrets(self.texts | {(sink, text) for sink in new}, self.redactors | redactors)

    def by_kind(self) -> list[Secret]:
        """Each under the strictest kind that it was met as."""
        return [
            Secret(
                next(k for k, sinks in KEPT_FROM.items() if (sinks[0], text) in self.texts), text
            )
            for text in sorted({text for _, text in self.texts})
        ]

    def to_send_with(self, message: bytes) -> list[Secret]:
        """For another host: every declared one, and of the others those that the message holds."""
        return [each for each in self.by_kind() if each.kind == "declared" or each.is_in([message])]


def texts_in(value: object, kind: Kind) -> Iterator[str]:
    """The parts of a secret value that are long enough to be masked."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item, kind)
    elif not isinstance(value, bool) and len((text := as_text(value)).strip()) >= _SHORTEST[kind]:
        yield text


def likely_secrets(environment: Mapping[str, object]) -> list[object]:
    found: list[object] = []
    for name, value in environment.items():
        if name.upper().endswith(_SECRET_ENDINGS):
            found.append(value)
        if isinstance(value, str) and "://" in value:
            passwords = [*re.findall(_URL_PASSWORD, value), *re.findall(_QUERY_PASSWORD, value)]
            found += [*passwords, *map(unquote, passwords)]
    return found


def redactor_for(environment: Mapping[str, object]) -> Redactor:
    """Knows the likely secrets alone, which is all that stored data can still hold."""
    return reduce(Redactor.knowing, texts_in(likely_secrets(environment), "likely"), Redactor())
