"""Inputs that a resume supplied, and that a later one must be given again."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.expression.secrecy import scope_paths
from swamp_core.family.rejection import steps_over_a_rejection
from swamp_core.run.record import FINISHED, Run
from swamp_core.run.templates import templates_of
from swamp_core.validation.reads import step_reads
from swamp_core.values import Document, KeyPath, leaves, overlaps
from swamp_core.world import World


def overridden_paths(stored: Document, overrides: Document) -> frozenset[KeyPath]:
    """An empty map that is merged over a stored one replaces nothing."""
    old = [leaf for leaf, _ in leaves(stored)]
    return frozenset(
        path
        for path, value in leaves(overrides)
        if value != {} or not any(leaf[: len(path)] == path != leaf for leaf in old)
    )


def inputs_needed_again(
    workflow: Workflow, run: Run, world: World, supplied: frozenset[KeyPath] = frozenset()
) -> tuple[str, ...]:
    """The withheld inputs that an unfinished step of `run` may read, as `--input` names them."""
    if not (missing := not_supplied(run, supplied)):
        return ()
    has_ended = run.outcome or steps_over_a_rejection(run, world)
    templates = templates_of(workflow, run)
    last = workflow.finally_job_names
    unfinished: list[StepKey] = [
        key
        for key, steps in templates.members(run).items()
        if any(step.status not in FINISHED for step in steps) and (key.job in last or not has_ended)
    ]
    reads = {path for key in unfinished for path in step_reads(templates.by_key[key], world)}
    return inputs_among(missing, reads)


def not_supplied(run: Run, supplied: frozenset[KeyPath] = frozenset()) -> list[KeyPath]:
    return sorted(p for p in run.withheld_inputs() if not _is_supplied(p, run.inputs, supplied))


def lacked_by_finally_steps(
    workflow: Workflow, missing: Sequence[KeyPath], world: World
) -> dict[StepKey, tuple[str, ...]]:
    return {
        StepKey(job.name, step.name): inputs_among(missing, set(step_reads(step, world)))
        for job in workflow.finally_jobs
        for step in job.steps
    }


def inputs_among(inputs: Iterable[KeyPath], reads: Collection[KeyPath]) -> tuple[str, ...]:
    return tuple(
        ".".join(path)
        for path in inputs
        if any(overlaps(spelling, reads) for spelling in scope_paths([path]))
    )


def _is_supplied(path: KeyPath, stored: Document, supplied: frozenset[KeyPath]) -> bool:
    """Part of a map is not enough: the merge would fill the rest with old values."""
    old_parts = (leaf for leaf, _ in leaves(stored) if leaf[: len(path)] == path)
    return all(overlaps(part, supplied) for part in (path, *old_parts))
