"""Rewriting a model's file after an upgrade. People wrote it, so its comments and layout stay."""

from __future__ import annotations

import io
import os
import stat

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from swamp_core.definition.model import Model
from swamp_core.values import Document, mapping_at
from swamp_shell.store import files
from swamp_shell.store.documents import load_definition
from swamp_shell.store.yaml_writer import block_yaml


def save_upgrade(path: str, before: Model, after: Model) -> None:
    """A file that has changed since it was read is left alone: the next run will upgrade it."""
    path = os.path.realpath(path)
    content = files.read_bytes(path)
    plain = load_definition(content, may_be_swamps=True)
    if (
        not isinstance(plain, dict)
        or mapping_at(plain, "globalArguments") != before.global_arguments
    ):
        return
    wanted = plain | {"typeVersion": after.type_version, "globalArguments": after.global_arguments}
    edited = _edited(content, before.global_arguments, after)
    if (
        load_definition(edited, may_be_swamps=True) != wanted
    ):  # An anchor or a merge stood in the way.
        edited = block_yaml(wanted).encode()
    files.replace(path, edited, durably=True, mode=stat.S_IMODE(os.stat(path).st_mode))


def _edited(content: bytes, old: Document, after: Model) -> bytes:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(content)
    document["typeVersion"] = _quoted(after.type_version)
    if not old:
        document["globalArguments"] = {}
    arguments = document["globalArguments"]
    for key in old.keys() - after.global_arguments.keys():
        arguments.pop(key, None)
    for key, value in after.global_arguments.items():
        if key not in old or old[key] != value:
            arguments[key] = _quoted(value)
    output = io.BytesIO()
    yaml.dump(document, output)
    return output.getvalue()


def _quoted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_quoted(item) for item in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) else value
