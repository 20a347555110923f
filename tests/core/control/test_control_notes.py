"""What a resume tells the operator as it opens, and as it closes."""

import pytest
from control_scenes import (
    BEGAN,
    ENDED,
    NOW,
    Repository,
    blocked,
    call,
    child,
    defined,
    done,
    failed,
    flow,
    grandchild,
    in_job,
    item,
    key,
    pending,
    record,
    ref,
    rejected,
    running,
    skipped,
    unknown,
    wrote,
)
from returns.result import Failure, Success

from builders import job, nested, probe
from swamp_core.control.kept_data import data_kept_by, stale_data_warnings
from swamp_core.control.notes import (
    Resumption,
    age_of,
    closing_notes,
    failures_in,
    opening_warnings,
    resumption_of,
)
from swamp_core.control.told import Told
from swamp_core.data.resources import Resource, method_output
from swamp_core.data.stored import DataKey
from swamp_core.evaluation.inputs import Inputs
from swamp_core.execution.launch import Launch
from swamp_core.questions import LatestNumber
from swamp_core.run.summary import summarise

WAIT = "Steps that had failed wait for the next retry:"
REPLACED = "Its parent has since started another child, and will not use this one's outcome."
STALE = "is no longer the latest."
GONE = "is gone, being ephemeral or removed. To write it again, resume --from that step."


def launch(run, before=None):
    return Launch(defined(flow(probe("a"))), run, Inputs({}), before)


def latest(name, number):
    return LatestNumber(DataKey("t", "id", name)), Success(number)


def about_data(step, state):
    return f'The data of the kept step "{step}" in job "main" {state}'


@pytest.mark.parametrize(
    ("started", "others", "age"),
    [
        (ENDED, [BEGAN, ENDED, None], f"The run started at {ENDED}. No later run exists."),
        (ENDED, [NOW], f"The run started at {ENDED}. 1 later run exists."),
        (None, [BEGAN, NOW, None], "The run started at an unrecorded time. 2 later runs exist."),
    ],
)
def test_a_resume_says_when_the_run_started_and_how_many_came_later(started, others, age):
    runs = [summarise(record("failed", started_at=each)) for each in others]
    assert age_of(record("failed", started_at=started), runs) == age


@pytest.mark.parametrize(
    ("run", "warnings"),
    [
        (record("suspended", failed("a")), []),
        (record("interrupted", done("a")), []),
        (record("interrupted", failed("a"), failed("b")), [f"{WAIT} a, b."]),
        (record("cancelled", *[failed("a")] * 21), [f"{WAIT} {'a, ' * 19}a."]),
        (
            record("interrupted", failed("a"), outcome="failed"),
            ["Its other jobs had already ended, as failed, so only its finally jobs run."],
        ),
        (
            record("suspended", call(running)),
            [
                'A gate in the child of step "call" in job "main" was rejected, '
                "so the run ends there, as failed."
            ],
        ),
        (grandchild("failed"), [REPLACED]),
    ],
)
def test_a_resume_warns_of_what_it_will_not_do(run, warnings):
    repository = Repository(child("failed", rejected("ok"), completed_at=ENDED))
    assert repository.ask(opening_warnings, run, run) == warnings


def test_a_resume_opens_with_the_age_the_warnings_and_the_failures_of_the_stored_run():
    kept = done("a", output=wrote("result"))
    before = child("interrupted", kept, failed("b"), failed("c"))
    planned = launch(child("suspended", kept, pending("b"), failed("c")), before)
    repository = Repository(record("failed"), latest("result", 2))
    about = repository.ask(resumption_of, planned, [], data_kept_by(planned))
    assert about.telling(Told(("a note",), ("a warning",))) == Resumption(
        f"The run started at {BEGAN}. No later run exists.",
        (f"{WAIT} c.", REPLACED, about_data("a", STALE), "a note", "a warning"),
        frozenset({key("b"), key("c")}),
    )


@pytest.mark.parametrize(
    ("version", "attributes", "number", "state"),
    [
        (2, None, 2, None),
        (2, None, 1, None),
        (2, {"size": 1}, 3, STALE),
        (1, None, None, GONE),
        (1, {"size": 1}, None, None),
    ],
)
def test_kept_data_is_named_if_it_was_superseded_or_is_nowhere(version, attributes, number, state):
    planned = launch(record("failed", done("a", output=wrote("result", version, attributes))))
    warnings = Repository(latest("result", number)).ask(stale_data_warnings, data_kept_by(planned))
    assert warnings == ([about_data("a", state)] if state else [])


@pytest.mark.parametrize(("number", "stale"), [(3, "d"), (4, "acd")])
def test_steps_of_one_run_that_share_a_model_do_not_make_each_others_data_stale(number, stale):
    a, b, c = (
        done(name, output=wrote("result", n)) for name, n in zip("abc", (1, 3, 2), strict=True)
    )
    d = done("d", output=wrote("other"))
    planned = launch(record("failed", a, pending("b"), c, d), record("failed", a, b, c, d))
    repository = Repository(latest("result", number), latest("other", 2))
    warnings = repository.ask(stale_data_warnings, data_kept_by(planned))
    assert warnings == [about_data(step, STALE) for step in stale]


def test_failures_are_remembered_at_every_depth_and_with_their_templates():
    run = record(
        "failed", item(failed, "push", "a"), call(failed), failed("ok", allowed_failure=True)
    )
    found = Repository(child("failed", failed("b"), done("c"))).ask(failures_in, run)
    assert found == {key("push-a"), key("push"), key("call"), key("call > b")}


def notes_on(run, had_failed, *contents):
    return Repository(*contents).ask(closing_notes, run, frozenset(map(key, had_failed)))


def passed_over(step):
    return (
        f'The step "{step}" in job "main" had failed, and this time it was skipped: '
        "it did not run again."
    )


def never_ran(step, cause):
    return f'The step "{step}" in job "main" never ran, because "{cause}" was skipped.'


def test_a_run_closes_with_its_reason_its_unknown_steps_and_the_iterations_that_never_started():
    stopped = (item(skipped, "push", host, skipped_after="push-a") for host in "bc")
    run = record("cancelled", unknown("a"), *stopped, skipped("d"), cancel_reason="enough")
    assert notes_on(run, ["push-b"]) == [
        "Reason: enough",
        'The outcome of step "a" in job "main" is unknown.',
        '2 iterations never started: "push-a" failed, and failFast starts no more.',
    ]


def test_each_step_that_never_ran_because_a_guard_skipped_a_failed_one_is_named():
    document = flow(
        *(probe("a"), probe("fine"), probe("guarded"), probe("c", needs="b")),
        probe("b", needs=["fine", "a"]),
        probe("handler", needs={"a": "failed"}),
        probe("anyway", needs=["a", "guarded"]),
        probe("own-guard", needs={"a": "always"}),
        probe("unrelated", needs="guarded"),
        probe("added", needs="a"),
    )
    steps = map(blocked, ("c", "b", "handler", "anyway", "unrelated"))
    run = record("succeeded", *map(skipped, ("a", "guarded", "own-guard")), done("fine"), *steps)
    expected = [passed_over("a"), never_ran("b", "a"), never_ran("c", "a")]
    assert notes_on(run, ["a", "fine"], document) == expected
    assert notes_on(run, ["a"]) == [passed_over("a")]
    assert notes_on(run, [], document) == []


@pytest.mark.parametrize(
    ("steps", "notes"),
    [
        ([item(skipped, "a", 1), item(skipped, "a", 2)], [never_ran("b", "a")]),
        ([item(skipped, "a", 1), item(done, "a", 2)], []),
        ([blocked("a")], [passed_over("a")]),
    ],
)
def test_a_guard_is_the_cause_only_if_it_skipped_the_whole_step(steps, notes):
    document = flow(probe("a", each="[1, 2]"), probe("b", needs="a"))
    assert notes_on(record("succeeded", *steps, blocked("b")), ["a"], document) == notes


def test_what_a_guard_cost_in_a_child_is_named_by_its_path():
    inner = flow(probe("a"), probe("b", needs="a"), probe("c"), probe("d", needs="c"), name="child")
    stored = child("succeeded", skipped("a"), blocked("b"), skipped("c"), blocked("d"))
    run, outer = (
        record("succeeded", call(done), done("c")),
        flow(nested("call", "child"), probe("c")),
    )
    notes = notes_on(run, ["call", "call > a", "c"], outer, inner, stored)
    assert notes == [passed_over("call > a"), never_ran("call > b", "a")]


@pytest.mark.parametrize(
    ("first", "second", "state"),
    [
        (Success(None), Success(2), GONE),
        (Success(2), Success(None), GONE),
        (Failure("no permission"), Success(1), "cannot be read: no permission"),
    ],
)
def test_data_that_is_gone_is_told_first_and_not_confused_with_the_unreadable(first, second, state):
    output = method_output("m", "go", [("s", Resource(name, 1, "t", "id")) for name in "xy"])
    kept = data_kept_by(launch(record("failed", done("a", output=output))))
    repository = Repository((latest("x", 0)[0], first), (latest("y", 0)[0], second))
    assert repository.ask(stale_data_warnings, kept) == [about_data("a", state)]


def test_a_failure_in_one_jobs_child_says_nothing_of_a_namesake_in_another_job():
    other = ref("c2", "child")
    repository = Repository(
        flow(nested("call", "child"), job("other", nested("call", "child"))),
        flow(probe("a"), probe("b", needs="a"), name="child"),
        child("succeeded", done("a"), done("b")),
        child("succeeded", skipped("a"), blocked("b"), ref=other),
    )
    run = record("succeeded", call(done), in_job("other", call(done, other)))
    assert repository.ask(closing_notes, run, frozenset({key("call > a")})) == []
