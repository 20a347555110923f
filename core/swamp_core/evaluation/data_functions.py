"""`data.*`, `file.contents`, `vault.get` and `model.<name>`. Absent data is null."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, TypeVar

from returns.result import Result, Success

from swamp_core import questions
from swamp_core.cel.values import ABSENT, LazyMap, NoValue, not_for, whole
from swamp_core.data.stored import DataKey, Version
from swamp_core.data.writes import varied_name
from swamp_core.definition.model import Model
from swamp_core.evaluation.query import parse_query, rows
from swamp_core.evaluation.records import file_record, or_fatal, record, secret, text_of
from swamp_core.questions import Question
from swamp_core.results import is_successful
from swamp_core.values import Document
from swamp_core.world import World

T = TypeVar("T")


def look_up(function: str, arguments: Sequence[object], world: World) -> object:
    match function, arguments:
        case "data.latest" | "data.version" | "data.listVersions", [
            model,
            str(name),
            list(vary),
            *more,
        ]:
            return look_up(function, [model, varied_name(name, vary), *more], world)
        case "data.latest", [str(model), str(name)]:
            return _one(model, name, None, world)
        case "data.version", [str(model), str(name), number] if whole(number) is not None:
            return _one(model, name, whole(number), world)
        case "data.listVersions", [str(model), str(name)]:
            return _numbers(model, name, world)
        case "data.findBySpec", [str(model), str(spec)]:
            return _records(versions_of(model, "current", world, spec), world)
        case "data.findByTag", [str(tag), str(value)]:
            return _records(world.ask(questions.DataVersions("current", tag=(tag, value))), world)
        case "data.query", [str(predicate)]:
            return _query(predicate, None, world)
        case "data.query", [str(predicate), str(select)]:
            return _query(predicate, select, world)
        case "file.contents", [str(model), str(spec)]:
            return _contents(model, spec, world)
        case "vault.get", [str(vault), str(key)]:
            return secret(world, vault, key)
        case "model", [str(name)]:
            return or_fatal(
                world.known_model(name).map(lambda m: _about(m, world) if m else ABSENT)
            )
        case _:
            return not_for(function, *arguments)


def versions_of(
    model: str, which: Literal["newest", "current"], world: World, spec: str | None = None
) -> Result[Sequence[Version], str]:
    tag = None if spec is None else ("specName", spec)
    return _of_model(model, world, lambda m: questions.DataVersions(which, (m.type, m.id), tag), ())


def _of_model(
    name: str, world: World, question: Callable[[Model], Question[Result[T, str]]], if_none: T
) -> Result[T, str]:
    known = world.known_model(name)
    return known.bind(lambda model: world.ask(question(model)) if model else Success(if_none))


def _one(model: str, name: str, number: int | None, world: World) -> object:
    found = _of_model(
        model, world, lambda m: questions.DataVersion(DataKey(m.type, m.id, name), number), None
    )
    return or_fatal(found.map(lambda version: version and record(version, world)))


def _numbers(model: str, name: str, world: World) -> object:
    found: Result[Sequence[int], str] = _of_model(
        model, world, lambda m: questions.DataNumbers(DataKey(m.type, m.id, name)), ()
    )
    return or_fatal(found.map(list))


def _records(found: Result[Sequence[Version], str], world: World) -> object:
    if isinstance(versions := or_fatal(found), NoValue):
        return versions
    return [record(each, world) for each in versions]


def _contents(model: str, spec: str, world: World) -> object:
    if isinstance(versions := or_fatal(versions_of(model, "newest", world)), NoValue):
        return versions
    return next((text_of(each, world) for each in versions if each.metadata.spec == spec), None)


def _query(predicate: str, select: str | None, world: World) -> object:
    query = parse_query(predicate, select)
    if not is_successful(query):
        return NoValue(world.secrets.redactor("message").text(query.failure()))
    found = list(rows(query.unwrap(), world))
    return next((row for row in found if isinstance(row, NoValue)), found)


def _about(model: Model, world: World) -> LazyMap:
    def by_spec(kind: str, describe: Callable[[Version, World], Document]) -> object:
        versions = or_fatal(world.ask(questions.DataVersions("newest", (model.type, model.id))))
        if isinstance(versions, NoValue):
            return versions
        specs: dict[str, dict[str, Document]] = {}
        for version in versions:
            if (metadata := version.metadata).kind == kind:
                specs.setdefault(metadata.spec, {})[metadata.name] = describe(version, world)
        return specs

    definition = {**model.identity, "globalArguments": model.global_arguments}
    return LazyMap.of(
        {
            "definition": lambda: {**definition, "inputs": model.inputs},
            "input": lambda: definition,
            "resource": cache(lambda: by_spec("resource", record)),
            "file": cache(lambda: by_spec("file", file_record)),
        }
    )
