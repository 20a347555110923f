"""`undoes`, and the advice about handlers that do not say what they undo."""

import pytest

from builders import expr, gate, job, probe
from outcomes import advice, reasons, resume, run


def migration(project, **rollback):
    steps = probe("backup"), probe("add", needs="backup"), probe("fill", needs="add")
    handler = job("on-failure", probe("rollback", **rollback), needs={"migrate": "failed"})
    project.define(job("migrate", *steps), handler, job("aside", probe("other")))


@pytest.mark.parametrize("options", [{}, {"from_step": "fill"}, {"from_step": "other"}])
def test_every_resume_repeats_what_was_rolled_back(project, options):
    migration(project, undoes=["add"])
    project.failed_run("fill")
    assert reasons(project, **options)["add"] == "undone"
    assert resume(project, **options) == "succeeded"
    assert (project.calls["backup"], project.calls["add"]) == (1, 2)


def test_a_rollback_that_failed_counts_and_one_that_was_skipped_does_not(project):
    migration(project, undoes=["add"])
    project.failed_run("fill", "rollback")
    assert "add" in reasons(project)
    project.library.cancel("flow", run_id=project.record()["id"]).unwrap()
    migration(project, undoes=["add"], guard=True)
    project.failed_run("fill")
    assert "add" not in reasons(project)


def test_undoes_may_be_added_after_the_failure(project):
    migration(project)
    project.sabotage("fill")
    said = advice(project.library.run("flow").unwrap())
    assert "on-failure/rollback" in said and "--from" in said
    assert project.library.plan_resume("flow").unwrap().handlers == (("on-failure", "rollback"),)
    migration(project, undoes=["add"])
    assert reasons(project)["add"] == "undone"


def test_a_handler_that_says_that_it_undoes_nothing_is_not_pointed_out(project):
    migration(project, undoes=[])
    project.sabotage("fill")
    assert "rollback" not in advice(project.library.run("flow").unwrap())


def test_no_iteration_of_an_undone_step_is_kept(project):
    push = probe("push", each="['a', 'b']", keepSucceeded=True)
    project.define(job("main", push, probe("back", needs={"push": "failed"}, undoes=["push"])))
    project.failed_run("push-b")
    assert (resume(project, keep_succeeded=True), project.calls["push-a"]) == ("succeeded", 2)


@pytest.mark.parametrize("in_one_command", [True, False])
def test_a_cancelled_run_repeats_what_was_rolled_back_too(project, in_one_command):
    back = probe("back", needs="add", undoes=["add"])
    project.define(job("main", probe("add"), back, gate("ok", needs="back")))
    run(project)
    project.library.cancel("flow").unwrap()
    if not in_one_command:
        project.library.recover("flow").unwrap()
    resume(project, run_id=project.record()["id"], acknowledge_unknown=in_one_command)
    assert project.calls["add"] == 2


LOCKED = {
    "in one job": [job("main", probe("lock"), probe("a", needs="lock"), probe("b", needs="a"))],
    "across jobs": [
        job("take", probe("lock")),
        job("first", probe("a"), needs="take"),
        job("second", probe("b"), needs="first"),
    ],
    "in a forEach": [
        job("take", probe("lock")),
        job("work", probe(expr("self.item"), each="['a', 'b']", keepSucceeded=True), needs="take"),
        job("later", probe("z"), needs="work"),
    ],
}


@pytest.mark.parametrize("shape", LOCKED)
def test_no_work_goes_on_under_a_lock_that_could_not_be_taken_again(project, shape):
    project.define(
        *LOCKED[shape], job("last", probe("unlock", undoes=["lock"]), **{"finally": True})
    )
    project.failed_run("b")
    project.sabotage("lock")
    assert resume(project) == "failed"
    assert project.calls == {"lock": 2, "a": 1, "b": 1, "unlock": 2}
    project.repair()
    assert (resume(project), project.calls["b"]) == ("succeeded", 2)
