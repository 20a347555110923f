"""An approval covers what its prompt said, whatever a resume's inputs are."""

import pytest

from builders import expr, gate, job, nested, probe
from outcomes import approve, refused_resume, reject, resume, run, values, words
from swamp_core import refusals

SHIP = f"Ship {expr('inputs.version')}?"


@pytest.fixture
def approved(project):
    project.define(job("main", gate("ok", SHIP), probe("ship", expr("inputs.version"), needs="ok")))
    run(project, inputs={"version": "1.0"})
    approve(project, "ok")
    return project


def test_another_version_is_refused_and_the_same_one_ships(approved):
    refusal = refused_resume(approved, inputs={"version": "6.6"})
    assert isinstance(refusal, refusals.ApprovalOutdated)
    assert '"ok"' in words(refusal) and "swamp workflow run flow" in words(refusal)
    assert resume(approved, inputs={"version": "1.0", "ticket": 7}) == "succeeded"
    assert values(approved) == {"ship": "1.0"}


def test_a_failed_run_is_told_the_from_that_asks_again(approved):
    approved.sabotage("ship")
    assert resume(approved) == "failed"
    approved.repair()
    assert "--from ok" in words(refused_resume(approved, inputs={"version": "6.6"}))
    assert resume(approved, from_step="ok", inputs={"version": "6.6"}) == "suspended"
    assert approved.steps()["ok"]["approvalPrompt"] == "Ship 6.6?"
    view = approved.library.get_run("flow").unwrap()
    assert (view.inputs, view.resume_inputs) == ({}, ("version",))
    assert approved.json("history", "search", "--input", "version=1.0")["results"] == []


def test_a_gate_in_a_child_counts(project):
    project.define(job("main", gate("ok", SHIP)), name="inner")
    project.define(job("main", nested("call", "inner", {"version": expr("inputs.version")})))
    run(project, inputs={"version": "1.0"})
    approve(project, "ok", name="inner")
    assert "call > ok" in words(refused_resume(project, inputs={"version": "6.6"}))


def test_a_gate_for_each_item_counts(project):
    gates = gate("ok", f"Ship to {expr('self.item')}?", each="inputs.zones")
    project.define(job("main", gates, probe("ship", each="inputs.zones", needs="ok")))
    run(project, inputs={"zones": ["a"]})
    approve(project, "ok-a")
    assert isinstance(
        refused_resume(project, inputs={"zones": ["a", "b"]}), refusals.ApprovalOutdated
    )


def test_a_fresh_secret_does_not_count(project):
    schema = {"token": {"type": "string", "writeOnly": True}}
    project.define(job("main", gate("ok", f"Use {expr('inputs.token')}?")), inputs=schema)
    run(project, inputs={"token": "first-token"})
    approve(project, "ok")
    assert resume(project, inputs={"token": "second-token"}) == "succeeded"


def test_one_iterations_approval_does_not_cover_another(project):
    project.define(job("main", gate("ok", expr("inputs.v[self.item]"), each="['qa', 'prod']")))
    run(project, inputs={"v": {"qa": "6.6", "prod": "1.0"}})
    approve(project, "ok-qa")
    approve(project, "ok-prod")
    assert '"ok-prod"' in words(refused_resume(project, inputs={"v": {"prod": "6.6"}}))


def test_a_new_item_is_not_covered_by_the_children_of_the_old_ones(project):
    project.define(job("main", gate("ok", SHIP)), name="inner")
    ask = nested("ask", "inner", {"version": expr("self.item")}, each="inputs.all")
    project.define(job("main", ask, probe("ship", each="inputs.all", needs="ask")))
    run(project, inputs={"all": ["1.0"]})
    approve(project, "ok", name="inner")
    assert "ask-1.0 > ok" in words(refused_resume(project, inputs={"all": ["6.6"]}))
    assert resume(project, inputs={"all": ["1.0"]}) == "succeeded"


def test_a_child_cannot_be_given_another_value_than_its_parent_had_approved(project):
    project.define(job("main", probe("ship", expr("inputs.v"))), name="inner")
    call = nested("call", "inner", {"v": expr("inputs.version"), "zone": "a"}, needs="ok")
    project.define(job("main", gate("ok", SHIP), call))
    run(project, inputs={"version": "1.0"})
    approve(project, "ok")
    project.sabotage("ship")
    resume(project)
    project.repair()
    assert '"ok"' in words(refused_resume(project, "inner", inputs={"v": "6.6"}))
    assert resume(project, "inner", inputs={"v": "1.0", "zone": "b"}) == "succeeded"


def test_a_gate_that_still_waits_asks_about_the_new_value(project):
    project.define(job("a", gate("first")), job("b", gate("ok", SHIP)))
    run(project, inputs={"version": "1.0"})
    reject(project, "first")
    assert resume(project, from_step="first", inputs={"version": "6.6"}) == "suspended"
    assert project.steps()["ok"]["approvalPrompt"] == "Ship 6.6?"
