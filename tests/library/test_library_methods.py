import importlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from builders import assertion, expr, gate, job, probe, shell, traced
from outcomes import printed_in_log
from project import eventually
from swamp_core import explain, refusals
from swamp_shell import Repository


def statuses(run):
    return {step.name: step.status for each in run.jobs for step in each.steps}


def test_open_finds_the_repository_above_the_folder_or_in_the_environment(
    project, tmp_path, monkeypatch
):
    project.define(job("main", assertion("a", "true")))
    monkeypatch.chdir(project.root / "workflows")
    run_id = Repository.open().unwrap().run("flow").unwrap().run.id
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SWAMP_REPO_DIR", str(project.root))
    assert Repository.open().unwrap().get_run("flow").unwrap().id == run_id


def test_open_refuses_a_folder_that_is_no_repository(tmp_path):
    refusal = Repository.open(tmp_path).failure()
    assert isinstance(refusal, refusals.BadRepository)
    assert "swamp repo init" in explain(refusal).text()


def test_a_repository_stays_the_same_when_the_program_changes_folder(project, monkeypatch):
    project.define(job("main", shell("where", "pwd -P")))
    monkeypatch.chdir(project.root)
    library = Repository.open(".").unwrap()
    monkeypatch.chdir(project.trace)
    library.run("flow").unwrap()
    assert library.outputs("flow").unwrap()["where"]["stdout"] == str(project.root.resolve())


def test_run_takes_inputs_tags_and_a_threshold(project):
    steps = probe("a", expr("inputs.n + 1")), assertion("minor", "false", severity="low")
    project.define(job("main", *steps))
    report = project.library.run("flow", inputs={"n": 1}, tags={"team": "ops"}, fail_on="high")
    run = report.unwrap().run
    assert (run.status, run.inputs) == ("succeeded", {"n": 1})
    assert project.library.outputs(run.id).unwrap()["a"] == {"value": 2}
    assert project.record()["tags"] == {"team": "ops"}


def test_a_run_that_fails_is_a_success_whose_report_says_why(project):
    project.define(job("main", traced("bad")))
    project.sabotage("bad")
    report = project.library.run("flow").unwrap()
    assert report.run.status == "failed"
    assert [(f.job, f.step, f.error, f.last_lines) for f in report.failures] == [
        ("main", "bad", "Command exited with code 7", ("bad is sabotaged",))
    ]
    assert [advice.line() for advice in report.advice] == [
        f"To retry failed steps:  swamp workflow resume flow --run {report.run.id}"
    ]


@pytest.mark.parametrize("inputs", [{"n": "many"}, {"when": {1, 2}}, {"x": float("nan")}])
def test_run_refuses_inputs_that_do_not_fit_or_cannot_be_stored(project, inputs):
    project.define(job("main", probe("a")), inputs={"n": {"type": "integer"}})
    with project.untouched():
        refusal = project.library.run("flow", inputs=inputs).failure()
    assert isinstance(refusal, refusals.InvalidInputs)


@pytest.mark.parametrize("options", [{"tags": {"build": 7}}, {"fail_on": "severe"}])
def test_an_option_of_the_wrong_type_is_refused_before_it_can_spoil_a_record(project, options):
    project.define(job("main", probe("a")))
    with project.untouched():
        assert isinstance(project.library.run("flow", **options).failure(), refusals.BadRequest)


@pytest.mark.parametrize("name", ["run", "resume", "plan_resume", "cancel", "recover", "history"])
def test_an_unknown_workflow_is_a_refusal_with_a_suggestion(project, name):
    project.define(job("main", probe("a")))
    assert getattr(project.library, name)("flwo").failure() == refusals.UnknownWorkflow(
        "flwo", "flow"
    )


@pytest.mark.parametrize("name", ["get_run", "outputs", "logs"])
def test_an_unknown_run_is_a_refusal(project, name):
    assert getattr(project.library, name)("abc").failure() == refusals.RunNotFound("abc")


def test_resume_does_what_plan_resume_said(project):
    project.define(job("main", probe("a"), probe("b", needs="a"), probe("c", needs="b")))
    run_id = project.failed_run("b")
    with project.untouched():
        plan = project.library.plan_resume("flow").unwrap()
    assert [(s.step, s.reason) for s in plan.reset] == [("b", "failed"), ("c", "dependent")]
    assert [s.step for s in plan.kept] == ["a"]

    run = project.library.resume("flow").unwrap().run
    assert (plan.run_id, run.id, run.status) == (run_id, run_id, "succeeded")
    assert project.calls == {"a": 1, "b": 2, "c": 1}


def test_resume_takes_a_run_a_step_a_job_and_inputs(project):
    project.define(job("one", probe("a", expr("inputs.n"))), job("two", probe("a"), needs="one"))
    first, second = (project.failed_run("a", inputs={"n": 1}) for _ in range(2))
    assert isinstance(project.library.resume("flow").failure(), refusals.AmbiguousRun)

    choice = {"run_id": first, "from_step": "a", "job": "one", "inputs": {"n": 2}}
    assert project.library.plan_resume("flow", **choice).unwrap().reset[0].reason == "selected"
    project.library.resume("flow", **choice).unwrap()
    assert project.library.outputs(first).unwrap()["one/a"] == {"value": 2}
    assert project.library.get_run(second).unwrap().status == "failed"


def test_resume_can_keep_succeeded_iterations(project):
    project.define(job("main", probe("push", each="['eu', 'us']")))
    project.failed_run("push-us")
    plan = project.library.plan_resume("flow", keep_succeeded=True).unwrap()
    assert [step.step for step in plan.kept] == ["push-eu"]
    project.library.resume("flow", keep_succeeded=True).unwrap()
    assert project.calls == {"push-eu": 1, "push-us": 2}


@pytest.mark.parametrize(("approve", "status"), [(True, "suspended"), (False, "failed")])
def test_decide_records_a_decision(project, approve, status):
    project.define(job("main", gate("ok"), probe("after", needs="ok")))
    run_id = project.library.run("flow").unwrap().run.id
    decision = project.library.decide(
        "flow", "ok", approve=approve, run_id=run_id, job="main", reason="because"
    ).unwrap()
    assert (decision.run_id, decision.approved, decision.reason) == (run_id, approve, "because")
    assert project.library.get_run(run_id).unwrap().status == status
    assert project.calls == {}


def test_another_thread_can_cancel_a_run_which_is_then_recovered(project):
    library = project.library
    project.define(job("main", traced("slow")))
    project.block("slow")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(library.run, "flow")
        eventually(lambda: project.calls)
        (cancelled,) = library.cancel("flow", reason="enough").unwrap().cancelled
        run = running.result().unwrap().run
    assert (run.id, run.status) == (cancelled.run_id, "cancelled")

    project.repair()
    assessment = library.recover("flow", assess_only=True).unwrap()
    assert [step.step for step in assessment.unknown_steps] == ["slow"]
    assert isinstance(library.recover("flow").failure(), refusals.UnknownOutcome)
    library.recover("flow", run_id=run.id, acknowledge_unknown=True).unwrap()
    assert statuses(library.resume("flow").unwrap().run) == {"slow": "succeeded"}


@pytest.mark.parametrize("name", ["run", "resume"])
def test_a_timeout_cancels(project, name):
    project.define(job("main", traced("slow")))
    project.failed_run("slow")
    project.block("slow")
    assert getattr(project.library, name)("flow", timeout=0.1).unwrap().run.status == "cancelled"


def test_history_is_newest_first_and_can_be_narrowed(project):
    project.define(job("main", traced("a")))
    project.define(job("main", traced("b")), name="other")
    failed = project.failed_run("a")
    passed, other = (project.library.run(name).unwrap().run.id for name in ("flow", "other"))

    def ids(*workflow, **filters):
        return [run.run_id for run in project.library.history(*workflow, **filters).unwrap()]

    assert ids() == [other, passed, failed]
    assert ids("flow") == [passed, failed]
    assert ids(status="failed") == [failed]
    assert ids(limit=1) == [other]
    assert project.library.get_run("flow").unwrap().id == passed
    assert project.library.get_run(failed[:8]).unwrap().id == failed


def test_logs_hold_every_attempt(project):
    project.define(job("main", traced("a", "echo mended")))
    project.failed_run("a")
    project.library.resume("flow").unwrap()
    lines = project.library.logs("flow").unwrap()
    assert printed_in_log(project) == ["a is sabotaged", "mended"]
    assert project.library.logs("flow", tail=1).unwrap() == lines[-1:]


def test_threads_can_share_a_repository(project):
    project.define(job("main", probe("a", expr("inputs.n"))))

    def output_of_a_run(n):
        run = project.library.run("flow", inputs={"n": n}).unwrap().run
        return project.library.outputs(run.id).unwrap()["a"]["value"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(output_of_a_run, range(8))) == list(range(8))


def test_the_library_prints_nothing(project, capfd):
    project.define(job("main", traced("a", "echo out; echo err >&2")))
    project.failed_run("a")
    project.library.resume("flow").unwrap()
    assert tuple(capfd.readouterr()) == ("", "")


@pytest.mark.parametrize("package", ["swamp_core", "swamp_shell"])
def test_every_public_name_is_there_though_it_is_loaded_late(package):
    module = importlib.import_module(package)
    assert [name for name in module.__all__ if not hasattr(module, name)] == []
