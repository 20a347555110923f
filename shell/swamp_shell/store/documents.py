"""Reading and writing YAML files.

We write the JSON subset of YAML: any YAML parser reads it, every string is quoted, and it is
some fifty times faster than PyYAML both ways.
"""

from __future__ import annotations

import re

import msgspec

from swamp_core import limits
from swamp_shell.encoding import json_bytes
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError

# A record holds inputs and outputs of the full depth, some levels down.
_RECORD_DEPTH = 2 * limits.DOCUMENT_DEPTH
# JSON allows these raw in a string, and YAML does not, or takes them for line breaks.
_NOT_RAW_IN_YAML = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
# YAML 1.1 reads an exponent as a number only with a dot before it and a sign in it.
_BARE_EXPONENT = rb"(?m) (-?\d)(\.\d+)?e(-?\d+)(,?)$"
_ENDS_IN_AN_EXPONENT = re.compile(rb"e-?\d+,?\n")
_MAY_HAVE_AN_EXPONENT = re.compile(rb"e-?\d+[,\]}]")
# Past this length, YAML needs a key to be marked as one.
_LONGEST_LINE = 1024
_LONG_KEY = rb'(?m)^( *)("(?:[^"\\\n]|\\.){500,}": )'


def read_definition(path: str, *, may_be_swamps: bool = False) -> object:
    """A file that people write. Raises DocumentError."""
    return load_definition(definition_bytes(path), may_be_swamps=may_be_swamps)


def definition_bytes(path: str) -> bytes:
    try:
        return files.read_bytes(path, limits.DOCUMENT_BYTES + 1)
    except OSError as error:
        raise DocumentError(error.strerror) from None


def load_definition(content: bytes, *, may_be_swamps: bool = False) -> object:
    from swamp_shell.store.yaml_reader import load_yaml

    check_size(content)
    return load_yaml(
        content,
        max_depth=limits.DOCUMENT_DEPTH,
        counts_every_node=True,
        may_be_swamps=may_be_swamps,
    )


def check_size(content: bytes) -> None:
    if len(content) > limits.DOCUMENT_BYTES:
        raise DocumentError(
            f"is larger than the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB"
        )


def load_stored(content: bytes) -> object:
    """A file that we or swamp wrote. Raises DocumentError."""
    try:
        return msgspec.json.decode(content)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        from swamp_shell.store.yaml_reader import load_yaml

        return load_yaml(
            content, max_depth=_RECORD_DEPTH, counts_every_node=False, may_be_swamps=True
        )


def dump(document: object) -> bytes:
    content = msgspec.json.format(json_bytes(document), indent=2) + b"\n"
    if not content.isascii() or b"\x7f" in content:
        content = re.sub(
            _NOT_RAW_IN_YAML, lambda c: f"\\u{ord(c[0]):04x}", content.decode()
        ).encode()
    if _ENDS_IN_AN_EXPONENT.search(content):
        content = re.sub(_BARE_EXPONENT, _spell_exponent, content)
    if len(content) > _LONGEST_LINE and _has_long_line(content):
        content = re.sub(_LONG_KEY, rb"\1? \2", content)
    return content


def one_line(value: object) -> bytes | None:
    """None unless it is short, and has nothing that `dump` would have to spell otherwise."""
    line = msgspec.json.format(json_bytes(value), indent=0)
    is_plain = len(line) <= _LONGEST_LINE and line.isascii() and b"\x7f" not in line
    return line if is_plain and not _MAY_HAVE_AN_EXPONENT.search(line + b",") else None


def _has_long_line(content: bytes) -> bool:
    """Any line of 1,000 bytes covers a whole block of 500."""
    blocks = range(0, len(content) - 500, 500)
    return any(content.find(b"\n", at, at + 500) < 0 for at in blocks)


def _spell_exponent(number: re.Match[bytes]) -> bytes:
    whole, fraction, exponent, comma = number.groups()
    return b" %s%se%+d%s" % (whole, fraction or b".0", int(exponent), comma)
