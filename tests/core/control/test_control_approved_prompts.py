"""An approval covers what its prompt said, in a run, in its children and in its parents."""

import pytest
from control_scenes import (
    GRANDCHILD,
    ROOT,
    Repository,
    approved,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    item,
    key,
    link,
    pending,
    record,
    running,
    skipped,
    waiting,
)
from returns.result import Failure, Success

from builders import expr, gate, job, nested, probe
from swamp_core.control.approved_prompts import asking_afresh, check_approvals_above
from swamp_core.refusals import ApprovalOutdated

VERSION = expr("inputs.version")
SHIP, ONE, TWO = f"Ship {VERSION}?", {"version": "1.0"}, {"version": "2.0"}
SHIP_ONE = approved("ok", approval_prompt="Ship 1.0?")
TOKEN = {"token": {"type": "string", "writeOnly": True, "default": "hunter2"}}


def refusal_of(inputs, *contents):
    return Repository(*contents).resume(inputs=inputs).swap().value_or(None)


def outdated(step, template=None):
    return step and ApprovalOutdated(ROOT, key(step), template and key(template))


@pytest.mark.parametrize(
    ("prompt", "inputs", "refused"),
    [
        (SHIP, TWO, "ok"),
        (SHIP, ONE, None),
        (SHIP, {"ticket": 7}, None),
        (f"Reworded: {VERSION}?", ONE, None),
        (f"Reworded: {VERSION}?", TWO, "ok"),
        ("Reworded?", TWO, None),
        (f"Has no value: {expr('inputs.version.major')}", ONE, "ok"),
    ],
)
def test_inputs_may_not_change_an_approved_prompt_though_an_edit_may(prompt, inputs, refused):
    run = record("suspended", SHIP_ONE, inputs=ONE)
    assert refusal_of(inputs, flow(gate("ok", prompt)), run) == outdated(refused)


def test_a_failed_run_is_told_which_step_asks_again():
    run = record("failed", SHIP_ONE, failed("ship"), inputs=ONE)
    assert refusal_of(TWO, flow(gate("ok", SHIP), probe("ship")), run) == outdated("ok", "ok")


@pytest.mark.parametrize(("inputs", "refused"), [(ONE, "ok"), (TWO, None)])
def test_the_stored_value_counts_for_nothing_once_a_resume_has_replaced_it(inputs, refused):
    asked = approved("ok", approval_prompt="Ship 2.0?")
    run = record("suspended", asked, inputs=ONE, resume_inputs=("version",))
    assert refusal_of(inputs, flow(gate("ok", SHIP)), run) == outdated(refused)


def test_a_fresh_secret_changes_no_prompt():
    document = flow(gate("ok", f"Reworded: {VERSION} {expr('inputs.token')}"), inputs=TOKEN)
    run = record("suspended", SHIP_ONE, inputs=ONE, secret_inputs=(("token",),))
    assert refusal_of({**ONE, "token": "fresh"}, document, run) is None


def test_a_gate_that_nobody_has_approved_covers_nothing():
    run = record("suspended", skipped("ok"), inputs=ONE)
    assert refusal_of({"version": 3}, flow(gate("ok", expr("inputs.version.major"))), run) is None


@pytest.mark.parametrize(
    ("prompt", "inputs", "refused"),
    [
        (f"To {expr('self.item')}?", {"hosts": ["a", "b", "c"]}, "ok-c"),
        (f"To {expr('self.item')}?", {"hosts": ["a"]}, None),
        ("Reworded?", {"hosts": ["a", "c"]}, None),
        (f"To {expr('self.item')}?", {"hosts": 3}, "ok"),
        (f"To {expr('self.item')}{expr('inputs.note')}?", {"note": "!"}, "ok-a"),
        (expr("self.item == 'a' ? 'To a?' : inputs.note"), {"note": "!"}, None),
    ],
)
def test_each_iteration_of_a_gate_covers_its_own_prompt(prompt, inputs, refused):
    steps = item(approved, "ok", "a", approval_prompt="To a?"), item(skipped, "ok", "b")
    run = record("suspended", *steps, inputs={"hosts": ["a", "b"], "note": ""})
    document = flow(gate("ok", prompt, each="inputs.hosts"))
    assert refusal_of(inputs, document, run) == outdated(refused)


def test_a_new_item_is_covered_if_it_would_ask_what_another_was_asked():
    run = record("suspended", item(approved, "ok", "a"), resume_inputs=("hosts",))
    assert refusal_of({"hosts": ["c"]}, flow(gate("ok", each="inputs.hosts")), run) is None


CALLS = flow(nested("call", "child", {"version": VERSION}), probe("after"))
ASKS = flow(gate("ok", SHIP), name="child")


@pytest.mark.parametrize(
    ("status", "steps", "inputs", "refusal"),
    [
        ("suspended", (call(running), pending("after")), TWO, outdated("call > ok")),
        ("suspended", (call(running), pending("after")), ONE, None),
        (
            "suspended",
            (call(pending, is_recovered=True), done("after")),
            TWO,
            outdated("call > ok"),
        ),
        ("suspended", (call(pending, is_abandoned=True), done("after")), TWO, None),
        ("failed", (call(done), failed("after")), TWO, outdated("call > ok", "call")),
        ("failed", (call(failed), done("after")), TWO, None),
    ],
)
def test_a_gate_in_a_child_counts_while_that_child_is_kept(status, steps, inputs, refusal):
    run, inner = record(status, *steps, inputs=ONE), child("suspended", SHIP_ONE, inputs=ONE)
    assert refusal_of(inputs, CALLS, run, ASKS, inner) == refusal


def test_a_kept_child_whose_record_or_workflow_is_gone_refuses_nothing():
    run = record("failed", call(done), failed("after"), inputs=ONE)
    assert refusal_of(TWO, CALLS, run, ASKS) is None
    assert refusal_of(TWO, CALLS, run, child("succeeded", SHIP_ONE, inputs=ONE)) is None


def test_a_gate_counts_at_any_depth():
    middle = flow(nested("inner", "grandchild", {"version": VERSION}), name="child")
    assert refusal_of(
        TWO,
        *(CALLS, record("suspended", call(done), pending("after"), inputs=ONE)),
        *(middle, child("succeeded", call(done, GRANDCHILD, name="inner"), inputs=ONE)),
        *(ASKS | {"name": "grandchild"}, grandchild("succeeded", SHIP_ONE, inputs=ONE)),
    ) == outdated("call > inner > ok")


def test_a_childs_prompt_is_judged_with_its_own_types_stored_inputs_and_secrets():
    prompt = " ".join(map(expr, ("inputs.version + 1", "inputs.region", "inputs.token")))
    asks = flow(gate("ok", prompt), name="child", inputs={"version": {"type": "integer"}, **TOKEN})
    stored = {"inputs": {"version": 1, "region": "eu"}, "secret_inputs": (("token",),)}
    inner = child("succeeded", approved("ok", approval_prompt="2 eu ***"), **stored)
    run = record("suspended", call(done), pending("after"), inputs={"version": "1"})
    assert refusal_of({"version": "1"}, CALLS, run, asks, inner) is None
    assert refusal_of({"version": "2"}, CALLS, run, asks, inner) == outdated("call > ok")


@pytest.mark.parametrize(
    ("inputs", "in_the_child", "refused"),
    [
        ({"hosts": ["a", "b"]}, SHIP_ONE, "call-a > ok"),
        ({"hosts": ["a", "b"]}, skipped("ok"), None),
        ({"hosts": ["a"]}, SHIP_ONE, None),
        (ONE, SHIP_ONE, None),
        (TWO, SHIP_ONE, "call-a > ok"),
    ],
)
def test_a_new_item_may_not_pass_the_gates_of_a_kept_fan_out(inputs, in_the_child, refused):
    document = flow(nested("call", "child", {"version": VERSION}, each="inputs.hosts"))
    kept = item(done, "call", "a", child_run=link())
    run = record("suspended", kept, inputs={**ONE, "hosts": ["a"]})
    inner = child("succeeded", in_the_child, inputs=ONE)
    assert refusal_of(inputs, document, run, ASKS, inner) == outdated(refused)


def test_a_waiting_gate_asks_again_only_if_the_inputs_may_change_its_prompt():
    document = flow(
        *(gate("ok", SHIP), gate("same"), gate("past", SHIP), gate("each", each="inputs.version")),
        nested("edited", "child", {"version": VERSION}),
    )
    kept = waiting("same"), approved("past"), waiting("edited")
    run = record("suspended", waiting("ok"), item(waiting, "each", "a"), *kept)
    after = asking_afresh(defined(document), run, frozenset({("version",)}))
    assert after == record("suspended", pending("ok"), item(pending, "each", "a"), *kept)


def is_refused_above(caller, inputs, passed=None, prompt=SHIP, decided=SHIP_ONE, **of_the_child):
    stored = {"v": "1.0", "map": {"a": 1, "b": 2}}
    inner = child("failed", **{"inputs": stored, **of_the_child})
    template = "call" if "forEach" in caller else None
    step = failed("call", child_run=link(passed=passed), for_each_template=template)
    parent = record("failed", done("first"), decided, step)
    repository = Repository(flow(probe("first"), gate("ok", prompt), caller), parent)
    checked = repository.ask(check_approvals_above, inner, inputs)
    assert checked in (Success(inner), Failure(outdated("ok")))
    return checked != Success(inner)


@pytest.mark.parametrize(
    ("passes", "each", "inputs", "is_refused"),
    [
        ({"v": VERSION}, None, {"v": "2.0"}, True),
        ({"v": VERSION}, None, {"v": "1.0"}, False),
        ({"v": VERSION}, None, {}, False),
        ({"v": VERSION}, None, {"ticket": 7}, False),
        ({"v": expr("inputs.other")}, None, {"v": "2.0"}, False),
        ({"version": "fixed"}, None, TWO, False),
        ({"map": VERSION}, None, {"map": {"a": 1}}, False),
        ({"map": VERSION}, None, {"map": {"a": 2}}, True),
        (expr("inputs"), None, TWO, True),
        (expr("inputs"), None, {"v": "2.0"}, False),
        (VERSION, None, {"v": "2.0"}, True),
        (VERSION, None, {"v": "1.0"}, False),
        ({"v": expr("self.item")}, "inputs.version", {"v": "2.0"}, True),
        ({"v": "fixed"}, "inputs.version", {"v": "2.0"}, False),
    ],
)
def test_a_child_may_not_replace_what_its_parent_had_approved(passes, each, inputs, is_refused):
    assert is_refused_above(nested("call", "child", passes, each=each), inputs) == is_refused


def test_a_child_may_be_given_what_it_was_passed_and_a_secret_and_what_nobody_approved():
    caller, given = nested("call", "child", {"v": VERSION}), {"v": "2.0"}
    assert not is_refused_above(caller, given, passed=given)
    assert not is_refused_above(caller, given, secret_inputs=(("v",),))
    assert not is_refused_above(caller, given, decided=done("ok"))
    assert not is_refused_above(probe("call"), given)


def test_an_approval_is_followed_down_through_each_parent_that_passed_it_on():
    inner = grandchild("failed", inputs={"w": "1.0"})
    middle = child("failed", call(failed, GRANDCHILD))
    passes_on = flow(nested("call", "grandchild", {"w": expr("inputs.v")}), name="child")
    asks = flow(gate("ok", SHIP), nested("call", "child", {"v": VERSION}))
    root = record("failed", SHIP_ONE, call(failed))
    for contents, expected in (
        ((root, passes_on), Failure(outdated("ok"))),
        ((root,), Success(inner)),
        ((record("failed", SHIP_ONE, pending("call")), passes_on), Success(inner)),
    ):
        repository = Repository(asks, middle, *contents)
        assert repository.ask(check_approvals_above, inner, {"w": "2.0"}) == expected


def test_a_gate_in_the_grandchild_of_a_kept_fan_out_counts_against_a_new_item():
    document = flow(nested("call", "child", each="inputs.hosts"))
    run = record("suspended", item(done, "call", "a", child_run=link()), inputs={"hosts": ["a"]})
    below = child("succeeded", call(done, GRANDCHILD)), grandchild("succeeded", SHIP_ONE)
    refusal = refusal_of({"hosts": ["a", "b"]}, document, run, ASKS, *below)
    assert refusal == outdated("call-a > call > ok")


@pytest.mark.parametrize(
    ("beside", "hosts", "refused"),
    [
        (pending("call"), ["a", "b"], None),
        (item(pending, "call", "b"), ["a", "b", "c"], "call-a > ok"),
        (item(pending, "call", "b"), "no list yet", None),
    ],
)
def test_a_fan_out_that_will_expand_again_asks_about_its_new_items(beside, hosts, refused):
    document = flow(nested("call", "child", each="inputs.hosts"))
    run = record("suspended", beside, item(done, "call", "a", child_run=link()))
    refusal = refusal_of({"hosts": hosts}, document, run, ASKS, child("succeeded", SHIP_ONE))
    assert refusal == outdated(refused)


def test_a_prompt_reads_the_step_of_its_own_job_where_two_jobs_use_the_name():
    asks = gate("ok", f"{expr('steps.a.status')} {VERSION}", needs="a")
    document = flow(probe("a"), asks, job("other", probe("a")))
    steps = done("a"), approved("ok", approval_prompt="succeeded 1.0")
    run = record("suspended", *steps, in_job("other", pending("a")))
    assert refusal_of(ONE, document, run) is None


@pytest.mark.parametrize("passed", ["inputs", "run.inputs", "inputs[inputs.which]"])
def test_a_child_may_not_replace_what_it_was_passed_from_any_of_the_inputs(passed):
    parent = record("failed", SHIP_ONE, call(failed, passed={"v": 1}), inputs=ONE)
    document = flow(gate("ok", SHIP), nested("call", "child", {"v": expr(passed)}))
    assert Repository(document, parent).ask(
        check_approvals_above, child("failed", inputs={"v": 1}), {"v": 2}
    ) == Failure(outdated("ok"))


def test_a_child_may_not_go_back_to_a_stored_value_that_its_parent_has_replaced():
    ship_two = approved("ok", approval_prompt="Ship 2.0?")
    parent = record("failed", ship_two, call(failed, passed=TWO), resume_inputs=("version",))
    document = flow(gate("ok", SHIP), nested("call", "child", {"version": VERSION}))
    stale = child("failed", inputs=ONE, resume_inputs=("version",))
    repository = Repository(document, parent)
    assert repository.ask(check_approvals_above, stale, ONE) == Failure(outdated("ok"))
    assert repository.ask(check_approvals_above, stale, TWO) == Success(stale)
