"""What the scheduler asks the shell to do (effects), and what the shell tells it (signals)."""

from __future__ import annotations

from typing import Literal, TypeAlias

from swamp_core.definition.model import Model
from swamp_core.definition.output import Override
from swamp_core.definition.placement import Placement
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.launch import Launch
from swamp_core.expression.script import Script
from swamp_core.run.record import Run, RunRef
from swamp_core.run.tries import StepTry
from swamp_core.values import Document, Value

Pool: TypeAlias = Literal["unlimited", "methods", "deliveries", "children"]
"""Gates and asserts hold no slot. They wait their turn all the same, one for each signal."""


class MethodCall(Value):
    model: Model
    method: str
    arguments: Document
    scripts: dict[str, Script]
    """The text arguments again, with their values still apart."""
    global_arguments: Document = {}
    unresolved_globals: dict[str, str] = {}
    """Why each has no value. The method fails only if it reads one."""
    globals_to_store: Document | None = None
    """The templates that are to replace those of an automatic definition."""
    hidden: frozenset[str] = frozenset()
    """The arguments and globals whose values must not be stored."""
    overrides: tuple[Override, ...] = ()
    step_label: str | None = None
    """For a `model.method`: the step that its data names."""
    iteration: str | None = None
    """What tells one iteration's reports from another's."""
    step: StepTry | None = None
    """None for a call that no step makes."""


class Deliver(Value):
    """A call for a worker to make. Its step is saved with the id before it is sent."""

    id: str
    placement: Placement
    call: MethodCall


class Adopt(Value):
    """Answer with the outcome of a delivery that an earlier attempt made, or with `Withdrawn`."""

    id: str


class ContinueChild(Value):
    run: RunRef
    overrides: Document
    retries: bool
    """Whether a failed child is retried in place, rather than its failure adopted."""


Callee: TypeAlias = MethodCall | Deliver | Adopt | Launch | ContinueChild


class Acquire(Value):
    """Answer with `Granted` once there is a slot. A step that waits for one has not started."""

    step: StepKey
    pool: Pool


class Release(Value):
    step: StepKey


class Call(Value):
    step: StepKey
    callee: Callee


class Wait(Value):
    """Answer with `Waited` after that long, unless the run stops first."""

    step: StepKey
    seconds: float


Effect: TypeAlias = Acquire | Release | Call | Wait


class Begin(Value):
    pass


class Halt(Value):
    """Start nothing more, but go on recording the results that come in."""


class Granted(Value):
    step: StepKey


class Waited(Value):
    step: StepKey


class Returned(Value, tag=True):
    step: StepKey
    output: Document
    artifacts: tuple[Document, ...]
    last_lines: tuple[str, ...] = ()
    worker: str | None = None


class Raised(Value, tag=True):
    step: StepKey
    error: str
    output: Document | None = None
    artifacts: tuple[Document, ...] = ()
    last_lines: tuple[str, ...] = ()
    exit_code: int | None = None
    has_timed_out: bool = False
    worker: str | None = None


class GaveUp(Value, tag=True):
    """The method stopped part-way, with no outcome."""

    step: StepKey


class NeverCalled(Value, tag=True):
    """The run stopped while the method waited its turn, so the step is pending again."""

    step: StepKey


class Withdrawn(Value):
    """No worker had taken the delivery that was to be adopted, so the step starts afresh."""

    step: StepKey


class WorkerLost(Value):
    """Its outcome is unknown, which interrupts the run."""

    step: StepKey


class ChildStopped(Value):
    step: StepKey
    child: Run


class ChildWaits(Value):
    """The child cannot go on now. The parent suspends, and its next resume says why."""

    step: StepKey


MethodOutcome: TypeAlias = Returned | Raised | GaveUp | NeverCalled
Outcome: TypeAlias = MethodOutcome | Withdrawn | WorkerLost | ChildStopped | ChildWaits
Signal: TypeAlias = Begin | Halt | Granted | Waited | Outcome
