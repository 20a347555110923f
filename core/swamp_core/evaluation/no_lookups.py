"""CEL's Outside at its least, as a query has it: it reaches nothing beyond its row."""

from __future__ import annotations

from collections.abc import Sequence

from swamp_core.cel.values import NoValue
from swamp_core.world import World


class NoLookups:
    def __init__(self, world: World) -> None:
        self.world = world
        self.is_stopping = world.is_stopping

    @property
    def is_waiting(self) -> bool:
        return self.world.is_waiting

    def call(self, function: str, arguments: Sequence[object]) -> object:
        return NoValue(f"{function} does not work in a query")

    def note_reshaping(self, arguments: Sequence[object], result: object) -> None:
        from swamp_core.secrecy.derived import made_of_secrets

        secrets = self.world.secrets
        secrets.learn("declared", made_of_secrets(secrets.redactor("data"), arguments, result))
