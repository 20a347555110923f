"""A slip never changes what a step does in silence."""

import pytest

from builders import expr, job, model_task, nested, probe, shell, step
from outcomes import errors, refusal_of, refused_resume, run, values, words
from swamp_core.values import near_miss


@pytest.mark.parametrize(
    ("word", "known", "is_near"),
    [
        ("dryrun", "dryRun", True),
        ("dry-run", "dryRun", True),
        ("DRY_RUN", "dryRun", True),
        ("regoin", "region", True),
        ("regon", "region", True),
        ("regiom", "region", True),
        ("regions", "region", False),
        ("host1", "host2", False),
        ("port", "sort", False),
        ("region", "region", False),
        ("version", "region", False),
    ],
)
def test_what_is_a_near_miss(word, known, is_near):
    assert (near_miss(word, [known]) == known) == is_near


def beside_inputs(key):
    task = shell("a", "true")
    task["task"][key] = "scratch"
    return task


def misspelt_task_key():
    task = shell("a", "true")
    task["task"]["globalargs"] = {}
    return task


@pytest.mark.parametrize(
    ("slip", "named"),
    [
        (shell("a", "true", {"workingdir": "scratch"}), '"workingDir"'),
        (shell("a", "true", {"timeuot": 5}), '"timeout"'),
        (beside_inputs("workingDir"), "put it under inputs"),
        (beside_inputs("workingdir"), "put it under inputs"),
        (misspelt_task_key(), '"globalArgs"'),
        (shell("a", "true", guard=expr("inputs.?dryrun")), '"dryRun"'),
        (nested("a", "inner", {"dry_run": True}), '"dryRun"'),
        (shell("a", "#!/usr/bin/env python3\nprint(1)"), "python3 <<'EOF'"),
    ],
)
def test_a_slip_in_a_file_is_refused_before_anything_runs(project, slip, named):
    declared = {"dryRun": {"type": "boolean", "default": False}}
    project.define(job("main", probe("b")), name="inner", inputs=declared)
    project.define(job("main", probe("first"), slip), inputs=declared)
    assert named in words(refusal_of(project, "run", "flow"))


@pytest.mark.parametrize(
    ("slip", "named"),
    [
        ("methods: {execute: {arguments: {working_dir: x}}}", '"workingDir"'),
        ("globalarguments: {workingDir: x}", '"globalArguments"'),
        ("globalArgs: {workingDir: x}", '"globalArguments"'),
        ("methods: {execute: {workingDir: x}}", "put it under arguments"),
        ("methods: {execute: {argument: {workingDir: x}}}", '"arguments"'),
        ("methods: {Execute: {arguments: {workingDir: x}}}", '"execute"'),
    ],
)
def test_a_slip_in_a_models_file_is_refused(project, slip, named):
    project.write("models/m.yaml", f"type: command/shell\nname: m\n{slip}")
    project.define(job("main", step("a", model_task("m", inputs={"run": "touch ran"}))))
    assert named in words(refusal_of(project, "run", "flow"))
    project.define(job("main", step("a", model_task(expr("'m'"), inputs={"run": "touch ran"}))))
    assert run(project) == "failed" and not (project.root / "ran").exists()


def test_a_slip_in_computed_arguments_fails_the_step_before_it_starts(project):
    purge = shell("a", "true")
    purge["task"]["inputs"] = expr("{'run': 'touch ran', 'workingdir': 'scratch'}")
    project.define(job("main", purge))
    assert run(project) == "failed" and '"workingDir"' in errors(project)["a"]
    assert not (project.root / "ran").exists()


def test_a_given_input_is_judged_on_run_and_on_resume(project):
    project.define(job("main", probe("purge", expr("inputs.?dryRun"))))
    assert '"dryRun"' in words(refusal_of(project, "run", "flow", inputs={"dryrun": True}))
    project.failed_run("purge", inputs={"ticket": 7})
    assert '"dryRun"' in words(refused_resume(project, inputs={"dry_run": True}))


def test_a_name_that_is_read_is_known_though_it_is_near_another(project):
    project.define(job("main", probe("a", expr("inputs.dry_run"))), inputs={"dryRun": {}})
    assert run(project, inputs={"dry_run": 1}) == "succeeded" and values(project) == {"a": 1}


def test_run_and_resume_print_the_warnings_of_validate(project):
    missing = step("gone", model_task("nobody"), allowFailure=True)
    project.define(job("main", shell("a", "false"), missing), trigger={"schedule": "daily"})
    for verb, *options in (
        ["run"],
        ["resume", "-q"],
        ["resume", "--json"],
        ["resume", "--dry-run"],
    ):
        result = project.cli(verb, "flow", *options, status=None)
        assert "ignored" in result.stderr and 'no model "nobody"' in result.stderr


@pytest.mark.parametrize("content", ["name: db\n\ttype: x", "type: command/shell\nnmae: db"])
def test_a_guard_does_not_open_while_a_model_file_cannot_be_read(project, content):
    project.write("models/db.yaml", content)
    project.define(job("main", probe("wipe", guard=expr("data.latest('db', 'result')"))))
    assert run(project) == "failed" and "models/db.yaml" in errors(project)["wipe"]
    assert not project.calls


def test_a_link_to_nothing_is_no_model_file_and_any_letter_case_is_yaml(project):
    (project.root / "models/old.yaml").symlink_to("gone")
    project.define(job("main", probe("a", guard=expr("data.latest('db', 'result')")))).rename(
        project.root / "workflows/FLOW.YAML"
    )
    assert (run(project), project.calls) == ("succeeded", {"a": 1})


def test_a_guard_sees_a_model_that_another_process_has_just_made(project):
    project.define(job("main", shell("migrate", "true")), name="other")
    done = expr("data.latest('migrate', 'result')")
    meanwhile = shell("meanwhile", "swamp workflow run other", guard=done)
    project.define(job("main", meanwhile, shell("again", "true", needs="meanwhile", guard=done)))
    project.cli("run", "flow")
    assert project.statuses() == {"meanwhile": "succeeded", "again": "skipped"}


def test_a_namespaced_model_is_refused_by_name(project):
    project.define(job("main", step("a", model_task("infra:db"), allowFailure=True)))
    assert "namespaces are not built" in words(refusal_of(project, "run", "flow"))


def test_of_several_near_misses_the_one_with_the_same_letters_is_suggested():
    assert near_miss("ARCHIVE-Z", ["archive-x", "archive-z"]) == "archive-z"
