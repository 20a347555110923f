"""The commands that execute nothing."""

import json
import re

import pytest
import yaml

from builders import gate, job, shell, traced


def test_init_and_create_give_a_workflow_that_runs(project, tmp_path):
    made = project.sh(["swamp", "repo", "init", "ops", "--json"], cwd=tmp_path)
    root = tmp_path / "ops"
    assert json.loads(made.stdout) == {"path": str(root)}
    created = project.json("create", "first", cwd=root)
    assert created["path"] == str(root / "workflows/workflow-first.yaml")
    run = project.json("run", created["id"], cwd=root / "models")
    assert (run["workflowName"], run["status"]) == ("first", "succeeded")


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("repo init", "is already a swamp repository"),
        ("workflow create flow", "exists already, in workflows/workflow-flow.yaml"),
        ("workflow create a/b", "cannot be part of a file name"),
        ("workflow get flwo", 'Did you mean "flow"?'),
        ("workflow resume flow --dry-run", "has no runs"),
        ("workflow history get 123", "Workflow run not found: 123"),
        ("workflow search --repo-dir models", "swamp repo init"),
    ],
)
def test_a_refusal_exits_1_with_json_on_standard_error(project, command, complaint):
    project.define(job("main", traced("a")))
    with project.untouched():
        result = project.sh(f"swamp {command} --json", status=1)
    assert result.stdout == ""
    error = json.loads(result.stderr)
    assert list(error) == ["error", "code"]
    assert complaint in error["error"]


def test_validate_names_every_error_with_its_file_and_key(project):
    project.define(job("main", traced("a")), trigger={"schedule": "@daily"})
    project.define(job("main", traced("a", needs="b", allowFailur=True)), name="broken")
    shown = project.cli("validate", status=1).stdout
    assert "✗ broken is not valid" in shown
    assert "workflows/workflow-broken.yaml" in shown
    assert 'steps[0].allowFailur: unknown key "allowFailur" (did you mean "allowFailure"?)' in shown
    assert 'steps[0].dependsOn[0].step: unknown step "b"' in shown
    verdict = project.json("validate", "flow")
    assert (verdict["passed"], verdict["totalWarnings"]) == (True, 1)


def test_get_prints_the_definition_as_yaml_or_json(project):
    path = project.define(job("main", traced("a")), description="1e3")
    written = yaml.safe_load(path.read_text().replace("1e3", "'1e3'"))
    path.write_text(json.dumps(written))
    document = project.json("get", "flow")
    assert document == {**written, "id": document["id"], "path": str(path)}
    assert yaml.safe_load(project.cli("get", "flow").stdout) == {**written, "id": document["id"]}


def test_search_lists_workflows_and_names_unreadable_files(project):
    project.define(job("main", traced("a")), description="Ships the App")
    project.define(job("main", traced("a")), name="other")
    project.write("workflows/torn.yaml", "jobs: [")
    assert [found["name"] for found in project.json("search", "app")["results"]] == ["flow"]
    *table, note = project.cli("list").stdout.splitlines()
    assert table == ["NAME   JOBS  DESCRIPTION", "flow   1     Ships the App", "other  1"]
    assert "workflows/torn.yaml" in note


@pytest.mark.parametrize(("verb", "status"), [("approve", "succeeded"), ("reject", "failed")])
def test_a_waiting_gate_is_listed_until_it_is_decided(project, verb, status):
    project.define(job("main", gate("ok", "Ship it?")))
    other, chosen = (project.library.run("flow").unwrap().run.id for _ in range(2))
    assert re.search(rf"flow +ok +{chosen} .* Ship it\?", project.cli("approvals").stdout)

    project.cli(verb, "flow", "ok", "--run", chosen, "--job", "main", "--reason", "because")
    (record,) = (record for record in project.records() if record["id"] == chosen)
    (step,) = record["jobs"][0]["steps"]
    assert (step["status"], step["approvalDecision"]["reason"]) == (status, "because")
    assert [found["runId"] for found in project.json("approvals")["approvals"]] == [other]


def test_cancel_all_takes_every_run_that_has_not_ended(project):
    project.define(job("main", traced("a")))
    project.failed_run("a")
    for name in ("one", "two", "three"):
        project.define(job("main", gate("ok")), name=name)
        project.library.run(name).unwrap()

    def cancelled(*words):
        return sorted(run["workflowName"] for run in project.json("cancel", *words)["cancelled"])

    assert cancelled("one", "--all") == ["one"]
    assert cancelled("--all", "--reason", "freeze") == ["three", "two"]
    assert (project.record("two")["status"], project.record()["status"]) == ("cancelled", "failed")
    assert project.record("two")["cancelReason"] == "freeze"
    assert project.cli("cancel", "--all").stdout == "No run was cancelled.\n"


def test_recover_lists_what_is_unknown_and_needs_an_acknowledgement(project):
    project.define(job("main", shell("a", "kill -TERM $PPID; exec sleep 60")))
    run_id = project.json("run", "flow", status=1)["id"]
    with project.untouched():
        assessed = project.cli("recover", "flow", "--assess-only")
        refused = project.cli("recover", "flow", status=1)
    assert "! main/a: its outcome is unknown" in assessed.stdout
    assert "--acknowledge-unknown" in refused.stderr
    shown = project.cli("recover", "flow", "--run", run_id, "--acknowledge-unknown").stdout
    assert shown.endswith(f"swamp workflow resume flow --run {run_id}\n")


def test_history_get_is_a_tree_that_ends_in_the_next_action(project):
    project.define(
        job("one", traced("good"), traced("soft", allowFailure=True), traced("bad")),
        job("two", traced("later"), needs="one"),
    )
    run_id = project.failed_run("soft", "bad")
    shown = project.cli("history", "get", run_id[:8]).stdout
    assert re.sub(r"  [\d.]+ m?s|[\d.]+ m?s, ", "", shown).splitlines() == [
        f"Run {run_id} of flow failed (1 attempt)",
        "├── ✗ one  failed",
        "│   ├── ✓ good  succeeded",
        "│   ├── ✗ soft  failed (allowed)  Command exited with code 7",
        "│   └── ✗ bad  failed  Command exited with code 7",
        "└── - two  skipped",
        "    └── - later  skipped",
        f"To retry failed steps:  swamp workflow resume flow --run {run_id}",
    ]


def test_history_has_a_run_s_logs_and_outputs(project):
    project.define(job("main", shell("count", "seq 3")))
    project.library.run("flow").unwrap()
    tail = project.cli("history", "logs", "flow", "--tail", "4").stdout.splitlines()
    assert [line.split()[-1] for line in tail] == ["2", "3", "(succeeded)", "(succeeded)"]
    assert project.json("history", "logs", "flow")["lines"][-4:] == tail
    assert "count.exitCode: 0\n" in project.cli("history", "outputs", "flow").stdout
    assert project.json("history", "outputs", "flow")["outputs"]["count"]["stdout"] == "1\n2\n3"


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("history search", [3, 2, 1]),
        ("history search OTH", [3]),
        ("history search --status failed", [1]),
        ("history search --input n=2", [2]),
        ("history list --workflow flow --limit 1", [2]),
        ("run search --workflow other", [3]),
        ("run list --limit 2", [3, 2]),
    ],
)
def test_history_search_filters_under_all_its_names(project, words, found):
    project.define(job("main", traced("a")))
    project.define(job("main", traced("a")), name="other")
    project.failed_run("a", inputs={"n": 1})
    project.library.run("flow", inputs={"n": 2}).unwrap()
    project.library.run("other", inputs={"n": 3}).unwrap()
    assert [run["inputs"]["n"] for run in project.json(*words.split())["results"]] == found
