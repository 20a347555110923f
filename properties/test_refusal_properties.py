"""A refusal saves nothing and calls nothing. These go through the real resume."""

from contextlib import ExitStack, contextmanager
from typing import get_args

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from returns.pipeline import is_successful

from budget import examples
from refusable_runs import MISHAPS, Situation
from site_in_memory import Site
from swamp_core import refusals
from swamp_core.advice.wording import explain
from swamp_shell.operations.resume import PreviewResume, Resume
from workflows import failing_cases

NOT_FROM_RESUMES_CHECKS = {
    refusals.BadRepository: "opening the repository, before any request",
    refusals.NotWaiting: "approve and reject",
    refusals.ApprovalExpired: "approve",
    refusals.GateAskedAgain: "approve and reject",
    refusals.StillOnAWorker: "only with a datastore, which these properties do not have",
    refusals.LogTooLong: "history logs",
    refusals.CannotCancel: "cancel",
    refusals.StepStillAlive: "recover",
    refusals.StorageFailed: "a failing disk, perhaps after work has begun",
}


@contextmanager
def staged(situation):
    with Site(situation.case.documents) as site, ExitStack() as held:
        site.store(situation.records())
        if situation.is_damaged and situation.has_records:
            site.runs.put(situation.run, is_damaged=True)
        if situation.is_owned:
            held.enter_context(site.runs.own(situation.run.ref)).unwrap()
        yield site


def refusal_without_a_trace(site, request):
    before = site.traces()
    result = site.perform(Resume(**request))
    assert not is_successful(result)
    assert site.traces() == before
    assert explain(result.failure()).message
    return result.failure()


def test_the_mishaps_earn_every_refusal_that_resume_can_give():
    """The next test shows that each mishap does earn its refusal."""
    assert set(MISHAPS.values()) == set(get_args(refusals.Refusal)) - set(NOT_FROM_RESUMES_CHECKS)


@pytest.mark.parametrize("mishap", MISHAPS, ids=lambda mishap: mishap.__name__)
@examples(12)
@given(case=failing_cases(), data=st.data())
def test_a_mishap_earns_its_refusal_which_saves_nothing_and_calls_nothing(mishap, case, data):
    situation = Situation(case, data.draw)
    mishap(situation)
    with staged(situation) as site:
        assert type(refusal_without_a_trace(site, situation.request)) is MISHAPS[mishap]


@examples(120)
@given(failing_cases(), st.sets(st.sampled_from(list(MISHAPS)), min_size=2, max_size=3), st.data())
def test_mishaps_together_are_refused_without_a_trace_just_as_the_dry_run_says(case, some, data):
    situation = Situation(case, data.draw)
    for mishap in filter(some.__contains__, MISHAPS):
        mishap(situation)
    with staged(situation) as site:
        foretold = site.perform(PreviewResume(**situation.request))
        assume(not is_successful(foretold))  # One mishap can undo another.
        refusal = refusal_without_a_trace(site, situation.request)
    # A dry run takes no lock.
    assert refusal == foretold.failure() or (
        situation.is_owned and type(refusal) is refusals.RunOwned
    )
