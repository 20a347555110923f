"""The data of the steps that a resume keeps, which may have been superseded or removed since."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from swamp_core import questions
from swamp_core.data.resources import Resource, resources_of
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.launch import Launch
from swamp_core.results import or_none
from swamp_core.values import Value
from swamp_core.world import World


class KeptData(Value):
    question: questions.LatestNumber
    newest: Resource
    """In this run. Its steps that share a model supersede one another by design."""
    writers: list[StepKey]


def data_kept_by(launch: Launch) -> list[KeptData]:
    kept = {key for key, _ in launch.run.steps_in("succeeded")}
    newest: dict[tuple[str, str], Resource] = {}
    writers: dict[tuple[str, str], list[StepKey]] = {}
    for key, step in (launch.before or launch.run).steps_in("succeeded"):
        for resource in resources_of(step.output):
            data = resource.model_id, resource.name
            if data not in newest or resource.version > newest[data].version:
                newest[data] = resource
            if key in kept:
                writers.setdefault(data, []).append(key)
    return [KeptData(questions.LatestNumber(newest[d].key), newest[d], writers[d]) for d in writers]


def stale_data_warnings(kept: Sequence[KeptData], world: World) -> Iterator[str]:
    is_gone: dict[StepKey, bool] = {}
    for each in kept:
        latest = or_none(world.ask(each.question)) or 0
        if latest > each.newest.version or not (latest or each.newest.attributes):
            is_gone |= dict.fromkeys(each.writers, not latest)
    for key in is_gone:
        yield f"The data of the kept {key} " + (
            "is gone, being ephemeral or removed. To write it again, resume --from that step."
            if is_gone[key]
            else "is no longer the latest."
        )
