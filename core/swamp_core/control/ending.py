"""What the operator is told when an attempt has ended."""

from __future__ import annotations

from swamp_core.control.notes import closing_notes
from swamp_core.control.showing import fit_to_show, view_of
from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.family.gates import gates_below
from swamp_core.family.relatives import FailureCause, causes_of_failure
from swamp_core.instants import Instant
from swamp_core.refusals import Gate, Situation
from swamp_core.run.record import Run
from swamp_core.run.view import RunView
from swamp_core.values import Value
from swamp_core.world import World


class Ending(Value):
    view: RunView
    notes: tuple[str, ...]
    situation: Situation | None
    """None for a run that succeeded, unless a parent may be waiting for that."""
    causes: tuple[FailureCause, ...]
    gate: Gate | None


def ending_of(
    run: Run,
    workflow: Workflow | None,
    had_failed: frozenset[StepKey],
    path: str,
    world: World,
    now: Instant,
) -> Ending:
    shown, is_suspended = fit_to_show(run, world), run.status == "suspended"
    situation = None
    if run.status != "succeeded" or run.ancestors:
        from swamp_core.control.situation import situation_of  # It loads the planner.

        situation = situation_of(shown, world, now, workflow)
    return Ending(
        view_of(run, world, path),
        tuple(closing_notes(shown, had_failed, world)),
        situation,
        tuple(causes_of_failure(shown, world)),
        next(gates_below(shown, world, now), None) if is_suspended else None,
    )
