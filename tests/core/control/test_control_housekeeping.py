"""Which runs are listed, pruned, kept for `data gc`, and imported into a datastore."""

import pytest
from control_scenes import (
    BEGAN,
    CHILD,
    ENDED,
    GRANDCHILD,
    NOW,
    ROOT,
    Repository,
    call,
    child,
    done,
    failed,
    grandchild,
    record,
    ref,
)
from msgspec.structs import replace

from swamp_core.advice.command import Advice
from swamp_core.control.importing import digest_of_run, digest_of_version, families, why_it_stays
from swamp_core.control.listing import Listing
from swamp_core.control.pruning import Prunable, plan_prune, runs_at_hand
from swamp_core.data.retention import RunsAtHand
from swamp_core.data.stored import DataKey, Metadata, Version
from swamp_core.refusals import UnreadableRecord
from swamp_core.run.observation import Observation
from swamp_core.run.search import Filter
from swamp_core.run.summary import summarise


def summaries(*runs):
    return [summarise(run) for run in runs]


def numbered(count, status="succeeded", name="flow"):
    return [record(status, ref=ref(f"{name}{number}", name)) for number in range(count)]


def test_a_narrowed_listing_still_names_the_records_that_it_left_out():
    runs, torn = summaries(*numbered(4), record("failed")), [UnreadableRecord("a.yaml", "torn")]
    page = Listing(runs, torn).narrowed(Filter(status="succeeded"), 2, 1)
    assert page == Listing([runs[2], runs[1]], torn)
    assert page.omissions() == (Advice("Left out a.yaml, which cannot be read: torn"),)


def pruned(*runs, workflow=None, before=ENDED, keep=0):
    plan = plan_prune([Prunable.of(run) for run in runs], workflow, before, keep)
    return [[run.run_id for run in family] for family in plan]


def test_pruning_goes_oldest_first_and_keeps_the_newest_of_each_workflow():
    runs = *numbered(4), *numbered(3, "cancelled", "other")
    assert pruned(*runs, keep=2) == [["flow0"], ["flow1"], ["other0"]]
    assert pruned(*runs, keep=2, workflow=ROOT.workflow_id) == [["flow0"], ["flow1"]]


@pytest.mark.parametrize(
    ("run", "goes"),
    [
        (record("succeeded", completed_at=ENDED), True),
        (record("succeeded", completed_at=NOW), False),
        (record("succeeded", started_at=NOW), False),
        (record("succeeded", started_at=None), True),
        (record("failed"), False),
        (record("suspended"), False),
    ],
)
def test_a_run_is_pruned_once_it_is_closed_and_old_enough(run, goes):
    assert pruned(run) == ([["r1"]] if goes else [])


CALLS, REPLACED = call(failed), call(done, ref("c2", "child"))
INNER = call(failed, GRANDCHILD)


@pytest.mark.parametrize(
    ("root", "below", "family"),
    [
        ([CALLS], [child("succeeded", INNER), grandchild("cancelled")], ["g1", "c1", "r1"]),
        ([CALLS], [child("succeeded", ancestors=())], ["c1", "r1"]),
        ([], [child("succeeded"), child("succeeded", ref=ref("c2"))], ["c2", "c1", "r1"]),
        ([CALLS], [], ["r1"]),
        ([CALLS], [child("failed")], None),
        ([], [child("failed")], None),
        ([REPLACED], [child("failed")], ["c1", "r1"]),
        ([REPLACED], [child("suspended")], None),
        ([REPLACED], [child("failed", INNER), grandchild("failed")], ["g1", "c1", "r1"]),
        ([CALLS], [child("succeeded", INNER), grandchild("failed")], None),
    ],
)
def test_a_family_goes_together_children_first_unless_one_may_be_resumed(root, below, family):
    assert pruned(record("succeeded", *root), *below) == ([family] if family else [])


def test_a_failed_child_goes_with_a_closed_parent_and_an_orphan_goes_alone():
    assert pruned(record("cancelled", CALLS, is_closed=True), child("failed")) == [["c1", "r1"]]
    assert pruned(child("succeeded")) == [["c1"]]


def test_the_data_of_a_run_that_may_go_on_is_needed_with_that_of_all_its_children():
    named = child(
        "succeeded", done("a", data_artifacts=({"dataId": "d", "version": 2},)), ancestors=()
    )
    replaced = child("succeeded", call(done, GRANDCHILD), ref=ref("c0", "child"))
    runs = record("failed", call(done), call(done, ref("gone"))), named, replaced
    runs += grandchild("succeeded", call(done, ROOT)), *numbered(1)
    assert Repository(*runs).ask(runs_at_hand, summaries(*runs)) == RunsAtHand(
        frozenset({"r1", "c1", "c0", "g1", "flow0"}),
        frozenset({"r1", "c1", "c0", "g1"}),
        frozenset({("d", 2)}),
    )


def test_runs_are_imported_in_families_oldest_first_each_behind_its_outermost_run():
    orphan = child("failed", ref=ref("c0"), ancestors=(ref("gone"),))
    runs = record("failed", started_at=NOW), child("failed"), grandchild("failed"), orphan
    assert families(summaries(*runs)) == [[ref("c0")], [ROOT, CHILD, GRANDCHILD]]


def test_a_run_that_names_itself_as_its_parent_is_a_family_of_one():
    assert families(summaries(record("failed", ancestors=(ROOT,)))) == [[ROOT]]


def test_a_runs_digest_changes_with_any_attempt_or_decision_and_with_nothing_else():
    run = record("failed", failed("a"))
    later = (
        *(replace(run, status="cancelled"), replace(run, attempts=2), replace(run, id="r2")),
        *(
            record("failed", step)
            for step in (done("a"), failed("b"), failed("a", completed_at=NOW))
        ),
    )
    assert len({digest_of_run(each) for each in (run, *later)}) == 7
    assert digest_of_run(replace(run, pid=9, log_file="elsewhere")) == digest_of_run(run)


def test_a_versions_digest_changes_with_its_metadata():
    metadata = Metadata(
        **{"id": "d", "name": "result", "version": 1, "content_type": "text/plain"},
        **{"lifetime": "infinite", "garbage_collection": 5, "streaming": False, "tags": {}},
        **{"owner_definition": {}, "created_at": BEGAN},
    )
    version = Version(DataKey("t", "id", "result"), metadata)
    other = replace(version, metadata=replace(metadata, created_at=NOW))
    assert digest_of_version(version) != digest_of_version(other)


PARENT, KID = record("failed"), child("succeeded")
LISTED = {run.ref: digest_of_run(run) for run in (PARENT, KID)}
IMPORTED = {run.run_id: digest for run, digest in LISTED.items()}
UNFINISHED = "finish or recover it without SWAMP_DATASTORE first"


@pytest.mark.parametrize(
    ("kid", "imported", "without_data", "why"),
    [
        (Observation(KID), {}, (), None),
        (Observation(KID), IMPORTED, {"r1"}, None),
        (Observation(child("failed")), IMPORTED, (), "it has gone on here since it was imported"),
        (Observation(child("running")), {}, (), f"its child c1 is running: {UNFINISHED}"),
        (
            Observation(child("cancelled"), (), False),
            {},
            (),
            f"its child c1 is cancelled: {UNFINISHED}",
        ),
        (Observation(child("failed")), {}, (), "its child c1 changed during the import"),
        (Observation(KID), {}, {"r1"}, "some of the data that it wrote is left out"),
    ],
)
def test_a_family_is_imported_only_at_rest_unchanged_and_with_its_data(
    kid, imported, without_data, why
):
    assert why_it_stays([Observation(PARENT), kid], LISTED, imported, without_data) == why
