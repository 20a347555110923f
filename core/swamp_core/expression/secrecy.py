"""Which names hold values that must stay out of records, known from the expressions alone."""

from __future__ import annotations

from collections.abc import Iterable

from swamp_core.expression.analysis import DATA, VAULT
from swamp_core.expression.template import reads_any
from swamp_core.values import KeyPath, Value

_ENV: KeyPath = ("env",)
STORED_DATA: frozenset[KeyPath] = frozenset({DATA, ("model",)})
_MAY_HOLD_A_SECRET = STORED_DATA | {VAULT, ("steps",)}


def scope_paths(inputs: Iterable[KeyPath]) -> frozenset[KeyPath]:
    """The ways in which an expression can spell those inputs."""
    return frozenset((*root, *path) for path in inputs for root in (("inputs",), ("run", "inputs")))


class Secrecy(Value):
    """`withheld` holds `secret`, and `hidden` holds both."""

    secret: frozenset[KeyPath] = frozenset({VAULT})
    """From a vault or a secret input: never stored or shown."""
    withheld: frozenset[KeyPath] = frozenset({VAULT})
    """From a resume's inputs: never stored."""
    hidden: frozenset[KeyPath] = frozenset({VAULT, _ENV})
    """From `env`: left out of a stored command."""
    suspect: frozenset[KeyPath] = _MAY_HOLD_A_SECRET
    """`secret`, and what may hold a sensitive field. A name that is made of these is checked."""

    @classmethod
    def of_inputs(cls, secret: Iterable[KeyPath], withheld: Iterable[KeyPath]) -> Secrecy:
        secrets = scope_paths(secret) | {VAULT}
        unstored = secrets | scope_paths(withheld)
        return cls(secrets, unstored, unstored | {_ENV}, secrets | _MAY_HOLD_A_SECRET)

    def through(self, source: object, path: KeyPath) -> Secrecy:
        """Extends to `path`, which holds what the templates in `source` yield."""
        sets = (self.secret, self.withheld, self.hidden, self.suspect)
        return Secrecy(*(each | {path} if reads_any(source, each) else each for each in sets))

    def withholds(self, source: object) -> bool:
        """Whether it must stay out of a child's record. An item from `env` is in a name already."""
        return reads_any(source, self.withheld | {_ENV})
