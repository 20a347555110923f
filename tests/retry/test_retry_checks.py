"""Each refusal of a failed run. `refused_resume` asserts that nothing is saved or called."""

import pytest

from builders import gate, job, probe
from outcomes import advice, drop_keys, refused_resume, reject, resume, run, words
from project import steps_of
from swamp_core import StepKey, refusals


@pytest.fixture
def run_id(project):
    project.define(job("one", probe("a"), probe("b", needs="a")), job("two", probe("c")))
    return project.failed_run("a")


@pytest.mark.parametrize("status", ["pending", "running", "waiting_approval", "unknown"])
def test_an_unfinished_step_is_named_with_where_to_look(project, run_id, status):
    with project.rewriting(run_id) as record:
        steps_of(record)["b"]["status"] = status
    refusal = refused_resume(project)
    assert isinstance(refusal, refusals.UnfinishedWork)
    assert f'step "b" in job "one" is {status}' in words(refusal)
    assert f"history get {run_id}" in words(refusal)
    assert f"history logs {run_id}" in words(refusal)
    assert "--from" not in words(refusal)


def test_a_later_unfinished_step_is_named_before_an_earlier_unfinished_job(project, run_id):
    with project.rewriting(run_id) as record:
        record["jobs"][0]["status"] = "running"
        steps_of(record)["c"]["status"] = "pending"
    assert 'step "c" in job "two" is pending' in words(refused_resume(project))


def test_an_unfinished_job_is_named_when_all_steps_are_finished(project, run_id):
    with project.rewriting(run_id) as record:
        record["jobs"][1]["status"] = "running"
    assert 'job "two" is running' in words(refused_resume(project))


def test_an_expansion_error_as_swamp_records_it_needs_from(project):
    project.define(job("main", probe("ship", each="['eu']")))
    with project.rewriting(project.failed_run("ship-eu")) as record:
        record["jobs"][0].update(
            status="running", steps=[{"stepName": "ship", "status": "pending"}]
        )
    assert 'step "ship" in job "main" is pending' in words(refused_resume(project))
    assert resume(project, from_step="ship") == "succeeded"


def test_a_failed_job_needs_a_failed_step_of_its_own(project, run_id):
    with project.rewriting(run_id) as record:
        record["jobs"][1]["status"] = "failed"
    assert 'job "two" failed with no failed step' in words(refused_resume(project))


def test_a_run_with_no_failed_step_points_to_history_and_not_to_a_retry(project, run_id):
    with project.rewriting(run_id) as record:
        steps_of(record)["a"]["allowedFailure"] = True
    assert isinstance(refused_resume(project), refusals.NoFailedStep)
    shown = project.cli("history", "get", run_id)
    assert f"history logs {run_id}" in shown.stdout + shown.stderr
    assert "To retry" not in shown.stdout + shown.stderr


def test_a_rejection_with_pending_work_suggests_from(project):
    project.define(job("main", gate("ask"), probe("ship", needs="ask")))
    run(project)
    reject(project, "ask")
    text = words(refused_resume(project))
    assert 'step "ship" in job "main" is pending, and the gate "ask" was rejected' in text
    assert "--from ask" in text


@pytest.mark.parametrize("template", ["ship", "to-${{ self.item }}-now"])
def test_a_record_without_templates_suggests_a_from_that_works(project, template):
    project.define(job("main", probe(template, each="['eu', 'us']")))
    names = ["ship-eu", "ship-us"] if template == "ship" else ["to-eu-now", "to-us-now"]
    drop_keys(project, project.failed_run(names[1]), "forEachTemplate", "itemDigest")
    refusal = refused_resume(project)
    assert (refusal.step, refusal.likely_template) == (StepKey("main", names[1]), template)
    assert "--from" in words(refusal)
    assert resume(project, from_step=template) == "succeeded"
    assert project.calls == dict.fromkeys(names, 2)
    assert list(project.steps()) == names


def test_succeeded_iterations_without_a_template_do_not_hinder_a_retry(project):
    project.define(job("main", probe("ship", each="['eu', 'us']"), probe("tell", needs="ship")))
    drop_keys(project, project.failed_run("tell"), "forEachTemplate", "itemDigest")
    assert resume(project) == "succeeded"
    assert project.calls == {"ship-eu": 1, "ship-us": 1, "tell": 2}


def test_a_step_without_a_template_that_fits_two_fan_outs_is_refused(project):
    fan_outs = probe("ship", each="['eu']"), probe("ship-more", each="['us']")
    project.define(job("main", *fan_outs, probe("tell")))
    drop_keys(project, project.failed_run("tell"), "forEachTemplate")
    assert '"ship-more-us"' in words(refused_resume(project))


@pytest.mark.parametrize("twin", [probe("ship-eu"), probe("ship", each="['eu']")])
def test_a_name_repeated_across_jobs_is_refused_and_the_summary_warns_of_it(project, twin):
    project.define(job("one", probe("ship", each="['eu']"), probe("a")), job("two", twin))
    project.sabotage("a")
    report = project.library.run("flow").unwrap()
    assert "would be refused" in advice(report)
    assert 'is repeated, in jobs "one" and "two"' in words(refused_resume(project))


A, B, C = probe("a"), probe("b", needs="a"), probe("c")


@pytest.mark.parametrize("options", [{}, {"from_step": "a"}])
@pytest.mark.parametrize(
    ("jobs", "change"),
    [
        ([job("one", A, B), job("two", C, probe("d"))], 'step "d" in job "two" was added'),
        ([job("one", A), job("two", C)], 'step "b" in job "one" was removed'),
        ([job("one", A, B), job("two", C), job("new", probe("d"))], 'job "new" was added'),
        ([job("one", A, B)], 'job "two" was removed'),
        ([job("one", A), job("two", probe("b"), C)], 'step "b" moved from job "one" to job "two"'),
        ([job("one", B | {"dependsOn": []}), job("two", A, C)], 'step "a" moved from job "one"'),
    ],
)
def test_a_changed_structure_is_named(project, run_id, jobs, change, options):
    project.define(*jobs)
    text = words(refused_resume(project, **options))
    assert change in text
    assert "Restore the workflow file. Or, to start a new run" in text


def test_a_changed_structure_refuses_a_suspended_run_too(project):
    project.define(job("main", gate("ask")))
    run(project)
    project.library.decide("flow", "ask", approve=True).unwrap()
    project.define(job("main", gate("ask"), probe("new")))
    assert 'step "new" in job "main" was added' in words(refused_resume(project))


def test_the_four_checks_come_before_the_structure(project, run_id):
    with project.rewriting(run_id) as record:
        steps_of(record)["b"]["status"] = "pending"
    project.define(job("one", A, B, probe("d")), job("two", C))
    assert isinstance(refused_resume(project), refusals.UnfinishedWork)


def test_reordering_the_file_is_no_change_of_structure(project, run_id):
    project.define(job("two", C), job("one", B, A))
    assert resume(project) == "succeeded"
    assert project.calls == {"a": 2, "b": 1, "c": 1}


def test_a_definition_that_no_longer_validates_refuses_the_resume(project, run_id):
    project.define(job("one", probe("a", "${{ 1 + }}"), B), job("two", C))
    assert isinstance(refused_resume(project), refusals.InvalidDefinition)
