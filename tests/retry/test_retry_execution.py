"""What a bare resume runs again, and what it keeps, in a repository on disk."""

import yaml

from builders import assertion, expr, job, nested, probe, shell
from outcomes import advice, resume, run, values
from swamp_shell import events


def opening_notes(project, **options):
    seen = []
    project.library.resume("flow", on_event=seen.append, **options).unwrap()
    assert isinstance(seen[0], events.Started)
    return "\n".join([seen[0].age, *seen[0].warnings])


def test_a_reloaded_run_repeats_its_failures_and_their_dependents_and_no_more(project):
    project.define(
        job("build", probe("fetch"), probe("compile", needs="fetch"), probe("lint")),
        job("docs", probe("spell"), probe("render"), probe("wipe", needs={"spell": "always"})),
        job("audit", probe("scan")),
        job("deploy", probe("ship", each="['eu', 'us']"), needs="build"),
        job("tidy", probe("sweep"), needs={"deploy": "always"}),
    )
    run_id = project.failed_run("compile", "spell")
    before, steps_before = project.record(), project.steps()

    assert resume(project) == "succeeded"

    kept = ["fetch", "lint", "render", "scan"]
    assert project.calls == {
        **dict.fromkeys([*kept, "ship-eu", "ship-us"], 1),
        **dict.fromkeys(["compile", "spell", "wipe", "sweep"], 2),
    }
    after = project.record()
    assert (after["id"], after["startedAt"]) == (run_id, before["startedAt"])
    assert [project.steps()[name] for name in kept] == [steps_before[name] for name in kept]
    assert after["jobs"][2] == before["jobs"][2]
    assert {after["status"], *project.statuses().values()} == {"succeeded"}
    assert after.keys().isdisjoint({"failedStep", "failureReason", "resumedFrom"})


def test_a_retried_step_reads_the_outputs_of_kept_steps(project):
    large = "x" * 10_000
    project.define(job("main", probe("deep", "from below")), name="child")
    reads = [
        expr("steps.small.outputs.value"),
        expr("steps.large.outputs.value"),
        expr("steps.call.outputs.deep.value"),
        expr("steps['each-1'].outputs.value"),
    ]
    makers = probe("small", {"n": 1}), probe("large", large), nested("call", "child")
    project.define(
        job("make", *makers, probe("each", expr("self.item"), each="[1]")),
        job("use", probe("read", reads), needs="make"),
    )
    project.failed_run("read")
    assert resume(project) == "succeeded"
    assert values(project)["read"] == [{"n": 1}, large, "from below", 1]


def test_kept_outputs_are_this_runs_even_after_a_later_run(project):
    reader = probe("read", expr("steps.make.outputs.value"), needs="make")
    project.define(job("main", probe("make", expr("inputs.text")), reader))
    first = project.failed_run("read", inputs={"text": "old" * 5000})
    run(project, inputs={"text": "new" * 5000})
    notes = opening_notes(project)
    assert "1 later run" in notes
    assert 'kept step "make" in job "main" is no longer the latest' in notes
    assert project.library.outputs(first).unwrap()["read"]["value"] == "old" * 5000


def test_a_resume_opens_with_the_start_time_and_no_false_alarm(project):
    sharing = shell("a", "true", model="m"), shell("b", "true", model="m")
    project.define(job("main", *sharing, probe("last", needs=["a", "b"])))
    project.failed_run("last")
    notes = opening_notes(project)
    assert project.record()["startedAt"] in notes
    assert "No later run" in notes
    assert "no longer the latest" not in notes


def test_the_summary_names_each_failed_step_that_a_guard_then_skipped(project):
    guard = expr("inputs.skip")
    steps = probe("a", guard=guard), probe("ship", each="['eu', 'us']", guard=guard)
    project.define(job("main", *steps))
    project.failed_run("a", "ship-us", inputs={"skip": False})
    report = project.library.resume("flow", inputs={"skip": True}).unwrap()
    assert report.run.status == "succeeded"
    named = {name for name in project.steps() if f'"{name}"' in "".join(report.notes)}
    assert named == {"a", "ship-us"}


def test_a_guard_that_skips_a_reset_step_leaves_it_no_outputs(project):
    cleanup = probe("wipe", 1, needs={"a": "always"}, guard=expr("steps.a.status == 'succeeded'"))
    reader = probe("read", expr("steps.wipe.outputs"), needs={"wipe": "always"})
    project.define(job("main", probe("a"), cleanup, reader))
    project.failed_run("a")
    assert values(project)["read"] == {"value": 1}
    assert resume(project) == "succeeded"
    assert values(project)["read"] == {}


def test_a_resume_keeps_the_runs_provenance_and_stamps_it_on_new_data(project):
    minor = assertion("check", "false", severity="medium", needs="a")
    project.define(job("main", probe("a"), minor), tags={"team": "ops"})
    run_id = project.failed_run("a", tags={"ticket": "42"}, fail_on="high")
    with project.rewriting(run_id) as record:
        record.update(initiatedBy="user:first", triggerSource="webhook")
    project.define(job("main", probe("a"), minor), tags={"team": "changed"})

    assert resume(project) == "succeeded"

    record = project.record()
    assert (record["initiatedBy"], record["triggerSource"]) == ("user:first", "webhook")
    assert record["tags"] == {"team": "ops", "ticket": "42"}
    assert project.steps()["check"]["allowedFailure"] is True
    (path,) = project.root.glob(".swamp/data/**/metadata.yaml")
    metadata = yaml.safe_load(path.read_text())
    assert metadata["tags"]["workflowRunId"] == run_id
    assert metadata["ownerDefinition"]["workflowRunId"] == run_id
    assert project.steps()["a"]["dataArtifacts"][0]["tags"]["initiatedBy"] == "user:first"


def test_the_recorded_allowance_counts_and_not_the_files(project):
    project.define(job("main", probe("a", allowFailure=True), probe("b")))
    project.failed_run("a", "b")
    project.define(job("main", probe("a"), probe("b", allowFailure=True)))
    assert resume(project) == "succeeded"
    assert project.calls == {"a": 1, "b": 2}


def test_a_renamed_workflow_keeps_its_runs_and_prints_its_new_name(project):
    identity = "0b0e7d6c-5a52-4d0e-9d53-0d3a3b1f6a11"
    old = project.define(job("main", probe("a")), id=identity)
    run_id = project.failed_run("a")
    old.unlink()
    project.define(job("main", probe("a")), id=identity, name="renamed")
    project.sabotage("a")
    report = project.library.resume("renamed").unwrap()
    assert f"swamp workflow resume renamed --run {run_id}" in advice(report)
