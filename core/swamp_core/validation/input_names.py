"""Given inputs whose names are near misses: `dryrun` for `dryRun` must not pass for another."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from swamp_core.definition.workflow import Workflow
from swamp_core.validation.reads import names_under, step_reads
from swamp_core.values import Document, KeyPath, has_path, mapping_at, near_miss, overlaps
from swamp_core.world import World


def misspelt_inputs(
    workflow: Workflow,
    given: Document,
    stored: Document,
    withheld: Collection[KeyPath],
    world: World,
) -> Iterator[str]:
    """A name is known if it is declared, if the run has it already, or if something reads it."""
    reads: list[KeyPath] | None = None
    for path, declared in _undeclared(workflow.inputs, given, ()):
        if has_path(stored, path) or overlaps(path, withheld):
            continue
        if reads is None:
            reads = [read for _, step in workflow.steps() for read in step_reads(step, world)]
        *above, name = path
        known = {*declared, *names_under(("inputs", *above), reads)}
        if meant := near_miss(name, known):
            written, meant = (".".join([*above, each]) for each in (name, meant))
            yield f'there is no input "{written}": did you mean "{meant}"?'


def _undeclared(
    schema: Document, given: Document, above: KeyPath
) -> Iterator[tuple[KeyPath, Document]]:
    """Each with the properties that are declared beside it. A free-form map is left alone."""
    properties = mapping_at(schema, "properties")
    for name in given if properties or not above else ():
        if name in properties:
            yield from _undeclared(
                mapping_at(properties, name), mapping_at(given, name), (*above, name)
            )
        else:
            yield (*above, name), properties
