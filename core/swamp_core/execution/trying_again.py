"""A step's `retry`: whether a failure is tried again, and after how long."""

from __future__ import annotations

import math

from msgspec.structs import replace
from returns.result import Success

from swamp_core.definition.workflow import Retry
from swamp_core.evaluation.scope import Evaluated
from swamp_core.execution.signals import Raised, Release, Wait
from swamp_core.execution.state import Work
from swamp_core.execution.step_scope import step_scope
from swamp_core.execution.turn import Turn
from swamp_core.expression.analysis import analyse
from swamp_core.instants import later
from swamp_core.run import transitions
from swamp_core.run.changes import NextTry, StepChanged
from swamp_core.run.record import StepRun
from swamp_core.values import digest, is_truthy

_MOST_JITTER = 0.25


def is_tried_again(turn: Turn, work: Work, raised: Raised) -> Evaluated[bool]:
    retry = work.template.retry
    if retry is None or work.failed_tries + 1 >= retry.tries:
        return Success(False)
    if retry.when is None:
        return Success(True)
    error = {
        "message": raised.error,
        "exitCode": raised.exit_code,
        "timedOut": raised.has_timed_out,
        "lastLines": "\n".join(raised.last_lines),
    }
    scope = step_scope(turn.state, work.key.job, turn.world)
    scope = work.item.bind(scope) if work.item else scope
    return scope.binding(error=error).evaluate(analyse(retry.when)).map(is_truthy)


def wait_for_next_try(turn: Turn, work: Work, failed: StepRun) -> None:
    """It gives up its slot meanwhile. It keeps its place in its lane, so a canary stays one."""
    key, retry, tries = work.key, work.template.retry, work.failed_tries + 1
    assert retry is not None, "only a step with a retry is tried again"
    seconds = delay_after(retry, tries, seed=[turn.state.run.journal_id, key])
    next_try = NextTry(tries + 1, retry.tries, round(seconds * 1000))
    turn.record(StepChanged(key.job, failed, next_try=next_try))
    turn.record(
        StepChanged(key.job, transitions.wait_to_try_again(failed, later(turn.now, seconds)))
    )
    turn.update(in_flight=turn.state.in_flight.insert(key, replace(work, failed_tries=tries)))
    turn.effects += [Release(key), Wait(key, seconds)]


def delay_after(retry: Retry, failed_tries: int, seed: object) -> float:
    """The jitter follows from the seed, so that equal arguments give an equal wait."""
    growth = math.exp(min((failed_tries - 1) * math.log(retry.backoff), 100))  # It cannot overflow.
    jitter = int(digest(seed, salt=str(failed_tries))[:8], 16) / 16**8
    return min(retry.delay * growth, retry.max_delay) * (1 - _MOST_JITTER * jitter)
