"""Versioned data. Content that holds a secret is encrypted, and kept with that secret."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import groupby
from tempfile import SpooledTemporaryFile
from typing import IO

import msgspec
from msgspec.structs import replace

from swamp_core import limits
from swamp_core.data.stored import DataKey, Metadata, Version, current_among
from swamp_core.data.writes import NewVersion
from swamp_core.questions import DataVersions
from swamp_core.secrecy.kinds import Secret
from swamp_core.secrecy.redactor import Redactor
from swamp_core.values import digest
from swamp_shell.data.measure import Measure
from swamp_shell.postgres.hashing import hash_of
from swamp_shell.postgres.sealing import Sealer
from swamp_shell.postgres.session import Session
from swamp_shell.secret_keeper import SecretKeeper
from swamp_shell.storage import Content, DataUnreadable
from swamp_shell.store import files
from swamp_shell.store.layout import Layout, segment

_CHUNK = limits.MIB
_METADATA = msgspec.json.Decoder(Metadata)
_NAME = "(SELECT id FROM data_names WHERE model_type = %s AND model_id = %s AND name = %s)"
_KEYS = (
    "SELECT model_type, model_id, name FROM data_names"
    " WHERE EXISTS (SELECT FROM data_versions WHERE name_id = id) {} ORDER BY 1, 2, 3"
)
_CLAIM = (
    "INSERT INTO data_names (model_type, model_id, name, last_number)"
    " SELECT %s, %s, %s, %s WHERE without_sync() ON CONFLICT (model_type, model_id, name)"
    " DO UPDATE SET last_number = {} RETURNING id, last_number"
)
_NEXT_NUMBER = "greatest(data_names.last_number + 1, %s)"
_CHOSEN = {
    "newest": "version.number = latest.number",
    "current": "(version.number = latest.number OR version.writer = latest.writer)",
    "every": "true",
}


class FileCopies:
    """The versions that one request has copied for its scripts. They may hold secrets."""

    def __init__(self) -> None:
        self._name = os.urandom(8).hex()
        self.versions: dict[str, tuple[DataKey, int]] = {}

    def place_for(self, layout: Layout, key: DataKey, number: int) -> str:
        path = f"{layout.cache('data')}/{self._name}/{digest([key, number], salt='')[:32]}"
        self.versions[path] = key, number
        return path

    def remove(self) -> None:
        for folder in set(map(os.path.dirname, self.versions)):
            shutil.rmtree(folder, ignore_errors=True)


class DataTables:
    """A DataStore."""

    def __init__(
        self,
        session: Session,
        sealer: Sealer,
        layout: Layout,
        secrets: SecretKeeper,
        copies: FileCopies,
        delivery: str | None,
    ) -> None:
        self._session = session
        self._sealer = sealer
        self._layout = layout
        self._secrets = secrets
        self._copies = copies
        self._delivery = delivery

    def write(
        self,
        new: NewVersion,
        content: Content,
        *,
        durably: bool = False,
        secrets: Redactor | None = None,
    ) -> Version:
        """It is as durable as the result of its step, whose commit comes later."""
        claimed = self._next_number(new.key, new.after) if new.names_its_number else None
        measure = Measure()
        with SpooledTemporaryFile(_CHUNK, dir=self._layout.path(".swamp")) as spool:
            for chunk in map(measure, content(claimed[1] if claimed else 0)):
                if measure.size > _CHUNK:  # A new clone has no such folder.
                    files.ensure_folder(self._layout.path(".swamp"))
                spool.write(chunk)
            held = self._secrets_in(spool, may_hold_declared=bool(secrets))
            if not (claimed or held) and measure.size <= _CHUNK:
                return self._claim_and_insert(measure.described(new, 0), new.after, spool)
            name_id, number = claimed or self._next_number(new.key, new.after)
            self._insert(name_id, version := measure.described(new, number), spool, held)
        return version

    def add(self, version: Version, content: IO[bytes]) -> None:
        """One from another store, under the number that it has there."""
        name_id, _ = self._claim(
            version.key, "greatest(data_names.last_number, %s)", version.number
        )
        may_hold_declared = self._sealer.has_a_key or version.metadata.kind != "resource"
        self._insert(name_id, version, content, self._secrets_in(content, may_hold_declared))

    def reserve(self, key: DataKey, after: int) -> int:
        return self._next_number(key, after)[1]

    def remove(self, key: DataKey, numbers: Iterable[int] | None = None) -> None:
        """Its numbers are not used again."""
        chosen = (
            f"name_id = {_NAME} AND (%s::bigint[] IS NULL OR number = ANY(%s))"
            " AND require_awaited(%s)"
        )
        parameters = [
            *_key_columns(key),
            *[None if numbers is None else list(numbers)] * 2,
            self._delivery,
        ]
        self._session.run(
            f"WITH chunks AS (DELETE FROM data_chunks WHERE {chosen})"
            f" DELETE FROM data_versions WHERE {chosen}",
            parameters * 2,
        )

    def keys(self, model_type: str, model_id: str) -> list[DataKey]:
        query = _KEYS.format("AND model_type = %s AND model_id = %s")
        return [DataKey(*row) for row in self._session.run(query, [model_type, segment(model_id)])]

    def all_keys(self) -> list[DataKey]:
        return [DataKey(*row) for row in self._session.run(_KEYS.format(""))]

    def select(self, wanted: DataVersions) -> list[Version]:
        conditions, parameters = [_CHOSEN[wanted.which]], list[object]()
        if wanted.model:
            conditions.append("model_type = %s AND model_id = %s")
            parameters += [wanted.model[0], segment(wanted.model[1])]
        elif wanted.tag:
            conditions.append(
                "id IN (SELECT name_id FROM data_versions WHERE tags @> %s::bigint[])"
            )
            parameters.append([hash_of(*wanted.tag)])
        rows = self._session.run(
            "SELECT model_type, model_id, name, version.number, metadata"
            " FROM data_names, LATERAL"
            " (SELECT number, writer FROM data_versions WHERE name_id = id"
            " ORDER BY number DESC LIMIT 1) latest, data_versions version"
            f" WHERE name_id = id AND {' AND '.join(conditions)} ORDER BY 1, 2, 3, version.number",
            parameters,
        )
        found = [_version(DataKey(*row[:3]), *row[3:]) for row in rows]
        if wanted.which == "current":
            names = (list(versions) for _, versions in groupby(found, lambda each: each.key))
            found = [each for versions in names for each in current_among(versions, versions[-1])]
        return wanted.tagged(found)

    def versions(self, key: DataKey) -> list[int]:
        query = f"SELECT number FROM data_versions WHERE name_id = {_NAME} ORDER BY number"
        return [number for (number,) in self._session.run(query, _key_columns(key))]

    def latest(self, key: DataKey) -> int | None:
        version = self.find(key)
        return version.number if version else None

    def find(self, key: DataKey, number: int | None = None) -> Version | None:
        which = "ORDER BY number DESC LIMIT 1" if number is None else "AND number = %s"
        rows = self._session.run(
            f"SELECT number, metadata FROM data_versions WHERE name_id = {_NAME} {which}",
            _key_columns(key) if number is None else [*_key_columns(key), number],
        )
        return _version(key, *rows[0]) if rows else None

    def content(self, key: DataKey, number: int) -> bytes:
        return b"".join(self._read(key, number)[1])

    def shown_content(self, version: Version) -> bytes:
        held, chunks = self._read(version.key, version.number)
        redactor = reduce(Redactor.knowing, (each.text for each in held), Redactor())
        return b"".join(redactor.stream(chunks))

    def address(self, key: DataKey, number: int) -> str:
        return f"datastore:{'/'.join(_key_columns(key))}/{number}/raw"

    def path(self, key: DataKey, number: int) -> str:
        """Of a copy."""
        path = self._copies.place_for(self._layout, key, number)
        if not os.path.exists(path):
            with suppress(DataUnreadable):  # Then the path leads nowhere, as on files.
                _, chunks = self._read(key, number)
                files.ensure_folder(os.path.dirname(path))
                with files.Staged(path) as temporary:
                    files.write_new(temporary, chunks, mode=files.OWNER_ONLY)
                    os.replace(temporary, path)
        return path

    def _next_number(self, key: DataKey, after: int) -> tuple[int, int]:
        return self._claim(key, _NEXT_NUMBER, after + 1)

    def _claim(self, key: DataKey, next_number: str, least: int) -> tuple[int, int]:
        query = _CLAIM.format(next_number)
        ((name_id, number),) = self._session.run(query, [*_key_columns(key), least, least])
        return name_id, number

    def _claim_and_insert(self, unnumbered: Version, after: int, content: IO[bytes]) -> Version:
        """In one statement, which most writes can be."""
        key, whole = unnumbered.key, b"".join(_chunks_of(content))
        ((number,),) = self._session.run(
            f"WITH claimed AS ({_CLAIM.format(_NEXT_NUMBER)}) INSERT INTO data_versions"
            " SELECT id, last_number, %s, %s::bigint[], %s, NULL, 0, %s FROM claimed"
            " WHERE require_awaited(%s) RETURNING number",
            [*_key_columns(key), *[after + 1] * 2, *_described(unnumbered), whole, self._delivery],
        )
        return Version(key, replace(unnumbered.metadata, version=number))

    def _insert(
        self, name_id: int, version: Version, content: IO[bytes], held: list[Secret]
    ) -> None:
        """The version's own row comes last, so that none is ever half there."""
        key, number, seal = version.key, version.number, self._sealer.seal
        sealed = seal(msgspec.json.encode(held), _seal_label(key, number)) if held else None
        part, last = 0, b""
        for part, chunk in enumerate(_chunks_of(content)):
            if part:
                self._session.run(
                    "INSERT INTO data_chunks SELECT %s, %s, %s, %s WHERE without_sync()",
                    [name_id, number, part - 1, last],
                )
            last = seal(chunk, _seal_label(key, number, part)) if held else chunk
        self._session.run(
            "INSERT INTO data_versions SELECT %s, %s, %s, %s::bigint[], %s, %s, %s, %s"
            " WHERE require_awaited(%s) AND without_sync()",
            [name_id, number, *_described(version), sealed, part, last, self._delivery],
        )

    def _secrets_in(self, content: IO[bytes], may_hold_declared: bool) -> list[Secret]:
        """With no key, what is only likely a secret is stored as it is, as on files."""
        kinds = {"declared": may_hold_declared, "likely": self._sealer.has_a_key}
        if not self._secrets.redactor("output").is_in(_chunks_of(content)):
            return []
        suspects = (each for each in self._secrets.known.by_kind() if kinds.get(each.kind))
        return [each for each in suspects if each.is_in(_chunks_of(content))]

    def _read(self, key: DataKey, number: int) -> tuple[list[Secret], Iterator[bytes]]:
        """The request learns the secrets, which may be another host's, so that it masks them."""
        gone = DataUnreadable(f"{_seal_label(key, number)} is gone")
        rows = self._session.run(
            "SELECT name_id, secrets, chunks, last_chunk FROM data_versions"
            f" WHERE name_id = {_NAME} AND number = %s",
            [*_key_columns(key), number],
        )
        if not rows:
            raise gone
        ((name_id, sealed, count, last),) = rows
        listed = self._sealer.open(sealed, _seal_label(key, number)) if sealed else b"[]"
        self._secrets.learn_all(held := msgspec.json.decode(listed, type=list[Secret]))

        def chunk(part: int) -> bytes:
            query = "SELECT content FROM data_chunks WHERE (name_id, number, part) = (%s, %s, %s)"
            found = self._session.run(query, [name_id, number, part]) if part < count else [(last,)]
            if not found:
                raise gone
            stored: bytes = found[0][0]
            return self._sealer.open(stored, _seal_label(key, number, part)) if held else stored

        return held, map(chunk, range(count + 1))


def _described(version: Version) -> list[object]:
    """Its `writer`, `tags` and `metadata`."""
    metadata = version.metadata
    tags = ",".join(str(hash_of(*tag)) for tag in metadata.tags.items())
    writer = hash_of(*metadata.writer) if metadata.writer[0] else None
    return [writer, f"{{{tags}}}", msgspec.json.encode(metadata)]


def _version(key: DataKey, number: int, metadata: bytes) -> Version:
    return Version(key, replace(_METADATA.decode(metadata), version=number))


def _key_columns(key: DataKey) -> list[str]:
    """As on files, so that any text can name data, and an import keeps its names."""
    return [key.model_type, segment(key.model_id), segment(key.name)]


def _seal_label(key: DataKey, number: int, part: int | None = None) -> str:
    whole = f"version {number} of the data {'/'.join(_key_columns(key))}"
    return whole if part is None else f"part {part} of {whole}"


def _chunks_of(content: IO[bytes]) -> Iterator[bytes]:
    content.seek(0)
    return iter(partial(content.read, _CHUNK), b"")
