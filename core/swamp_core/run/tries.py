"""Which try of a step a method is called for, and under which idempotency key."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import field
from msgspec.structs import replace

from swamp_core.definition.workflow import StepKey
from swamp_core.run.record import Past, Pasts, Run, StepRun
from swamp_core.values import Value, digest, uuid_from


class StepTry(Value):
    """What a method is told of the step that calls it."""

    run_id: str
    name: str
    number: int = field(name="try")
    """Counted from 1 over the whole run."""
    idempotency_key: str
    """The same for as long as a repeat of the step should have no effect of its own."""


def try_of(run: Run, key: StepKey, started: StepRun, call: str = "") -> StepTry:
    """`call` tells a `model.method` of its guard or assert from the step's own."""
    past = run.past_of(key)
    seed = digest([*run.callers, key, past.key_changes, call], salt=run.root.run_id)
    as_uuid = uuid_from(seed)  # The form that most services accept.
    return StepTry(run.id, key.step, past.tries + started.tries_made, as_uuid)


def with_pasts(pasts: Pasts, changed: Iterable[tuple[StepKey, Past]]) -> Pasts:
    merged = {job: dict(steps) for job, steps in pasts.items()}
    for key, past in changed:
        if past != Past():
            merged.setdefault(key.job, {})[key.step] = past
    return merged


def remembering(run: Run, changed: Iterable[tuple[StepKey, Past]]) -> Run:
    return replace(run, past=with_pasts(run.past, changed))
