"""What a retry of a parent owes to the child runs that it replaces or continues."""

import pytest

from builders import expr, gate, job, nested, probe, shell, traced
from outcomes import (
    advice,
    approve,
    files_holding,
    refused_resume,
    reject,
    resume,
    run,
    values,
    words,
)
from project import eventually


@pytest.fixture
def family(project):
    project.define(job("main", traced("one"), traced("two", needs="one")), name="inner")
    project.define(job("main", nested("call", "inner")))


def test_the_dry_run_names_the_child_steps_whose_effects_repeat(project, family):
    project.failed_run("two")
    assert "new child run; these had succeeded, so their effects repeat: one" in (
        project.cli("resume", "flow", "--dry-run").stdout
    )
    replaced = project.json("resume", "flow", "--dry-run")["replacedChildren"]
    assert replaced == [{"job": "main", "step": "call", "repeats": ["one"]}]
    kept = project.json("resume", "flow", "--dry-run", "--keep-succeeded")
    assert "replacedChildren" not in kept
    assert [step["step"] for step in kept["children"][0]["reset"]] == ["two"]


def test_no_new_child_starts_beside_one_that_crashed(project, family):
    project.failed_run("two")
    project.block("two")
    owner = project.start("swamp", "workflow", "resume", "inner")
    eventually(lambda: project.calls["two"] == 2)
    owner.kill()
    owner.wait()
    recover = f"swamp workflow recover inner --run {project.record('inner')['id']}"
    assert recover in words(refused_resume(project))
    for name in ("flow", "inner"):
        assert recover in project.cli("history", "get", name).stdout


def test_a_replaced_child_is_not_offered_for_a_retry(project, family):
    project.failed_run("two")
    old = project.record("inner")["id"]
    assert resume(project) == "succeeded"
    shown = project.cli("history", "get", old).stdout
    assert "which has succeeded" in shown
    assert "resume" not in shown
    planned = project.cli("resume", "inner", "--run", old, "--dry-run").stdout
    assert "will not use this one's outcome" in planned


def test_a_rejection_at_any_depth_is_never_an_allowed_failure(project):
    project.define(job("main", gate("ask"), probe("send", needs="ask")), name="leaf")
    project.define(job("main", probe("prepare"), nested("down", "leaf")), name="inner")
    call = nested("call", "inner", allowFailure=True)
    project.define(job("review", call), job("release", probe("ship"), needs="review"))
    run(project)
    reject(project, "ask", name="leaf")
    report = project.library.resume("flow").unwrap()
    assert (report.run.status, project.calls) == ("failed", {"prepare": 1})
    assert "--keep-succeeded" not in advice(report)


def test_a_child_is_kept_when_given_the_input_that_it_last_went_on_with(project):
    use = probe("use", expr("inputs.key"), needs="ask")
    project.define(job("main", probe("one"), gate("ask", needs="one"), use), name="inner")
    project.define(job("main", nested("call", "inner", {"key": expr("inputs.key")})))
    run(project, inputs={"key": "old"})
    approve(project, "ask", name="inner")
    project.sabotage("use")
    assert resume(project, inputs={"key": "new"}) == "failed"
    project.repair()
    assert resume(project, inputs={"key": "new"}, keep_succeeded=True) == "succeeded"
    assert (project.calls, values(project, "inner")["use"]) == ({"one": 1, "use": 2}, "new")


@pytest.mark.parametrize("keep_succeeded", [False, True])
def test_a_failed_step_of_a_child_that_is_then_skipped_is_named(project, keep_succeeded):
    def define_inner(**keys):
        project.define(job("main", probe("two", **keys)), name="inner")

    define_inner()
    project.define(job("main", nested("call", "inner")))
    project.failed_run("two")
    define_inner(guard=True)
    (note,) = project.library.resume("flow", keep_succeeded=keep_succeeded).unwrap().notes
    assert '"call > two"' in note


def test_a_value_from_the_environment_reaches_a_child_and_not_the_disk(project, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    use = shell("use", f'printf %s "{expr("inputs.key")}" > "$TRACE/seen"', needs="ask")
    project.define(job("main", gate("ask"), use), name="inner")
    project.define(job("main", nested("call", "inner", {"key": expr("env.KEY")})))
    run(project)
    approve(project, "ask", name="inner")
    assert resume(project) == "succeeded"
    assert (project.trace / "seen").read_text() == "hunter2"
    assert files_holding(project, "hunter2") == []
