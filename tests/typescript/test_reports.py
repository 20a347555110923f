"""Which reports run, what they are told, and where their results go."""

import pytest

from builders import expr, job, probe, shell
from modules import calling, define_model, install, install_report, needs_deno, of_model
from outcomes import files_holding, resume, run

pytestmark = needs_deno
SAY = "return { markdown: 'done', json: {} }"


def test_a_method_report_follows_every_call_and_a_model_report_only_a_success(project):
    facts = "const { scope, methodName, executionStatus, errorMessage, methodArgs } = ctx;"
    told = "{ scope, methodName, executionStatus, errorMessage, methodArgs, handles: ctx.dataHandles.length }"
    for scope in ("method", "model"):
        install_report(
            project, f"@t/{scope}", scope, f"{facts} return {{ markdown: 'x', json: {told} }}"
        )
    install(
        project,
        "if (args.n) throw 'no'; return 1",
        arguments="z.object({ n: z.number() })",
        reports="['@t/method', '@t/model']",
    )
    project.define(
        job("main", calling("a", {"n": expr("self.item")}, each="[0, 1]", concurrency=1))
    )
    reports = project.json("run", "flow", status=1)["reports"]
    passed = {
        "methodName": "go",
        "executionStatus": "succeeded",
        "methodArgs": {"n": 0},
        "handles": 1,
    }
    failed = {
        "executionStatus": "failed",
        "errorMessage": "no",
        "methodArgs": {"n": 1},
        "handles": 0,
    }
    assert [each["json"] for each in reports] == [
        passed | {"scope": "method"},
        passed | {"scope": "model"},
        passed | failed | {"scope": "method"},
    ]
    assert [each["name"] for each in project.steps()["a-1"]["dataArtifacts"]] == [
        "report-t-method-1",
        "report-t-method-1-json",
    ]


def test_after_a_resume_a_workflow_report_is_told_of_kept_steps_but_of_no_secret(project):
    steps = "ctx.stepExecutions.map((s) => [s.stepName, s.status, s.modelType, s.dataHandles.length, s.methodArgs.run])"
    install_report(
        project,
        "steps",
        "workflow",
        f"return {{ markdown: ctx.workflowStatus, json: {{ steps: {steps}, inputs: ctx.inputs }} }}",
    )
    project.keep_secrets(key="hunter2-secret")
    kept = shell("kept", "echo one"), shell("secret", "echo ${{ vault.get(safe, key) }}")
    project.define(
        job("main", *kept, shell("flaky", "test -e mended")),
        reports={"require": ["steps"]},
        inputs={"p": {"writeOnly": True}},
    )
    assert run(project, inputs={"p": "hunter2-input", "n": 1}) == "failed"
    project.write("mended", "")
    resume(project)
    stored = project.ask("report", "get", "steps", "--workflow", "flow")
    assert (stored["version"], stored["markdown"], stored["json"]["inputs"]) == (
        2,
        "succeeded",
        {"n": 1},
    )
    assert stored["json"]["steps"] == [
        [name, "succeeded", "command/shell", 2, script]
        for name, script in (("kept", "echo one"), ("secret", "***"), ("flaky", "test -e mended"))
    ]
    assert files_holding(project, "hunter2") == []
    assert len(project.record()["workflowDataArtifacts"]) == 2


@pytest.mark.parametrize("scope", ["method", "workflow"])
def test_a_report_that_fails_or_is_missing_is_a_warning(project, scope):
    install_report(project, "throws", scope, "throw new Error('no paper')")
    install_report(project, "exits", scope, "Deno.exit(1)")
    install_report(project, "silent", scope, "return { markdown: '', json: { a: 1 } }")
    project.define(
        job("main", probe("a")), reports={"require": ["throws", "exits", "silent", "absent"]}
    )
    report = project.library.run("flow").unwrap()
    assert report.run.status == "succeeded"
    assert [note.split()[3] for note in report.notes] == ["throws", "exits", "absent"]
    assert "no paper" in report.notes[0]
    assert not list(project.root.glob(".swamp/data/**/report-*"))


@pytest.mark.parametrize(
    ("flags", "own", "ran"),
    [
        ("", {}, {"typed", "whole"}),
        ("", {"require": ["extra"], "skip": ["typed"]}, {"extra", "whole"}),
        ("", {"require": [{"name": "extra", "methods": ["other"]}]}, {"typed", "whole"}),
        ("--skip-reports", {}, set()),
        ("--skip-report whole", {}, {"typed"}),
        ("--skip-report-label cost", {}, {"whole"}),
        ("--report whole", {}, {"whole"}),
        ("--report-label cost", {}, {"typed"}),
    ],
)
def test_reports_are_chosen_by_the_type_the_definitions_and_the_options(project, flags, own, ran):
    install_report(project, "typed", "method", SAY, labels=["cost"])
    install_report(project, "extra", "method", SAY)
    install_report(project, "whole", "workflow", SAY)
    install(project, "", reports="['typed']")
    define_model(project, "m", reports=own)
    project.define(job("main", of_model("a", "m")), reports={"require": ["whole"]})
    project.cli("run", "flow", *flags.split())
    assert project.calls == dict.fromkeys(ran, 1)
