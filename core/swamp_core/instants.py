"""Instants are kept as swamp writes them, so a record's times survive a save untouched."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TypeAlias

Instant: TypeAlias = str


def instant(moment: datetime) -> Instant:
    return moment.astimezone(UTC).isoformat("T", "milliseconds").replace("+00:00", "Z")


def milliseconds_between(start: Instant | None, end: Instant | None) -> int | None:
    if start is None or end is None:
        return None
    try:
        elapsed = datetime.fromisoformat(end) - datetime.fromisoformat(start)
    except (ValueError, TypeError):
        return None
    return round(elapsed.total_seconds() * 1000)
