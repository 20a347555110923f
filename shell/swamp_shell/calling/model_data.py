"""One call's reads and writes of its model's data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import TypeVar

import msgspec
from msgspec.structs import replace
from returns.result import Result

from swamp_core.data import vaulted, writes
from swamp_core.data.stored import DataKey, Kind, Version
from swamp_core.data.writes import NewVersion
from swamp_core.definition.model import SHELL_TYPE
from swamp_core.definition.output import Override, Spec
from swamp_core.execution.preconditions import vault_named
from swamp_core.execution.signals import MethodCall
from swamp_core.results import is_successful
from swamp_core.secrecy.redactor import Redactor
from swamp_core.secrecy.sensitive import Place, replaced
from swamp_core.values import Document, as_text
from swamp_shell.calling.site import Site
from swamp_shell.clock import now
from swamp_shell.data.reads import json_content, newest
from swamp_shell.encoding import json_bytes
from swamp_shell.methods.context import CallFailed, EngineFault, Handle
from swamp_shell.methods.model_type import ModelType

T = TypeVar("T")

LARGEST_INLINE_BYTES = 4096
"""A resource up to this size is kept in the record too. A larger one must be synced instead."""


class _ContentFailed(Exception):
    """A method's own iterator raised, which is the step's failure and not the disk's."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


class ModelData:
    def __init__(self, call: MethodCall, model_type: ModelType, site: Site) -> None:
        self._call = call
        self._specs = model_type.specs
        self._overrides = {each.spec_name: each for each in reversed(call.overrides)}
        self._site = site
        self._store = site.workspace.data
        self._secrets = site.workspace.secrets
        self.written: list[Handle] = []
        self.fault: OSError | None = None
        """Kept, since the method may catch what was raised and carry on."""

    def latest(self) -> list[Version]:
        return newest(self._store, self._store.keys(self._call.model.type, self._call.model.id))

    def read_resource(self, name: str, number: int | None) -> Document | None:
        version = self._store.find(self._key(name), number)
        if version is None:
            return None
        content = vaulted.with_secrets(
            json_content(self._store, version),
            version.key,
            lambda vault, key: _required(self._secrets.read(vault, key)),
        )
        if not isinstance(content, dict):
            raise CallFailed(f'The data "{name}" is not a resource')
        return content

    def write_resource(
        self, spec_name: str, name: str, given: object, asked: Override | None
    ) -> Handle:
        raw = json_bytes(given)
        if not raw.startswith(b"{"):
            raise CallFailed(f'The resource "{name}" must be a struct or a mapping')
        content = msgspec.json.decode(raw)
        spec, new = self._planned("resource", spec_name, name, asked)
        sensitive = self._sensitive_fields(content, spec, new.key) if spec.needs_a_vault else {}
        content = vaulted.masked(content, spec, sensitive, self._secrets.redactor("data"))
        plain = reduce(lambda rest, place: replaced(rest, place, None), sensitive, content)

        def stored(number: int) -> list[bytes]:
            nonlocal content
            for place, value in sensitive.items():
                key = vaulted.vault_key(new.key, self._call.method, spec_name, place, number)
                vault = self._keep_in_vault(
                    vault_named(self._call.model, spec_name, spec), key, value
                )
                content = replaced(content, place, vaulted.reference(vault, key))
            return [json_bytes(content)]

        # A run's history is for good, so it gets no copy of what is likely a secret.
        is_inline = len(raw) <= LARGEST_INLINE_BYTES and not (
            self._secrets.redactor("output").finds_in(plain)
        )
        new = replace(new, names_its_number=bool(sensitive))
        write = partial(self._store.write, new, stored, durably=not is_inline)
        version = self._storing(new.key, write)
        attributes = content if isinstance(content, dict) else None
        return self._noted(Handle(version, attributes, may_be_inline=is_inline))

    def _sensitive_fields(self, content: object, spec: Spec, key: DataKey) -> dict[Place, object]:
        """One that was copied from stored content is a reference, and stands for its value."""
        copied = {place: found for place, *found in vaulted.references(content, key)}
        fields = {
            place: _required(self._secrets.read(*copied[place])) if place in copied else value
            for place, value in vaulted.sensitive_fields(content, spec)
        }
        for value in fields.values():
            self._secrets.learn("declared", value)
        return fields

    def write_file(
        self, spec: str, name: str, content: bytes | Iterable[bytes], asked: Override | None
    ) -> Handle:
        if isinstance(content, str):
            raise CallFailed(f'The file "{name}" must be bytes, not text')
        _, new = self._planned("file", spec, name, asked)
        is_masked = (new.key.model_type, spec) == (SHELL_TYPE, "log")
        secrets = None if is_masked else self._secrets.redactor("data")
        new = replace(new, names_its_number=False)
        write = partial(self._store.write, new, lambda _: _chunks(content), secrets=secrets)
        try:
            return self._noted(Handle(self._storing(new.key, write)))
        except _ContentFailed as failure:
            raise failure.cause from None

    def delete_resource(self, name: str) -> None:
        key = self._key(name)
        self._storing(key, partial(self._store.remove, key))
        self.written = [handle for handle in self.written if handle.stored.key != key]

    def mark_deleted(self) -> list[Handle]:
        markers = []
        for last in self.latest():
            if last.metadata.kind == "resource" and not last.metadata.is_deleted:
                content = json_content(self._store, last)
                new, marker = writes.deletion_marker(
                    last, content, self._call.method, now(), self._site.provenance
                )
                markers.append(self._write_marker(new, marker))
        return markers

    def _write_marker(self, new: NewVersion, marker: Document) -> Handle:
        write = partial(self._store.write, new, lambda _: [json_bytes(marker)])
        return Handle(self._storing(new.key, write), marker)

    def _planned(
        self, kind: Kind, spec_name: str, name: str, asked: Override | None
    ) -> tuple[Spec, NewVersion]:
        spec = _required(writes.find_spec(self._specs, kind, spec_name))
        if self._specs is not None and (why := writes.name_problem(name)):  # Else it may use any.
            raise CallFailed(self._secrets.redactor("message").text(why))
        step = self._overrides.get(spec_name)
        own = replace(asked, spec_name=spec_name) if asked else Override(spec_name)
        planned = writes.plan_write(self._call.model, spec, name, own, step, self._site.provenance)
        new = _required(planned)
        if name == spec_name and not own.tags:
            return spec, new
        redactor = self._secrets.redactor("data")
        if name != spec_name and Redactor(long=redactor.long).finds_in(name):
            raise CallFailed(f'The name of a "{spec_name}" holds a secret, and would be stored')
        masked = {tag: redactor.text(new.tags[tag]) for tag in own.tags.keys() & new.tags.keys()}
        return spec, replace(new, tags=new.tags | masked)

    def _keep_in_vault(self, vault: str | None, key: str, value: object) -> str:
        name = _required(self._secrets.vault_for_fields(vault))
        _required(self._secrets.keep_field(name, key, as_text(value)))
        return name

    def _key(self, name: str) -> DataKey:
        return DataKey(self._call.model.type, self._call.model.id, name)

    def _noted(self, handle: Handle) -> Handle:
        self.written.append(handle)
        return handle

    def _storing(self, key: DataKey, change: Callable[[], T]) -> T:
        try:
            changed = change()
        except OSError as error:
            self.fault = error
            raise EngineFault(error) from None
        if complaint := self._site.workspace.catalog.forget([key]):
            self._site.output.warn(complaint)
        return changed


def _required(result: Result[T, str]) -> T:
    if not is_successful(result):
        raise CallFailed(result.failure())
    return result.unwrap()


def _chunks(content: bytes | Iterable[bytes]) -> Iterator[bytes]:
    try:
        for chunk in [content] if isinstance(content, bytes) else content:
            yield b"" + chunk  # Raises here, and not in the store, if it is not bytes.
    except (EngineFault, MemoryError):
        raise
    except Exception as error:
        raise _ContentFailed(error) from None
