"""Which run a resume, an approval or a rejection means."""

import pytest

from builders import gate, job, probe
from outcomes import approve, refusal_of, refused_resume, resume, run, words
from swamp_core import refusals


@pytest.fixture(autouse=True)
def flow(project):
    project.define(job("main", probe("a"), gate("ask", needs="a")))


def suspended_run(project):
    return project.library.run("flow").unwrap().run.id


def statuses(project):
    return {record["id"]: record["status"] for record in project.records()}


def test_a_workflow_that_never_ran_says_so(project):
    assert "has no runs" in words(refused_resume(project))


def test_with_no_candidate_the_latest_run_and_its_next_action_are_given(project):
    run_id = suspended_run(project)
    text = words(refused_resume(project, from_step="a"))
    assert f"{run_id}, is suspended" in text
    assert f"approve flow ask --run {run_id}" in text


def test_a_failed_and_a_suspended_run_are_listed_newest_first(project):
    failed, suspended = project.failed_run("a"), suspended_run(project)
    refusal = refused_resume(project)
    listed = [(each.run_id, each.status) for each in refusal.newest]
    assert listed == [(suspended, "suspended"), (failed, "failed")]
    assert "--run" in words(refusal)


def test_only_the_newest_twenty_candidates_are_listed(project):
    ids = [project.failed_run("a") for _ in range(23)]
    text = words(refused_resume(project))
    assert [run_id in text for run_id in ids] == [False] * 3 + [True] * 20
    assert "and 3 more" in text


def test_an_explicit_id_resumes_that_run_alone(project):
    older, newer = project.failed_run("a"), project.failed_run("a")
    resume(project, run_id=older)
    assert statuses(project) == {older: "suspended", newer: "failed"}


def test_a_suspended_run_does_not_make_from_ambiguous(project):
    failed, _ = project.failed_run("a"), suspended_run(project)
    assert project.library.resume("flow", from_step="a").unwrap().run.id == failed


def test_from_refuses_a_suspended_run_given_by_id(project):
    refusal = refused_resume(project, run_id=suspended_run(project), from_step="a")
    assert (type(refusal), refusal.status) == (refusals.WrongStatus, "suspended")


def test_a_succeeded_run_is_no_candidate_and_is_refused_by_id(project):
    done = suspended_run(project)
    approve(project, "ask")
    assert resume(project) == "succeeded"
    assert f"{done} is succeeded" in words(refused_resume(project, run_id=done))
    failed = project.failed_run("a")
    assert project.library.resume("flow").unwrap().run.id == failed


@pytest.mark.parametrize("decision", [True, False])
def test_a_decision_ignores_failed_runs(project, decision):
    failed = project.failed_run("a")
    none = refusal_of(project, "decide", "flow", "ask", approve=decision)
    assert isinstance(none, refusals.NoCandidate)
    by_id = refusal_of(project, "decide", "flow", "ask", approve=decision, run_id=failed)
    assert isinstance(by_id, refusals.WrongStatus)
    suspended = suspended_run(project)
    assert project.library.decide("flow", "ask", approve=decision).unwrap().run_id == suspended


def test_the_run_of_another_workflow_is_not_found(project):
    project.define(job("main", probe("a")), name="other")
    other = project.failed_run("a", name="other")
    assert isinstance(refused_resume(project, run_id=other), refusals.RunNotFound)


@pytest.mark.parametrize("run_id", ["", "../x", "*", "no-such-run"])
def test_an_id_that_names_no_run_never_falls_back_to_the_only_candidate(project, run_id):
    project.failed_run("a")
    assert isinstance(refused_resume(project, run_id=run_id), refusals.RunNotFound)


@pytest.mark.parametrize("damage", ["", "status: [", "- a list", "id: x\nstatus: odd\n", "\0\0"])
def test_an_unreadable_record_refuses_any_selection_made_without_an_id(project, damage):
    broken, good = project.failed_run("a"), project.failed_run("a")
    project.record_path(broken).write_text(damage)
    assert f"workflow-run-{broken}.yaml" in words(refused_resume(project))
    assert f"workflow-run-{broken}.yaml" in words(refused_resume(project, run_id=broken))
    assert resume(project, run_id=good) == "suspended"
    decision = refusal_of(project, "decide", "flow", "ask", approve=True)
    assert isinstance(decision, refusals.UnreadableRecord)


def test_an_unreadable_record_of_another_workflow_is_no_obstacle(project):
    project.define(job("main", probe("b")), name="other")
    run(project, "other")
    project.record_paths()[0].write_text("status: [")
    project.failed_run("a")
    assert resume(project) == "suspended"
