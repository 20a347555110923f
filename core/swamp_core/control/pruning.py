"""Which runs `history prune` removes, and whose data `data gc` must keep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from swamp_core.data.retention import RunsAtHand
from swamp_core.family.relatives import readable_run
from swamp_core.instants import Instant
from swamp_core.run.record import CLOSED, Run, RunRef
from swamp_core.run.summary import RunSummary, newest_first, summarise
from swamp_core.values import Value
from swamp_core.world import World


class Prunable(Value):
    """All that pruning needs to know of a run."""

    summary: RunSummary
    children: frozenset[str]
    """The ids that its steps name. A child that a retry has replaced is not among them."""

    @classmethod
    def of(cls, run: Run) -> Prunable:
        ids = (child.run_id for _, step in run.steps() if (child := step.child))
        return cls(summarise(run), frozenset(ids))


def plan_prune(
    runs: Sequence[Prunable], workflow_id: str | None, before: Instant, keep: int
) -> list[list[RunSummary]]:
    """The families to remove, oldest first, each with its children before their parents."""
    by_id = {run.summary.run_id: run for run in runs}
    parents = {child: run.summary.run_id for run in runs for child in run.children}
    parents |= {
        i: parent
        for i, run in by_id.items()
        if (parent := run.summary.parent_run_id) in by_id and parent
    }
    below: dict[str, list[str]] = {}
    for child, parent in parents.items():
        if child in by_id:
            below.setdefault(parent, []).append(child)
    seen: Counter[str] = Counter()
    families = []
    for root in newest_first([run.summary for run in runs]):
        seen[root.workflow_id] += 1
        is_old = (root.completed_at or root.started_at or "") <= before
        is_wanted = workflow_id in (None, root.workflow_id) and seen[root.workflow_id] > keep
        if is_old and is_wanted and root.status in CLOSED and root.run_id not in parents:
            family = [root]
            for member in family:
                family += (by_id[child].summary for child in below.get(member.run_id, ()))
            if all(_is_over(member, by_id, parents) for member in family):
                families.append(family[::-1])
    return families[::-1]


def _is_over(run: RunSummary, by_id: Mapping[str, Prunable], parents: Mapping[str, str]) -> bool:
    """A failed child can be resumed by itself, unless it or a run above is replaced or closed."""
    child = run.run_id
    while run.status == "failed" and (parent := parents.get(child)):
        above = by_id[parent]
        if above.summary.is_closed or (above.children and child not in above.children):
            return True
        child = parent
    return run.status in CLOSED


def runs_at_hand(runs: Sequence[RunSummary], world: World) -> RunsAtHand:
    """A run that may go on needs its data, and that of its children at any depth."""
    needed: dict[RunRef, Run] = {}
    frontier = [run.ref for run in runs if run.status not in CLOSED]
    children: dict[str | None, list[RunRef]] = {}  # With those that a retry has replaced.
    for summary in runs:
        children.setdefault(summary.parent_run_id, []).append(summary.ref)
    while frontier:
        if (ref := frontier.pop()) not in needed and (run := readable_run(ref, world)):
            needed[ref] = run
            frontier += filter(None, (step.child for _, step in run.steps()))
            frontier += children.get(run.id, ())
    return RunsAtHand.of((run.run_id for run in runs), list(needed.values()))
