"""Gates: suspending, deciding, timing out and asking again."""

import pytest

from builders import expr, gate, job, probe
from outcomes import (
    LONG_AGO,
    approve,
    expire,
    refusal_of,
    refused_resume,
    reject,
    resume,
    run,
    words,
)
from swamp_core import refusals


def test_a_gate_lets_its_level_finish_and_holds_back_the_next(project):
    project.define(
        job("one", gate("ask"), probe("sibling"), probe("unrelated", needs="sibling")),
        job("two", probe("a"), probe("b", needs="a")),
        job("three", probe("c"), needs="two"),
        concurrency=1,
    )
    assert run(project) == "suspended"
    assert project.calls == {"sibling": 1, "a": 1, "b": 1}
    approve(project, "ask")
    assert (project.record()["status"], project.calls["c"]) == ("suspended", 0)
    assert resume(project) == "succeeded"
    assert project.calls == dict.fromkeys(["sibling", "a", "b", "unrelated", "c"], 1)


def test_a_decision_is_recorded_once_with_its_reason(project):
    project.define(job("main", gate("ask", "Ship ${{ inputs.v }}?")))
    run(project, inputs={"v": 2})
    assert "Ship 2?" in words(refused_resume(project))
    approve(project, "ask", reason="looks fine")
    decision = project.steps()["ask"]["approvalDecision"]
    assert (decision["approved"], decision["reason"]) == (True, "looks fine")
    for verdict in (True, False):
        again = refusal_of(project, "decide", "flow", "ask", approve=verdict)
        assert isinstance(again, refusals.NotWaiting)


def test_a_gate_not_yet_reached_cannot_be_approved(project):
    project.define(job("main", gate("first"), gate("second", needs="first")))
    run(project)
    early = refusal_of(project, "decide", "flow", "second", approve=True)
    assert "approve flow first" in words(early)
    approve(project, "first")
    assert resume(project) == "suspended"
    approve(project, "second")
    assert resume(project) == "succeeded"


def test_every_waiting_gate_needs_its_own_decision(project):
    project.define(job("main", gate("ask", each="['eu', 'us']"), probe("ship", needs="ask")))
    run(project)
    approve(project, "ask-eu")
    assert [each.step for each in refused_resume(project).gates] == ["ask-us"]
    approve(project, "ask-us")
    assert resume(project) == "succeeded"
    assert project.calls == {"ship": 1}


def test_gates_of_one_name_in_two_jobs_are_told_apart_by_job(project):
    project.define(job("east", gate("ask")), job("west", gate("ask")))
    run(project)
    assert "--job" in words(refusal_of(project, "decide", "flow", "ask", approve=True))
    approve(project, "ask", job="west")
    assert [each.job for each in refused_resume(project).gates] == ["east"]


def test_a_guard_skips_a_gate_without_suspending(project):
    project.define(job("main", gate("ask", guard=expr("true"))))
    assert run(project) == "succeeded"


def test_a_failure_beside_a_gate_is_not_retried_by_going_on(project):
    project.define(job("main", gate("ask"), probe("a"), probe("b", needs="ask")))
    project.sabotage("a")
    assert run(project) == "suspended"
    project.repair()
    approve(project, "ask")
    assert resume(project) == "failed"
    assert resume(project) == "succeeded"
    assert project.calls == {"a": 2, "b": 1}


def test_an_approval_outside_the_reset_set_is_not_asked_for_again(project):
    project.define(job("main", gate("ask"), probe("ship", needs="ask")))
    run(project)
    approve(project, "ask")
    project.sabotage("ship")
    assert resume(project) == "failed"
    project.repair()
    assert resume(project) == "succeeded"


class TestRejection:
    def test_it_is_never_allowed_and_leaves_later_work_pending(self, project):
        later = probe("handler", needs={"ask": "always"})
        project.define(job("main", gate("ask", allowFailure=True), later))
        run(project)
        reject(project, "ask", reason="not today")
        assert project.record()["status"] == "failed"
        assert project.statuses() == {"ask": "failed", "handler": "pending"}
        assert "allowedFailure" not in project.steps()["ask"]

    def test_from_asks_again_and_another_jobs_gate_still_waits(self, project):
        project.define(
            job("one", gate("first"), probe("a", needs="first")),
            job("two", probe("early"), gate("second"), probe("b", needs="second")),
        )
        run(project)
        reject(project, "first")
        assert resume(project, from_step="first") == "suspended"
        assert "approvalDecision" not in project.steps()["first"]
        approve(project, "first")
        assert [each.step for each in refused_resume(project).gates] == ["second"]
        approve(project, "second")
        assert resume(project) == "succeeded"
        assert project.calls == {"early": 1, "a": 1, "b": 1}

    @pytest.mark.parametrize(("keep", "eu"), [(False, "waiting_approval"), (True, "succeeded")])
    def test_in_a_fan_out_it_names_the_template_to_resume_from(self, project, keep, eu):
        project.define(job("main", gate("ask", each="['eu', 'us', 'ap']")))
        run(project)
        approve(project, "ask-eu")
        reject(project, "ask-us")
        assert "--from ask " in words(refused_resume(project))
        assert resume(project, from_step="ask", keep_succeeded=keep) == "suspended"
        assert list(project.statuses().values()) == [eu, "waiting_approval", "waiting_approval"]

    def test_a_last_gate_is_asked_again_by_a_bare_resume(self, project):
        project.define(job("main", probe("a"), gate("ask", needs="a")))
        run(project)
        reject(project, "ask")
        assert resume(project) == "suspended"
        assert project.calls == {"a": 1}


class TestTimeout:
    @pytest.fixture(autouse=True)
    def suspended(self, project):
        ask = gate("ask", timeout=3600, each="['eu', 'us']")
        project.define(job("main", probe("a"), ask, probe("ship", needs="ask")))
        run(project)

    def test_approval_is_refused_until_a_resume_asks_again(self, project):
        approve(project, "ask-eu")
        expire(project, "ask-eu", "ask-us")
        late = refusal_of(project, "decide", "flow", "ask-us", approve=True)
        assert "timed out" in words(late)
        assert "swamp workflow resume flow" in words(late)
        assert resume(project) == "suspended"
        assert project.statuses()["ask-eu"] == "succeeded"
        assert project.steps()["ask-us"]["startedAt"] > LONG_AGO
        approve(project, "ask-us")
        assert resume(project) == "succeeded"
        assert project.calls == {"a": 1, "ship": 1}

    def test_a_late_rejection_still_counts(self, project):
        expire(project, "ask-us")
        assert reject(project, "ask-us").run_status == "failed"

    def test_an_expired_gate_asks_again_while_another_keeps_waiting(self, project):
        asked = project.steps()["ask-eu"]
        expire(project, "ask-us")
        assert resume(project) == "suspended"
        assert project.steps()["ask-eu"] == asked
        assert [each.step for each in refused_resume(project).gates] == ["ask-eu", "ask-us"]
