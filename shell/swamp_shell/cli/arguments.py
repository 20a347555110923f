"""The small languages of the command line: inputs, tags and durations."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from swamp_core import limits
from swamp_core.instants import Instant, seconds_of
from swamp_core.values import Document, deep_merge, kind_of, nested
from swamp_shell.clock import moment_since
from swamp_shell.store import files
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import check_size, load_definition

_SCOPED_NAME = r"@[\w-]+(/[\w-]+)+"


_LONGEST_AGE_SECONDS = 1e10


class BadArgument(Exception):
    """Never quotes an input's value, which may be a credential."""


class WrongUsage(BadArgument):
    """The option itself is malformed, as against what it holds or names."""


def parse_inputs(options: Iterable[str], flag: str = "--input") -> Document:
    inputs: Document = {}
    for option in options:
        inputs = deep_merge(inputs, parse_input(option, flag))
    return inputs


def parse_input(option: str, flag: str = "--input") -> Document:
    if option.lstrip().startswith("{"):
        return parse_json_map(option, flag)
    key, equals, text = option.partition("=")
    path = key.removesuffix(":json").split(".")
    if not equals or not all(path):
        raise WrongUsage(f"{flag} takes name=value, name:json=JSON, name=@file or a JSON object")
    if len(path) > limits.DOCUMENT_DEPTH:
        raise BadArgument(f"{flag} nests past the limit of {limits.DOCUMENT_DEPTH} levels")
    what = f"{flag} {key}"
    if text.startswith("@") and not re.fullmatch(_SCOPED_NAME, text):
        text = _file_text(text[1:], what)
    elif text.startswith("\\@"):
        text = text[1:]
    return nested(tuple(path), _json(text, what) if key.endswith(":json") else text)


def parse_json_map(text: str, flag: str) -> Document:
    return _as_map(_json(text, flag), flag)


def read_input_file(path: str) -> Document:
    what = f"--input-file {path}"
    return _as_map(_document(_read(path, what), what), what)


def read_standard_input() -> list[Document]:
    """One object, an array of them, or one on each line."""
    content = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1) if sys.stdin else b""
    lines = [line for line in content.removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()]
    items: object
    if (
        len(lines) > 1
        and re.fullmatch(rb"\{.*\}\s*", lines[0])
        and len(content) <= limits.DOCUMENT_BYTES
    ):
        items = [_document(line, f"--stdin, item {number}") for number, line in enumerate(lines, 1)]
    else:
        items = _document(content, "--stdin")
    if items in (None, []):
        raise BadArgument("--stdin was given, and standard input holds no inputs")
    return [_as_map(item, "--stdin") for item in (items if isinstance(items, list) else [items])]


def parse_tags(options: Iterable[str]) -> dict[str, str]:
    tags = {}
    for option in options:
        name, equals, value = option.partition("=")
        if not name or not equals:
            raise WrongUsage(f'--tag takes name=value, not "{option}"')
        tags[name] = value
    return tags


def parse_timeout(text: str | None) -> float | None:
    if text is not None and not seconds_of(text):
        raise WrongUsage("--timeout takes a time such as 90, 30s, 5m, 1h or 1d")
    return None if text is None else seconds_of(text)


def parse_age(text: str) -> float:
    if (seconds := seconds_of(text)) is None or seconds > _LONGEST_AGE_SECONDS:
        raise WrongUsage("--older-than takes a time such as 12h or 30d, or a number of seconds")
    return seconds


def parse_since(text: str | None) -> Instant:
    if (since := moment_since(text)) is None:
        raise WrongUsage("--since takes a time such as 1h or 7d, or a date such as 2026-03-04")
    return since


def gather_inputs(options: list[str] | None, file: str | None, stdin: bool) -> list[Document]:
    """`--input` goes over standard input, and that over the file."""
    base, overrides = read_input_file(file) if file else {}, parse_inputs(options or ())
    items = read_standard_input() if stdin else [{}]
    return [deep_merge(deep_merge(base, item), overrides) for item in items]


def _read(path: str, what: str) -> bytes:
    try:
        content = files.read_bytes(path, limits.DOCUMENT_BYTES + 1)
        check_size(content)
    except OSError as error:
        raise BadArgument(f"{what}: {error.strerror}") from None
    except (DocumentError, ValueError) as error:
        raise BadArgument(f"{what}: {error}") from None
    return content


def _file_text(path: str, what: str) -> str:
    what = f"{what}: the file after @ (write \\@ for text that starts with @)"
    try:
        return _read(path, what).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise BadArgument(f"{what} is not UTF-8 text") from None


def _document(content: bytes, what: str) -> object:
    """JSON is tried first, since YAML misreads or refuses a few things that it allows."""
    import json

    if len(content) <= limits.DOCUMENT_BYTES:
        with suppress(ValueError, RecursionError):
            return json.loads(content, object_pairs_hook=_without_duplicates)
    try:
        return load_definition(content)
    except DocumentError as error:
        raise BadArgument(f"{what}: {error}") from None


def _without_duplicates(pairs: list[tuple[str, object]]) -> Document:
    if len(document := dict(pairs)) < len(pairs):
        raise ValueError  # The YAML reader will name the key and its line.
    return document


def _json(text: str, what: str) -> object:
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise BadArgument(
            f"{what} nests past the limit of {limits.DOCUMENT_DEPTH} levels"
        ) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadArgument(f"{what}: {error}") from None


def _as_map(value: object, what: str) -> Document:
    if value is not None and not isinstance(value, dict):
        raise BadArgument(f"{what} must hold a map of inputs, not {kind_of(value)}")
    return value or {}
