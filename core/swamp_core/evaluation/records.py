"""A version of data, as expressions see it: a record."""

from __future__ import annotations

from functools import cache, lru_cache, partial
from typing import TypeVar

from returns.result import Result

from swamp_core import limits, questions
from swamp_core.cel.conversions import from_json
from swamp_core.cel.values import ABSENT, LazyMap, NoValue
from swamp_core.data.stored import JSON, DataKey, Version, decoded
from swamp_core.data.vaulted import references, with_secrets
from swamp_core.definition.model import SHELL_TYPE
from swamp_core.results import is_successful
from swamp_core.values import Document
from swamp_core.world import World

T = TypeVar("T")

_OWNER_FIELDS = ("ownerType", "ownerRef", "workflowRunId", "workflowName", "jobName", "stepName")
_LIMIT = f"the limit of {limits.FILE_IN_EXPRESSION_BYTES // limits.MIB} MiB"


def or_fatal(answer: Result[T, str]) -> T | NoValue:
    """Data that cannot be read must never be taken for absent."""
    return answer.unwrap() if is_successful(answer) else NoValue(answer.failure(), ending="fatal")


def secret(world: World, vault: str, key: str) -> object:
    found = world.secret(vault, key)
    return found.unwrap() if is_successful(found) else NoValue(found.failure(), ending="no secret")


def stored_json(
    key: DataKey, number: int, world: World, *, resolves_secrets: bool
) -> Result[object, str]:
    def with_its_address(why: str) -> str:
        return f"{world.ask(questions.DataAddress(key, number))} {why}"

    def read(raw: bytes) -> Result[object, str]:
        is_large = len(raw) > limits.LARGE_TEXT_BYTES
        parsed, may_refer = _parsed_once(raw) if is_large else _parsed(raw)
        found = parsed.alt(with_its_address)
        if not resolves_secrets:
            return found
        return found.map(lambda content: as_read(content, key, world, may_refer=may_refer))

    return world.ask(questions.DataContent(key, number, not resolves_secrets)).bind(read)


def _parsed(raw: bytes) -> tuple[Result[object, str], bool]:
    """And whether it may refer to a vault."""
    return decoded(raw), b"vault.get(" in raw


_parsed_once = lru_cache(maxsize=4)(_parsed)  # Every iteration of a fan-out may read it.


def record(version: Version, world: World, *, resolves_secrets: bool = True) -> LazyMap:
    """Its content is read only if the expression asks for it."""
    key, metadata = version.key, version.metadata
    content = cache(partial(_content, version, world, resolves_secrets))
    fields: dict[str, object] = {
        "id": metadata.id,
        "name": metadata.name,
        "version": metadata.version,
        "isLatest": lambda: or_fatal(
            world.ask(questions.LatestNumber(key)).map(lambda n: n == version.number)
        ),
        "createdAt": metadata.created_at,
        "namespace": "",
        "attributes": lambda: _as_attributes(content()) if metadata.content_type == JSON else {},
        "content": content,
        "tags": metadata.tags,
        "modelName": metadata.tags.get("modelName", ""),
        "modelId": key.model_id,
        "modelType": key.model_type,
        "specName": metadata.tags.get("specName", ""),
        "dataType": metadata.tags.get("type", ""),
        "contentType": metadata.content_type,
        "lifetime": metadata.lifetime,
        "streaming": metadata.streaming,
        "size": metadata.size,
        **{field: metadata.owner(field) for field in (*_OWNER_FIELDS, "source")},
    }

    def lookup(name: str) -> object:
        value = fields.get(name, ABSENT)
        return value() if callable(value) else value

    return LazyMap(fields.keys, lookup)


def file_record(version: Version, world: World) -> Document:
    """Its path is asked for only if it is read, since a store may have to make a copy."""
    metadata = version.metadata
    return LazyMap.of(
        {
            "id": lambda: metadata.id,
            "version": lambda: metadata.version,
            "createdAt": lambda: metadata.created_at,
            "path": lambda: world.ask(questions.DataPath(version.key, version.number)),
            "size": lambda: metadata.size,
            "contentType": lambda: metadata.content_type,
        }
    )


def text_of(version: Version, world: World, *, resolves_secrets: bool = True) -> str | NoValue:
    if (version.metadata.size or 0) > limits.FILE_IN_EXPRESSION_BYTES:
        return NoValue(
            f'the file "{version.metadata.name}" is larger than {_LIMIT}', ending="fatal"
        )
    raw = world.ask(questions.DataContent(version.key, version.number, not resolves_secrets))
    return or_fatal(raw.map(lambda content: content.decode(errors="replace")))


def as_read(content: object, key: DataKey, world: World, *, may_refer: bool = True) -> object:
    """Stored attributes as an expression reads them.

    A sensitive field comes from its vault, once it is asked for. A script's stream that was too
    large to keep is an error, lest it pass for an empty one.
    """
    if not isinstance(content, dict):
        return content
    if key.model_type == SHELL_TYPE and "exitCode" in content:
        lost = (stream for stream in ("stdout", "stderr") if stream not in content)
        why = f"is larger than {_LIMIT}, so it is only in the file log"
        return {
            **content,
            **{stream: NoValue(f"{stream} {why}", ending="fatal") for stream in lost},
        }
    if not (may_refer and any(references(content, key))):
        return content

    def lookup(name: str) -> object:
        if name not in content:
            return ABSENT
        resolved = with_secrets({name: content[name]}, key, partial(secret, world))
        return resolved[name] if isinstance(resolved, dict) else resolved

    return LazyMap(content.keys, lookup)


def _content(version: Version, world: World, resolves_secrets: bool) -> object:
    is_json = version.metadata.content_type == JSON
    if is_json and version.metadata.kind == "resource":
        found = stored_json(version.key, version.number, world, resolves_secrets=resolves_secrets)
        return or_fatal(found)
    text = text_of(version, world, resolves_secrets=resolves_secrets)
    if is_json and isinstance(text, str):
        parsed = from_json(text.encode())
        return text if isinstance(parsed, NoValue) else parsed
    is_binary = not version.metadata.content_type.startswith("text/") and (
        isinstance(text, str) and ("\0" in text or "\ufffd" in text)
    )
    return "" if is_binary else text


def _as_attributes(content: object) -> object:
    return content if isinstance(content, dict | LazyMap | NoValue) else {}
