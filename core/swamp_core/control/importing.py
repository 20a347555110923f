"""What `datastore import` may copy."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from swamp_core.data.stored import Version
from swamp_core.run.observation import Observation
from swamp_core.run.record import AT_REST, Run, RunRef
from swamp_core.run.summary import RunSummary, newest_first
from swamp_core.values import digest


def families(runs: list[RunSummary]) -> list[list[RunRef]]:
    """Each outermost run, followed by those below it."""
    by_id, found = {run.run_id: run for run in runs}, dict[str, list[RunRef]]()
    for run in reversed(newest_first(runs)):
        line = [run]
        while (parent := by_id.get(line[-1].parent_run_id or "")) and parent not in line:
            line.append(parent)
        family = found.setdefault(line[-1].run_id, [line[-1].ref])
        family += [run.ref] if line[1:] else []
    return list(found.values())


def digest_of_run(run: Run) -> str:
    """Of what any later attempt or decision changes."""
    steps = [(*key, step.status, step.completed_at) for key, step in run.steps()]
    return digest([run.status, run.attempt_count, steps], salt=run.id)


def digest_of_version(version: Version) -> str:
    return digest(version.metadata, salt="")


def why_it_stays(
    family: Sequence[Observation],
    as_listed: Mapping[RunRef, str | None],
    as_imported: Mapping[str, str],
    without_their_data: Collection[str],
) -> str | None:
    """The mappings hold digests: from before the data was copied, and from an earlier import."""
    now = {seen.run.id: digest_of_run(seen.run) for seen in family}
    if as_imported:
        is_unchanged = as_imported == now
        return None if is_unchanged else "it has gone on here since it was imported"
    for seen in family:
        run, subject = seen.run, f"its child {seen.run.id}" if seen is not family[0] else "it"
        if run.status not in AT_REST or not seen.has_complete_journal:
            return f"{subject} is {run.status}: finish or recover it without SWAMP_DATASTORE first"
        if as_listed.get(run.ref) != now[run.id]:
            return f"{subject} changed during the import"
        if run.id in without_their_data:
            return f"some of the data that {subject} wrote is left out"
    return None
