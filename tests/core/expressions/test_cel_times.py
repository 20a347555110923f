"""Timestamps and durations."""

from cel_cases import assert_each, assert_values, value_of

from swamp_core.cel.values import NoValue

NO_SUCH_TIME = NoValue("the timestamp is out of range")
TOO_LONG = NoValue("the duration is out of range")


def test_a_timestamp_is_read_to_the_nanosecond_and_spelt_in_utc():
    malformed = "{value} is not a timestamp such as 2026-03-04T05:06:07Z"
    assert_each(lambda given: value_of("string(timestamp(x))", x=given), {
        "2026-03-04T05:06:07Z": "2026-03-04T05:06:07Z",
        " 2026-03-04t05:06:07.5z ": "2026-03-04T05:06:07.500Z",
        "2026-03-04T05:06:07.0001+02:30": "2026-03-04T02:36:07.000100Z",
        "2026-03-04T05:06:07.1234567891-01": "2026-03-04T06:06:07.123456789Z",
        "0001-01-01T00:00:00Z": "0001-01-01T00:00:00Z",
        -1: "1969-12-31T23:59:59Z",
        253402300799: "9999-12-31T23:59:59Z",
        253402300800: NO_SUCH_TIME,
        "0001-01-01T00:00:00+01:00": NO_SUCH_TIME,
        "2026-03-04": NoValue(malformed, "2026-03-04"),
        "2026-02-30T00:00:00Z": NoValue(malformed, "2026-02-30T00:00:00Z"),
    })  # fmt: skip


def test_a_duration_is_read_in_any_units_and_spelt_in_seconds():
    malformed = "{value} is not a duration such as 1h30m or 2.5s"
    assert_each(lambda given: value_of("string(duration(x))", x=given), {
        "0": "0s",
        "+1h30m": "5400s",
        "-2.5s": "-2.500s",
        ".25m": "15s",
        "1ms2us3ns": "0.001002003s",
        "-1ns": "-0.000000001s",
        "315576000000.999999999s": "315576000000.999999999s",
        "-315576000001s": TOO_LONG,
        "1d": NoValue(malformed, "1d"),
        "5": NoValue(malformed, "5"),
    })  # fmt: skip


def test_times_are_added_and_subtracted():
    assert_values({
        "[int(timestamp(100) + duration('1m')), int(duration('1m') + timestamp(100))]": [160, 160],
        "[int(timestamp(100) - duration('1m')), timestamp(100) - timestamp(30)]": [40, "70s"],
        "[duration('1m') + duration('1s'), duration('1s') - duration('1m')]": ["61s", "-59s"],
        "timestamp(253402300799) + duration('1s')": NO_SUCH_TIME,
        "timestamp(0) + timestamp(0)": NoValue("+ does not take timestamp and timestamp"),
    })  # fmt: skip


def test_the_calendar_counts_months_and_days_from_zero_but_for_the_date():
    moment = "timestamp('2026-03-04T05:06:07.089999999Z')"
    assert_each(lambda field: value_of(f"{moment}.get{field}()"), {
        "FullYear": 2026, "Month": 2, "Date": 4, "DayOfMonth": 3, "DayOfWeek": 3, "DayOfYear": 62,
        "Hours": 5, "Minutes": 6, "Seconds": 7, "Milliseconds": 89,
    })  # fmt: skip


def test_a_time_zone_is_an_offset_or_a_name():
    source = "[timestamp(43200).getHours(zone), timestamp(43200).getMinutes(zone)]"
    assert_each(lambda zone: value_of(source, zone=zone), {
        "+02:30": [14, 30],
        "2:15": [14, 15],
        "-02:15": [9, 45],
        "Asia/Tokyo": [21, 0],
        "Mars/Olympus": NoValue("{value} is not a time zone", "Mars/Olympus"),
        "+24:00": NoValue("{value} is not a time zone", "+24:00"),
    })  # fmt: skip


def test_a_duration_gives_its_whole_length_in_a_unit_but_only_its_last_milliseconds():
    source = "[d.getHours(), d.getMinutes(), d.getSeconds(), d.getMilliseconds()]"
    assert_each(lambda text: value_of(f"cel.bind(d, duration('{text}'), {source})"), {
        "2h3m4.005s": [2, 123, 7384, 5],
        "-2h3m4.005s": [-2, -123, -7384, -5],
    })  # fmt: skip
