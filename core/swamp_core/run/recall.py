"""What swamp drops when it saves a record of ours, recalled from the run's history."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.run.attempts import timeline_of
from swamp_core.run.changes import Adopted, Change, RunChanged, StepChanged
from swamp_core.run.record import Run, StepRun
from swamp_core.run.transitions import map_steps


def with_its_past(run: Run, changes: Sequence[Change]) -> Run:
    """What no later save by swamp can have made untrue."""
    first = next((c.run for c in changes if isinstance(c, Adopted)), run)
    last = next((c for c in reversed(changes) if isinstance(c, RunChanged)), run)
    return replace(
        run,
        attempts=len(timeline_of(changes, run).attempts),
        ancestors=first.ancestors,
        callers=first.callers,
        has_finally=first.has_finally,
        past=last.past,
        is_closed=last.is_closed if run.status == "cancelled" else None,
    )


def with_its_children(run: Run, changes: Sequence[Change]) -> Run:
    """Only for showing. A try is known by its start, but swamp may have gone on with it since."""
    links = {
        (c.job, c.step.step_name, c.step.started_at): c.step.child_run
        for c in changes
        if isinstance(c, StepChanged) and c.step.child_run and c.step.started_at
    }

    def linked(key: StepKey, step: StepRun) -> StepRun:
        link = None if step.child else links.get((*key, step.started_at or ""))
        return replace(step, child_run=link) if link else step

    return map_steps(run, linked) if links else run
