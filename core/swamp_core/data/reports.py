"""Reports: which run, and how their results are stored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from swamp_core.data.stored import JSON, DataKey
from swamp_core.data.vaulted import spelt_as_key
from swamp_core.data.writes import NewVersion, Provenance, owned_by
from swamp_core.definition.selection import Selection, Skips
from swamp_core.values import Value

ReportScope: TypeAlias = Literal["method", "model", "workflow"]
WORKFLOW_DATA = "workflow"
"""Stands where a model's type would, for the data of a workflow itself."""


class ReportResult(Value):
    name: str
    scope: ReportScope | None
    """None if the report could not be found."""
    success: bool
    markdown: str | None = None
    json: object = None
    error: str | None = None


def wanted_reports(
    defaults: Iterable[str], selections: Sequence[Selection], method: str | None, skips: Skips
) -> list[str]:
    """Those that a type names and those that are required, less those that are skipped."""
    named = dict.fromkeys(defaults)
    for each in selections:
        named |= dict.fromkeys(each.required(method)) if each.require else {}
    if not named:
        return []
    skipped = {name for each in selections for name in each.skip}
    return [name for name in named if name not in skipped and not skips.skips_report(name, None)]


def report_versions(
    name: str, scope: ReportScope, owner_type: str, owner_id: str, iteration: str | None
) -> tuple[NewVersion, NewVersion]:
    """For its Markdown, and for its JSON."""
    stem = spelt_as_key("-".join(filter(None, ("report", name, iteration))))
    tags = {"type": "report", "reportName": name, "reportScope": scope}

    def version(data_name: str, content_type: str) -> NewVersion:
        return NewVersion(
            key=DataKey(owner_type, owner_id, data_name),
            content_type=content_type,
            lifetime="30d",
            garbage_collection=5,
            tags=tags | ({"varySuffix": iteration} if iteration else {}),
            owner=owned_by(owner_id, Provenance()),
        )

    return version(stem, "text/markdown"), version(f"{stem}-json", JSON)
