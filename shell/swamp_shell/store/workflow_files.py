"""The files under `workflows/`, each read once. A broken one affects only itself."""

from __future__ import annotations

import os
from functools import cached_property, partial

from returns.result import Failure, Result, Success

from swamp_core.definition.fields import derived_id
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import Draft, WorkflowRef
from swamp_core.refusals import InvalidDefinition, Refusal, UnknownWorkflow
from swamp_core.values import Document, Value, closest
from swamp_shell.remembered import Remembered
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import definition_bytes
from swamp_shell.store.extension_folders import extension_folders
from swamp_shell.store.layout import Layout
from swamp_shell.store.parsed_files import ParsedFiles


class WorkflowFile(Value):
    file: str
    ref: WorkflowRef
    document: Document


class WorkflowFiles:
    def __init__(self, layout: Layout, remembered: Remembered, parsed: ParsedFiles) -> None:
        self._parsed = parsed
        self._layout = layout
        self._remembered = remembered
        self._folder = layout.path("workflows")
        self._drafts: dict[str, Draft] = {}

    @property
    def readable(self) -> list[WorkflowFile]:
        return _readable(self._entries)

    @property
    def unreadable(self) -> list[Problem]:
        return [entry for entry in self._entries if isinstance(entry, Problem)]

    def find(self, name_or_id: str) -> Result[WorkflowFile, Refusal]:
        readable = _readable(self._own)
        if not (found := _named(readable, name_or_id)):
            found = _named(readable := self.readable, name_or_id)
        if found is None:
            return Failure(self._not_found(name_or_id))
        # A shared id would mix the two workflows' runs.
        clashes = tuple(
            Problem(found.file, key, f'"{mine}" is also the {key} of {other.file}')
            for other in readable
            for key, mine, theirs in (
                ("name", found.ref.name, other.ref.name),
                ("id", found.ref.id, other.ref.id),
            )
            if other is not found and mine == theirs
        )
        return Failure(InvalidDefinition(found.ref.name, clashes)) if clashes else Success(found)

    def draft(self, name_or_id: str) -> Result[Draft, Refusal]:
        return self.find(name_or_id).map(self._parse)

    def _parse(self, entry: WorkflowFile) -> Draft:
        if entry.file not in self._drafts:
            parse = partial(parse_workflow, entry.document, entry.file)
            self._drafts[entry.file] = self._remembered.of((entry.file, Draft), entry, parse)
        return self._drafts[entry.file]

    def _not_found(self, name: str) -> Refusal:
        stems = (f"workflows/workflow-{name}", f"workflows/{name}")
        if its_own := tuple(p for p in self.unreadable if os.path.splitext(p.file)[0] in stems):
            return InvalidDefinition(name, its_own)
        names = (entry.ref.name for entry in self.readable)
        return UnknownWorkflow(name, closest(name, names), tuple(self.unreadable))

    @cached_property
    def _own(self) -> list[WorkflowFile | Problem]:
        paths = (f"{self._folder}/{name}" for name in files.names_in(self._folder))
        return [self._read(self._layout.relative(path)) for path in paths if is_definition(path)]

    @cached_property
    def _entries(self) -> list[WorkflowFile | Problem]:
        """Those of extensions follow ours. A name that an earlier folder has is passed over."""
        entries = list(self._own)
        for folder in extension_folders(self._layout, "workflows"):
            taken = {entry.ref.name for entry in _readable(entries)}
            paths = (p for p in files.under(folder.path) if not p.endswith("/manifest.yaml"))
            found = (self._read(self._layout.relative(p)) for p in paths if is_definition(p))
            entries += (e for e in found if isinstance(e, Problem) or e.ref.name not in taken)
        return entries

    def _read(self, file: str) -> WorkflowFile | Problem:
        try:
            content = definition_bytes(self._layout.path(file))
            document = self._remembered.of(file, content, partial(self._parsed.load, content))
        except DocumentError as error:
            return Problem(file, "", str(error))
        if not isinstance(document, dict):
            return Problem(file, "", "is empty" if document is None else "is not a map of keys")
        name, stated_id = document.get("name"), document.get("id")
        if not name or not isinstance(name, str):
            return Problem(
                file, "name", "must be text (put it in quotes)" if name else "is missing"
            )
        return WorkflowFile(file, WorkflowRef(str(stated_id or derived_id(name)), name), document)


def is_definition(path: str) -> bool:
    """Hidden files, and links to nothing, are what editors leave beside the real ones."""
    name = os.path.basename(path)
    return name.lower().endswith((".yaml", ".yml")) and name[0] != "." and os.path.exists(path)


def _readable(entries: list[WorkflowFile | Problem]) -> list[WorkflowFile]:
    return [entry for entry in entries if isinstance(entry, WorkflowFile)]


def _named(entries: list[WorkflowFile], name_or_id: str) -> WorkflowFile | None:
    found = next((entry for entry in entries if entry.ref.name == name_or_id), None)
    return found or next((entry for entry in entries if entry.ref.id == name_or_id), None)
