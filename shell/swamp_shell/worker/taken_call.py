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
from swamp_shell.events import Event
from swamp_shell.execute.watchdog import watching
from swamp_shell.operations.request import Caller, open_workspace
from swamp_shell.postgres.database import Database
from swamp_shell.postgres.session import Session
from swamp_shell.postgres.workers import WorkerRows
from swamp_shell.shortages import as_json
from swamp_shell.stop import Stop
from swamp_shell.storage import KeyNeeded
from swamp_shell.store.files import describe
from swamp_shell.store.layout import Layout
from swamp_shell.workspace import Workspace

_ENDINGS = {Returned: "succeeded", Raised: "failed"}


class Bench(Value):
    """What a connected worker makes its calls with."""

    layout: Layout
    traits: WorkerTraits
    queues: frozenset[str]
    session: Session
    rows: WorkerRows
    say: Callable[[str], None]


def take_and_call(bench: Bench, delivery: str, stop: Stop) -> None:
    """Once it is taken, anything but a result leaves its outcome unknown. Raises OSError."""
    try:
        encoded = bench.rows.take(delivery)
    except KeyNeeded:
        encoded = b""
    if encoded is None:
        return
    parcel = msgspec.json.decode(encoded, type=Parcel) if encoded else None
    if parcel is None or parcel.placement.queue not in bench.queues:
        bench.rows.end(delivery, "refused")
        bench.say("Refused a call that was changed on the way.")
        return
    label = f"{'/'.join(parcel.step)} of run {parcel.provenance.owner['workflowRunId']}"
    receipt, ending = None, "stopped part-way"
    try:
        bench.say(f"{label} started")
        database = Database(bench.session.datastore, bench.session, delivery)
        with open_workspace(
            bench.layout, Caller(lambda _: None, stop), database=database
        ) as workspace:
            result = _call(bench, delivery, parcel, workspace, stop)
            if not isinstance(result.outcome, GaveUp | NeverCalled):
                receipt = as_json(receipt_for(result, workspace))
                ending = _ENDINGS[type(result.outcome)]
    except OSError as error:
        ending += f": {describe(error)}"
        bench.rows.send_output(delivery, as_json(["warning", f"(the worker {ending})"]))
    finally:
        bench.rows.end(delivery, "ended" if receipt else "stopped", receipt)
    bench.say(f"{label} {ending}")


def _call(
    bench: Bench, delivery: str, parcel: Parcel, workspace: Workspace, stop: Stop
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
        return StepResult(not_run(key, bench.traits.name, checked.failure()))
    output = _SentOutput(parcel, workspace, partial(bench.rows.send_output, delivery))
    supervisor = Supervisor(partial(bench.rows.note_process, delivery), stop)
    about = (parcel.provenance, parcel.skips, parcel.workflow_reports)
    with watching(stop, supervisor, lambda: None):
        return call_for_step(key, call, Site(workspace, output, supervisor, *about, step=call.step))


class _Nobody:
    def tell(self, event: Event) -> None:
        pass

    def log(self, lines: Sequence[LogLine], *, labels_each_line: bool = True) -> None:
        pass


class _SentOutput(StepOutput):
    """Masked here, and shown by the owner."""

    def __init__(self, parcel: Parcel, workspace: Workspace, send: Callable[[bytes], None]) -> None:
        call = parcel.call
        super().__init__(parcel.step, call.model.name, call.method, _Nobody(), workspace.secrets)
        self._send = send

    def pass_on(self, level: Source, text: str) -> None:
        super().pass_on(level, text)
        with suppress(OSError):  # If the session is lost, the step is about to be ended.
            self._send(as_json([level, text]))
