from __future__ import annotations

from datetime import UTC, datetime, timedelta

from swamp_core.instants import Instant, instant, seconds_of


def now() -> Instant:
    return instant(datetime.now(UTC))


def ago(seconds: float) -> Instant:
    return instant(datetime.now(UTC) - timedelta(seconds=seconds))


def moment_since(text: str | None) -> Instant | None:
    """Of a time ago, or a date; one with no zone is in this machine's. None if it is neither."""
    if text is None:
        return ""
    try:
        seconds = seconds_of(text)
        return ago(seconds) if seconds else instant(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        return None
