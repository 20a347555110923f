"""Instants are kept as swamp writes them, so a record's times survive a save untouched."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

Instant: TypeAlias = str

_SECONDS_IN = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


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


def seconds_of(duration: str) -> float | None:
    """Of `500ms`, `30s`, `5m`, `1h`, `30d`, `2w` or a bare number of seconds."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)(ms|[smhdw]?)", duration.strip(), re.ASCII)
    return float(found[1]) * _SECONDS_IN[found[2]] if found else None


def later(start: Instant, seconds: float) -> Instant:
    return instant(datetime.fromisoformat(start) + timedelta(seconds=seconds))


def duration(milliseconds: int | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    if milliseconds < 60_000:
        return f"{milliseconds // 100 / 10} s"
    minutes, seconds = divmod(milliseconds // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s"
