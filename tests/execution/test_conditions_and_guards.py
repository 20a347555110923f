"""Whether a job or a step runs, and what its outcome does to the run."""

import pytest

from builders import assertion, expr, job, probe
from outcomes import run

FAILED, SKIPPED = {"type": "failed"}, {"type": "skipped"}
CONDITIONS = {
    "always": ("always", {"good", "bad", "idle"}),
    "succeeded": ("succeeded", {"good"}),
    "failed": ("failed", {"bad"}),
    "completed": ("completed", {"good", "bad"}),
    "skipped": ("skipped", {"idle"}),
    "or": ({"type": "or", "conditions": [FAILED, SKIPPED]}, {"bad", "idle"}),
    "not": ({"type": "not", "condition": FAILED}, {"good", "idle"}),
    "and": (
        {
            "type": "and",
            "conditions": [{"type": "completed"}, {"type": "not", "condition": FAILED}],
        },
        {"good"},
    ),
}
SOURCES = ("good", "bad", "idle")


@pytest.mark.parametrize("level", ["step", "job"])
@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_holds_for_just_its_statuses(project, name, level):
    condition, expected = CONDITIONS[name]
    if level == "step":
        after = [probe(f"after-{s}", needs={s: condition}) for s in SOURCES]
        project.define(job("main", probe("good"), probe("bad"), probe("idle", needs="bad"), *after))
    else:
        after = [job(f"after-{s}", probe(f"after-{s}"), needs={s: condition}) for s in SOURCES]
        idle = job("idle", probe("idle"), needs="bad")
        project.define(job("good", probe("good")), job("bad", probe("bad")), idle, *after)
    project.failed_run("bad")
    assert {source for source in SOURCES if project.calls[f"after-{source}"]} == expected
    assert set(project.statuses().values()) == {"succeeded", "failed", "skipped"}


def test_every_dependency_must_hold(project):
    project.define(job("main", probe("good"), probe("bad"), probe("both", needs=["good", "bad"])))
    project.failed_run("bad")
    assert project.statuses()["both"] == "skipped"


def test_an_allowed_failure_passes_the_job_and_is_failed_to_a_condition(project):
    after = probe("next", needs="try"), probe("handler", needs={"try": "failed"})
    project.define(
        job("one", probe("try", allowFailure=True), *after), job("two", probe("z"), needs="one")
    )
    project.sabotage("try")
    assert run(project) == "succeeded"
    assert project.calls == {"try": 1, "handler": 1, "z": 1}
    assert project.steps()["try"]["allowedFailure"] is True


def test_a_job_whose_steps_were_all_guarded_succeeds(project):
    project.define(job("one", probe("a", guard=expr("true"))), job("two", probe("b"), needs="one"))
    assert run(project) == "succeeded"
    assert project.calls == {"b": 1}


def test_only_false_null_zero_and_empty_text_let_a_guarded_step_run(project):
    falsy, truthy = [False, None, 0, 0.0, ""], [True, 1, -0.5, "false", "0", " ", [], {}]
    items = [{"v": value} for value in falsy + truthy]
    guarded = probe("try-${{ self.item.i }}", each="inputs.items", guard=expr("self.item.v"))
    project.define(job("main", guarded))
    run(project, inputs={"items": [item | {"i": i} for i, item in enumerate(items)]})
    assert list(project.statuses().values()) == ["succeeded"] * 5 + ["skipped"] * 8


def test_a_guard_that_errs_fails_its_step_without_a_call(project):
    project.define(job("main", probe("a", guard=expr("inputs.absent"))))
    assert run(project) == "failed"
    assert "absent" in project.steps()["a"]["error"]
    assert not project.calls


def test_a_guard_and_a_collection_are_not_evaluated_when_the_condition_fails(project):
    broken = {"guard": expr("inputs.absent"), "each": "inputs.absent"}
    project.define(job("main", probe("a"), probe("b", needs={"a": "failed"}, **broken)))
    assert run(project) == "succeeded"
    assert project.statuses()["b"] == "skipped"


@pytest.mark.parametrize(
    ("threshold", "allowed"),
    [(None, set()), ("low", set()), ("medium", {"low"}), ("high", {"low", "medium"})],
)
def test_an_assert_below_the_threshold_is_an_allowed_failure(project, threshold, allowed):
    checks = (assertion(name, "false", severity=name) for name in ("low", "medium", "high"))
    project.define(job("main", *checks))
    assert run(project, fail_on=threshold) == "failed"
    assert set(project.statuses().values()) == {"failed"}
    assert {name for name, s in project.steps().items() if s.get("allowedFailure")} == allowed


def test_an_assert_records_its_verdict_with_the_message_filled_in(project):
    project.define(job("main", assertion("check", "inputs.n > 5", "only ${{ inputs.n }}")))
    run(project, inputs={"n": 3})
    assert project.steps()["check"]["assertResult"] == {
        "passed": False,
        "expr": "inputs.n > 5",
        "message": "only 3",
        "severity": "high",
    }
