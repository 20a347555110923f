"""Whether a workflow's jobs and steps make a graph that can run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from swamp_core import limits
from swamp_core.definition.graph import Node, cycles
from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import Draft
from swamp_core.values import did_you_mean


def structure_problems(draft: Draft) -> Iterator[Problem]:
    jobs, file = draft.workflow.jobs, draft.file
    if sum(len(job.steps) for job in jobs) > limits.STEPS_PER_RUN:
        yield Problem(file, "jobs", f"passes the limit of {limits.STEPS_PER_RUN:,} steps a run")
    yield from _graph_problems(jobs, "job", file, "jobs")
    for index, job in enumerate(jobs):
        yield from _graph_problems(job.steps, "step", file, f"jobs[{index}].steps")


def _graph_problems(nodes: Sequence[Node], kind: str, file: str, path: str) -> Iterator[Problem]:
    names = {node.name for node in nodes}
    seen: set[str] = set()
    for index, node in enumerate(nodes):
        if node.name in seen and node.name:
            yield Problem(
                file, f"{path}[{index}].name", f'the {kind} name "{node.name}" is repeated'
            )
        seen.add(node.name)
        for position, dependency in enumerate(node.depends_on):
            if dependency.name and dependency.name not in names:
                message = (
                    f'unknown {kind} "{dependency.name}"{did_you_mean(dependency.name, names)}'
                )
                yield Problem(file, f"{path}[{index}].dependsOn[{position}].{kind}", message)
    for cycle in islice(cycles(nodes), limits.LISTED_IN_A_MESSAGE):
        yield Problem(file, path, f"{kind}s depend on one another in a cycle: {' -> '.join(cycle)}")
