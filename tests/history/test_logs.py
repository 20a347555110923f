"""The log holds each start, end, skip and decision beside the output."""

import pytest

from builders import gate, job, nested, shell, traced
from outcomes import approve, log_of, printed_in_log, refusal_of, resume, run, words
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
