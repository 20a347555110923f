"""Taking turns with swamp: what it leaves us, and what we leave it."""

import sqlite3
import uuid
from contextlib import closing

import pytest
import yaml

from builders import assertion, expr, gate, job, nested, probe
from outcomes import approve, drop_keys, reject, resume, run, values
from project import steps_of

WORKFLOW_ID = "0b0e7d6c-5a52-4d0e-9d53-0d3a3b1f6a11"
RUN_ID = "7a1c2f0e-3b4d-4c5e-8f60-718293a4b5c6"
FOLDER = f".swamp/workflow-runs/{WORKFLOW_ID}"
SWAMP_RECORD = f"""\
id: {RUN_ID}
workflowId: {WORKFLOW_ID}
workflowName: flow
status: failed
startedAt: '2026-03-01T09:00:00.000Z'
completedAt: 2026-03-01T09:00:02.000Z
jobs:
  - jobName: main
    status: failed
    steps:
      - stepName: make
        status: succeeded
        output:
          type: model_method
          resources:
            result:
              result:
                name: result
                version: 1
                isLatest: true
                modelType: test/probe
                modelId: 11111111-2222-4333-8444-555555555555
                attributes: &same
                  value: >-
                    folded over
                    two lines
                content: *same
      - stepName: use
        status: failed
        error: |-
          first line
          second line
inputs:
  country: no
tags: {{}}
pid: 4242
logFile: >-
  {FOLDER}/workflow-run-{RUN_ID}.log
"""


@pytest.fixture
def swamp_run(project):
    reader = probe("use", expr("[steps.make.outputs.value, inputs.country]"), needs="make")
    project.define(job("main", probe("make"), reader), id=WORKFLOW_ID)
    project.write(f"{FOLDER}/workflow-run-{RUN_ID}.yaml", SWAMP_RECORD)


def test_a_record_in_swamps_style_is_retried_with_its_outputs_kept(project, swamp_run):
    kept = project.steps()["make"]
    log = project.write(f"{FOLDER}/workflow-run-{RUN_ID}.log", "an earlier line\n")
    assert resume(project) == "succeeded"
    assert values(project)["use"] == ["folded over two lines", "no"]
    assert project.steps()["make"] == kept
    assert project.record()["pid"] != 4242
    assert log.read_text().startswith("an earlier line\n")


def test_the_stored_path_of_the_log_is_never_followed(project, swamp_run):
    with project.rewriting(RUN_ID) as record:
        record["logFile"] = "../elsewhere.log"
    resume(project)
    assert not (project.root.parent / "elsewhere.log").exists()
    assert project.record()["logFile"] == f"{FOLDER}/workflow-run-{RUN_ID}.log"


def test_unknown_keys_survive_at_every_level(project):
    steps = gate("ask"), assertion("check", "true"), probe("each", each="[1]"), probe("a")
    project.define(job("main", *steps))
    project.sabotage("a")
    run(project)
    project.repair()
    run_id = approve(project, "ask").run_id

    def holders(record):
        steps = steps_of(record)
        inner = steps["ask"]["approvalDecision"], steps["check"]["assertResult"]
        made = steps["each-1"]["output"], steps["each-1"]["dataArtifacts"][0]
        return [record, record["stepProgress"], *record["jobs"], *steps.values(), *inner, *made]

    strange = {"novel": {"deep": [1, "no"]}, "extra": "a name that we use inside"}
    with project.rewriting(run_id) as record:
        for holder in holders(record):
            holder.update(strange)
    assert [resume(project), resume(project)] == ["failed", "succeeded"]
    for holder in holders(project.record()):
        assert {key: holder.get(key) for key in strange} == strange


def test_without_our_threshold_the_default_holds(project):
    project.define(job("main", probe("a"), assertion("check", "false", severity="low", needs="a")))
    drop_keys(project, project.failed_run("a", fail_on="high"), "failOn")
    assert resume(project) == "failed"
    assert "allowedFailure" not in project.steps()["check"]


def test_without_our_keys_a_childs_outputs_and_a_fan_outs_gates_still_work(project):
    project.define(job("main", probe("deep", 7)), name="child")
    reader = probe("read", expr("steps.call.outputs.deep.value"), needs=["call", "ask"])
    project.define(job("main", nested("call", "child"), gate("ask", each="[1]"), reader))
    run(project)
    drop_keys(project, project.record()["id"], "childRun", "forEachTemplate", "itemDigest")
    approve(project, "ask-1")
    assert resume(project) == "succeeded"
    assert values(project)["read"] == 7


def entries(value):
    if isinstance(value, dict):
        yield from value.items()
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            yield from entries(inner)


def test_nothing_is_stored_that_swamp_could_not_read(project):
    project.define(job("main", gate("inner")), name="child")
    steps = (
        probe("each", 1, each="[1, 2]"),
        probe("bad", allowFailure=True),
        probe("idle", guard=expr("true")),
        assertion("check", "false"),
        nested("call", "child"),
        gate("ask"),
        probe("later", needs="ask"),
    )
    project.define(job("main", *steps), tags={"number": 1, "flag": True})
    project.sabotage("bad")
    run(project)
    project.library.cancel("child").unwrap()
    reject(project, "ask")

    for path in (project.root / ".swamp").rglob("*.yaml"):
        for key, value in entries(yaml.safe_load(path.read_text())):
            assert value is not None, (path, key)
            if key.endswith("At"):
                assert value.endswith("Z")
            if key == "id" or key.endswith("Id"):
                assert str(uuid.UUID(value)) == value
            if key == "tags":
                assert all(isinstance(tag, str) for tag in value.values())
            if key == "status":
                assert value not in ("interrupted", "unknown")
    assert project.record()["tags"] == {"number": "1", "flag": "true"}


def test_stored_values_read_back_the_same_in_another_parser(project):
    texts = ["no", "on", "~", "1e3", "010", "1:30", "2026-01-01", "", " x ", "<<", "a: b", "#"]
    odd = ["é😀", "\x00\x1b\x7f\x85\u2028\ufeff", "a\r\n\tb\n", "x" * 3000, '"\\', "1e5\n"]
    inputs = {"texts": texts + odd, "numbers": [1e22, 1e-7, -2.5e300, 10**30], "k" * 1100: 1}
    inputs |= dict.fromkeys(texts + odd, "key")
    project.define(job("main", probe("a", expr("inputs"))))
    project.failed_run("a", inputs=inputs)
    assert project.record()["inputs"] == inputs
    resume(project)
    assert values(project)["a"] == inputs


@pytest.mark.parametrize("verb", ["run", "approve", "reject", "cancel"])
def test_every_save_deletes_that_workflows_index_for_swamp(project, verb):
    project.define(job("main", gate("ask")), id=WORKFLOW_ID)
    run(project)
    ours = project.write(f"{FOLDER}/.runs-index.json", "{}")
    theirs = project.write(f".swamp/workflow-runs/{RUN_ID}/.runs-index.json", "{}")
    if verb in ("run", "cancel"):
        getattr(project.library, verb)("flow").unwrap()
    else:
        project.library.decide("flow", "ask", approve=verb == "approve").unwrap()
    assert (ours.exists(), theirs.exists()) == (False, True)


def test_only_what_we_wrote_is_dropped_from_swamps_catalog(project):
    project.define(job("main", probe("a", expr("self.id"))))
    run(project)
    path = project.root / ".swamp/data/_catalog.db"
    assert not path.exists()
    model = values(project)["a"]
    others = [("another-model", "result"), (model, "another-name")]
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            CREATE TABLE catalog (model_id TEXT, data_name TEXT);
            CREATE TABLE catalog_meta (key TEXT PRIMARY KEY, value TEXT);
            INSERT INTO catalog_meta VALUES ('populated', 'true'), ('schema_version', '3');
        """)
        database.executemany("INSERT INTO catalog VALUES (?, ?)", [(model, "result"), *others])
        database.commit()
        run(project)
        assert database.execute("SELECT * FROM catalog").fetchall() == others
        assert database.execute("SELECT key FROM catalog_meta").fetchall() == [("schema_version",)]


def test_a_damaged_catalog_is_named_in_the_log_and_fails_no_step(project):
    project.define(job("main", probe("a")))
    project.write(".swamp/data/_catalog.db", "not a database" * 100)
    assert run(project) == "succeeded"
    assert any("_catalog.db" in line for line in project.library.logs("flow").unwrap())
