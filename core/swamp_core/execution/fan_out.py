"""forEach: a collection's items, their names, and what an expansion keeps."""

from collections.abc import Mapping, Sequence

from swamp_core import limits
from swamp_core.definition.workflow import Step
from swamp_core.errors import StepError
from swamp_core.expression.scope import Scope
from swamp_core.expression.secrecy import Secrecy
from swamp_core.expression.template import OPENER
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


def items_of(template: Step, scope: Scope, salt: str) -> dict[str, Item]:
    """By the name of the iteration, in the collection's order. Raises StepError."""
    each = template.for_each
    if each is None:
        return {}
    secrecy = scope.secrecy.through(each.collection, ("self", each.item))
    items: dict[str, Item] = {}
    is_secret = ("self", each.item) in secrecy.suspect
    for index, (suffix, value) in enumerate(_suffixed(scope.resolve(each.collection))):
        suffix = str(index) if is_secret and scope.holds_secret(suffix) else suffix
        item = Item(each.item, value, digest(value, salt), secrecy, suffix)
        is_computed = OPENER in template.name
        name = item.bind(scope).name(template.name) if is_computed else f"{template.name}-{suffix}"
        if name in items:
            raise StepError(f'forEach gives the name "{name}" to more than one iteration')
        if not name:
            raise StepError("forEach gives an iteration an empty name")
        items[name] = item
    return items


def _suffixed(collection: object) -> list[tuple[str, object]]:
    if not isinstance(collection, dict | list):
        raise StepError(f"forEach needs a list or a map, and got {kind_of(collection)}")
    if len(collection) > limits.STEPS_PER_RUN:
        raise StepError(PAST_THE_LIMIT)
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
        is_carried = old and (old.status == "pending" or old.item_digest == item.digest)
        step = old if old and is_carried else StepRun(name, "pending")
        return transitions.as_iteration(step, template.name, item.digest)

    # A failed object that has only moved is retried under its new name.
    digests = {item.digest for item in items.values()}
    gone = (s for s in carried if s.step_name not in items and s.item_digest not in digests)
    owed = (step for step in gone if step.status == "pending")
    return (*(iteration(name, item) for name, item in items.items()), *owed)
