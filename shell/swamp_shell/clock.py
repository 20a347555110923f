"""The time, as records have it."""

from __future__ import annotations

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from swamp_core.instants import Instant, instant, seconds_of


def now() -> Instant:
    """A step asks six times, so the part that changes once a second is made once a second."""
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_to_the_second(seconds)}.{milliseconds:03}Z"


@lru_cache(maxsize=1)
def _to_the_second(seconds: int) -> str:
    return instant(datetime.fromtimestamp(seconds, UTC)).removesuffix(".000Z")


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
