"""How a stored run reads, from its record, its journal and whether its owner lives."""

import hashlib

import pytest
from msgspec.structs import replace
from run_records import at, caller, key, run, step

from swamp_core.run.changes import Decided, ProcessStarted, StepChanged
from swamp_core.run.delivery import DeliveryStatus, whereabouts_of
from swamp_core.run.journal import Header, Replay, encode_lines, header_for, header_of, replay
from swamp_core.run.observation import Journal, Observation, Whereabouts, observe, stopped

DONE, RUNNING, UNKNOWN = (
    step("a", "succeeded", 1, 2),
    step("b", "running", 3),
    step("b", "unknown", 3),
)
OF_A, OF_B = ProcessStarted("main", "a", 70, 1.5), ProcessStarted("main", "b", 71, 3.5)
MARK = {"interrupt_reason": "crash"}
RECORD = run("running", step("a"), step("b"), pid=7, journal_id="j1")
PROGRESSED = run("running", DONE, RUNNING, pid=7, journal_id="j1")
ENTRIES = OF_A, StepChanged("main", DONE), Decided("recover"), StepChanged("main", RUNNING), OF_B
JOURNAL = encode_lines([header_for(RECORD), *ENTRIES])


def saved_by_swamp(status, **fields):
    return replace(RECORD, status=status, journal_id=None, **fields)


def test_a_journal_begins_by_naming_the_record_that_it_extends():
    started = b'["r1",[7,[["main","a","2026-03-04T10:00:01.000Z"]]]]'
    fingerprint = hashlib.sha256(started).hexdigest()
    record = run("running", DONE, step("b"), pid=7, journal_id="j1")
    assert header_for(record) == Header(1, "j1", fingerprint)
    assert header_for(replace(record, journal_id=None)) == Header(1, "", fingerprint)


@pytest.mark.parametrize(
    "content",
    [b"", b"garbage\n", b'{"type":"journal","journalId":"\xff"}\n', JOURNAL.split(b"\n")[0]],
)
def test_a_journal_whose_first_line_is_damaged_or_torn_has_no_header(content):
    assert header_of(content) is None
    assert replay(RECORD, content) is None


@pytest.mark.parametrize(
    ("ending", "is_whole"),
    [
        (b"", True),
        (b'{"type":"st', True),
        (b"garbage\n" + encode_lines([StepChanged("main", step("a"))]), False),
        (encode_lines([StepChanged("main", step("other"))]), False),
    ],
)
def test_a_journal_replays_up_to_damage_and_a_torn_last_line_is_none(ending, is_whole):
    assert replay(RECORD, JOURNAL + ending) == Replay(PROGRESSED, (OF_A, OF_B), is_whole)


@pytest.mark.parametrize(
    ("record", "is_replayed"),
    [
        (replace(RECORD, status="pending"), True),
        (replace(RECORD, status="interrupted"), True),
        (replace(RECORD, status="suspended", tags=MARK), False),
        (replace(RECORD, status="failed"), False),
        (replace(RECORD, journal_id="j2"), False),
        (saved_by_swamp("failed", tags=MARK), True),
        (saved_by_swamp("cancelled"), True),
        (saved_by_swamp("running"), False),
        (saved_by_swamp("cancelled", pid=8), False),
        (saved_by_swamp("cancelled", jobs=PROGRESSED.jobs), False),
    ],
)
def test_a_journal_is_never_replayed_over_a_newer_record(record, is_replayed):
    assert (replay(record, JOURNAL) is not None) == is_replayed


def test_a_journal_of_another_format_is_not_replayed():
    assert replay(RECORD, encode_lines([replace(header_for(RECORD), format=2)])) is None


@pytest.mark.parametrize(
    ("record", "status"),
    [
        (RECORD, "interrupted"),
        (saved_by_swamp("failed", tags=MARK), "interrupted"),
        (saved_by_swamp("cancelled"), "cancelled"),
    ],
)
@pytest.mark.parametrize(("damage", "is_complete"), [(b"", True), (b"garbage\n", False)])
def test_a_dead_owners_steps_in_flight_are_unknown(record, status, damage, is_complete):
    reads = run(status, DONE, UNKNOWN, pid=7, journal_id=record.journal_id)
    observed = observe(record, Journal(JOURNAL + damage), pid_is_alive=True)
    assert observed == Observation(reads, (OF_B,), is_complete)


@pytest.mark.parametrize("record", [RECORD, saved_by_swamp("cancelled")])
def test_a_run_whose_journal_is_held_is_running_with_its_progress(record):
    reads = replace(PROGRESSED, journal_id=record.journal_id)
    assert observe(record, Journal(JOURNAL, is_held=True)) == Observation(reads)


@pytest.mark.parametrize(
    ("status", "fields", "is_held", "pid_is_alive", "reads_as"),
    [
        ("running", {}, False, True, "running"),
        ("running", {}, True, False, "interrupted"),
        ("running", {"journal_id": "j1"}, True, False, "running"),
        ("running", {"journal_id": "j1"}, False, True, "running"),
        ("interrupted", {}, False, True, "interrupted"),
        ("failed", {"tags": MARK}, False, True, "interrupted"),
        ("cancelled", {"journal_id": "j1"}, False, True, "cancelled"),
    ],
)
def test_with_no_journal_a_run_is_live_while_its_owner_is(
    status, fields, is_held, pid_is_alive, reads_as
):
    observed = observe(run(status, RUNNING, **fields), Journal(b"", is_held), pid_is_alive)
    in_flight = RUNNING if reads_as == "running" else UNKNOWN
    reads = run(reads_as, in_flight, journal_id=fields.get("journal_id"))
    assert observed == Observation(reads, has_complete_journal=False)


def test_a_run_that_swamp_marked_stays_failed_only_if_nothing_was_left_to_do():
    marked = run("failed", DONE, tags=MARK)
    assert observe(marked, Journal()) == Observation(marked)
    assert observe(marked, Journal(encode_lines([header_for(marked)]))).run.status == "interrupted"
    assert observe(run("running", DONE), Journal()).run.status == "interrupted"


@pytest.mark.parametrize(
    ("status", "reads"),
    [
        ("failed", (RUNNING, caller("c"))),
        ("suspended", (UNKNOWN, caller("c"))),
        ("cancelled", (UNKNOWN, caller("c", "unknown"))),
    ],
)
def test_nothing_is_in_flight_in_a_suspended_or_cancelled_run(status, reads):
    observed = observe(run(status, DONE, RUNNING, caller("c")), Journal())
    assert observed == Observation(run(status, DONE, *reads))


def test_a_run_that_is_stopped_part_way_is_cancelled_or_interrupted():
    before = run("running", DONE, RUNNING)
    cancelled = run("cancelled", DONE, UNKNOWN, ended=9, cancel_reason="late")
    assert stopped(before, at(9), True, "late") == cancelled
    assert stopped(before, at(9), False, None) == run("interrupted", DONE, UNKNOWN)


@pytest.mark.parametrize(
    ("stage", "can_be_adopted", "may_be_running"),
    [
        *((stage, True, False) for stage in ("queued", "running", "ended", "refused")),
        ("stopping", False, True),
        ("lost", False, True),
        ("stopped", False, False),
    ],
)
def test_a_call_to_a_worker_is_adopted_only_if_it_can_have_an_outcome(
    stage, can_be_adopted, may_be_running
):
    where = whereabouts_of(DeliveryStatus(stage, "w1", "host-1"))
    assert where == Whereabouts("host-1", "w1", can_be_adopted, may_be_running)


def test_a_call_that_no_worker_took_is_adopted():
    places = {key("a"): whereabouts_of(None), key("b"): Whereabouts("host-1")}
    assert Observation(RECORD, whereabouts=places).to_be_adopted == {key("a")}
