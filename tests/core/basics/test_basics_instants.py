"""Instants and durations, as records keep them and as the operator writes and reads them."""

from datetime import datetime

import pytest

from swamp_core.instants import duration, instant, later, milliseconds_between, seconds_of

NOON = "2026-03-01T12:00:00.000Z"


def test_an_instant_is_in_utc_to_the_millisecond():
    moment = datetime.fromisoformat("2026-03-01T14:00:05.678999+02:00")
    assert instant(moment) == "2026-03-01T12:00:05.678Z"
    assert later(NOON, 43_200.5) == "2026-03-02T00:00:00.500Z"


@pytest.mark.parametrize(
    ("start", "end", "elapsed"),
    [
        (NOON, "2026-03-01T12:01:01.001Z", 61_001),
        (None, NOON, None),
        (NOON, None, None),
        (NOON, "yesterday", None),
        (NOON, "2026-03-01T12:00:00", None),
    ],
)
def test_time_elapses_only_between_two_readable_instants(start, end, elapsed):
    assert milliseconds_between(start, end) == elapsed


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        *{"90": 90, "500ms": 0.5, " 30s ": 30, "1.5m": 90, "2h": 7200}.items(),
        *{"30d": 2_592_000, "2w": 1_209_600, "999999999": 999_999_999}.items(),
        *((bad, None) for bad in ("", "-1s", "1 s", "1H", "1y", "1h30m", "1000000000")),
        ("\N{ARABIC-INDIC DIGIT THREE}s", None),
    ],
)
def test_a_duration_is_a_number_and_one_unit(written, seconds):
    assert seconds_of(written) == seconds


@pytest.mark.parametrize(
    ("milliseconds", "shown"),
    [
        (None, ""),
        (0, "0 ms"),
        (999, "999 ms"),
        (1000, "1.0 s"),
        (59_999, "59.9 s"),
        (60_000, "1 min 0 s"),
        (3_599_999, "59 min 59 s"),
        (3_600_000, "1 h 0 min"),
        (90_150_000, "25 h 2 min"),
    ],
)
def test_a_duration_is_shown_in_its_largest_units_and_never_rounded_up(milliseconds, shown):
    assert duration(milliseconds) == shown
