"""Timestamps and durations, which CEL counts in nanoseconds."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from swamp_core.cel.values import Duration, Int, NoValue, Timestamp

SECOND = 10**9
_UNITS = {"h": 3600 * SECOND, "m": 60 * SECOND, "s": SECOND, "ms": 10**6, "us": 10**3, "ns": 1}
_AMOUNT = r"(?=\.?[0-9])([0-9]{0,30})(?:\.([0-9]{0,30}))?(ns|us|ms|s|m|h)"
_MOMENT = r"(?ai)(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[-+]\d\d(?::?\d\d)?)"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS_1_TO_9999 = range(-62135596800 * SECOND, 253402300800 * SECOND)
_TEN_THOUSAND_YEARS = 315576000001 * SECOND

CALENDAR_FIELDS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}
DURATION_FIELDS = {"getHours": "h", "getMinutes": "m", "getSeconds": "s", "getMilliseconds": "ms"}


def timestamp_of(nanoseconds: int) -> Timestamp | NoValue:
    is_in_range = nanoseconds in _YEARS_1_TO_9999
    return Timestamp(nanoseconds) if is_in_range else NoValue("the timestamp is out of range")


def duration_of(nanoseconds: int) -> Duration | NoValue:
    is_in_range = abs(nanoseconds) < _TEN_THOUSAND_YEARS
    return Duration(nanoseconds) if is_in_range else NoValue("the duration is out of range")


def parse_timestamp(text: str) -> Timestamp | NoValue:
    malformed = NoValue("{value} is not a timestamp such as 2026-03-04T05:06:07Z", text)
    if not (found := re.fullmatch(_MOMENT, text.strip())):
        return malformed
    try:
        moment = datetime.fromisoformat((found[1] + found[3]).upper())
    except ValueError:
        return malformed
    fraction = int((found[2] or "")[:9].ljust(9, "0"))
    return timestamp_of((moment - _EPOCH) // timedelta(seconds=1) * SECOND + fraction)


def parse_duration(text: str) -> Duration | NoValue:
    if not re.fullmatch(rf"[-+]?(0|({_AMOUNT})+)", text):
        return NoValue("{value} is not a duration such as 1h30m or 2.5s", text)
    total = sum(
        int(digits + fraction) * _UNITS[unit] // 10 ** len(fraction)
        for digits, fraction, unit in re.findall(_AMOUNT, text)
    )
    return duration_of(-total if text.startswith("-") else total)


def moment_of(timestamp: Timestamp) -> datetime:
    return _EPOCH + timedelta(microseconds=timestamp.nanoseconds // 1000)


def timestamp_text(timestamp: Timestamp) -> str:
    seconds = moment_of(timestamp).replace(tzinfo=None).isoformat("T", "seconds")
    return f"{seconds}{_fraction(timestamp.nanoseconds)}Z"


def duration_text(duration: Duration) -> str:
    size = abs(duration.nanoseconds)
    return f"{'-' * (duration.nanoseconds < 0)}{size // SECOND}{_fraction(size)}s"


def _fraction(nanoseconds: int) -> str:
    """Three, six or nine digits, or none."""
    return re.sub("(000)+$", "", f".{nanoseconds % SECOND:09}").rstrip(".")


def calendar_field(field: str, timestamp: Timestamp, zone: str = "+00:00") -> Int | NoValue:
    try:
        return Int(CALENDAR_FIELDS[field](moment_of(timestamp).astimezone(_zone(zone))))
    except (KeyError, ValueError, OSError):
        return NoValue("{value} is not a time zone", zone)


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"([-+]?)(\d\d?):(\d\d)", name):
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-east if offset[1] == "-" else east)
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


def duration_field(field: str, duration: Duration) -> Int:
    """The whole length in that unit; but for milliseconds, only those past the last second."""
    unit, size = DURATION_FIELDS[field], abs(duration.nanoseconds)
    count = (size % SECOND if unit == "ms" else size) // _UNITS[unit]
    return Int(-count if duration.nanoseconds < 0 else count)
