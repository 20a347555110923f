"""The log holds each start, end, skip and decision beside the output."""

import pytest

from builders import gate, job, nested, shell, traced
from outcomes import (
    approve,
    log_of,
    printed_in_log,
    refusal_of,
    reject,
    resume,
    run,
    save_as_swamp,
    words,
)
from project import eventually


def test_our_own_lines_stand_beside_the_output_and_standard_error_is_no_warning(
    project, monkeypatch
):
    monkeypatch.setenv("LOGNAME", "me")
    steps = (shell("a", "echo progress >&2; exit 3", needs="ok"), shell("b", "true", needs="a"))
    project.define(job("main", gate("ok"), *steps))
    run(project)
    approve(project, "ok", reason="fine")
    resume(project)
    assert [line.split(" ", 1)[1] for line in log_of(project).splitlines()] == [
        "[INF] run (started by me)",
        "[INF] main/ok (waits for approval): Go on?",
        "[INF] run (suspended)",
        "[INF] main/ok (approved by me): fine",
        "[INF] run (resumed by me)",
        "[INF] main/a (started)",
        "[INF] main/a (stderr): progress",
        "[ERR] main/a (failed): Command exited with code 3",
        '[INF] main/b (skipped): step "a" failed',
        "[ERR] run (failed)",
    ]


@pytest.fixture
def retried(project):
    project.define(job("inside", shell("deep", "echo below")), name="inner")
    fan = traced("push", 'echo "pushed $me"', each="['a', 'b']", concurrency=1)
    project.define(
        job(
            "main",
            fan,
            shell("push-notes", "echo notes", needs={"push": "always"}),
            nested("call", "inner", needs="push"),
        )
    )
    project.failed_run("push-b")
    resume(project)
    return project


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ({"attempt": 1}, ["pushed push-a", "push-b is sabotaged", "notes"]),
        ({"step": "push-b"}, ["push-b is sabotaged", "pushed push-b"]),
        ({"step": "push", "attempt": 2}, ["pushed push-a", "pushed push-b"]),
        ({"step": "main/push-notes", "tail": 2}, ["notes"]),
        ({"step": "call"}, ["below"]),
        ({"step": "deep"}, ["below"]),
    ],
)
def test_it_is_narrowed_by_attempt_and_step(retried, options, printed):
    assert printed_in_log(retried, **options) == printed


def test_an_attempt_or_a_step_that_the_run_lacks_is_named(retried):
    assert "no attempt 3" in words(refusal_of(retried, "logs", "flow", attempt=3))
    assert 'did you mean "call"' in words(refusal_of(retried, "logs", "flow", step="cal"))


def test_following_prints_each_line_once_and_ends_with_the_run(project):
    project.define(job("main", traced("a", "echo late")))
    project.block("a")
    project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    follower = project.start("swamp", "workflow", "history", "logs", "flow", "--follow")
    eventually(lambda: "main/a (started)" in follower.output.read_text())
    project.repair()
    assert follower.wait(30) == 0
    eventually(lambda: log_of(project).endswith("run (succeeded)"))
    assert follower.output.read_text() == log_of(project) + "\n"


def test_the_library_follows_too(project):
    project.define(job("main", traced("a", "echo late")))
    project.block("a")
    project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    lines = project.library.follow_logs("flow", step="a")
    assert next(lines).unwrap().endswith("main/a (started)")
    project.repair()
    assert [line.unwrap().split(" ", 2)[2] for line in lines] == [
        "main/a: late",
        "main/a (succeeded)",
    ]


def test_a_step_is_not_mixed_up_with_one_whose_name_begins_alike(project):
    names = ("build", "build (arm)", "build: x")
    project.define(
        job("main", *(shell(n, f"echo {i}", model=f"m{i}") for i, n in enumerate(names)))
    )
    run(project)
    lines = project.library.logs("flow", step="build").unwrap()
    assert len(lines) == 3 and lines[1].endswith("main/build: 0")


def test_a_parents_log_has_the_decision_on_its_childs_gate(project):
    project.define(job("main", gate("ok")), name="inner")
    project.define(job("main", nested("call", "inner")))
    run(project)
    reject(project, "ok", name="inner", reason="veto")
    last = project.library.logs("flow", step="ok").unwrap()[-1]
    assert "main/call > ok (rejected by" in last and last.endswith(": veto")


def test_a_failed_step_still_shows_its_child_once_swamp_has_saved_the_run(project):
    project.define(job("main", shell("deep", "echo below; false")), name="inner")
    project.define(job("main", nested("call", "inner")))
    run(project)
    save_as_swamp(project, "flow")
    (call,) = project.library.get_run("flow").unwrap().jobs[0].steps
    assert call.child.id == project.record("inner")["id"]
    assert printed_in_log(project, step="deep") == ["below"]
