"""Loading modules to learn what they export, and remembering that until a file changes."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from urllib.parse import unquote

import msgspec

from swamp_core import limits
from swamp_core.values import Document, Value
from swamp_shell.methods.context import CallFailed
from swamp_shell.typescript.cache import Cache, Stamps, stamps_of
from swamp_shell.typescript.exports import Exports
from swamp_shell.typescript.host import Done, plain
from swamp_shell.typescript.imports import ImportMap, Imports, config_places, find_imports, url_of
from swamp_shell.typescript.pool import DenoHosts
from swamp_shell.typescript.runtime import BRIDGE
from swamp_shell.typescript.sources import Source
from swamp_shell.workspace import Workspace


class Loaded(Value):
    stamps: Stamps
    edges: list[tuple[str, str, str]] = []
    exports: Exports = Exports()
    error: str | None = None


class Module(Value):
    source: Source
    file: str
    """For messages."""
    url: str
    loaded: Loaded

    @property
    def imports(self) -> ImportMap:
        return {(url, specifier): target for url, specifier, target in self.loaded.edges}

    @property
    def problem(self) -> str | None:
        return self.loaded.error and f"{self.file} cannot be loaded: {self.loaded.error}"


class Modules:
    def __init__(self, workspace: Workspace, hosts: DenoHosts, kept: Cache) -> None:
        self._workspace = workspace
        self._hosts = hosts
        self._cache = kept
        self._fresh: set[str] = set()
        self.known: dict[str, Module] = {}

    def load(self, sources: Sequence[Source], *, retries: bool = False) -> list[Module]:
        """A failure is remembered too, but may have been the network's: `retries` tries again."""
        by_config: dict[str | None, list[Source]] = {}
        for source in (source for source in sources if source.path not in self._fresh):
            known = self.known.get(source.path)
            loaded = known.loaded if known else self._remembered(source)
            if loaded and not (retries and loaded.error):
                self._note(source, loaded)
            else:
                places = config_places(source.entry, source.folder.top)
                by_config.setdefault(next(filter(os.path.isfile, places), None), []).append(source)
        for config, group in by_config.items():
            self._load_afresh(group, config)
        return [self.known[source.path] for source in sources]

    def ask(self, imports: ImportMap, request: Document) -> object:
        """For work outside any step, whose output nobody is shown. Raises CallFailed."""
        heed = self._heeding()
        with self._hosts.lent(imports, heed, is_step=False) as host:
            done = host.exchange(request, lambda *_: None, lambda _: {"error": "Not now"}, heed)
            # A module that has failed to load would fail again in this host, even if mended.
            host.is_reusable = host.is_reusable and done.error is None
        if done.error is not None:
            raise CallFailed("\n".join([done.error, *self.own_frames(done)[:1]]))
        return done.value

    def own_frames(self, done: Done) -> list[str]:
        """The lines of a stack that are the extension's, and neither ours nor a library's."""
        frames = re.findall(r"(?m)^ +(at .*file://.*)$", plain(done.stack or ""))
        ours = os.path.realpath(BRIDGE)
        theirs = (
            f for f in frames if ours not in unquote(f) and not re.search(r"/npm/[^/]+\.[^/]+/", f)
        )
        return [f"  {self._with_short_paths(frame)}" for frame in theirs]

    def _remembered(self, source: Source) -> Loaded | None:
        loaded = self._cache.read(source.entry, Loaded)
        return loaded if loaded and loaded.stamps == stamps_of(loaded.stamps) else None

    def _load_afresh(self, sources: list[Source], config: str | None) -> None:
        entries = [source.entry for source in sources]
        try:
            found = find_imports(entries, config, self._workspace.environment, self._heeding())
        except CallFailed as error:  # Deno is missing, say. That is not remembered.
            for source in sources:
                self._fresh.add(source.path)
                self._note(source, Loaded({}, error=self._with_short_paths(plain(str(error)))))
            return
        for imports in found:
            self._hosts.known_imports |= {
                (url, name): target for url, name, target in imports.edges
            }
        for source, imports in zip(sources, found, strict=True):
            self._fresh.add(source.path)
            self._note(source, loaded := self._described(source, imports))
            if not self._workspace.is_stopping():
                self._cache.write(source.entry, loaded)

    def _described(self, source: Source, imports: Imports) -> Loaded:
        configs = config_places(source.entry, source.folder.top)
        stamps = stamps_of([*imports.files, *configs, *_bridge_files()])
        needed = {(url, specifier): target for url, specifier, target in imports.edges}
        try:
            described = self.ask(needed, {"type": "describe", "module": url_of(source.entry)})
            exports = msgspec.convert(described, Exports)
        except (CallFailed, msgspec.ValidationError) as error:
            return Loaded(stamps, error=self._with_short_paths(plain(str(error))))
        if problems := "; ".join(exports.problems()):
            return Loaded(stamps, error=problems)
        return Loaded(stamps, imports.edges, exports)

    def _note(self, source: Source, loaded: Loaded) -> None:
        file = self._workspace.layout.relative(source.path)
        module = self.known[source.path] = Module(source, file, url_of(source.entry), loaded)
        self._hosts.known_imports |= module.imports

    def _with_short_paths(self, text: str) -> str:
        root = os.path.realpath(self._workspace.layout.root)
        for spelling in (url_of(root), f"file://{root}"):
            text = text.replace(f"{spelling}/", "")
        return text

    def _heeding(self) -> Callable[[], None]:
        deadline = time.monotonic() + limits.MODULE_LOAD_SECONDS

        def heed() -> None:
            if self._workspace.is_stopping():
                raise CallFailed("it was stopped")
            if time.monotonic() > deadline:
                raise CallFailed(f"it passed the limit of {limits.MODULE_LOAD_SECONDS} s")

        return heed


@cache
def _bridge_files() -> list[str]:
    """A new release may describe a module differently."""
    return [f"{BRIDGE}/{name}" for name in ("exports.ts", "schemas.ts")]
