"""Changing a run outside an attempt's progress, and folding all its changes back into it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from swamp_core.run.changes import (
    Adopted,
    Cause,
    Change,
    Expanded,
    FinallyStarted,
    JobChanged,
    OwnerLost,
    Progressed,
    RunChanged,
    StepChanged,
)
from swamp_core.run.live_run import LiveRun
from swamp_core.run.observation import without_its_owner
from swamp_core.run.record import JobRun, Run
from swamp_core.run.transitions import map_steps, with_steps
from swamp_core.values import Value

_CHANGEABLE = RunChanged.__struct_fields__


class Commit(Value):
    """Changes, and the snapshot after them. A store keeps both or neither."""

    changes: tuple[Change, ...]
    run: Run


def commit(before: Run, after: Run, *causes: Cause) -> Commit:
    lost = (OwnerLost(),) if before.status == "interrupted" else ()
    own = RunChanged(*(getattr(after, field) for field in _CHANGEABLE))
    return Commit((*lost, *causes, *differences(before, after), own), after)


def differences(before: Run, after: Run) -> Iterator[Progressed]:
    """Those of its jobs and steps."""
    return (c for pair in zip(before.jobs, after.jobs, strict=True) for c in _differences(*pair))


def _differences(before: JobRun, after: JobRun) -> Iterator[Progressed]:
    job, names = after.job_name, tuple(step.step_name for step in before.steps)
    if names == tuple(step.step_name for step in after.steps):
        changed = (
            new
            for old, new in zip(before.steps, after.steps, strict=True)
            if old is not new and old != new
        )
        yield from (StepChanged(job, step) for step in changed)
    else:
        yield Expanded.of(job, before.steps, after.steps)
    if (bare := with_steps(after, ())) != with_steps(before, ()):
        yield JobChanged(bare)


def adoption_of(shown: Run) -> Adopted:
    """`shown` is the record with its secrets masked. swamp's may hold more in steps' outputs."""
    if shown.is_redacted:
        return Adopted(shown)
    return Adopted(map_steps(shown, lambda _, step: replace(step, output=None, extra={})))


def fold(changes: Iterable[Change]) -> Run | None:
    """The run after those changes. One that does not fit, as after damage, is passed over."""
    live: LiveRun | None = None
    for change in changes:
        match change:
            case Adopted(run):
                live = LiveRun.of(run)
            case StepChanged() | JobChanged() | Expanded() | FinallyStarted() if (
                live and live.accepts(change)
            ):
                live = live.apply(change)
            case RunChanged() if live:
                live = LiveRun.of(replace(live.to_run(), **msgspec.structs.asdict(change)))
            case OwnerLost() if live:
                live = LiveRun.of(without_its_owner(live.to_run()))
            case _:
                pass
    return live.to_run() if live else None
