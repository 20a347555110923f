"""`model.method` in a guard or an assert."""

import json

import pytest
import yaml

from builders import PROBE_TYPE, assertion, expr, gate, job, nested, probe, shell, traced
from outcomes import approve, errors, reasons, resume, run
from project import eventually
from swamp_shell import events


@pytest.fixture(autouse=True)
def helper(project):
    project.write("models/helper.yaml", json.dumps({"type": PROBE_TYPE, "name": "helper"}))


def call(value):
    return f"model.method('helper', 'touch', {{'value': {value}}}).value"


def test_each_call_is_made_once_in_order_and_stored_under_the_steps_name(project):
    source = f"[1, 2, 3].map(n, {call('n')}) == [1, 2, 3] || {call(4)} == 4"
    project.define(job("main", assertion("check", source, guard=expr(call("false")))))
    heard = []
    assert run(project, on_event=heard.append) == "succeeded"
    paths = sorted(project.root.glob(".swamp/data/test/probe/*/result/*/metadata.yaml"))
    steps = [yaml.safe_load(path.read_text())["ownerDefinition"]["stepName"] for path in paths]
    assert steps == ["__guard_check", *["__assert_check"] * 3]
    assert sum(isinstance(event, events.StepStarted) for event in heard) == 1


def test_what_was_read_before_a_call_is_not_read_again_after_it(project):
    latest = "data.latest('helper', 'result')"
    before = f"{latest} == null && !has(model.helper.resource.result)"
    source = f"{before} && {call(1)} == 1 && {latest}.version == 1"
    project.define(job("main", assertion("check", source, guard=expr(latest))))
    run(project)
    assert (project.statuses(), project.calls) == ({"check": "succeeded"}, {"helper": 1})


@pytest.mark.parametrize("verdict", ["true", "false"])
@pytest.mark.parametrize("guarded", [probe("it"), gate("it"), nested("it", "child")])
def test_a_guard_may_ask_before_any_kind_of_step(project, guarded, verdict):
    project.define(job("main", probe("inner")), name="child")
    project.define(job("main", guarded | {"guard": expr(call(verdict))}))
    if run(project) == "suspended":
        approve(project, "it")
        resume(project)
    assert project.statuses() == {"it": "skipped" if verdict == "true" else "succeeded"}
    assert project.calls["helper"] == 1


def test_a_throw_fails_the_step_and_planning_calls_nothing(project):
    project.define(job("main", assertion("check", f"{call(1)} == 1 || true")))
    project.failed_run("helper")
    assert errors(project) == {"check": 'model.method("helper", "touch"): helper is sabotaged'}
    assert reasons(project) == {"check": "failed"}
    assert (resume(project), project.calls) == ("succeeded", {"helper": 2})


def test_its_inputs_are_data(project):
    project.define(job("main", assertion("check", f"{call('inputs.text')} == inputs.text")))
    assert run(project, inputs={"text": " ${{ env.HOME }} "}) == "succeeded"


def test_a_crash_during_the_call_leaves_the_step_unknown(project):
    script = traced("slow")["task"]["inputs"]["run"]
    own = {
        "type": "command/shell",
        "name": "slow",
        "methods": {"execute": {"arguments": {"run": script}}},
    }
    project.write("models/slow.yaml", json.dumps(own))
    project.define(
        job("main", shell("it", "true", guard=expr("model.method('slow', 'execute').exitCode")))
    )
    project.block("slow")
    process = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls)
    process.terminate()
    process.wait()
    project.repair()
    assert "--acknowledge-unknown" in project.cli("recover", "flow", status=1).stderr
    project.cli("recover", "flow", "--acknowledge-unknown")
    assert (resume(project), project.calls) == ("succeeded", {"slow": 2})
