"""Filtering history."""

from __future__ import annotations

from itertools import islice

from swamp_core.instants import Instant
from swamp_core.run.record import RunStatus
from swamp_core.run.summary import RunSummary, newest_first
from swamp_core.values import Document, Value, as_text, leaves


class Filter(Value):
    text: str = ""
    status: RunStatus | None = None
    inputs: Document = {}
    """Compared as text, since that is how the command line gives them."""
    tags: dict[str, str] = {}
    since: Instant = ""
    workflow_id: str | None = None
    workflow_name: str | None = None
    id_prefix: str = ""

    def select(
        self, runs: list[RunSummary], limit: int | None, offset: int = 0
    ) -> tuple[RunSummary, ...]:
        return tuple(
            islice(
                filter(self.matches, newest_first(runs)),
                offset,
                None if limit is None else offset + limit,
            )
        )

    def matches(self, run: RunSummary) -> bool:
        searched = (run.workflow_name, run.run_id, run.status, run.failed_step or "")
        stored = {path: as_text(value) for path, value in leaves(run.inputs)} if self.inputs else {}
        return (
            self.status in (None, run.status)
            and self.workflow_id in (None, run.workflow_id)
            and self.workflow_name in (None, run.workflow_name)
            and run.run_id.startswith(self.id_prefix)
            and self.tags.items() <= run.tags.items()
            and (run.started_at or "") >= self.since
            and any(self.text.casefold() in field.casefold() for field in searched)
            and all(stored.get(path) == as_text(value) for path, value in leaves(self.inputs))
        )
