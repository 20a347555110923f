"""The data of the steps that a resume keeps, which may have been superseded or removed since."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from returns.result import Result

from swamp_core import questions
from swamp_core.data.resources import Resource, resources_of
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.launch import Launch
from swamp_core.results import is_successful
from swamp_core.values import Value
from swamp_core.world import World

_IS_GONE = "is gone, being ephemeral or removed. To write it again, resume --from that step."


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
    """One for each step. That some of its data is gone matters most."""
    troubles: dict[StepKey, str] = {}
    for each in kept:
        if trouble := _trouble_with(each.newest, world.ask(each.question)):
            troubles |= {key: trouble for key in each.writers if troubles.get(key) != _IS_GONE}
    return (f"The data of the kept {key} {trouble}" for key, trouble in troubles.items())


def _trouble_with(resource: Resource, found: Result[int | None, str]) -> str | None:
    if not is_successful(found):
        return None if resource.attributes else f"cannot be read: {found.failure()}"
    if not (latest := found.unwrap()):
        return None if resource.attributes else _IS_GONE
    return "is no longer the latest." if latest > resource.version else None
