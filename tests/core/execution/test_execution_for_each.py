"""forEach: its iterations' names, what a later attempt makes of them, and `failFast`."""

import pytest
from execution_bench import (
    BEFORE,
    LONG_AGO,
    NOW,
    Attempt,
    Site,
    failed_now,
    flow,
    key,
    ran,
    returned,
    stored,
    template,
)
from msgspec.structs import replace

from builders import expr, job, probe, workflow
from swamp_core import limits
from swamp_core.execution.fan_out import fresh_iterations, items_of
from swamp_core.execution.signals import Acquire, Begin, Granted, Raised, Waited
from swamp_core.expression.secrecy import Secrecy
from swamp_core.run.changes import Expanded, StepChanged
from swamp_core.run.record import Past, StepRun
from swamp_core.values import digest

XY, XYZ = '["x", "y"]', '["x", "y", "z"]'
TOO_MANY = "forEach would take the run past the limit of 100,000 steps"
FAILS_FAST = probe("a", each=XYZ, concurrency=1, failFast=True)
NEVER_STARTED = 'skipped: "a-x" failed, and failFast starts no more'


def iteration(suffix, status="pending", item=None, **fields):
    own = {"for_each_template": "a", "item_digest": digest(item or suffix, salt="run-1")}
    return StepRun(f"a-{suffix}", status, **own | fields)


def items(collection, name="a", secrecy=None):
    step = template(probe(name, each="inputs.all"))
    return Site(secrets=["hunter2"]).evaluate(
        lambda scope: items_of(step, scope, "run-1"), secrecy, inputs={"all": collection}
    )


@pytest.mark.parametrize(
    ("name", "collection", "named"),
    [
        ("a", ["x", 2.0, True], {"a-x": "x", "a-2": 2.0, "a-true": True}),
        ("a", [{"n": 1}, [2]], {"a-0": {"n": 1}, "a-1": [2]}),
        ("a", {"k": 1}, {"a-k": {"key": "k", "value": 1}}),
        (f"to-{expr('self.item.n')}", [{"n": 7}, {"n": 3}], {"to-7": {"n": 7}, "to-3": {"n": 3}}),
        ("a", ["hunter2"], {"a-hunter2": "hunter2"}),
    ],
)
def test_iterations_are_named_after_their_items_in_order(name, collection, named):
    assert [(k, item.value) for k, item in items(collection, name).items()] == list(named.items())


def test_an_item_that_is_secret_is_named_by_its_index():
    assert list(items(["x", "hunter2"], secrecy=Secrecy.of_inputs([("all",)], []))) == [
        "a-x",
        "a-1",
    ]


@pytest.mark.parametrize(
    ("name", "collection", "error"),
    [
        ("a", "x", "forEach needs a list or a map, and got text"),
        ("a", ["x", "y", "y"], 'forEach gives the name "a-y" to more than one iteration'),
        (expr("self.item"), ["x", ""], "forEach gives an iteration an empty name"),
        (expr("self.item"), ["hunter2"], "${{ self.item }} would put a secret into a name"),
    ],
)
def test_a_collection_that_gives_no_sound_names_is_an_error(name, collection, error):
    assert items(collection, name, Secrecy.of_inputs([("all",)], [])) == error


def test_a_step_with_no_for_each_has_no_items():
    assert Site().evaluate(lambda scope: items_of(template(probe("a")), scope, "")) == {}


def test_a_collection_may_be_as_long_as_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_RUN", 2)
    assert (list(items([1, 2])), items([1, 2, 3])) == (["a-1", "a-2"], TOO_MANY)


@pytest.mark.parametrize(("limit", "first"), [(3, "a -> a-x a-y"), (2, f"a failed: {TOO_MANY}")])
def test_the_runs_other_steps_count_towards_the_limit(monkeypatch, limit, first):
    monkeypatch.setattr(limits, "STEPS_PER_RUN", limit)
    assert Attempt(flow(probe("a", each=XY), probe("b"))).play()[0] == first


@pytest.mark.parametrize(
    ("carried", "fresh"),
    [
        ([], [iteration("x")]),
        ([iteration("x", "succeeded")], [iteration("x", "succeeded")]),
        ([iteration("x", "succeeded", item="other")], [iteration("x")]),
        ([iteration("x", item="other", tries=2)], [iteration("x", tries=2)]),
        ([iteration("gone")], [iteration("x"), iteration("gone")]),
        ([iteration("gone", "succeeded")], [iteration("x")]),
        ([iteration("moved", item="x")], [iteration("x")]),
    ],
)
def test_an_expansion_keeps_a_success_of_the_same_item_and_work_that_is_owed(carried, fresh):
    assert fresh_iterations(template(probe("a", each=XY)), items(["x"]), carried) == tuple(fresh)


def test_a_for_each_expands_when_it_is_reached_and_each_iteration_gets_its_item():
    attempt = Attempt(flow(probe("a", expr("self.item"), each=XY)), stored(StepRun("a", "pending")))
    assert attempt.tell(Begin()) == [
        Expanded("main", ("a",), (iteration("x"), iteration("y"))),
        Acquire(key("a-x"), "methods"),
        Acquire(key("a-y"), "methods"),
    ]
    call = attempt.tell(Granted(key("a-y")))[-1].callee
    assert (call.arguments, call.iteration) == ({"value": "y"}, "y")


@pytest.mark.parametrize(
    ("of_job", "of_step", "story"),
    [
        (0, 0, ran("a-x", "a-y", "b")),
        (1, 0, [*ran("a-x"), *ran("a-y"), *ran("b")]),
        (0, 1, [*ran("a-x", "b"), *ran("a-y")]),
        (1, 2, [*ran("a-x", "a-y"), *ran("b")]),
    ],
)
def test_iterations_count_against_their_own_cap_or_else_the_jobs(of_job, of_step, story):
    steps = probe("a", each=XY, concurrency=of_step), probe("b")
    assert Attempt(flow(*steps, concurrency=of_job)).play() == ["a -> a-x a-y", *story]


def test_a_collection_may_come_from_a_step_of_the_same_job():
    steps = probe("b"), probe("a", each="[steps.b.status]", needs="b")
    document = workflow(job("main", *steps), job("y", probe("b"), needs="main"))
    assert Attempt(document).play()[2] == "a -> a-succeeded"


def test_an_empty_collection_gives_one_skipped_step():
    assert Attempt(flow(probe("a", each="[]"), probe("b", needs="a"))).play() == [
        *("a -> a", "a skipped: its collection is empty"),
        'b skipped: step "a" was skipped',
    ]


def test_to_a_dependent_a_for_each_has_failed_if_any_iteration_has():
    story = Attempt(flow(probe("a", each=XY), probe("b", needs="a"))).play("a-y")
    assert story[-1] == 'b skipped: step "a" failed'


@pytest.mark.parametrize("allowed", [None, True])
def test_an_expansion_error_gives_one_failed_step(allowed):
    attempt = Attempt(flow(probe("a", each="7", allowFailure=allowed)))
    attempt.play()
    error = "forEach needs a list or a map, and got a number"
    assert attempt.step("a") == failed_now("a", error, allowed_failure=allowed)


@pytest.mark.parametrize(
    ("other", "name"),
    [
        (probe("a-x"), "a-x"),
        (probe("a-x", each="[1]", weight=-1), "a-x"),
        (probe("a-y", each="[1]", weight=-1), "a-y-1"),
    ],
)
def test_an_iteration_cannot_take_the_name_of_another_step(other, name):
    attempt = Attempt(flow(probe("a", each='["x", "y-1"]'), other))
    attempt.play()
    assert attempt.step("a").error == f'forEach gives the name "{name}", which another step has'


def test_a_reset_for_each_runs_all_but_the_iterations_that_were_kept_beside_it():
    left = stored(StepRun("a", "pending"), iteration("x", "succeeded"))
    assert Attempt(flow(probe("a", each=XY)), left).play() == ["a a-x -> a-x a-y", *ran("a-y")]


def test_a_pending_iteration_whose_item_is_gone_fails_and_says_what_to_do():
    assert Attempt(flow(probe("a", each=XY)), stored(iteration("z"), iteration("x"))).play() == [
        "a-z failed: Its item is no longer in the collection, so it cannot run. "
        "Restore the item, or drop it by resuming with --from a",
        *ran("a-x"),
    ]


@pytest.mark.parametrize("each", ['["y"]', "7", '{"x": 1}'])
def test_an_iteration_that_is_on_a_worker_goes_on_whatever_became_of_its_item(each):
    attempt = Attempt(flow(probe("a", each=each)), stored(iteration("x", delivery="earlier")))
    assert attempt.play() == ran("a-x")


def test_an_iteration_takes_a_mended_item():
    attempt = Attempt(flow(probe("a", each="[[2]]")), stored(iteration("0", item=[1])))
    assert attempt.tell(Begin()) == [
        StepChanged("main", iteration("0", item=[2])),
        Acquire(key("a-0"), "methods"),
    ]


def test_an_iteration_does_not_take_the_item_of_another():
    left = stored(iteration("0", "succeeded", item=[1]), iteration("1", item=[2]))
    assert Attempt(flow(probe("a", each="[[2], [1]]")), left).play() == [
        "a-1 failed: The collection has shifted: "
        "this name now stands for the item of another iteration"
    ]


def test_iterations_that_swamp_stored_are_given_their_template_together():
    done, to_do = iteration("x", "succeeded"), iteration("y")
    left = stored(*(replace(each, for_each_template=None) for each in (done, to_do)))
    assert Attempt(flow(probe("a", each=XY)), left).tell(Begin()) == [
        Expanded("main", ("a-x", "a-y"), (done, to_do)),
        Acquire(key("a-y"), "methods"),
    ]


def test_fail_fast_starts_no_more_iterations_and_names_the_first_failure():
    attempt = Attempt(flow(FAILS_FAST | {"concurrency": 2}))
    assert attempt.play("a-x", "a-y")[3:] == [
        *("a-x failed: boom", "a-y failed: boom"),
        f"a-z {NEVER_STARTED}",
    ]
    assert attempt.step("a-z") == iteration("z", "skipped", completed_at=NOW, skipped_after="a-x")


def test_without_fail_fast_every_iteration_runs():
    story = Attempt(flow(probe("a", each=XY, concurrency=1))).play("a-x")
    assert story[2:] == ["a-x failed: boom", *ran("a-y")]


def test_fail_fast_heeds_neither_a_success_nor_a_try_that_is_not_the_last():
    attempt = Attempt(flow(FAILS_FAST | {"retry": {"tries": 2}}))
    attempt.start("a-x")
    attempt.tell(Raised(key("a-x"), "boom"), Waited(key("a-x")), Granted(key("a-x")))
    attempt.tell(returned("a-x"), Granted(key("a-y")))
    assert attempt.step("a-y").status == "running"


@pytest.mark.parametrize(
    ("status", "ended_at", "cut_short_at", "story"),
    [
        ("failed", BEFORE, None, [f"a-y {NEVER_STARTED}"]),
        ("failed", BEFORE, LONG_AGO, [f"a-y {NEVER_STARTED}"]),
        ("failed", BEFORE, BEFORE, ran("a-y")),
        ("failed", LONG_AGO, None, ran("a-y")),
        ("failed", None, None, ran("a-y")),
        ("succeeded", BEFORE, None, ran("a-y")),
    ],
)
def test_fail_fast_holds_across_a_crash_for_what_had_not_started_in_this_run_of_the_job(
    status, ended_at, cut_short_at, story
):
    left = stored(iteration("x", status, completed_at=ended_at), iteration("y"))
    past = {"main": {"a-y": Past(cut_short_at=cut_short_at)}}
    assert Attempt(flow(FAILS_FAST), left, past=past).play() == story
