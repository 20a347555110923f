"""What outlives a reset: a step's count of tries, its idempotency key, and the secrets it met."""

import pytest
from control_scenes import (
    BEGAN,
    CHILD,
    GRANDCHILD,
    ROOT,
    Repository,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    item,
    last,
    pending,
    record,
    skipped,
    wrote,
)

from builders import expr, model_task, nested, probe, step
from swamp_core.control.earlier_secrets import learn_earlier_secrets
from swamp_core.definition.model import Model
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.run.record import Past

RENEWED = Past(key_changes=1)


def pasts(*contents, **options):
    return Repository(*contents).resume(**options).unwrap().launch.run.past


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"b": Past(5, 2), "c": Past(1, 1)}),
        ({"from_step": "a"}, {"a": Past(1, 1), "b": Past(5, 2), "c": Past(1, 1)}),
    ],
)
def test_tries_add_up_and_a_key_changes_only_where_a_success_is_meant_anew(options, expected):
    document = flow(probe("a"), probe("b", needs="a"), probe("c", needs={"b": "always"}))
    run = record(
        "failed", done("a"), failed("b", tries=3), done("c"), past={"main": {"b": Past(2, 2)}}
    )
    assert pasts(document, run, **options) == {"main": expected}


def test_an_iteration_that_repeats_only_because_another_failed_keeps_its_key():
    run = record("failed", item(done, "a", 1), item(failed, "a", 2))
    assert pasts(flow(probe("a", each="[1, 2]")), run) == {"main": {"a-1": Past(1), "a-2": Past(1)}}


def test_an_undone_step_gets_a_new_key_if_it_was_ever_tried():
    document = flow(probe("a", each="[1, 2, 3]"), probe("undo", undoes=["a"]))
    steps = item(failed, "a", 1), item(skipped, "a", 2), item(skipped, "a", 3), done("undo")
    run = record("failed", *steps, past={"main": {"a-2": Past(2, 4)}})
    assert pasts(document, run) == {"main": {"a-1": Past(1, 1), "a-2": Past(2, 5)}}


CALLS, CALL_FAILED = flow(nested("call", "child")), record("failed", call(failed))
AB = flow(probe("a"), probe("b"), name="child")


@pytest.mark.parametrize(
    ("options", "below"),
    [
        ({}, {"main": {"b": Past(key_changes=2)}}),
        ({"from_step": "call"}, {"main": {"a": RENEWED, "b": Past(key_changes=2)}}),
    ],
)
def test_a_new_child_starts_with_the_keys_of_the_old_one_and_none_of_its_tries(options, below):
    inner = child("failed", done("a"), failed("b"), past={"main": {"b": Past(3, 2)}})
    found = pasts(CALLS, CALL_FAILED, AB, inner, **options)
    assert found == {"main": {"call": Past(1, below=below)}}


def test_a_new_child_keeps_the_keys_of_iterations_that_the_old_one_no_longer_has():
    inner = child("failed", failed("b"), past={"main": {"a-1": Past(3, 1)}})
    assert pasts(CALLS, CALL_FAILED, inner)["main"]["call"].below == {"main": {"a-1": RENEWED}}


def test_keys_are_renewed_at_any_depth():
    below = child("failed", call(failed, GRANDCHILD)), grandchild("failed", done("a"))
    found = pasts(CALLS, CALL_FAILED, *below, from_step="call")["main"]["call"].below
    assert found == {"main": {"call": Past(below={"main": {"a": RENEWED}})}}


ROLLS_BACK = flow(
    *(probe("lock"), probe("kept", needs="lock"), probe("a"), probe("added", needs="a")),
    *(probe("used", needs={"a": "always"}), probe("broke", needs={"a": "always"})),
    probe("undo", undoes=["a"]),
    last(probe("unlock", undoes=["lock"])),
    name="child",
)
ROLLED_BACK = child(
    *("failed", done("lock"), done("kept"), failed("a"), done("used"), failed("broke")),
    *(done("undo"), in_job("last", done("unlock"))),
)


def test_what_a_childs_own_handlers_undid_gets_new_keys_in_the_next_child():
    assert pasts(CALLS, CALL_FAILED, ROLLS_BACK, ROLLED_BACK)["main"]["call"].below == {
        "main": dict.fromkeys(("lock", "a", "used"), RENEWED),
        "last": {"unlock": RENEWED},
    }


def test_every_step_that_was_tried_in_an_undone_child_gets_a_new_key():
    document = flow(nested("call", "child"), probe("undo", undoes=["call"]))
    run = record("failed", call(failed), done("undo"))
    below = pasts(document, run, ROLLS_BACK, ROLLED_BACK)["main"]["call"].below
    assert below["main"] == dict.fromkeys(("lock", "kept", "a", "used", "broke", "undo"), RENEWED)


def secret(name):
    return expr(f"vault.get('v', '{name}')")


def learnt(document, run, *contents, before=None):
    repository = Repository(*contents)
    repository.ask(learn_earlier_secrets, Launch(defined(document), run, Inputs({}), before))
    return {text.removeprefix("v/") for _, text in repository.secrets}


@pytest.mark.parametrize(
    ("method", "names"),
    [
        ("execute", {"own", "global", "execute"}),
        (expr("inputs.m"), {"own", "global", "execute", "other"}),
    ],
)
def test_a_resume_masks_what_any_step_or_its_model_reads_from_a_vault(method, names):
    methods = {name: {"arguments": {"value": secret(name)}} for name in ("execute", "other")}
    model = Model("t", "id", "db", global_arguments={"g": secret("global")}, methods=methods)
    task = model_task("db", methodName=method, inputs={"value": secret("own")})
    assert learnt(flow(step("a", task)), record("failed"), model) == names


def test_a_resume_masks_the_sensitive_fields_that_were_written_before_its_reset():
    before = record("failed", done("a", output=wrote("login", 1, {"pin": secret("t-id-x-pin-1")})))
    assert learnt(AB, record("failed", pending("a")), before=before) == {"t-id-x-pin-1"}


def test_a_resume_masks_what_its_children_read_and_never_follows_a_link_upwards():
    run, reads = CALL_FAILED, flow(probe("a", secret("inner")), name="child")
    inner = child("failed", call(failed, GRANDCHILD), call(failed, CHILD), call(failed, ROOT))
    assert learnt(CALLS, run, run, reads, inner, grandchild("failed")) == {"inner"}


def test_a_child_that_goes_on_in_place_leaves_no_keys_for_another():
    inner = child("failed", done("a"), failed("b"), past={"main": {"b": Past(3, 2)}})
    found = pasts(CALLS, CALL_FAILED, AB, inner, keep_succeeded=True)
    assert found == {"main": {"call": Past(tries=1)}}


def test_a_step_of_the_child_that_a_crash_cut_short_counts_as_undone():
    document = flow(probe("a"), probe("undo", undoes=["a"]), name="child")
    past = {"main": {"a": Past(tries=1, cut_short_at=BEGAN)}}
    inner = child("failed", skipped("a"), done("undo"), past=past)
    assert pasts(CALLS, CALL_FAILED, document, inner)["main"]["call"].below == {
        "main": {"a": RENEWED}
    }
