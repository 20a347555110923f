"""A `finally` job runs whenever an attempt, a rejection or a cancel ends the run."""

import signal

import pytest
from mishaps import assert_histories_fold, await_steps, kill, seen, start_blocked

from builders import expr, gate, job, nested, probe, shell, traced
from outcomes import approve, errors, refused_resume, reject, result_of, resume, run, values
from project import eventually

OUTCOME = f'echo "{expr("run.outcome")}" >> "$TRACE/outcomes"'


def last(*steps):
    return job("last", *steps, **{"finally": True})


def outcomes(project):
    return (project.trace / "outcomes").read_text().split()


def in_order(project):
    return (project.trace / "calls").read_text().split()


def test_it_reads_how_each_attempt_ended_but_does_not_run_at_a_gate(project):
    project.define(last(traced("tidy", OUTCOME)), job("main", gate("ok"), probe("a", needs="ok")))
    assert (run(project), project.calls) == ("suspended", {})
    approve(project, "ok")
    project.sabotage("a")
    resume(project)
    project.repair()
    assert (resume(project), outcomes(project)) == ("succeeded", ["failed", "succeeded"])
    assert_histories_fold(project)


def test_its_failure_fails_the_run_and_a_retry_repeats_only_it(project):
    project.define(job("main", probe("a")), last(probe("one"), probe("two")))
    project.failed_run("two")
    assert (resume(project), project.calls) == ("succeeded", {"a": 1, "one": 2, "two": 2})


def test_a_timeout_leads_to_it_and_does_not_stop_it(project):
    project.define(job("main", traced("slow")), last(traced("tidy", OUTCOME)))
    project.block("slow")
    view = project.json("run", "flow", "--timeout", "1s", status=1)
    assert (view["status"], outcomes(project)) == ("cancelled", ["cancelled"])
    assert "timed out" in view["cancelReason"]
    assert seen(project)[1] == {"slow": "unknown", "tidy": "succeeded"}
    assert [d.action for d in project.library.attempts("flow").unwrap().decisions] == ["cancel"]
    assert_histories_fold(project)


def test_an_interruption_does_not_but_a_cancel_after_it_does(project):
    project.define(job("main", traced("slow")), last(traced("tidy", OUTCOME)))
    owner = start_blocked(project, "slow")
    owner.terminate()
    owner.wait(30)
    assert project.calls == {"slow": 1}
    assert "finally jobs" in project.cli("cancel", "flow").stdout
    assert (seen(project)[0], outcomes(project)) == ("cancelled", ["cancelled"])


@pytest.mark.parametrize("first", ["Ctrl-C", "cancel"])
@pytest.mark.parametrize("second", ["Ctrl-C", "cancel"])
def test_a_second_ctrl_c_or_cancel_stops_it(project, first, second):
    def stop(how):
        if how == "Ctrl-C":
            return owner.send_signal(signal.SIGINT)
        return project.start("swamp", "workflow", "cancel", "flow")

    project.define(job("main", traced("slow")), last(traced("tidy")))
    project.block("tidy")
    owner = start_blocked(project, "slow")
    stop(first)
    eventually(lambda: project.calls["tidy"])
    stop(second)
    assert owner.wait(30) == 1
    assert seen(project) == ("cancelled", {"slow": "unknown", "tidy": "unknown"})


def test_a_first_ctrl_c_lets_it_finish(project):
    project.define(job("main", traced("a")), last(traced("tidy")))
    owner = start_blocked(project, "tidy")
    owner.send_signal(signal.SIGINT)
    project.repair()
    assert (owner.wait(30), seen(project)[0]) == (0, "succeeded")


@pytest.fixture
def family(project):
    project.define(job("main", gate("inner-ok")), last(probe("inner-tidy")), name="inner")
    project.define(job("main", nested("call", "inner"), gate("ok")), last(probe("tidy")))
    run(project)
    return project


@pytest.mark.parametrize("ending", ["reject", "cancel"])
def test_children_come_first_and_it_is_no_new_attempt(family, ending):
    reject(family, "ok") if ending == "reject" else family.library.cancel("flow").unwrap()
    assert in_order(family) == ["inner-tidy", "tidy"]
    (attempt,) = family.library.attempts("flow").unwrap().attempts
    assert (attempt.steps[-1].step, attempt.steps[-1].status) == ("tidy", "succeeded")
    assert seen(family, "inner")[0] == "cancelled"
    assert_histories_fold(family)


def test_a_rejection_in_a_child_leads_to_its_own_and_then_to_its_parents(family):
    reject(family, "inner-ok", name="inner")
    assert (resume(family), in_order(family)) == ("failed", ["inner-tidy", "tidy"])


def test_the_resume_that_records_a_childs_rejection_gives_it_no_old_input(project):
    project.define(job("main", gate("inner-ok")), name="inner")
    main = job(
        "main",
        gate("ok"),
        nested("call", "inner", needs="ok"),
        shell("later", f"echo {expr('inputs.zone')}", needs="call"),
    )
    project.define(main, last(shell("tidy", f"echo {expr('inputs.token')}")))
    run(project, inputs={"token": "old", "zone": "old"})
    approve(project, "ok")
    resume(project, inputs={"token": "newer", "zone": "newer"})
    reject(project, "inner-ok", name="inner")
    assert refused_resume(project).names == ("token",)
    assert "--input token=" in project.cli("history", "get", "flow").stdout
    assert resume(project, inputs={"token": "newest"}) == "failed"
    assert result_of(project, "tidy")["stdout"] == "newest"


def test_a_run_between_a_rejection_and_the_root_gives_it_no_old_input_either(project):
    project.define(job("main", gate("inner-ok")), name="inner")
    middle = job("main", gate("ok"), nested("call", "inner", needs="ok"))
    project.define(middle, last(probe("tidy", expr("inputs.token"))), name="middle")
    project.define(job("main", nested("call", "middle", {"token": expr("inputs.token")})))
    run(project, inputs={"token": "old"})
    approve(project, "ok", name="middle")
    resume(project, inputs={"token": "new"})
    reject(project, "inner-ok", name="inner")
    assert (resume(project), project.calls) == ("failed", {})
    assert errors(project, "middle")["tidy"] == "It reads inputs that were never stored: token"


def test_a_live_child_runs_its_own_before_its_cancelled_parent_does(project):
    project.define(job("main", traced("slow")), last(traced("inner-tidy")), name="inner")
    project.define(job("main", nested("call", "inner")), last(traced("tidy")))
    start_blocked(project, "slow")
    project.cli("cancel", "flow")
    assert in_order(project) == ["slow", "inner-tidy", "tidy"]


@pytest.mark.parametrize(("verb", "status"), [("reject", "failed"), ("cancel", "cancelled")])
def test_after_a_crash_in_it_the_decision_stands(project, verb, status):
    project.define(
        job("main", gate("ok"), gate("also"), traced("go", needs={"ok": "always"})),
        last(traced("tidy")),
    )
    run(project)
    kill(start_blocked(project, "tidy", words=(verb, "flow", *["ok"] * (verb == "reject"))))
    project.repair()
    await_steps(project)
    assert seen(project)[0] == "interrupted"
    assert (resume(project, acknowledge_unknown=True), project.calls) == (status, {"tidy": 2})
    assert_histories_fold(project)


def test_a_step_that_lacks_an_input_fails_by_name_and_never_takes_the_old_value(project):
    steps = (
        probe("needy", expr("inputs.?token.orValue('none')")),
        probe("tidy", expr("inputs.zone")),
    )
    project.define(job("main", gate("one"), gate("two", needs="one")), last(*steps))
    run(project, inputs={"token": "old-token", "zone": "a"})
    approve(project, "one")
    resume(project, inputs={"token": "new-token"})
    reject(project, "two")
    assert "token" in errors(project)["needy"] and values(project) == {"tidy": "a"}


def test_a_cancel_is_saved_though_the_file_is_broken_and_says_what_did_not_run(project):
    path = project.define(job("main", gate("ok")), last(traced("tidy")))
    run(project)
    path.write_text("{")
    assert "did not run" in project.cli("cancel", "flow").stderr
    assert (seen(project)[0], project.calls) == ("cancelled", {})


def test_a_failure_in_it_is_told_to_whoever_rejects(project):
    project.define(job("main", gate("ok")), last(traced("tidy", "exit 9")))
    run(project)
    assert "code 9" in project.cli("reject", "flow", "ok").stderr


def test_a_child_of_it_that_asks_fails_its_step_and_is_cancelled(project):
    project.define(job("main", gate("ok")), name="inner")
    project.define(job("main", probe("a")), last(nested("call", expr("'inner'"))))
    assert (run(project), seen(project, "inner")[0]) == ("failed", "cancelled")
