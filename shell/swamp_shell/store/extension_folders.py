"""Where extensions are: local, from a source, or pulled. Of two, the earlier wins."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal, TypeAlias, TypeVar

import msgspec

from swamp_core.values import Value
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import read_definition
from swamp_shell.store.layout import Layout

ExtensionKind: TypeAlias = Literal["models", "reports", "workflows"]
T = TypeVar("T")
_SOURCES = ".swamp-sources.yaml"


class ExtensionFolder(Value):
    path: str
    top: str
    """No `deno.json` or manifest above this belongs to it."""
    pulled_files: str | None = None
    """Of a pulled extension: the folder of its other files."""


class BadSources(OSError):
    """Passing over a list of extensions could run another's code under the same name."""


class _Source(Value):
    path: str
    only: list[str] | None = None


class _Sources(Value):
    sources: list[_Source] | None = None


def extension_folders(layout: Layout, kind: ExtensionKind) -> list[ExtensionFolder]:
    """Raises BadSources."""
    folders = (
        ExtensionFolder(_local(layout, kind), layout.root),
        *_from_sources(layout, kind),
        *_pulled(layout, kind),
    )
    return [folder for folder in folders if os.path.isdir(folder.path)]


def _local(layout: Layout, kind: ExtensionKind) -> str:
    setting = os.environ.get(f"SWAMP_{kind.upper()}_DIR") or layout.settings.get(f"{kind}Dir")
    return os.path.normpath(layout.path(str(setting or f"extensions/{kind}")))


def _from_sources(layout: Layout, kind: ExtensionKind) -> Iterator[ExtensionFolder]:
    listed = _listed(layout, layout.path(_SOURCES), _Sources)
    for source in listed.sources or () if listed else ():
        from glob import glob

        pattern = os.path.expanduser(os.path.expandvars(source.path))
        is_wanted = source.only is None or kind in source.only
        for match in sorted(glob(pattern, root_dir=layout.root)) if is_wanted else ():
            top = os.path.normpath(layout.path(match))
            if os.path.isdir(f"{top}/extensions"):
                yield ExtensionFolder(f"{top}/extensions/{kind}", top)
            elif os.path.isdir(f"{top}/{kind}") or kind != "workflows":
                yield ExtensionFolder(
                    f"{top}/{kind}" if os.path.isdir(f"{top}/{kind}") else top, top
                )


def _pulled(layout: Layout, kind: ExtensionKind) -> Iterator[ExtensionFolder]:
    path = f"{_local(layout, 'models')}/upstream_extensions.json"
    for name in _listed(layout, path, dict[str, object]) or ():
        top = os.path.normpath(layout.path(f".swamp/pulled-extensions/{name}"))
        yield ExtensionFolder(f"{top}/{kind}", top, f"{top}/files")


def _listed(layout: Layout, path: str, shape: type[T]) -> T | None:
    if not os.path.exists(path):
        return None
    try:
        return msgspec.convert(read_definition(path) or {}, shape)
    except (DocumentError, msgspec.ValidationError) as error:
        raise BadSources(f"{layout.relative(path)}: {error}") from None
