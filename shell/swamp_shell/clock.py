from datetime import UTC, datetime

from swamp_core.instants import Instant, instant


def now() -> Instant:
    return instant(datetime.now(UTC))
