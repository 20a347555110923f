"""forEach: a collection's items, their names, and what an expansion keeps."""

from collections.abc import Mapping, Sequence

from swamp_core import limits
from swamp_core.definition.workflow import Step
from swamp_core.expression.scope import Scope, Secrecy
from swamp_core.expression.template import OPENER, ExpressionError
from swamp_core.run import transitions
from swamp_core.run.record import StepRun
from swamp_core.values import Value, as_text, digest, kind_of

PAST_THE_LIMIT = f"forEach would take the run past the limit of {limits.STEPS_PER_RUN:,} steps"


class Item(Value):
    variable: str
    value: object
    digest: str
    secrecy: Secrecy

    def bind(self, scope: Scope) -> Scope:
        return scope.binding(self.secrecy, self={self.variable: self.value})


def items_of(template: Step, scope: Scope, salt: str) -> dict[str, Item]:
    """By the name of the iteration, in the collection's order. Raises ExpressionError."""
    each = template.for_each
    if each is None:
        return {}
    secrecy = scope.secrecy.through(each.collection, ("self", each.item))
    items: dict[str, Item] = {}
    for suffix, value in _suffixed(scope.resolve(each.collection)):
        item = Item(each.item, value, digest(value, salt), secrecy)
        is_computed = OPENER in template.name
        name = item.bind(scope).text(template.name) if is_computed else f"{template.name}-{suffix}"
        if name in items:
            raise ExpressionError(f'forEach gives the name "{name}" to more than one iteration')
        if not name:
            raise ExpressionError("forEach gives an iteration an empty name")
        items[name] = item
    return items


def _suffixed(collection: object) -> list[tuple[str, object]]:
    if not isinstance(collection, dict | list):
        raise ExpressionError(f"forEach needs a list or a map, and got {kind_of(collection)}")
    if len(collection) > limits.STEPS_PER_RUN:
        raise ExpressionError(PAST_THE_LIMIT)
    if isinstance(collection, dict):
        return [(key, {"key": key, "value": value}) for key, value in collection.items()]
    return [
        (str(index) if isinstance(value, dict | list) else as_text(value), value)
        for index, value in enumerate(collection)
    ]


def fresh_iterations(
    template: Step, items: Mapping[str, Item], carried: Sequence[StepRun]
) -> tuple[StepRun, ...]:
    """`carried` are the iterations that a reset left beside the template."""
    before = {step.step_name: step for step in carried}

    def iteration(name: str, item: Item) -> StepRun:
        old = before.get(name)
        if old and (old.status == "pending" or old.item_digest == item.digest):
            return transitions.as_iteration(old, template.name)
        return StepRun(name, "pending", for_each_template=template.name)

    owed = (step for step in carried if step.status == "pending" and step.step_name not in items)
    return (*(iteration(name, item) for name, item in items.items()), *owed)
