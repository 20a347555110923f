"""The versions of one name: which are current, and which `data gc` removes."""

import pytest
from msgspec.structs import replace
from returns.result import Failure, Success
from run_records import at, run, step

from swamp_core.data.retention import Garbage, RunsAtHand, garbage_of
from swamp_core.data.stored import DataKey, Metadata, Version, current_among, decoded

KEY = DataKey("acme/vm", "m1", "main")
METADATA = Metadata(
    id="d1",
    name="main",
    version=1,
    content_type="application/json",
    lifetime="infinite",
    garbage_collection=10,
    streaming=False,
    tags={},
    owner_definition={},
    created_at=at(1),
)
NOW = "2026-03-04T10:01:01.000Z"  # A minute after `at(1)`.
NO_RUNS = RunsAtHand.of([], [])


def version(number, by="", **fields):
    """`by` is its writer, as `run job step`."""
    owner = dict(zip(("workflowRunId", "jobName", "stepName"), by.split(), strict=False))
    return Version(KEY, replace(METADATA, version=number, owner_definition=owner, **fields))


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"tags": {"type": "report"}}, "report"),
        ({"tags": {"type": "file"}}, "file"),
        ({"tags": {"type": "resource"}, "streaming": True}, "resource"),
        ({"tags": {"type": "database"}}, "resource"),
        ({"streaming": True}, "file"),
        ({"content_type": "text/plain"}, "file"),
    ],
)
def test_the_kind_of_data_is_its_tag_else_what_its_content_suggests(fields, kind):
    assert version(1, **fields).metadata.kind == kind


def test_metadata_says_what_it_lacks_plainly():
    full = version(1, "r1 j a", tags={"specName": "state"}, lifecycle="deleted").metadata
    assert (full.spec, full.writer, full.is_deleted) == ("state", ("r1", "j"), True)
    assert (METADATA.spec, METADATA.writer, METADATA.is_deleted) == ("main", ("", ""), False)


def test_the_newest_from_each_step_of_the_latest_job_and_run_is_current():
    writers = "r1 j c", "r2 j a", "r2 j b", "r2 k d", "r2 j a"
    versions = [version(number, by) for number, by in enumerate(writers, 1)]
    assert [each.number for each in current_among(versions, versions[-1])] == [3, 5]


def test_content_that_is_not_json_is_damaged():
    assert decoded(b'{"a": 1}') == Success({"a": 1})
    assert decoded(b'{"a": ') == Failure("is damaged: Input data was truncated")


@pytest.mark.parametrize(
    ("by", "fields", "is_expired"),
    [
        ("", {}, False),
        ("", {"lifetime": "1m"}, False),
        ("", {"lifetime": "1m", "created_at": at(0.999)}, True),
        ("", {"lifetime": "1m", "created_at": "long ago"}, False),
        ("gone", {"lifetime": "workflow"}, True),
        ("gone", {"lifetime": "job"}, True),
        ("r1", {"lifetime": "job"}, False),
        ("", {"lifetime": "job"}, False),
    ],
)
def test_a_name_expires_whole_when_its_latest_version_outlives_its_lifetime(by, fields, is_expired):
    versions = version(1), version(2, by, **fields)
    garbage = garbage_of(versions, RunsAtHand.of(["r1"], []), NOW)
    assert garbage == (Garbage(KEY, versions, is_expired=True) if is_expired else None)


@pytest.mark.parametrize(
    ("kept", "removed"), [(1, 2), (2, 1), (3, 0), (4, 0), ("1m", 1), ("1h", 0)]
)
def test_versions_past_their_count_or_age_go_but_never_the_latest(kept, removed):
    old = {"created_at": at(0)}
    versions = version(1, **old), version(2), version(3, garbage_collection=kept, **old)
    garbage = Garbage(KEY, versions[:removed], is_expired=False) if removed else None
    assert garbage_of(versions, NO_RUNS, NOW) == garbage


def test_what_an_unfinished_run_wrote_or_lists_is_spared():
    listed = ({"dataId": "d1", "version": 2}, {"dataId": "other", "version": 3}, {"dataId": "d1"})
    runs = RunsAtHand.of(["r1", "r2"], [run("failed", step("a", data_artifacts=listed), step("b"))])
    expired = version(4, "gone", lifetime="job", garbage_collection=1)
    versions = version(1, "r1"), version(2), version(3, "r2"), expired
    assert garbage_of(versions, runs, NOW) == Garbage(KEY, (versions[2],), is_expired=False)
