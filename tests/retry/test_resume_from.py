"""`--from` and `--job`."""

import pytest

from builders import job, probe
from outcomes import reasons, refused_resume, resume, words
from project import steps_of
from swamp_core import StepKey, refusals


@pytest.fixture
def twins(project):
    project.define(
        job("east", probe("ship"), probe("tell-east", needs="ship")),
        job("west", probe("ship"), probe("tell-west", needs="ship")),
    )
    project.failed_run("ship")


def test_a_name_that_two_jobs_use_asks_for_the_job(project, twins):
    text = words(refused_resume(project, from_step="ship"))
    assert 'jobs "east" and "west"' in text
    assert "--job" in text


def test_the_job_confines_the_reset_to_its_own_step(project, twins):
    assert resume(project, from_step="ship", job="west") == "failed"
    assert [each["status"] for each in project.record()["jobs"]] == ["failed", "succeeded"]
    assert project.calls == {"ship": 3, "tell-west": 1}
    assert resume(project, from_step="ship", job="east") == "succeeded"
    assert project.calls == {"ship": 4, "tell-west": 1, "tell-east": 1}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"from_step": "shpi"}, 'Did you mean "ship"?'),
        ({"from_step": "tell-east", "job": "west"}, 'has no step "tell-east"'),
        ({"from_step": "ship", "job": "nowhere"}, '"nowhere"'),
        ({"from_step": ""}, 'has no step ""'),
        ({"job": "west"}, "needs --from"),
    ],
)
def test_a_choice_that_names_no_step_is_refused(project, twins, options, expected):
    assert expected in words(refused_resume(project, **options))


def test_the_name_of_an_iteration_points_to_its_template(project):
    project.define(job("main", probe("ship", each="['eu', 'us']")))
    project.failed_run("ship-us")
    assert "--from ship" in words(refused_resume(project, from_step="ship-us"))


def test_from_a_succeeded_step_repeats_it_and_all_after_it(project):
    project.define(job("main", probe("a"), probe("b", needs="a"), probe("c", needs="b")))
    project.failed_run("c")
    assert resume(project, from_step="b") == "succeeded"
    assert project.calls == {"a": 1, "b": 2, "c": 2}


def test_from_a_step_behind_a_failure_skips_it_again(project):
    project.define(
        job("one", probe("a"), probe("b", needs="a")), job("two", probe("c"), needs="one")
    )
    project.failed_run("a")
    for name in ("b", "c"):
        assert resume(project, from_step=name) == "failed"
        assert project.statuses() == {"a": "failed", "b": "skipped", "c": "skipped"}
    assert project.calls == {"a": 1}


def test_a_job_that_depends_on_one_still_failed_stays_skipped(project):
    project.define(job("one", probe("a"), probe("b")), job("two", probe("c"), needs="one"))
    project.failed_run("a", "b")
    assert resume(project, from_step="a") == "failed"
    assert project.statuses() == {"a": "succeeded", "b": "failed", "c": "skipped"}
    assert resume(project) == "succeeded"
    assert project.calls == {"a": 2, "b": 2, "c": 1}


def test_from_also_runs_steps_left_pending(project):
    project.define(job("one", probe("a")), job("two", probe("b"), probe("c")))
    with project.rewriting(project.failed_run("a")) as record:
        record["jobs"][1]["status"] = "running"
        record["jobs"][1]["steps"][1] = {"stepName": "c", "status": "pending"}
    assert reasons(project, from_step="a") == {"a": "selected", "c": "pending"}
    assert resume(project, from_step="a") == "succeeded"
    assert project.calls == {"a": 2, "b": 1, "c": 2}


@pytest.mark.parametrize("status", ["running", "unknown"])
def test_a_step_in_doubt_must_lie_inside_the_reset_set(project, status):
    project.define(job("main", probe("a"), probe("b"), probe("c", needs="b")))
    with project.rewriting(project.failed_run("a")) as record:
        steps_of(record)["c"]["status"] = status
    refusal = refused_resume(project, from_step="a")
    assert (type(refusal), refusal.step) == (refusals.OutsideResetSet, StepKey("main", "c"))
    assert resume(project, from_step="b") == "failed"
    assert project.statuses() == {"a": "failed", "b": "succeeded", "c": "succeeded"}
