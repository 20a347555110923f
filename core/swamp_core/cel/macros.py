"""The forms that bind a variable, and the logic that `all` and `exists` share with `&&`, `||`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from swamp_core.cel.frame import Code, Frame
from swamp_core.cel.values import Maybe, NoValue, not_for, type_of


def decided(decider: bool, verdicts: Iterable[object]) -> object:
    """`decider` as soon as a verdict is that, even after an error; else the first error, if any."""
    other = not decider
    outcome: object = other
    for verdict in verdicts:
        if verdict is other:
            continue
        if verdict is decider or (isinstance(verdict, NoValue) and verdict.ending != "error"):
            return verdict
        if outcome is other:
            outcome = not_boolean(verdict)
    return outcome


def not_boolean(value: object) -> NoValue:
    if isinstance(value, NoValue):
        return value
    return NoValue(f"a condition must be true or false, not {type_of(value)}")


def binding(subject: Code, slot: int, body: Code) -> Code:
    """`cel.bind`. An error in the subject counts only if the body reads it."""

    def run(frame: Frame) -> object:
        value = frame.variables[slot] = subject(frame)
        return value if isinstance(value, NoValue) and value.ending != "error" else body(frame)

    return run


def over_optional(name: str, subject: Code, slot: int, body: Code) -> Code:
    def run(frame: Frame) -> object:
        maybe = subject(frame)
        if not isinstance(maybe, Maybe):
            return maybe if isinstance(maybe, NoValue) else not_for(name, maybe)
        if not maybe.values:
            return maybe
        frame.variables[slot] = maybe.values[0]
        value = body(frame)
        return value if isinstance(value, NoValue | Maybe) else Maybe((value,))

    return run


def over_items(name: str, subject: Code, slot: int, bodies: Sequence[Code]) -> Code:
    """A map gives its keys, in the order in which it was written."""
    first, last = bodies[0], bodies[-1]

    def results(frame: Frame, items: Iterable[object]) -> Iterator[object]:
        variables = frame.variables
        for item in items:
            variables[slot] = item
            ending = frame.count_loop()
            value = ending or first(frame)
            if ending or type(value) is not NoValue or not frame.outside.is_waiting:
                yield value

    def collected(frame: Frame, items: Iterable[object]) -> object:
        kept, is_filtered = [], name != "map" or len(bodies) > 1
        for value in results(frame, items):
            if is_filtered:
                if value is False:
                    continue
                if value is not True:
                    return not_boolean(value)
                value = last(frame) if name == "map" else frame.variables[slot]
            if isinstance(value, NoValue) and not (is_filtered and frame.outside.is_waiting):
                return value
            kept.append(value)
        return len(kept) == 1 if name == "exists_one" else kept

    def run(frame: Frame) -> object:
        items = subject(frame)
        if not isinstance(items, list | tuple | Mapping):
            return items if isinstance(items, NoValue) else not_for(name, items)
        if name in ("all", "exists"):
            return decided(name == "exists", results(frame, items))
        return collected(frame, items)

    return run
