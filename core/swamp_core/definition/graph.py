"""Dependency graphs, of jobs or of the steps in one job. Nothing here recurses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from operator import attrgetter
from typing import TypeVar

from swamp_core.definition.workflow import Job, Step, Workflow

Node = TypeVar("Node", Job, Step)


def levels(nodes: Sequence[Node]) -> tuple[tuple[Node, ...], ...]:
    """Each level depends only on earlier ones, and is ordered by weight, then name."""
    if not any(node.depends_on for node in nodes) or len(nodes) == 1:
        return (_in_order(nodes),) if nodes else ()
    by_name = {node.name: node for node in nodes}
    sorter = _sorter(nodes)
    sorter.prepare()
    found = []
    while ready := sorter.get_ready():
        found.append(_in_order(by_name[name] for name in ready))
        sorter.done(*ready)
    return tuple(found)


def _in_order(level: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(sorted(level, key=attrgetter("weight", "name")))


def cycles(nodes: Sequence[Node]) -> Iterator[list[str]]:
    """Those that share no node."""
    while nodes := [node for node in nodes if node.depends_on]:
        try:
            return _sorter(nodes).prepare()
        except CycleError as error:
            yield list(reversed(error.args[1]))
            reported = set(error.args[1])
        nodes = [node for node in nodes if node.name not in reported]
    return None


def dependents(nodes: Sequence[Node], roots: Iterable[str]) -> set[str]:
    """All that depend on a root, however indirectly. A root is there only if it does so itself."""
    direct: dict[str, list[str]] = {}
    for node in nodes:
        for dependency in node.depends_on:
            direct.setdefault(dependency.name, []).append(node.name)
    found: set[str] = set()
    frontier = list(roots)
    while frontier:
        fresh = set(direct.get(frontier.pop(), ())) - found
        found |= fresh
        frontier += fresh
    return found


class Ancestry:
    """Answers "does this depend on that?" from a bit set for each node."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._index = {node.name: index for index, node in enumerate(nodes)}
        self._ancestors: dict[str, int] = {}
        for level in levels(nodes):
            for node in level:
                bits = 0
                for dependency in node.depends_on:
                    bits |= self._ancestors[dependency.name] | 1 << self._index[dependency.name]
                self._ancestors[node.name] = bits

    def depends(self, name: str, on: str) -> bool:
        return bool(self._ancestors[name] >> self._index[on] & 1)


def _sorter(nodes: Sequence[Node]) -> TopologicalSorter[str]:
    return TopologicalSorter({n.name: [d.name for d in n.depends_on] for n in nodes})


def job_levels(workflow: Workflow) -> list[tuple[Job, ...]]:
    """With its `finally` jobs as the last."""
    others = [job for job in workflow.jobs if not job.is_finally]
    return [*levels(others), *levels(workflow.finally_jobs)]
