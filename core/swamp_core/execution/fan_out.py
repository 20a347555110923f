"""forEach: a collection's items, their names, and what an expansion keeps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from returns.result import Success

from swamp_core import limits
from swamp_core.definition.workflow import Step
from swamp_core.evaluation.scope import Evaluated, Scope, failed
from swamp_core.expression.secrecy import Secrecy
from swamp_core.expression.template import OPENER
from swamp_core.results import all_of
from swamp_core.run import transitions
from swamp_core.run.record import StepRun
from swamp_core.values import Value, as_text, digest, kind_of

PAST_THE_LIMIT = f"forEach would take the run past the limit of {limits.STEPS_PER_RUN:,} steps"


class Item(Value):
    variable: str
    value: object
    digest: str
    secrecy: Secrecy
    suffix: str

    def bind(self, scope: Scope) -> Scope:
        return scope.binding(self.secrecy, self={self.variable: self.value})


def items_of(template: Step, scope: Scope, salt: str) -> Evaluated[dict[str, Item]]:
    """By the name of the iteration, in the collection's order."""
    each = template.for_each
    if each is None:
        return Success({})
    secrecy = scope.secrecy.through(each.collection, ("self", each.item))
    is_suspect = ("self", each.item) in secrecy.suspect

    def item(index: int, suffix: str, value: object) -> Item:
        suffix = str(index) if is_suspect and scope.holds_secret(suffix) else suffix
        return Item(each.item, value, digest(value, salt), secrecy, suffix)

    def named(suffixed: list[tuple[str, object]]) -> Evaluated[dict[str, Item]]:
        items = [item(index, *pair) for index, pair in enumerate(suffixed)]
        if OPENER not in template.name:
            return _by_name([f"{template.name}-{item.suffix}" for item in items], items)
        names = all_of(item.bind(scope).name(template.name) for item in items)
        return names.bind(lambda computed: _by_name(computed, items))

    return scope.resolve(each.collection).bind(_suffixed).bind(named)


def _by_name(names: list[str], items: list[Item]) -> Evaluated[dict[str, Item]]:
    for name, uses in Counter(names).items():
        if not name:
            return failed("forEach gives an iteration an empty name")
        if uses > 1:
            return failed(f'forEach gives the name "{name}" to more than one iteration')
    return Success(dict(zip(names, items, strict=True)))


def _suffixed(collection: object) -> Evaluated[list[tuple[str, object]]]:
    if not isinstance(collection, dict | list):
        return failed(f"forEach needs a list or a map, and got {kind_of(collection)}")
    if len(collection) > limits.STEPS_PER_RUN:
        return failed(PAST_THE_LIMIT)
    if isinstance(collection, dict):
        return Success([(key, {"key": key, "value": value}) for key, value in collection.items()])
    return Success(
        [
            (str(index) if isinstance(value, dict | list) else as_text(value), value)
            for index, value in enumerate(collection)
        ]
    )


def fresh_iterations(
    template: Step, items: Mapping[str, Item], carried: Sequence[StepRun]
) -> tuple[StepRun, ...]:
    """`carried` are the iterations that a reset left beside the template."""
    before = {step.step_name: step for step in carried}

    def iteration(name: str, item: Item) -> StepRun:
        old = before.get(name)
        is_carried = old and (old.status == "pending" or old.item_digest == item.digest)
        step = old if old and is_carried else StepRun(name, "pending")
        return transitions.as_iteration(step, template.name, item.digest)

    # A failed object that has only moved is retried under its new name.
    digests = {item.digest for item in items.values()}
    gone = (s for s in carried if s.step_name not in items and s.item_digest not in digests)
    owed = (step for step in gone if step.status == "pending")
    return (*(iteration(name, item) for name, item in items.items()), *owed)
