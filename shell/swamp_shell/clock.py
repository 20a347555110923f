from __future__ import annotations

from datetime import UTC, datetime, timedelta

from swamp_core.instants import Instant, instant


def now() -> Instant:
    return instant(datetime.now(UTC))


def ago(seconds: float) -> Instant:
    return instant(datetime.now(UTC) - timedelta(seconds=seconds))
