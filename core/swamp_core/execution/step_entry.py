"""Reaching a step: judging its condition, and expanding it if it is a forEach."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from returns.result import Success

from swamp_core import limits
from swamp_core.definition.workflow import Condition, Step, StepKey
from swamp_core.evaluation.scope import Evaluated, failed
from swamp_core.execution.fan_out import PAST_THE_LIMIT, Item, fresh_iterations, items_of
from swamp_core.execution.state import LaneId, Work
from swamp_core.execution.step_scope import step_scope
from swamp_core.execution.turn import Turn
from swamp_core.results import is_successful
from swamp_core.run.changes import Expanded, StepChanged
from swamp_core.run.conditions import holds
from swamp_core.run.record import Status
from swamp_core.run.transitions import as_iteration

_LEFT_THE_COLLECTION = (
    "Its item is no longer in the collection, so it cannot run. "
    "Restore the item, or drop it by resuming with --from {template}"
)
_HAS_SHIFTED = "The collection has shifted: this name now stands for the item of another iteration"


def reach(turn: Turn, job: str, template: Step, lane: LaneId) -> list[Work]:
    """What is left to run of the template."""
    unfinished = turn.unfinished(job, template)
    if turn.state.program.has_teardown:
        needs = [(StepKey(job, each.name), each.condition) for each in template.depends_on]
        note_if_lapsed(turn, StepKey(job, template.name), needs, turn.verdict)
    if not unfinished:
        return []
    if not any(turn.step(key).is_under_way for key in unfinished):
        for dependency in template.depends_on:
            status = turn.verdict(StepKey(job, dependency.name))
            if not holds(dependency.condition, status):
                for key in unfinished:
                    turn.skip(key, f'step "{dependency.name}" {as_past(status)}', by_condition=True)
                return []
    if names := turn.state.program.lacking.get(StepKey(job, template.name)):
        error = f"It reads inputs that were never stored: {', '.join(names)}"
        for key in unfinished:
            turn.fail(key, error, allowed=template.allow_failure)
        return []
    if template.for_each is None:
        return [Work(unfinished[0], template, lane)]
    return _iterations(turn, job, template, lane, unfinished)


def note_if_lapsed(
    turn: Turn,
    dependent: StepKey,
    needs: Iterable[tuple[StepKey, Condition]],
    status_of: Callable[[StepKey], Status],
) -> None:
    """If a lock cannot be taken again, the work that is kept under it must not let more begin."""
    is_lost = (
        (key in turn.state.lapsed or status_of(key) == "failed")
        and not holds(condition, status_of(key))
        for key, condition in needs
    )
    if any(is_lost):
        turn.update(lapsed=turn.state.lapsed.insert(dependent))


def as_past(status: str) -> str:
    return "was skipped" if status == "skipped" else status


def _iterations(
    turn: Turn, job: str, template: Step, lane: LaneId, unfinished: list[StepKey]
) -> list[Work]:
    key = StepKey(job, template.name)
    items = items_of(template, step_scope(turn.state, job, turn.world), turn.state.run.id)
    if key in unfinished:
        items = items.bind(lambda found: _expand(turn, key, template, found))
    elif is_successful(items):
        _name_the_template(turn, key)
    began = turn.state.live.jobs[job].started_at or ""
    for step in turn.state.stored_steps(key) if template.fails_fast else ():
        if step.is_failure and (step.completed_at or "") >= began:  # Before a crash or a gate.
            turn.note_failure(job, step)
    if is_successful(items):
        if_gone = _LEFT_THE_COLLECTION.format(template=template.name)
        return list(_matched(turn, job, template, lane, items.unwrap(), if_gone))
    return list(_matched(turn, job, template, lane, {}, items.failure().reason))


def _name_the_template(turn: Turn, key: StepKey) -> None:
    """swamp's iterations have no `forEachTemplate`. They get it together, or not at all."""
    stored = turn.state.stored_steps(key)
    if any(step.for_each_template is None for step in stored):
        named = tuple(as_iteration(step, key.step, step.item_digest) for step in stored)
        turn.record(Expanded.of(key.job, stored, named))


def _matched(
    turn: Turn, job: str, template: Step, lane: LaneId, items: dict[str, Item], if_gone: str
) -> Iterator[Work]:
    """An iteration finds its item by name. That may have been mended, but not swapped."""
    taken = {step.item_digest for step in turn.state.stored_steps(StepKey(job, template.name))}
    for key in turn.unfinished(job, template):
        step, item, error = turn.step(key), items.get(key.step), if_gone
        if item and item.digest != step.item_digest:
            if item.digest in taken:
                item, error = None, _HAS_SHIFTED
            elif not step.is_under_way:
                turn.record(StepChanged(job, as_iteration(step, template.name, item.digest)))
        if item or step.is_under_way:
            yield Work(key, template, lane, item)
        else:
            turn.fail(key, error, allowed=template.allow_failure)


def _expand(
    turn: Turn, key: StepKey, template: Step, items: dict[str, Item]
) -> Evaluated[dict[str, Item]]:
    state = turn.state
    stored = state.stored_steps(key)
    carried = [step for step in stored if step.step_name != template.name]
    own = {step.step_name for step in carried}
    for name in items:
        taken = StepKey(key.job, name)
        if name not in own and (taken in state.live.steps or taken in state.members):
            return failed(f'forEach gives the name "{name}", which another step has')
    iterations = fresh_iterations(template, items, carried)
    if len(state.live.steps) - len(stored) + len(iterations) > limits.STEPS_PER_RUN:
        return failed(PAST_THE_LIMIT)
    steps = iterations or (turn.step(key),)
    turn.record(Expanded.of(key.job, stored, steps))
    keys = tuple(StepKey(key.job, step.step_name) for step in steps)
    turn.update(members=state.members.insert(key, keys))
    turn.state = turn.state.with_iterations(keys)
    if not iterations:
        turn.skip(key, "its collection is empty")
    return Success(items)
