"""The order in which work starts, and how much of it runs at once."""

import pytest

from builders import assertion, gate, job, nested, probe, shell
from outcomes import refusal_of, run, words
from swamp_shell import events


def timeline(project):
    """Each start as (step, +1) and each end as (step, -1)."""
    seen = []
    assert run(project, on_event=seen.append) == "succeeded"
    signs = {events.StepStarted: 1, events.StepCompleted: -1}
    return [(event.step_id, signs[type(event)]) for event in seen if type(event) in signs]


def starts(project):
    return [name for name, sign in timeline(project) if sign > 0]


def peak(project):
    signs = [sign for _, sign in timeline(project)]
    return max(sum(signs[: end + 1]) for end in range(len(signs)))


def four(prefix="s"):
    return [probe(f"{prefix}{n}") for n in range(4)]


def test_steps_start_by_level_then_weight_then_name(project):
    steps = probe("c"), probe("later", needs="z", weight=-9), probe("b"), probe("z", weight=-1)
    project.define(job("main", probe("a", weight=5), *steps, concurrency=1))
    assert starts(project) == ["z", "b", "c", "a", "later"]


def test_jobs_start_by_level_then_weight_then_name(project):
    project.define(
        job("later", probe("later"), needs="z", weight=-9),
        job("a", probe("a"), weight=5),
        job("z", probe("z")),
        job("b", probe("b")),
        concurrency=1,
    )
    assert starts(project) == ["b", "z", "a", "later"]


def test_a_level_ends_before_the_next_begins(project):
    project.define(job("main", probe("a"), shell("slow", "true"), probe("next", needs="a")))
    assert timeline(project)[-2:] == [("next", 1), ("next", -1)]


@pytest.mark.parametrize(
    ("jobs", "cap", "expected"),
    [
        ([job("main", *four())], 0, 4),
        ([job("main", *four())], 2, 2),
        ([job("main", *four(), concurrency=3)], 1, 3),
        ([job("main", *four(), concurrency=0)], 2, 2),
        ([job(each["name"], each) for each in four()], 3, 3),
        ([job("one", *four("a")), job("two", *four("b")), job("three", *four("c"))], 2, 4),
        ([job("main", probe("each", each="[1, 2, 3, 4]"))], 0, 4),
        ([job("main", probe("each", each="[1, 2, 3, 4]", concurrency=2))], 0, 2),
        ([job("main", probe("each", each="[1, 2, 3, 4]"), concurrency=3)], 0, 3),
    ],
)
def test_each_cap_is_reached_and_never_passed(project, jobs, cap, expected):
    project.define(*jobs, concurrency=cap)
    assert peak(project) == expected


def test_the_process_cap_holds_across_jobs(project, monkeypatch):
    monkeypatch.setenv("SWAMP_MAX_CONCURRENT_STEPS", "3")
    project.define(job("one", *four("a")), job("two", *four("b")))
    assert peak(project) == 3


def test_the_process_cap_is_64_by_default(project):
    project.define(job("main", probe("each", each=str(list(range(70))))))
    assert peak(project) == 64


def test_workflow_steps_gates_and_asserts_hold_no_slot(project, monkeypatch):
    monkeypatch.setenv("SWAMP_MAX_CONCURRENT_STEPS", "1")
    project.define(job("main", probe("deep")), name="child")
    others = gate("ask"), assertion("check", "true"), nested("call", "child", each="[1, 2]")
    project.define(job("main", *others, probe("z")))
    assert run(project) == "suspended"
    assert project.calls == {"deep": 2, "z": 1}


@pytest.mark.parametrize("setting", ["many", "-1", "1.5"])
def test_a_process_cap_that_is_no_count_is_refused(project, monkeypatch, setting):
    monkeypatch.setenv("SWAMP_MAX_CONCURRENT_STEPS", setting)
    project.define(job("main", probe("a")))
    assert "SWAMP_MAX_CONCURRENT_STEPS" in words(refusal_of(project, "run", "flow"))


def test_steps_that_share_a_model_run_at_the_same_time(project):
    def meet(me, other):
        script = f'touch "$TRACE/{me}"; until [ -e "$TRACE/{other}" ]; do sleep 0.01; done'
        return shell(me, script, {"timeout": 20_000}, model="shared")

    project.define(job("main", meet("a", "b"), meet("b", "a")))
    assert run(project) == "succeeded"
