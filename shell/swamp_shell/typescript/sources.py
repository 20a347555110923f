"""The modules in a repository, and what their text says that they may export.

This is only a sieve, so that a workflow loads no module that cannot concern it. What a module does
export is known once Deno has loaded it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from swamp_core.definition.model import normalised_type
from swamp_core.values import Value
from swamp_shell.store import files
from swamp_shell.store.extension_folders import ExtensionFolder, ExtensionKind, extension_folders
from swamp_shell.store.layout import Layout
from swamp_shell.store.run_index import Stamp
from swamp_shell.typescript.cache import Cache, stamp

_DECLARATION = r"\bexport\s+const\s+(model|extension|report)\s*[:=]"
_COMMENT = r"(?m)^\s*(?://.*|/\*[^\0]*?\*/)"
_LITERAL = r"""["'`]([^"'`\\\n$]+)["'`]"""
_FNV_OFFSET, _FNV_PRIME = 0x811C9DC5, 0x01000193


class _Sieved(Value, array_like=True):
    stamp: Stamp | None
    declared: list[str]
    """Which of `model`, `extension` and `report`."""
    names: list[str] | None
    """The types, or the report, that it gives or adds to. None if its text does not say."""


class Source(Value):
    path: str
    folder: ExtensionFolder
    names: list[str] | None
    may_define: bool
    """False if it only adds to a type."""
    bundle: str | None

    @property
    def entry(self) -> str:
        """What is loaded. Deno knows a module by its real path."""
        has_bundle = self.bundle and os.path.isfile(self.bundle)
        return os.path.realpath(self.bundle if self.bundle and has_bundle else self.path)

    def may_hold_checks(self) -> bool:
        return not self.may_define and b"checks" in files.read_bytes(self.entry)

    def files_folder(self) -> str | None:
        """Where `extensionFile` starts from."""
        folder = self.path
        while self.folder.pulled_files is None and folder not in (self.folder.top, "/"):
            if os.path.isfile(f"{(folder := os.path.dirname(folder))}/manifest.yaml"):
                return folder
        return self.folder.pulled_files


def find_sources(layout: Layout, kind: ExtensionKind, cache: Cache) -> list[Source]:
    """In the order in which they win."""
    folders = extension_folders(layout, kind)
    before = (cache.read(kind, dict[str, _Sieved]) or {}) if folders else {}
    sieved: dict[str, _Sieved] = {}
    sources = []
    for folder in folders:
        for path in (path for path in _candidates(folder.path) if path not in sieved):
            now, known = stamp(path), before.get(path)
            sieved[path] = known if known and known.stamp == now else _sieve(path, now, kind)
            if declared := sieved[path].declared:
                bundle = _bundle(layout, folder, path) if kind == "models" else None
                sources.append(
                    Source(path, folder, sieved[path].names, declared != ["extension"], bundle)
                )
    if sieved != before:
        cache.write(kind, sieved)
    return sources


def _candidates(folder: str) -> Iterator[str]:
    for path in files.under(folder):
        is_set_aside = re.search(r"/[_.][^/]*/", path.removeprefix(folder))
        if path.endswith(".ts") and not path.endswith("_test.ts") and not is_set_aside:
            yield path


def _sieve(path: str, at: Stamp | None, kind: ExtensionKind) -> _Sieved:
    try:
        text = files.read_bytes(path).decode(errors="replace")
    except OSError:  # Loading it will say why, if it is there at all.
        return _Sieved(at, ["model"] if at else [], None)
    wanted, key = (("report",), "name") if kind == "reports" else (("model", "extension"), "type")
    declared = [found for found in re.finditer(_DECLARATION, text) if found[1] in wanted]
    names = [_stated(key, text[found.end() :], text) for found in declared]
    kinds = [found[1] for found in declared]
    if None in names:
        return _Sieved(at, kinds, None)
    spelt = (name if kind == "reports" else normalised_type(name) for name in filter(None, names))
    return _Sieved(at, kinds, list(spelt))


def _stated(key: str, after: str, text: str) -> str | None:
    """The key's value, if that is a literal or a constant, and comes before anything nested."""
    head = re.sub(_COMMENT, "", after[:4000])
    found = re.match(
        rf"[^{{}}()]*\{{[^{{}}]*?\b{key}\s*:\s*(?:{_LITERAL}|(\w+))\s*(?:as const)?[,}}]", head
    )
    if found and found[2]:
        found = re.search(
            rf"(?m)^(?:export )?const {found[2]}\b[^=]*=\s*{_LITERAL}(?: as const)?;", text
        )
    return found[1] if found else None


def _bundle(layout: Layout, folder: ExtensionFolder, path: str) -> str | None:
    """Where swamp keeps the built form of a pulled module, under an FNV-1a hash of its folder."""
    if folder.pulled_files is None:
        return None
    hashed = _FNV_OFFSET
    for byte in layout.relative(folder.path).encode():
        hashed = (hashed ^ byte) * _FNV_PRIME % 2**32
    inside = path.removeprefix(f"{folder.path}/").removesuffix(".ts")
    return layout.path(f".swamp/bundles/{hashed:08x}/{inside}.js")
