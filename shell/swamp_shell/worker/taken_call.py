"""A worker's side of one step: from a ticket to a receipt."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import msgspec
from returns.result import Failure

from swamp_core.definition.placement import WorkerTraits
from swamp_core.execution.deliveries import check_version, not_run
from swamp_core.execution.signals import GaveUp, NeverCalled, Raised, Returned
from swamp_core.results import is_successful
from swamp_core.run.log_lines import LogLine
from swamp_core.values import Value
from swamp_shell.calling.parcel import Parcel, receipt_for, unpacked
from swamp_shell.calling.site import Site
from swamp_shell.calling.step_call import StepResult, call_for_step
from swamp_shell.calling.step_output import Source, StepOutput
from swamp_shell.calling.supervisor import Supervisor
from swamp_shell.encoding import json_bytes
from swamp_shell.events import Event
from swamp_shell.execute.watchdog import watching
from swamp_shell.operations.request import Caller, open_workspace
from swamp_shell.postgres.database import Database
from swamp_shell.postgres.session import Session
from swamp_shell.postgres.workers import WorkerRows
from swamp_shell.stop import Stop
from swamp_shell.storage import KeyNeeded
from swamp_shell.store.files import describe
from swamp_shell.store.layout import Layout
from swamp_shell.workspace import Workspace

_ENDINGS = {Returned: "succeeded", Raised: "failed"}


class ConnectedWorker(Value):
    """What it makes its calls with."""

    layout: Layout
    traits: WorkerTraits
    queues: frozenset[str]
    session: Session
    rows: WorkerRows
    say: Callable[[str], None]


def take_and_call(worker: ConnectedWorker, delivery: str, stop: Stop) -> None:
    """Once it is taken, anything but a result leaves its outcome unknown. Raises OSError."""
    try:
        if (encoded := worker.rows.take(delivery)) is None:
            return
        parcel = msgspec.json.decode(encoded, type=Parcel)
    except (KeyNeeded, msgspec.DecodeError):
        parcel = None
    if parcel is None or parcel.placement.queue not in worker.queues:
        worker.rows.end(delivery, "refused")
        worker.say("Refused a call that was changed on the way, or is from another release.")
        return
    label = f"{'/'.join(parcel.step)} of run {parcel.provenance.owner['workflowRunId']}"
    receipt, ending = None, "stopped part-way"
    try:
        worker.say(f"{label} started")
        database = Database(worker.session.datastore, worker.session, delivery)
        with open_workspace(
            worker.layout, Caller(lambda _: None, stop), database=database
        ) as workspace:
            result = _call(worker, delivery, parcel, workspace, stop)
            if not isinstance(result.outcome, GaveUp | NeverCalled):
                receipt = json_bytes(receipt_for(parcel, result, workspace))
                ending = _ENDINGS[type(result.outcome)]
    except OSError as error:
        ending += f": {describe(error)}"
        worker.rows.send_output(delivery, json_bytes(["warning", f"(the worker {ending})"]))
    finally:
        worker.rows.end(delivery, "ended" if receipt else "stopped", receipt)
    worker.say(f"{label} {ending}")


def _call(
    worker: ConnectedWorker, delivery: str, parcel: Parcel, workspace: Workspace, stop: Stop
) -> StepResult:
    key, model_type = parcel.step, parcel.call.model.type
    try:
        call = unpacked(parcel, workspace)
        checked = workspace.types.with_method(model_type, call.method).bind(
            lambda own: check_version(model_type, parcel.type_version, own.version)
        )
    except OSError as error:
        checked = Failure(describe(error))
    if not is_successful(checked):
        return StepResult(not_run(key, worker.traits.name, checked.failure()))
    output = _SentOutput(parcel, workspace, partial(worker.rows.send_output, delivery))
    supervisor = Supervisor(partial(worker.rows.note_process, delivery), stop)
    about = (parcel.provenance, parcel.skips, parcel.workflow_reports)
    with watching(stop, supervisor, lambda: None):
        return call_for_step(key, call, Site(workspace, output, supervisor, *about, step=call.step))


class _NoAudience:
    def tell(self, event: Event) -> None:
        pass

    def log(self, lines: Sequence[LogLine], *, labels_each_line: bool = True) -> None:
        pass


class _SentOutput(StepOutput):
    """Masked here, and shown by the owner."""

    def __init__(self, parcel: Parcel, workspace: Workspace, send: Callable[[bytes], None]) -> None:
        call = parcel.call
        super().__init__(
            parcel.step, call.model.name, call.method, _NoAudience(), workspace.secrets
        )
        self._send = send

    def pass_on(self, level: Source, text: str) -> None:
        super().pass_on(level, text)
        with suppress(OSError):  # If the session is lost, the step is about to be ended.
            self._send(json_bytes([level, text]))
