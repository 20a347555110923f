"""A run among its parents and children, and the gates that they wait at."""

import pytest
from msgspec.structs import replace
from run_records import REJECTION, among, at, caller, job, key, ref, run, step

from swamp_core.definition.workflow import ForEach, GateTask, Job, MethodTask, Step, Workflow
from swamp_core.family import gates, relatives
from swamp_core.family.relatives import FailureCause
from swamp_core.refusals import Gate
from swamp_core.run.changes import RunChanged, StepChanged
from swamp_core.run.history import Commit
from swamp_core.run.log_lines import LogLine

BROKEN = step("push", "failed", error="boom", last_lines=("no route",))
REJECTED = step("gate", "failed", approval_decision=REJECTION)
ALLOWED = replace(caller("leaf", "failed"), allowed_failure=True)
LEAF = run("failed", BROKEN, id="leaf")


def test_descendants_are_the_runs_below_that_have_not_succeeded_each_once():
    steps = [caller("won"), caller("gone"), caller("other", "succeeded"), step("a"), caller("mid")]
    mid = run("suspended", caller("leaf"), caller("leaf"), step("a"), id="mid")
    stored = [mid, LEAF, run("succeeded", id="won"), run("failed", id="other")]
    assert among(stored, lambda world: list(relatives.descendants(steps, world))) == [mid, LEAF]


def test_a_childs_steps_are_keyed_by_their_path_and_a_loop_of_links_ends():
    root = run("failed", job("top", "failed", caller("mid")), id="root")
    stored = [root, run("failed", caller("leaf"), caller("root"), id="mid"), LEAF]
    assert among(stored, lambda world: list(relatives.nested_steps(root, world))) == [
        (key("call-mid", "top"), caller("mid")),
        (key("call-mid > call-leaf", "top"), caller("leaf")),
        (key("call-mid > call-leaf > push", "top"), BROKEN),
        (key("call-mid > call-root", "top"), caller("root")),
    ]


@pytest.mark.parametrize(("inner", "outer"), [(key("a", "inner"), "call > a"), (None, "call")])
def test_a_childs_lines_are_logged_under_its_parents_step(inner, outer):
    line = relatives.nested_line(key("call"), LogLine("ERR", inner, "failed", "boom"))
    assert line == LogLine("ERR", key(outer), "failed", "boom")


def test_the_failures_so_far_include_those_of_children_that_are_waited_for():
    root = run("suspended", REJECTED, ALLOWED, caller("mid"), caller("gone"))
    stored = [run("suspended", caller("leaf"), id="mid"), LEAF]
    failed = among(stored, lambda world: list(relatives.failed_so_far(root, world)))
    assert failed == [(key("gate"), REJECTED), (key("call-mid > call-leaf > push"), BROKEN)]


INSIDE = FailureCause(
    key("call-leaf > push"), ref("leaf"), key("push"), "boom", ("no route",), None
)


def own_cause(name, decision=None):
    return FailureCause(key(name), ref("r1"), key(name), "", (), decision)


@pytest.mark.parametrize(
    ("stored", "causes"),
    [
        (caller("leaf", "failed"), [INSIDE]),
        (caller("leaf", "running"), [INSIDE]),
        (ALLOWED, []),
        (caller("gone", "running"), []),
        (caller("gone", "failed"), [own_cause("call-gone")]),
        (caller("r1", "failed"), [own_cause("call-r1")]),
        (REJECTED, [own_cause("gate", REJECTION)]),
    ],
)
def test_a_workflow_step_stands_for_the_steps_that_failed_inside_it(stored, causes):
    root = run("failed", stored)
    assert (
        among([root, LEAF], lambda world: list(relatives.causes_of_failure(root, world))) == causes
    )


@pytest.mark.parametrize(
    ("parent", "is_replaced"),
    [
        (run("failed", caller("other"), caller("c"), step("a"), id="p"), False),
        (run("failed", caller("other"), id="p"), True),
        (run("failed", step("a"), id="p", is_redacted=True), True),
        (run("failed", step("a"), id="p"), False),
    ],
)
def test_a_child_was_replaced_if_its_parent_keeps_links_and_has_none_to_it(parent, is_replaced):
    child = run("failed", caller("g"), id="c", under=["gone", "gone", "p"])
    grandchild = run("failed", id="g", under=["p", "c"])
    stored = [parent, child]
    assert among(stored, lambda world: relatives.is_superseded(child, world)) is is_replaced
    assert among(stored, lambda world: relatives.was_replaced(grandchild, world)) is is_replaced


def test_a_lineage_goes_up_to_the_root_past_records_that_are_gone():
    stored = [run("failed", id="p"), run("failed", id="root")]
    child = run("failed", under=["root", "gone", "p"])
    assert among(stored, lambda world: list(relatives.lineage(child, world))) == [child, *stored]


def asking(name="timed", began=1, **fields):
    return step(name, "waiting_approval", began, **fields)


def flow(run_id="r1"):
    steps = Step("timed", GateTask("Go?", 5)), Step("open", GateTask("Go?"))
    steps += (Step("edited", MethodTask("web", "create")),)
    steps += (Step("each", GateTask("Go?", 5), for_each=ForEach("item", [])),)
    return Workflow(ref(run_id).workflow_id, "flow", (Job("main", steps),))


@pytest.mark.parametrize(
    ("name", "workflow", "now", "deadline"),
    [
        ("timed", flow(), 6, {"has_deadline": True}),
        ("timed", flow(), 6.001, {"has_deadline": True, "is_expired": True}),
        ("each-1", flow(), 6, {"has_deadline": True}),
        ("timed", None, 59, {}),
        ("open", flow(), 59, {}),
        ("edited", flow(), 59, {}),
        ("removed", flow(), 59, {}),
    ],
)
def test_a_gate_expires_once_the_timeout_in_its_definition_has_passed(
    name, workflow, now, deadline
):
    record = run("suspended", step("a"), asking(name, approval_prompt="Ship?"))
    gate = Gate(ref("r1"), "main", name, "Ship?", at(1), **deadline)
    assert list(gates.waiting_gates(record, workflow, at(now))) == [gate]


def test_a_gate_gets_no_deadline_from_a_for_each_that_was_added_since():
    record = run("suspended", asking("each-1"), is_redacted=True)
    assert [gate.has_deadline for gate in gates.waiting_gates(record, flow(), at(9))] == [False]


def test_gates_of_one_name_need_their_job_to_be_named():
    record = run("suspended", *(job(name, "running", asking(began=None)) for name in "jk"))
    listed = [Gate(ref("r1"), name, "timed", "", needs_job=True) for name in "jk"]
    assert list(gates.waiting_gates(record, None, at(9))) == listed


def test_no_gate_waits_once_the_runs_outcome_is_settled():
    assert (
        list(gates.waiting_gates(run("running", asking(), outcome="failed"), flow(), at(9))) == []
    )


def test_a_runs_gates_are_its_own_then_those_of_its_suspended_children():
    calls = caller("mid"), caller("live"), caller("gone"), caller("leaf", "failed")
    root = run("suspended", *calls, asking())
    stored = [root, run("suspended", caller("leaf", "pending"), id="mid")]
    stored += [run("suspended", asking(), id="leaf"), run("running", asking(), id="live")]
    found = among(
        stored, lambda world: list(gates.gates_below(root, world, at(9))), [flow(), flow("leaf")]
    )
    assert [(gate.run, gate.is_expired) for gate in found] == [
        (ref("r1"), True),
        (ref("leaf"), True),
    ]


@pytest.mark.parametrize(
    ("asked", "early"),
    [
        ([asking(began=5), asking("each-1", 6)], [ref("c")]),
        ([asking(began=5)], [ref("c")]),
        ([asking(began=4), asking("open", 6), asking("each-1", None)], []),
    ],
)
def test_a_childs_clock_is_early_if_its_timed_gate_asked_during_the_attempt(asked, early):
    root = run("suspended", caller("c"), asking(began=6))
    stored, flows = [root, run("suspended", *asked, id="c")], [flow(), flow("c")]
    assert among(stored, lambda w: gates.children_with_early_clocks(root, at(5), w), flows) == early


def test_only_the_clocks_of_gates_that_asked_during_the_attempt_restart():
    others = asking("old", 4), asking("undated", None), step("a", "running", 6)
    changes = StepChanged("main", asking(began=9)), RunChanged("r1-flow", "suspended")
    restarted = gates.clocks_restarted(run("suspended", asking(began=5), *others), at(5), at(9))
    assert restarted == Commit(changes, run("suspended", asking(began=9), *others))
    assert gates.clocks_restarted(run("cancelled", asking(began=5)), at(5), at(9)) is None
