"""All that an operator is told, word for word, so that a change to it is seen in review.

After a change that is meant, run this with REWRITE_WORDING=1 and read the difference.
"""

import os
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import replace

from swamp_core import refusals as r
from swamp_core.advice.wording import explain, next_action
from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import StepKey
from swamp_core.run.record import RunRef, RunStatus
from swamp_core.run.summary import RunSummary

RUN, CHILD = RunRef("id-1", "release", "run-1"), RunRef("id-2", "inner", "run-2")
STEP, OTHER = StepKey("main", "ship"), StepKey("checks", "ask")
GATE = r.Gate(CHILD, "checks", "ask", "Ship it?")
PROBLEMS = (Problem("a.yaml", "jobs[0]", "has no name"), Problem("b.yaml", "", "is not YAML"))
SUMMARY = RunSummary("run-1", "id-1", "release", "failed", "2026-01-01T00:00:00Z")
WITH_INPUTS = replace(
    SUMMARY,
    failed_step="ship",
    inputs={"db": {"host": "a\n b"}, "fits": "x" * 40, **dict.fromkeys("abcd", "y" * 41)},
)
RUNNING = r.Situation(RUN, "running")

REFUSALS = [
    r.BadRequest("That makes no sense."),
    r.BadRequest("That has a code of its own.", "its_own"),
    r.BadRepository("/srv/repo", "is not a repository"),
    r.UnknownWorkflow("relase"),
    r.UnknownWorkflow("relase", "release", PROBLEMS),
    r.InvalidDefinition("release", PROBLEMS),
    r.InvalidInputs("release", tuple(map(str, range(20)))),
    r.InvalidInputs("release", tuple(map(str, range(23)))),
    r.RunNotFound("abc"),
    r.RunNotFound("abc", "release"),
    r.UnreadableRecord("run.yaml", "it is torn"),
    r.NoRuns("release"),
    r.NoCandidate("approve", "release", SUMMARY, RUNNING),
    r.NoCandidate("resume", "release", SUMMARY, None),
    r.NoCandidate("recover", "release", replace(SUMMARY, status="cancelled", is_closed=True), None),
    r.AmbiguousRun(None, (SUMMARY, SUMMARY), 0),
    r.AmbiguousRun("resume --acknowledge-unknown", (SUMMARY, WITH_INPUTS), 3),
    r.WrongStatus("resume", RUN, "succeeded"),
    r.WrongStatus("approve", RUN, "failed", r.Situation(RUN, "failed", retry=r.RetryOutlook())),
    r.RunOwned(RUN),
    r.UnfinishedWork(RUN, "main", None, "running"),
    r.UnfinishedWork(RUN, "main", "ship", "pending", OTHER),
    r.NoFailedStep(RUN, None),
    r.NoFailedStep(RUN, "main"),
    r.UnknownTemplate(RUN, STEP, None),
    r.UnknownTemplate(RUN, StepKey("main", "ship-eu"), "ship"),
    r.RepeatedStepName(RUN, "ship", ("main", "main")),
    r.RepeatedStepName(RUN, "ship", ("main", "checks")),
    r.StructureChanged(RUN, ('job "extra" was added',)),
    r.ItemDisplaced(RUN, StepKey("main", "ship-0"), "ship"),
    r.UnknownStep(RUN, "shop", None, None),
    r.UnknownStep(RUN, "shop", "main", "ship"),
    r.AmbiguousStep(RUN, "ship", ("main", "checks")),
    r.WrongKindOfStep(RUN, STEP, "ship"),
    r.WrongKindOfStep(RUN, STEP, "ship", "ship-eu"),
    r.WrongKindOfStep(RUN, StepKey("main", "ship-eu"), "ship"),
    *(r.CannotMarkDone(RUN, STEP, reason) for reason in get_args(r.Unmarkable)),
    r.PlanChanged(RUN),
    r.GateAskedAgain(replace(GATE, needs_job=True)),
    r.RunClosed(RUN),
    r.AnotherRunIsUnfinished(RUN, "suspended"),
    r.OutsideResetSet(RUN, OTHER, "failed"),
    r.OutsideResetSet(RUN, STEP, "unknown"),
    r.UnknownOutcome(RUN, (), has_complete_journal=False),
    r.UnknownOutcome(RUN, (STEP, OTHER), False, {STEP: "on the worker web1"}),
    r.UnknownOutcome(RUN, (STEP,)),
    r.NoWorkers("release", STEP, "SWAMP_WORKER_KEY"),
    r.StillOnAWorker(RUN, STEP),
    r.StillOnAWorker(RUN, STEP, ("region", "tier")),
    r.InputsNeeded(RUN, ("token", "db.password"), ("region",)),
    r.AwaitingApproval(RUN, (GATE, replace(GATE, step="confirm"))),
    r.NotWaiting(RUN, "ask", RUNNING),
    r.GivenUp(CHILD, RUNNING),
    r.LogTooLong("run.log"),
    r.ApprovalExpired(RUN, GATE),
    r.ApprovalOutdated(RUN, OTHER, None),
    r.ApprovalOutdated(RUN, StepKey("main", "ship > ask"), STEP),
    r.ChildRefused(RUN, STEP, r.RunOwned(CHILD)),
    r.ChildRefused(RUN, STEP, r.InputsNeeded(CHILD, ("token",), ("region",))),
    r.StepStillAlive(RUN, STEP, 4321),
    r.CannotCancel(RUN, "swamp owns it", 4321),
    r.CannotCancel(RUN, "its journal is incomplete"),
    r.CannotCancel(RUN, "its owner is silent"),
    r.CannotCancel(RUN, "it has been resumed"),
    r.StorageFailed("the disk is full"),
    r.StorageFailed("the disk is full", RUN),
]


def failed(**outlook):
    return r.Situation(RUN, "failed", retry=r.RetryOutlook(**outlook))


def suspended(**facts):
    return r.Situation(RUN, "suspended", **facts)


SITUATIONS = {
    **{status: r.Situation(RUN, status) for status in get_args(RunStatus)},
    "closed": r.Situation(RUN, "cancelled", is_closed=True),
    "one repeat": failed(repeats=1),
    "many repeats": failed(repeats=1200, can_repeat_fewer=True, handlers=(STEP, OTHER)),
    "a rejected gate": replace(failed(from_gate=OTHER), inputs_needed=("token",)),
    "a retry that would be refused": failed(refusal=r.RunClosed(RUN)),
    "an interrupted child": suspended(interrupted_child=CHILD),
    "unknown steps": suspended(has_unknown_steps=True),
    "a rejected child": suspended(has_rejected_child=True),
    "a waiting gate": suspended(gates=(GATE,), inputs_needed=("token",)),
    "an expired gate": suspended(gates=(replace(GATE, is_expired=True),)),
    **{
        f"a {own} child of a {above} run": r.Situation(CHILD, own, r.Situation(RUN, above))
        for own in ("failed", "cancelled")
        for above in ("succeeded", "failed", "suspended", "running")
    },
    "a closed child": r.Situation(CHILD, "cancelled", failed(), is_closed=True),
    "a replaced child": r.Situation(CHILD, "failed", RUNNING, is_replaced=True),
}


def of_refusals():
    return [f"# {each.code}\n{each.text()}" for each in map(explain, REFUSALS)]


def of_situations():
    return [
        "\n".join([f"# {name}", *(advice.line() for advice in next_action(situation))])
        for name, situation in SITUATIONS.items()
    ]


def test_every_refusal_has_an_example():
    assert set(map(type, REFUSALS)) == set(get_args(r.Refusal))


@pytest.mark.parametrize(
    ("name", "words"), [("refusals.txt", of_refusals), ("next_actions.txt", of_situations)]
)
def test_the_words_are_those_on_file(name, words):
    path, text = Path(__file__).with_name(name), "\n\n".join(words()) + "\n"
    if os.environ.get("REWRITE_WORDING"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")
