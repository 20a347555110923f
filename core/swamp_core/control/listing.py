"""The runs of a workflow, or of all, as a store lists them."""

from __future__ import annotations

from swamp_core.advice.command import Advice
from swamp_core.refusals import UnreadableRecord
from swamp_core.run.search import Filter
from swamp_core.run.summary import RunSummary
from swamp_core.values import Value


class Listing(Value):
    runs: list[RunSummary]
    unreadable: list[UnreadableRecord]

    def narrowed(self, wanted: Filter, limit: int | None, offset: int) -> Listing:
        return Listing(list(wanted.select(self.runs, limit, offset)), self.unreadable)

    def omissions(self) -> tuple[Advice, ...]:
        return tuple(
            Advice(f"Left out {record.path}, which cannot be read: {record.reason}")
            for record in self.unreadable
        )
