"""Workflow steps, and gates inside the runs that they start."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from builders import assertion, expr, gate, job, nested, probe, shell
from outcomes import (
    approve,
    drop_keys,
    expire,
    refusal_of,
    refused_resume,
    reject,
    resume,
    run,
    values,
    words,
)
from project import eventually

GATED = job("main", probe("before"), gate("ask", timeout=3600), probe("after", needs="ask"))


def test_a_child_gets_only_its_own_inputs_with_its_defaults(project):
    schema = {"n": {"type": "integer"}, "size": {"default": "small"}}
    project.define(job("main", probe("read", expr("inputs"))), name="child", inputs=schema)
    project.define(job("main", nested("call", expr("inputs.target"), {"n": "3"})))
    assert run(project, inputs={"target": "child"}) == "succeeded"
    assert values(project, "child") == {"read": {"n": 3, "size": "small"}}


@pytest.mark.parametrize(
    ("target", "cause"), [("child", "needed"), ("chlid", '"child"'), ("flow", "cycle")]
)
def test_a_child_that_cannot_start_fails_its_step(project, target, cause):
    project.define(job("main", probe("a")), name="child", inputs={"needed": {"required": True}})
    project.define(job("main", nested("call", expr("inputs.target"))))
    assert run(project, inputs={"target": target}) == "failed"
    assert cause in project.steps()["call"]["error"]
    assert len(project.record_paths()) == 1


@pytest.mark.parametrize("computed", [False, True])
def test_workflows_nest_ten_deep_and_no_further(project, computed):
    for depth in range(11):
        target = f"w{depth + 1}"
        call = nested("call", expr(repr(target)) if computed else target)
        project.define(job("main", call), name=f"w{depth}")
    project.define(job("main", probe("bottom")), name="w11")
    assert run(project, "w1") == "succeeded"
    if computed:
        assert run(project, "w0") == "failed"
        assert "limit of 10" in project.steps("w0")["call"]["error"]
    else:
        assert "limit of 10" in words(refusal_of(project, "run", "w0"))
    assert project.calls == {"bottom": 1}


def test_the_threshold_for_asserts_reaches_a_child(project):
    project.define(job("main", assertion("check", "false", severity="low")), name="child")
    project.define(job("main", nested("call", "child")))
    assert run(project, fail_on="high") == "succeeded"


def test_a_childs_id_is_on_disk_before_its_first_step(project):
    look = 'grep -l "${{ run.id }}" .swamp/workflow-runs/*/*-${{ inputs.parent }}.[jy]*'
    project.define(job("main", shell("look", look)), name="child")
    project.define(job("main", nested("call", "child", {"parent": expr("run.id")})))
    assert run(project) == "succeeded"


class TestAGateInAGrandchild:
    @pytest.fixture(autouse=True)
    def root(self, project):
        project.define(GATED, name="leaf")
        project.define(job("main", nested("down", "leaf")), name="child")
        project.define(job("main", nested("call", "child"), probe("last", needs="call")))
        assert run(project) == "suspended"
        return project.record()["id"]

    def test_the_decision_is_made_on_the_run_that_asks(self, project):
        command = f"approve leaf ask --run {project.record('leaf')['id']}"
        assert project.statuses() == {"call": "running", "last": "pending"}
        assert command in words(refused_resume(project))
        assert command in words(refusal_of(project, "decide", "flow", "ask", approve=True))

    def test_the_next_action_of_a_child_names_the_root(self, project, root):
        approve(project, "ask", "leaf")
        shown = project.cli("history", "get", "leaf")
        assert f"swamp workflow resume flow --run {root}" in shown.stdout + shown.stderr

    def test_the_root_continues_an_approved_child(self, project):
        approve(project, "ask", "leaf")
        assert resume(project) == "succeeded"
        assert project.calls == {"before": 1, "after": 1, "last": 1}
        assert len(project.record_paths()) == 3

    @pytest.mark.parametrize("ending", ["succeeded", "failed"])
    def test_the_root_adopts_the_outcome_of_a_child_that_ended(self, project, ending):
        approve(project, "ask", "leaf")
        if ending == "failed":
            project.sabotage("after")
        assert resume(project, "leaf") == ending
        project.repair()
        assert resume(project) == ending
        assert project.calls["after"] == 1

    def test_a_rejection_fails_the_root_and_a_retry_asks_in_a_new_child(self, project):
        reject(project, "ask", "leaf", reason="not today")
        assert resume(project) == "failed"
        assert "not today" in project.steps()["call"]["error"]
        assert resume(project, from_step="call") == "suspended"
        assert [each["status"] for each in project.records("leaf")] == ["failed", "suspended"]

    def test_the_root_asks_again_after_a_timeout(self, project, root):
        expire(project, "ask", name="leaf")
        late = refusal_of(project, "decide", "leaf", "ask", approve=True)
        assert f"resume flow --run {root}" in words(late)
        assert resume(project) == "suspended"
        approve(project, "ask", "leaf")
        assert resume(project) == "succeeded"
        assert project.calls["before"] == 1

    def test_the_root_is_refused_while_someone_else_runs_the_child(self, project):
        approve(project, "ask", "leaf")
        project.block("after")
        with ThreadPoolExecutor() as pool:
            directly = pool.submit(resume, project, "leaf")
            eventually(lambda: project.calls["after"])
            refusal = project.library.resume("flow").failure()
            project.repair()
        assert project.record("leaf")["id"] in words(refusal)
        assert [directly.result(), resume(project)] == ["succeeded", "succeeded"]
        assert project.calls["after"] == 1

    def test_a_dropped_link_never_bypasses_the_gate_or_starts_a_twin(self, project, root):
        drop_keys(project, root, "childRun")
        assert "recover flow" in words(refused_resume(project))

    def test_a_child_whose_record_is_gone_fails_the_step(self, project):
        project.record_path(project.record("child")["id"]).unlink()
        assert resume(project) == "failed"
        assert "is gone" in project.steps()["call"]["error"]


def test_each_child_of_a_fan_out_waits_for_its_own_decision(project):
    project.define(GATED, name="child")
    project.define(job("main", nested("call", "child", each="[1, 2]", concurrency=1)))
    assert run(project) == "suspended"
    first, second = (record["id"] for record in project.records("child"))
    approve(project, "ask", "child", run_id=first)
    assert second in words(refused_resume(project))
    reject(project, "ask", "child", run_id=second)
    assert resume(project) == "failed"
    assert project.statuses() == {"call-1": "pending", "call-2": "failed"}
    assert project.calls == {"before": 2}


def test_the_guard_of_a_step_whose_child_waits_is_not_judged_again(project):
    project.define(GATED, name="child")
    guard = expr("data.latest('before', 'result')")
    project.define(job("main", nested("call", "child", guard=guard)))
    run(project)
    approve(project, "ask", "child")
    assert resume(project) == "succeeded"
    assert project.calls["after"] == 1
