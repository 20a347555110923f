"""The commands in advice can be pasted as they are. `tests/advice` holds the refusals' words."""

import pytest

from swamp_core import refusals as r
from swamp_core.advice.command import Advice, Command, Explanation, to_decide, to_finish_recovery
from swamp_core.advice.next_action import advice_from_a_view
from swamp_core.advice.wording import next_action
from swamp_core.run.record import RunRef
from swamp_core.run.view import JobView, RunView, StepView

RUN = RunRef("id-1", "release", "run-1")


def lines(advice):
    return [each.line() for each in advice]


@pytest.mark.parametrize(
    ("command", "line"),
    [
        (Command("run", ("my flow",), ("--json",)), "run 'my flow' --json --repo-dir /srv"),
        (Command("run", ("search",), ("--json",)), "run --json --repo-dir /srv -- search"),
        (Command("run", ("list",)), "run --repo-dir /srv -- list"),
        (Command("resume", ("list",)), "resume list --repo-dir /srv"),
        (Command("approve", ("flow", "-gate")), "approve --repo-dir /srv -- flow -gate"),
    ],
)
def test_a_name_is_never_taken_for_an_option_or_a_subcommand(command, line):
    assert command.line(["--repo-dir", "/srv"]) == f"swamp workflow {line}"


def test_every_command_in_an_explanation_keeps_its_target():
    explanation = Explanation("No.", (Advice("Wait."), Advice("Or", Command("validate"))))
    assert explanation.text(["--repo-dir", "/srv"]) == (
        "No.\nWait.\nOr:  swamp workflow validate --repo-dir /srv"
    )


@pytest.mark.parametrize(("is_needed", "option"), [(False, ""), (True, " --acknowledge-unknown")])
def test_a_recovery_is_acknowledged_only_if_it_must_be(is_needed, option):
    advice = to_finish_recovery(RUN, needs_acknowledgement=is_needed)
    assert advice.line() == f"To recover:  swamp workflow recover release --run run-1{option}"


@pytest.mark.parametrize(
    ("count", "rest"), [(20, []), (23, ["To list the other 3 gates:  swamp workflow approvals"])]
)
def test_at_most_twenty_gates_are_listed(count, rest):
    gates = [r.Gate(RUN, "main", f"ask-{number}", "Go on?") for number in range(1, count + 1)]
    assert lines(to_decide(gates))[59:] == [
        "To reject:  swamp workflow reject release ask-20 --run run-1",
        *rest,
    ]


def test_a_child_is_told_why_a_retry_of_its_root_would_be_refused():
    root = r.Situation(RUN, "failed", retry=r.RetryOutlook(refusal=r.BadRequest("It is broken.")))
    assert lines(next_action(r.Situation(RunRef("id-2", "inner", "run-2"), "failed", root))) == [
        'This run is nested in run run-1 of "release".',
        "To retry failed steps:  swamp workflow resume release --run run-1",
        "That would be refused now. It is broken.",
    ]


NOTHING_TO_RETRY = [
    "No failed step is recorded, so there is nothing to retry.",
    "To see its history:  swamp workflow history get run-1",
    "To read its log:  swamp workflow history logs run-1",
]


@pytest.mark.parametrize(
    ("status", "step", "advice"),
    [
        (
            "failed",
            StepView("ship", "failed"),
            ["To retry failed steps:  swamp workflow resume release --run run-1"],
        ),
        ("failed", StepView("ship", "failed", allowed_failure=True), NOTHING_TO_RETRY),
        ("failed", StepView("ship", "succeeded"), NOTHING_TO_RETRY),
        ("cancelled", StepView("ship", "failed"), []),
    ],
)
def test_a_run_on_swamps_server_is_retried_only_if_a_step_failed_it(status, step, advice):
    jobs = (JobView("main", "failed", (step,)),)
    run = RunView(id="run-1", workflow_id="id-1", workflow_name="release", status=status, jobs=jobs)
    assert lines(advice_from_a_view(run)) == advice
