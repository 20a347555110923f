"""What modules import, as Deno itself resolves it: the files to watch, and the map for a host.

A host runs with no `deno.json`. Its import map spells out what each module's own would have given,
so one host serves modules of many folders; and it sends every zod 4 to the bridge's copy.
"""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeAlias
from urllib.parse import unquote, urljoin, urlsplit

import msgspec

from swamp_core.values import Document, Value
from swamp_shell.methods.context import CallFailed
from swamp_shell.typescript.runtime import QUIET_FLAGS, deno

ImportMap: TypeAlias = Mapping[tuple[str, str], str]
"""From a module's URL and what it imports, to what that stands for."""

_ZOD = "npm:zod@4"
_ZOD_4 = r"(?:npm:/?zod|jsr:/?@zod/zod)(?:@(?:[\^~=v]?4\b[^/]*|>=? ?4[^/]*|latest|\*))?(/.*)?"
_POLL_SECONDS = 0.1


class Imports(Value):
    files: list[str]
    """The module itself, and every local file that it reaches or looks for."""
    edges: list[tuple[str, str, str]]


class _Target(Value):
    specifier: str | None = None


class _Dependency(Value):
    specifier: str
    code: _Target = _Target()


class _Module(Value):
    specifier: str
    dependencies: list[_Dependency] = []


class _Graph(Value):
    modules: list[_Module]
    redirects: dict[str, str] = {}


def url_of(path: str) -> str:
    """Escaped no more than Deno escapes it, since URLs are compared as text."""
    return re.sub(
        "%(21|24|26|2[7-9A-C]|3[ABD]|40|5[BD])", lambda c: unquote(c[0]), Path(path).as_uri()
    )


def config_places(path: str, top: str) -> Iterator[str]:
    """Where the `deno.json` of a module may be, nearest first."""
    for folder in Path(path).parents:
        yield from (f"{folder}/deno.json", f"{folder}/deno.jsonc")
        if str(folder) == top:
            return


def find_imports(
    paths: Sequence[str],
    config: str | None,
    environment: Mapping[str, str],
    heed: Callable[[], None],
) -> list[Imports]:
    """Of modules that share a `deno.json`. Raises CallFailed."""
    graph = _graph(paths, config, environment, heed)
    modules = {module.specifier: module for module in graph.modules}

    def reached_from(path: str) -> Imports:
        urls, edges = [url_of(path)], []
        for url in urls:
            for dependency in modules[url].dependencies if url in modules else ():
                if (target := dependency.code.specifier) is None:
                    continue
                if (wanted := _with_our_zod(target)) != urljoin(url, dependency.specifier):
                    edges.append((url, dependency.specifier, wanted))
                if (target := graph.redirects.get(target, target)) not in urls:
                    urls.append(target)
        return Imports([unquote(urlsplit(u).path) for u in urls if u.startswith("file:")], edges)

    return [reached_from(path) for path in paths]


def as_document(imports: ImportMap) -> Document:
    scopes: dict[str, dict[str, str]] = {}
    for (url, specifier), target in imports.items():
        scopes.setdefault(url, {})[specifier] = target
    return {"scopes": scopes}


def _with_our_zod(target: str) -> str:
    found = re.fullmatch(_ZOD_4, unquote(target))
    return _ZOD + (found[1] or "") if found else target


def _graph(
    paths: Sequence[str],
    config: str | None,
    environment: Mapping[str, str],
    heed: Callable[[], None],
) -> _Graph:
    command = [deno(), "info", "--json", "--allow-import", *QUIET_FLAGS]
    with NamedTemporaryFile("wb", suffix=".js", buffering=0) as root:
        root.write(b"".join(b"import %s;\n" % msgspec.json.encode(url_of(path)) for path in paths))
        with subprocess.Popen(
            [*command, f"--config={config}" if config else "--no-config", root.name],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            output, complaint = _awaited(process, heed)
    if process.returncode:
        raise CallFailed(complaint.decode(errors="replace"))
    return msgspec.json.decode(output, type=_Graph)


def _awaited(process: subprocess.Popen[bytes], heed: Callable[[], None]) -> tuple[bytes, bytes]:
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=_POLL_SECONDS)
            heed()
    finally:
        process.kill()
