"""`exclusive: true`"""

import signal

import pytest
from mishaps import crashed_run, seen, start_blocked

from builders import gate, job, nested, traced
from outcomes import errors, refusal_of, refused_resume, resume, run, words
from project import eventually

ALONE = 'mkdir "$TRACE/inside" && sleep 0.05 && rmdir "$TRACE/inside"'


@pytest.mark.parametrize("status", ["running", "suspended", "interrupted"])
def test_a_run_and_the_resume_of_another_are_refused_by_name(project, status):
    project.define(job("main", traced("a"), gate("ok", needs="a")), exclusive=True)
    failed = project.failed_run("a")
    if status == "running":
        start_blocked(project, "a")
        eventually(lambda: '"process"' in next(project.root.rglob("*.journal")).read_text())
        eventually(lambda: "a (started)" in "".join(project.library.logs("flow").unwrap()))
    else:
        run(project) if status == "suspended" else crashed_run(project, "a")
    other = project.records()[-1]["id"]
    for refusal in (refusal_of(project, "run", "flow"), refused_resume(project, run_id=failed)):
        assert f"{other} is {status}" in words(refusal)
    project.library.cancel("flow").unwrap()
    project.repair()
    assert resume(project) == "suspended"


def test_of_runs_that_start_together_one_is_admitted(project):
    project.define(job("main", traced("a")), exclusive=True)
    project.block("a")
    rivals = [project.start("swamp", "workflow", "run", "flow") for _ in range(5)]
    eventually(lambda: project.calls and [each.poll() for each in rivals].count(1) == 4)
    assert (len(project.records()), project.calls) == (1, {"a": 1})


def test_children_take_turns(project):
    project.define(job("main", traced("a", ALONE)), name="inner", exclusive=True)
    project.define(job("main", nested("call", "inner", each="[1, 2, 3, 4]")))
    assert (run(project), project.calls) == ("succeeded", {"a": 4})


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_child_waits_for_a_running_one_and_is_not_unknown_meanwhile(project, is_stopped):
    project.define(job("main", traced("a")), name="inner", exclusive=True)
    project.define(job("main", nested("call", "inner")))
    start_blocked(project, "a", words=("run", "inner"))
    parent = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: "call started" in parent.output.read_text())
    parent.send_signal(signal.SIGINT) if is_stopped else project.repair()
    parent.wait(30)
    assert seen(project)[1] == {"call": "pending" if is_stopped else "succeeded"}


def test_a_child_does_not_wait_for_a_run_that_needs_a_person(project):
    project.define(job("main", gate("ok")), name="inner", exclusive=True)
    project.define(job("main", nested("call", "inner")))
    run(project, "inner")
    assert run(project) == "failed" and project.record("inner")["id"] in errors(project)["call"]


def test_a_cancelled_run_is_not_recovered_beside_one_that_waits(project):
    project.define(job("main", gate("ok")), exclusive=True)
    run(project)
    project.library.cancel("flow").unwrap()
    run(project)
    assert "is exclusive" in words(refusal_of(project, "recover", "flow"))
