"""A rejection stops every run above its gate, and abandons the children that wait beside it."""

import pytest
from msgspec.structs import replace
from run_records import REJECTION, among, at, caller, job, key, ref, run, step

from swamp_core.family import rejection

GATE = step("gate", "failed", approval_decision=REJECTION)
STORED = [
    run("failed", GATE, id="rejected", ended=6),
    run("suspended", caller("rejected"), id="over"),
    run("failed", caller("rejected", "failed"), id="failed-over", ended=7),
    run("failed", step("a", "failed"), id="broken", ended=6),
    run("cancelled", GATE, id="closed", ended=7),
    run("suspended", step("gate", "waiting_approval"), id="asking"),
    run("suspended", caller("asking"), id="waiting"),
]


@pytest.mark.parametrize(
    ("stored", "is_over_one"),
    [
        (caller("rejected"), True),
        (caller("over"), True),
        (caller("failed-over"), True),
        (caller("rejected", "pending", is_recovered=True), True),
        (caller("rejected", retried_failure=at(2)), True),
        (caller("rejected", retried_failure=at(6)), False),
        (caller("rejected", "pending"), False),
        (replace(caller("rejected"), in_expression_call=True), False),
        *((caller(child), False) for child in ("broken", "closed", "waiting", "gone")),
    ],
)
def test_a_step_is_over_a_rejection_if_it_waits_for_a_child_that_one_stopped(stored, is_over_one):
    steps = among(STORED, lambda w: rejection.steps_over_a_rejection(run("suspended", stored), w))
    assert steps == [key(stored.step_name)] * is_over_one


@pytest.mark.parametrize(
    ("record", "is_stopped"),
    [
        (run("failed", GATE), True),
        (run("failed", caller("rejected")), False),
        (run("failed", step("a", "failed")), False),
        (run("running", caller("rejected")), True),
        (run("running", caller("rejected"), outcome="failed"), False),
        (run("cancelled", GATE, caller("rejected")), False),
        (run("suspended", caller("asking")), False),
    ],
)
def test_a_run_is_stopped_by_its_own_rejection_or_one_that_it_has_yet_to_record(record, is_stopped):
    stored = [record, *STORED]
    assert among(stored, lambda w: rejection.is_stopped_by_a_rejection(record.ref, w)) is is_stopped


def test_a_run_whose_record_is_gone_is_not_stopped():
    assert among([], lambda w: rejection.is_stopped_by_a_rejection(ref("gone"), w)) is False


def test_a_rejected_run_abandons_its_suspended_children_and_will_adopt_the_others():
    untouched = GATE, step("a", "running"), caller("gone"), caller("over", "pending")
    untouched += (caller("rejected", "failed", is_recovered=True),)
    before = run("suspended", caller("asking"), caller("broken"), *untouched)
    released = (
        caller("asking", "pending", is_abandoned=True),
        caller("broken", "pending", is_recovered=True),
    )
    after = run("failed", job("main", "failed", *released, *untouched, ended=9), ended=9)
    assert among(STORED, lambda world: rejection.rejected(before, world, at(9))) == after


def test_a_rejected_run_abandons_a_suspended_child_that_it_had_recovered():
    before = run("suspended", caller("asking", "pending", is_recovered=True))
    after = run("failed", caller("asking", "pending", is_abandoned=True), ended=9)
    assert among(STORED, lambda world: rejection.rejected(before, world, at(9))) == after


@pytest.mark.parametrize(
    ("status", "stored", "cancelled"),
    [
        *(
            ("cancelled", caller("asking", each), ["asking"])
            for each in ("pending", "running", "unknown")
        ),
        ("cancelled", caller("asking", "failed"), []),
        ("cancelled", caller("over"), ["over"]),
        ("cancelled", step("a"), []),
        ("failed", caller("asking"), []),
        ("failed", caller("waiting", "failed", is_abandoned=True), ["waiting", "asking"]),
    ],
)
def test_the_suspended_runs_below_a_cancel_or_an_abandoned_child_are_cancelled(
    status, stored, cancelled
):
    found = among(STORED, lambda world: rejection.children_to_cancel(run(status, stored), world))
    assert found == [ref(each) for each in cancelled]


@pytest.mark.parametrize(
    ("root", "is_abandoned"),
    [
        (run("suspended", caller("p"), step("a")), False),
        (run("suspended", caller("p"), caller("asking", is_abandoned=True)), False),
        (run("suspended", caller("p", "pending", is_abandoned=True)), True),
        (run("suspended", caller("asking")), True),
        (run("suspended", caller("p"), caller("rejected")), True),
        (run("running", caller("p"), outcome="failed"), True),
        (run("cancelled", caller("p", "unknown")), True),
        (run("cancelled", caller("p", "failed")), False),
    ],
)
def test_a_child_is_abandoned_if_any_run_above_it_no_longer_waits(root, is_abandoned):
    child = run("suspended", id="c", under=["r1", "p"])
    stored = [root, run("suspended", caller("c"), id="p", under=["r1"]), child, *STORED]
    assert among(stored, lambda world: rejection.is_abandoned(child, world)) is is_abandoned


def test_a_caller_may_say_itself_which_runs_a_rejection_has_stopped():
    parent, child = run("suspended", caller("c")), run("suspended", id="c", under=["r1"])
    has_stopped = {parent.ref: True}.get
    assert among([parent], lambda world: rejection.is_abandoned(child, world, has_stopped)) is True
