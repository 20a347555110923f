"""What the operator hears of the `finally` jobs of runs that a command has ended."""

from __future__ import annotations

from swamp_core.values import Value


class Told(Value):
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __add__(self, other: Told) -> Told:
        return Told(self.notes + other.notes, self.warnings + other.warnings)
