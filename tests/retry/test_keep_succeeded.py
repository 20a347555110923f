"""`--keep-succeeded`, for iterations and for child runs."""

import pytest

from builders import expr, gate, job, nested, probe
from outcomes import (
    advice,
    approve,
    drop_keys,
    reasons,
    refused_resume,
    reject,
    resume,
    run,
    values,
    words,
)
from swamp_core import refusals

CHILD = job("main", probe("first"), probe("second", expr("inputs.?n.orValue(0)"), needs="first"))


def keep(project, name="flow", **options):
    return resume(project, name, keep_succeeded=True, **options)


def test_iterations_are_kept_over_several_retries(project):
    project.define(job("main", probe("ship", each="['a', 'b', 'c']"), probe("tell", needs="ship")))
    project.failed_run("ship-b", "ship-c")
    first = project.steps()["ship-a"]
    project.sabotage("ship-c")
    assert keep(project) == "failed"
    project.repair()
    assert reasons(project, keep_succeeded=True) == {"ship-c": "failed", "tell": "dependent"}
    assert keep(project) == "succeeded"
    assert project.calls == {"ship-a": 1, "ship-b": 2, "ship-c": 3, "tell": 1}
    assert project.steps()["ship-a"] == first


@pytest.mark.parametrize(
    ("after", "repeats"),
    [
        ({"us": {"n": 2}, "eu": {"m": 1, "n": 1.0}}, False),
        ({"eu": {"n": 1, "m": 9}, "us": {"n": 2}}, True),
        ({"eu": {"n": "1", "m": 1}, "us": {"n": 2}}, True),
        ({"eu": {"n": True, "m": 1}, "us": {"n": 2}}, True),
    ],
)
def test_an_iteration_repeats_only_if_its_item_differs(project, after, repeats):
    project.define(job("main", probe("ship-${{ self.item.key }}", each="inputs.to")))
    project.failed_run("ship-us", inputs={"to": {"eu": {"n": 1, "m": 1}, "us": {"n": 2}}})
    options = {"keep_succeeded": True, "inputs": {"to": after}}
    assert ("ship-eu" in reasons(project, **options)) == repeats
    assert resume(project, **options) == "succeeded"
    assert project.calls == {"ship-eu": 1 + repeats, "ship-us": 2}


def test_an_iteration_whose_digest_was_dropped_repeats(project):
    project.define(job("main", probe("ship", each="['eu', 'us']")))
    drop_keys(project, project.failed_run("ship-us"), "itemDigest")
    assert keep(project) == "succeeded"
    assert project.calls == {"ship-eu": 2, "ship-us": 2}


def test_an_iteration_that_its_guard_skipped_is_judged_again(project):
    guard = expr("self.item == inputs.skip")
    project.define(job("main", probe("ship", each="['a', 'b', 'c']", guard=guard)))
    project.failed_run("ship-c", inputs={"skip": "a"})
    assert keep(project, inputs={"skip": "b"}) == "succeeded"
    assert project.calls == {"ship-a": 1, "ship-b": 1, "ship-c": 2}
    assert set(project.statuses().values()) == {"succeeded"}


def test_from_keeps_the_succeeded_iterations_of_its_template(project):
    project.define(job("main", probe("ship", each="['eu', 'us']")))
    project.failed_run("ship-us")
    assert keep(project, from_step="ship") == "succeeded"
    assert project.calls == {"ship-eu": 1, "ship-us": 2}


@pytest.mark.parametrize(("changes", "calls"), [(False, 1), (True, 2)])
def test_kept_iterations_wait_behind_a_gate_and_are_compared_after_it(project, changes, calls):
    def define(size):
        items = f"[{{'n': 'eu', 'size': {size}}}, {{'n': 'us'}}]"
        ship = probe("ship-${{ self.item.n }}", each=items)
        project.define(
            job("gated", probe("a"), gate("ask", needs="a")),
            job("early", probe("b")),
            job("late", ship, needs="early"),
        )

    define(1)
    project.failed_run("a", "ship-us")
    assert keep(project) == "suspended"
    define(1 + changes)
    approve(project, "ask")
    assert resume(project) == "succeeded"
    assert (project.calls["ship-eu"], project.calls["ship-us"]) == (calls, 2)


def test_a_grandchild_goes_on_in_place_with_its_own_iterations_kept(project):
    project.define(job("main", probe("prepare"), probe("ship", each="['eu', 'us']")), name="leaf")
    project.define(job("main", probe("middle"), nested("down", "leaf")), name="child")
    project.define(job("main", nested("call", "child")))
    project.sabotage("ship-us")
    assert "--keep-succeeded" in advice(project.library.run("flow").unwrap())
    project.repair()
    preview = project.library.plan_resume("flow", keep_succeeded=True).unwrap()
    assert [each.step for each in preview.children[0].children[0].reset] == ["ship-us"]
    assert keep(project) == "succeeded"
    assert project.calls == {"prepare": 1, "middle": 1, "ship-eu": 1, "ship-us": 2}
    assert [project.record(name)["status"] for name in ("child", "leaf")] == ["succeeded"] * 2


def test_each_failed_iteration_continues_its_own_child(project):
    steps = probe("prepare", each="[inputs.to]"), probe("ship", each="[inputs.to]")
    project.define(job("main", *steps), name="child")
    fan_out = nested("call", "child", {"to": expr("self.item")}, each="['a', 'b', 'c']")
    project.define(job("main", fan_out))
    project.failed_run("ship-b", "prepare-c")
    assert keep(project) == "succeeded"
    assert {name for name, count in project.calls.items() if count > 1} == {"ship-b", "prepare-c"}
    assert [each["status"] for each in project.records("child")] == ["succeeded"] * 3


class TestOneFailedChild:
    @pytest.fixture(autouse=True)
    def run_id(self, project):
        project.define(CHILD, name="child")
        project.define(job("main", nested("call", "child", {"n": expr("inputs.n")})))
        return project.failed_run("second", inputs={"n": 1})

    def test_changed_inputs_start_a_new_child(self, project):
        assert keep(project, inputs={"n": 2}) == "succeeded"
        assert [each["status"] for each in project.records("child")] == ["failed", "succeeded"]
        assert (project.calls["first"], values(project, "child")["second"]) == (2, 2)

    def test_an_override_with_the_same_value_keeps_the_child(self, project):
        assert keep(project, inputs={"n": 1, "unrelated": 2}) == "succeeded"
        assert project.calls == {"first": 1, "second": 2}

    def test_another_target_starts_a_new_child(self, project):
        project.define(job("main", probe("other")), name="other")
        project.define(job("main", nested("call", "other", {"n": expr("inputs.n")})))
        assert keep(project) == "succeeded"
        assert project.calls == {"first": 1, "second": 1, "other": 1}

    def test_a_dropped_link_starts_a_new_child(self, project, run_id):
        drop_keys(project, run_id, "childRun")
        assert keep(project) == "succeeded"
        assert project.calls == {"first": 2, "second": 2}

    def test_a_child_whose_record_is_gone_starts_anew(self, project):
        project.record_path(project.record("child")["id"]).unlink()
        assert keep(project) == "succeeded"
        assert project.calls == {"first": 2, "second": 2}

    def test_a_child_whose_record_is_damaged_refuses_the_resume(self, project):
        path = project.record_path(project.record("child")["id"])
        path.write_text("status: [")
        assert path.name in words(refused_resume(project, keep_succeeded=True))

    def test_a_child_that_fails_the_checks_refuses_the_whole_resume(self, project):
        project.define(CHILD, job("added", probe("third")), name="child")
        refusal = refused_resume(project, keep_succeeded=True)
        assert isinstance(refusal.cause, refusals.StructureChanged)
        assert 'step "call"' in words(refusal)
        assert resume(project) == "succeeded"

    def test_a_child_already_mended_by_itself_is_adopted(self, project):
        assert resume(project, "child") == "succeeded"
        assert keep(project) == "succeeded"
        assert project.calls == {"first": 1, "second": 2}

    def test_the_stored_id_is_followed_and_not_the_latest_run(self, project):
        ours = project.record("child")["id"]
        stranger = project.failed_run("first", name="child")
        assert keep(project) == "succeeded"
        ended = {each["id"]: each["status"] for each in project.records("child")}
        assert ended == {ours: "succeeded", stranger: "failed"}

    def test_the_latest_child_is_the_one_kept_after_a_bare_retry(self, project):
        project.sabotage("second")
        assert resume(project) == "failed"
        project.repair()
        assert keep(project) == "succeeded"
        assert [each["status"] for each in project.records("child")] == ["failed", "succeeded"]


def test_a_child_reset_as_a_dependent_starts_anew(project):
    project.define(CHILD, name="child")
    project.define(job("main", probe("a"), nested("call", "child", needs={"a": "always"})))
    project.failed_run("a", "second")
    assert keep(project) == "succeeded"
    assert project.calls == {"a": 2, "first": 2, "second": 2}


def test_a_continued_child_can_stop_at_a_gate_and_go_on(project):
    steps = probe("first"), probe("second"), gate("ask", needs="second"), probe("z", needs="ask")
    project.define(job("main", *steps), name="child")
    project.define(job("main", nested("call", "child"), probe("last", needs="call")))
    project.failed_run("second")
    assert keep(project) == "suspended"
    approve(project, "ask", "child")
    assert resume(project) == "succeeded"
    assert project.calls == {"first": 1, "second": 2, "z": 1, "last": 1}


def test_a_child_to_continue_waits_behind_a_gate_of_the_parent(project):
    project.define(CHILD, name="child")
    project.define(
        job("gated", probe("a"), gate("ask", needs="a")),
        job("early", probe("b")),
        job("late", nested("call", "child"), needs="early"),
    )
    project.failed_run("a", "second")
    assert keep(project) == "suspended"
    approve(project, "ask")
    assert resume(project) == "succeeded"
    assert project.calls == {"a": 2, "b": 1, "first": 1, "second": 2}


def test_a_rejection_in_a_grandchild_cannot_be_stepped_around(project):
    project.define(job("main", gate("ask"), probe("ship", needs="ask")), name="leaf")
    project.define(job("main", nested("down", "leaf")), name="child")
    project.define(job("main", nested("call", "child")))
    run(project)
    reject(project, "ask", "leaf")
    assert resume(project) == "failed"
    assert 'the gate "ask" was rejected' in words(refused_resume(project, keep_succeeded=True))


def test_the_hint_is_left_out_when_nothing_would_be_kept(project):
    project.define(CHILD, name="child")
    project.define(job("main", probe("ship", each="['eu']"), nested("call", "child")))
    project.sabotage("ship-eu", "first")
    assert "--keep-succeeded" not in advice(project.library.run("flow").unwrap())
