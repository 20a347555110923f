"""A step's `retry`, and what a method is told of its try."""

import pytest
from mishaps import kill, seen

from builders import expr, job, nested, probe, shell, traced
from outcomes import errors, log_of, result_of, resume, run
from project import eventually
from swamp_core.definition.workflow import Retry
from swamp_core.execution.trying_again import delay_after
from swamp_shell import events

AT_ONCE = {"tries": 3, "delay": 0}
NOTE = 'echo "$SWAMP_STEP $SWAMP_TRY $SWAMP_IDEMPOTENCY_KEY" >> "$TRACE/told"'


def told(project, step):
    """Each try's number and key."""
    lines = (line.rsplit(" ", 2) for line in (project.trace / "told").read_text().splitlines())
    return [(int(number), key) for name, number, key in lines if name == step]


def keys(project, step):
    return len({key for _, key in told(project, step)})


def test_tries_count_over_the_whole_run_and_each_attempt_has_its_own_allowance(project):
    project.define(job("main", shell("a", f'{NOTE}; test "$SWAMP_TRY" = 5', retry=AT_ONCE)))
    assert (run(project), resume(project)) == ("failed", "succeeded")
    assert ([number for number, _ in told(project, "a")], keys(project, "a")) == (
        [1, 2, 3, 4, 5],
        1,
    )
    attempts = project.library.attempts("flow").unwrap().attempts
    assert [[(t.number, t.status) for t in each.steps] for each in attempts] == [
        [(1, "failed"), (2, "failed"), (3, "failed")],
        [(4, "failed"), (5, "succeeded")],
    ]
    assert "main/a (failed; try 2 of 3 in 0 s): Command exited with code 1" in log_of(project)


def test_dependents_and_handlers_see_only_the_last_try(project):
    flaky = shell("a", 'test "$SWAMP_TRY" = 2', retry=AT_ONCE)
    after = probe("next", expr("steps.a.error"), needs="a")
    project.define(job("main", flaky, after, probe("alert", needs={"a": "failed"})))
    heard = []
    assert run(project, on_event=heard.append) == "succeeded"
    assert (project.calls, result_of(project, "next")["value"]) == ({"next": 1}, None)
    (failure,) = (each for each in heard if isinstance(each, events.StepFailed))
    assert (failure.next_try.number, failure.next_try.of) == (2, 3)


@pytest.mark.parametrize(
    ("script", "when", "tries"),
    [
        ("exit 75", "error.exitCode == 75", 3),
        ("exit 2", "error.exitCode == 75", 1),
        ("echo 'HTTP 503' >&2; exit 1", "error.lastLines.contains('503')", 3),
        ("exit 1", "error.message.contains('code 1') && !error.timedOut", 3),
        ("exec sleep 30", "error.timedOut", 3),
    ],
)
def test_when_chooses_the_failures(project, script, when, tries):
    limit = {"timeout": 200} if "sleep" in script else {}
    project.define(job("main", shell("a", script, limit, retry=AT_ONCE | {"when": when})))
    run(project)
    assert len(project.library.attempts("flow").unwrap().attempts[0].steps) == tries


def test_a_when_that_has_no_value_ends_the_tries_and_says_why(project):
    project.define(job("main", traced("a", "false", retry=AT_ONCE | {"when": "inputs.gone"})))
    run(project)
    assert project.calls == {"a": 1}
    assert "code 1" in errors(project)["a"] and "retry.when" in errors(project)["a"]


def test_a_guard_is_judged_once_for_all_the_tries(project):
    guard = expr("model.method('check', 'execute').stdout == 'done'")
    project.write(
        "models/check.yaml",
        "type: command/shell\nname: check\nglobalArguments: {run: 'echo x >> $TRACE/calls'}",
    )
    project.define(job("main", traced("a", "false", retry=AT_ONCE, guard=guard)))
    run(project)
    assert project.calls == {"x": 1, "a": 3}


def test_the_wait_grows_up_to_its_limit_less_a_quarter_at_most():
    retry = Retry(10**6, delay=2, backoff=3, max_delay=50)
    for tries, full in [(1, 2), (2, 6), (3, 18), (4, 50), (10**5, 50)]:
        waits = {delay_after(retry, tries, seed) for seed in range(50)}
        assert len(waits) == 50 and full * 0.75 <= min(waits) and max(waits) <= full * 1.000001


@pytest.fixture
def waiting(project):
    project.env["SWAMP_MAX_CONCURRENT_STEPS"] = "1"
    project.define(job("main", traced("a", NOTE, retry={"tries": 2, "delay": "1h"}), traced("b")))
    project.sabotage("a")
    owner = project.start("swamp", "workflow", "run", "flow")
    eventually(lambda: project.calls["b"] and seen(project)[1]["b"] == "succeeded")
    project.repair()
    return owner


def test_a_waiting_step_shows_its_countdown_and_holds_no_slot(project, waiting):
    assert "try 2 of 2 in" in eventually(lambda: waiting.output.read_text())
    assert "try 2 in " in project.cli("history", "get", "flow").stdout


@pytest.mark.parametrize("ending", ["kill", "cancel"])
def test_a_waiting_step_is_not_unknown_and_goes_on_with_its_next_try(project, waiting, ending):
    kill(waiting) if ending == "kill" else project.cli("cancel", "flow")
    assert seen(project)[1] == {"a": "pending", "b": "succeeded"}
    project.cli("recover", "flow")
    project.cli("resume", "flow")
    assert [number for number, _ in told(project, "a")] == [2]


def test_the_summary_says_how_many_tries_a_step_took(project):
    project.define(job("main", shell("a", 'test "$SWAMP_TRY" = 3', retry=AT_ONCE)))
    assert "main/a succeeded after 3 tries" in project.cli("run", "flow").stdout


def test_a_key_changes_only_for_work_that_is_meant_to_be_done_anew(project):
    fan = shell("fan", f"{NOTE}; test {expr('self.item')} = x", each="['x', 'y']")
    project.define(
        job("main", shell("first", NOTE), fan, shell("tidy", NOTE, needs={"fan": "always"}))
    )
    run(project)
    resume(project)
    assert [keys(project, step) for step in ("fan-x", "fan-y", "tidy")] == [1, 1, 2]
    resume(project, from_step="fan")
    assert [keys(project, step) for step in ("fan-x", "fan-y", "first")] == [2, 1, 1]
    run(project)
    assert keys(project, "first") == 2


def test_a_new_child_keeps_the_keys_but_for_what_its_handlers_undid(project):
    steps = shell("copy", NOTE), shell("add", NOTE), shell("fill", f"{NOTE}; false", needs="add")
    undo = shell("undo", "true", needs={"fill": "failed"}, undoes=["add"])
    project.define(job("inside", *steps, undo), name="inner")
    project.define(job("main", nested("call", "inner")), name="middle")
    project.define(job("main", nested("down", "middle")))
    run(project)
    resume(project)
    resume(project)
    assert [keys(project, step) for step in ("copy", "add", "fill")] == [1, 3, 1]


def test_a_steps_name_stays_text_and_its_own_env_wins(project):
    name = "it's $(touch ran)"
    script = 'echo "$SWAMP_STEP $SWAMP_TRY $SWAMP_RUN_ID"'
    project.define(job("main", shell(name, script, {"env": {"SWAMP_TRY": "mine"}}, model="m")))
    run(project)
    assert result_of(project, name)["stdout"] == f"{name} mine {project.record()['id']}"
