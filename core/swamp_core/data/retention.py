"""What `data gc` removes: names past their lifetime, and versions past their count or age."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from swamp_core.data.stored import DataKey, Version
from swamp_core.definition.output import seconds_in
from swamp_core.instants import Instant, milliseconds_between
from swamp_core.run.record import Run
from swamp_core.values import Value


class Garbage(Value):
    key: DataKey
    versions: tuple[Version, ...]
    is_expired: bool
    """The name itself has outlived its lifetime, and nothing of it is left."""


class RunsAtHand(Value):
    recorded: frozenset[str]
    """The ids of all runs."""
    may_go_on: frozenset[str]
    """Those that a resume may yet continue, and their children. It will need their data."""
    artifacts: frozenset[tuple[str, int]]
    """The id and version of each piece of data that those list."""

    @classmethod
    def of(cls, recorded: Iterable[str], unfinished: Sequence[Run]) -> RunsAtHand:
        artifacts = (
            (str(each.get("dataId")), number)
            for run in unfinished
            for _, step in run.steps()
            for each in step.data_artifacts or ()
            if isinstance(number := each.get("version"), int)
        )
        ids = frozenset(run.id for run in unfinished)
        return cls(frozenset(recorded), ids, frozenset(artifacts))

    def needs(self, version: Version) -> bool:
        metadata = version.metadata
        is_listed = (metadata.id, metadata.version) in self.artifacts
        return is_listed or metadata.owner("workflowRunId") in self.may_go_on


def garbage_of(versions: Sequence[Version], runs: RunsAtHand, now: Instant) -> Garbage | None:
    """`versions` are all those of one name, oldest first. The latest sets the rules."""
    *older, latest = versions
    if _has_expired(latest, runs, now) and not any(map(runs.needs, versions)):
        return Garbage(latest.key, tuple(versions), is_expired=True)
    kept = latest.metadata.garbage_collection
    if isinstance(kept, int):
        surplus = older[: max(0, len(versions) - kept)]
    else:
        surplus = [version for version in older if _is_older(version, kept, now)]
    unneeded = tuple(version for version in surplus if not runs.needs(version))
    return Garbage(latest.key, unneeded, is_expired=False) if unneeded else None


def _has_expired(version: Version, runs: RunsAtHand, now: Instant) -> bool:
    lifetime, run_id = version.metadata.lifetime, version.metadata.owner("workflowRunId")
    if lifetime in ("workflow", "job"):
        return bool(run_id) and run_id not in runs.recorded
    return _is_older(version, lifetime, now)


def _is_older(version: Version, span: str, now: Instant) -> bool:
    seconds, age = seconds_in(span), milliseconds_between(version.metadata.created_at, now)
    return bool(seconds and age and age > seconds * 1000)
