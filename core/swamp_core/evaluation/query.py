"""`data.query`: a predicate, and a selection, over the fields of every record."""

from __future__ import annotations

from collections.abc import Iterator

from returns.result import Failure, Result, Success

from swamp_core import questions
from swamp_core.cel.evaluator import Program, program
from swamp_core.cel.values import LazyMap, NoValue
from swamp_core.evaluation.no_lookups import NoLookups
from swamp_core.evaluation.records import or_fatal, record
from swamp_core.expression.analysis import analyse
from swamp_core.expression.soundness import flaws
from swamp_core.values import Value
from swamp_core.world import World

FIELDS = (
    *("id", "name", "version", "isLatest", "createdAt", "ns", "attributes", "content", "tags"),
    *("modelName", "modelType", "specName", "dataType", "contentType", "lifetime", "streaming"),
    *("size", "ownerType", "ownerRef", "workflowRunId", "workflowName", "jobName", "stepName"),
    "source",
)


class Query(Value):
    predicate: Program
    select: Program | None
    opens_all_versions: bool


def parse_query(predicate: str, select: str | None = None) -> Result[Query, str]:
    programs = []
    for source in (predicate, *filter(None, [select])):
        expression = analyse(source)
        flaw = next(flaws(expression, FIELDS, outside=()), None)
        if flaw or expression.tree is None:
            return Failure(f"the query {flaw}")
        programs.append(program(expression.tree))
    mentioned = {path[0] for path in analyse(predicate).reads}
    is_historic = bool(mentioned & {"version", "isLatest"})
    return Success(Query(programs[0], programs[1] if select else None, is_historic))


def rows(query: Query, world: World, *, resolves_secrets: bool = True) -> Iterator[object]:
    """Records, or what `select` makes of each. A NoValue among them ends the query.

    A row whose predicate has no value is left out, and a selection that has none is null. But
    data that cannot be read is an error, since to leave it out could pass an assert.
    """
    found = world.ask(questions.DataVersions("every" if query.opens_all_versions else "current"))
    if isinstance(versions := or_fatal(found), NoValue):
        yield versions
        return
    outside = NoLookups(world)
    for version in versions:
        row = record(version, world, resolves_secrets=resolves_secrets)
        names = _names(row)
        verdict = query.predicate(names, outside)
        if verdict is True:
            verdict = query.select(names, outside) if query.select else row
            yield None if _is_plain_error(verdict) else verdict
        elif isinstance(verdict, NoValue) and not _is_plain_error(verdict):
            yield verdict
        if world.is_stopping():
            yield NoValue("it was stopped", ending="stopped")
            return


def _is_plain_error(value: object) -> bool:
    return isinstance(value, NoValue) and value.ending == "error"


def _names(row: LazyMap) -> LazyMap:
    def lookup(name: str) -> object:
        return row.lookup("namespace" if name == "ns" else name)

    return LazyMap(lambda: FIELDS, lookup)
