"""A run's inputs: their values with the defaults in place, and which of them are secret."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from returns.result import Failure, Result, Success

from swamp_core.definition.inputs import computed_defaults, resolve_inputs
from swamp_core.evaluation.scope import Scope
from swamp_core.expression.template import reads_any
from swamp_core.results import is_successful
from swamp_core.secrecy.sensitive import keys_to, sensitive_parts
from swamp_core.values import Document, KeyPath, Value, leaves, overlaps, value_at
from swamp_core.world import World


class Inputs(Value):
    values: Document
    secret: frozenset[KeyPath] = frozenset()


def settle_inputs(
    schema: Document,
    given: Document,
    world: World,
    *,
    excused: Collection[KeyPath] = (),
    secret: Collection[KeyPath] = (),
) -> Result[Inputs, tuple[str, ...]]:
    """Checks them, and makes the secret ones known to the redactors.

    `excused` inputs may be absent, and `secret` ones are so whatever the schema says.
    """
    computed: dict[KeyPath, object] = {}
    paths = set(secret)
    for path, template in computed_defaults(schema, given):
        scope = Scope.of(world)
        value = Success(None) if overlaps(path, excused) else scope.resolve(template)
        if not is_successful(value):
            return Failure((f'the default of input "{".".join(path)}": {value.failure().reason}',))
        computed[path] = value.unwrap()
        if reads_any(template, scope.secrecy.secret) or scope.holds_secret(computed[path]):
            paths.add(path)

    def with_secrets_known(values: Document) -> Inputs:
        for place, value in sensitive_parts(schema, values):
            world.secrets.learn("declared", value)
            paths.add(keys_to(place))
        for path in {*secret, *(paths & computed.keys())}:
            world.secrets.learn("declared", value_at(values, path))
        return Inputs(values, frozenset(paths))

    return resolve_inputs(schema, given, excused, computed).map(with_secrets_known)


def given_within(given: Document, paths: Collection[KeyPath]) -> Iterator[KeyPath]:
    """The parts of those inputs that were given, and not left to a default."""
    return (leaf for leaf, _ in leaves(given) if any(leaf[: len(path)] == path for path in paths))
