"""Letting the runs of an exclusive workflow begin one at a time."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache, partial

from swamp_core.definition.workflow import StepKey, Workflow
from swamp_core.execution.exclusion import turn_of_child, when_stopped_waiting
from swamp_core.execution.launch import Launch
from swamp_core.execution.signals import Outcome
from swamp_shell.execute.context import AttemptContext
from swamp_shell.workspace import Workspace

_POLL_SECONDS = 0.1


def admission(workflow: Workflow, workspace: Workspace) -> AbstractContextManager[None]:
    """Hold it from the check that no other run is unfinished until this one is saved."""
    return workspace.runs.admission(workflow.id) if workflow.is_exclusive else nullcontext()


def in_its_turn(
    key: StepKey,
    child: Launch,
    open_it: Callable[[], Launch],
    context: AttemptContext,
    held: ExitStack,
) -> Launch | Outcome:
    """Opens a child once no other run of its workflow is live. Close `held` when it has ended."""
    workflow, workspace = child.workflow, context.workspace
    if not workflow.is_exclusive:
        return open_it()
    queue, is_first = _queue_for(workspace.layout.root, workflow.id), False
    while not context.stop.request:
        if not is_first:
            if is_first := queue.acquire(timeout=_POLL_SECONDS):
                held.callback(queue.release)
            continue
        with admission(workflow, workspace):
            turn = workspace.decide(partial(turn_of_child, key, child))
            if turn == "now":
                return open_it()
        if not isinstance(turn, str):
            return turn
        time.sleep(_POLL_SECONDS)
    return when_stopped_waiting(key, child)


@cache
def _queue_for(_repository: str, _workflow_id: str) -> threading.Lock:
    """Of the children that wait in this process, only one polls the store."""
    return threading.Lock()
