"""Frames, and the requests that they carry."""

from __future__ import annotations

from typing import Any

import msgspec
from returns.result import Result

from swamp_core import limits
from swamp_core.advice.command import Explanation
from swamp_core.advice.wording import explain
from swamp_core.control.recovery import Assessment
from swamp_core.refusals import Refusal
from swamp_core.results import is_successful
from swamp_core.retry.preview import Preview
from swamp_core.run.attempts import Timeline
from swamp_core.run.view import RunView
from swamp_core.values import Document, Value
from swamp_shell.events import Report
from swamp_shell.operations.authoring import (
    GetGraph,
    GetWorkflow,
    Graph,
    SearchWorkflows,
    WorkflowsFound,
)
from swamp_shell.operations.cancel import Cancel, Cancellation
from swamp_shell.operations.detach import Detach, Detached
from swamp_shell.operations.gates import Approvals, Approve, Decision, ListApprovals, Reject
from swamp_shell.operations.history import (
    GetAttempts,
    GetOutputs,
    GetRun,
    Outputs,
    RunsFound,
    SearchRuns,
    SearchRunsAsSwampDoes,
)
from swamp_shell.operations.logs import GetLogs, Logs
from swamp_shell.operations.prune import Prune, Pruning
from swamp_shell.operations.recover import Recover
from swamp_shell.operations.request import Reply, Request
from swamp_shell.operations.resume import PreviewResume, Resume
from swamp_shell.operations.run import StartRun
from swamp_shell.operations.validate import Validate, Verdict
from swamp_shell.operations.watch import Watch

LARGEST_FRAME = limits.DOCUMENT_BYTES
TOO_LARGE = f"The request is larger than the limit of {LARGEST_FRAME // limits.MIB} MiB."

# swamp's server drops a field that it does not know, but refuses a type that it does not know.
OWN_PREFIX = "x."

_REPLY_TYPES: dict[type[Request[Any]], object] = {
    StartRun: Report,
    Resume: Report,
    PreviewResume: Reply[Preview],
    Approve: Reply[Decision],
    Reject: Reply[Decision],
    ListApprovals: Reply[Approvals],
    Validate: Reply[Verdict],
    GetRun: Reply[RunView],
    GetAttempts: Reply[Timeline],
    GetLogs: Reply[Logs],
    GetOutputs: Reply[Outputs],
    SearchRuns: Reply[RunsFound],
    Prune: Reply[Pruning],
    Cancel: Reply[Cancellation],
    Recover: Reply[Assessment],
    Watch: Report,
    Detach: Reply[Detached],
    GetWorkflow: Reply[Document],
    GetGraph: Reply[Graph],
    SearchWorkflows: Reply[WorkflowsFound],
    SearchRunsAsSwampDoes: Reply[RunsFound],
}
_BY_TYPE = {
    prefix + request.kind: request for request in _REPLY_TYPES for prefix in ("", OWN_PREFIX)
}

# swamp's client sends these, and they steer only its own logging and tracing.
_WITHOUT_EFFECT = ("verbose", "trace")

# swamp's server opens a new run with these.
PREAMBLE = ({"kind": "validating_inputs"}, {"kind": "evaluating_workflow"})


class ClientFrame(Value):
    type: str
    id: str
    payload: Document | None = None
    reason: str | None = None
    """Only on `cancel`."""


class Attach(Value):
    run_id: str
    after_seq: int = 0


class WireError(Value):
    code: str
    message: str
    explanation: Explanation | None = None
    """The message in parts, so that our client can put `--server` into its commands."""


class ServerFrame(Value):
    type: str
    id: str
    event: object = None
    payload: object = None
    error: WireError | None = None


class BadFrame(Exception):
    pass


def frame_for(request: Request[Any], request_id: str) -> ClientFrame:
    payload = msgspec.to_builtins(request)
    is_swamps = request.swamp_fields is not None and payload.keys() <= set(request.swamp_fields)
    return ClientFrame(
        request.kind if is_swamps else OWN_PREFIX + request.kind, request_id, payload
    )


def request_in(frame: ClientFrame) -> Request[Any]:
    """Raises BadFrame. An option is honoured or refused, never dropped."""
    kind = _BY_TYPE.get(frame.type)
    if kind is None:
        raise BadFrame(f'The request type "{frame.type[:100]}" is not known.')
    for name, value in (frame.payload or {}).items():
        if (
            value
            and name not in kind.__struct_encode_fields__
            and not name.startswith(_WITHOUT_EFFECT)
        ):
            raise BadFrame(f'{frame.type} does not support the field "{name[:100]}".')
    given = {name: value for name, value in (frame.payload or {}).items() if value is not None}
    try:
        request: Request[Any] = msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        raise BadFrame(f"The payload of {frame.type} is not valid: {error}") from None
    return request


def request_to_detach(detach: Detach) -> Request[Report]:
    """Raises BadFrame."""
    request = request_in(ClientFrame(detach.type, "", detach.payload))
    if not isinstance(request, StartRun | Resume):
        raise BadFrame("Only workflow.run and workflow.resume can be detached.")
    return request


def reply_frame(
    frame: ClientFrame, request: Request[Any], result: Result[Any, Refusal]
) -> ServerFrame:
    if is_successful(result):
        return ServerFrame(frame.type, frame.id, payload=result.unwrap())
    return ServerFrame("error", frame.id, error=wire_error(request, result.failure()))


def reply_type(kind: type[Request[Any]]) -> Any:
    return _REPLY_TYPES[kind]


def is_streamed(request: Request[Any]) -> bool:
    return reply_type(type(request)) is Report


def wire_error(request: Request[Any], refusal: Refusal) -> WireError:
    explanation = explain(refusal)
    return WireError(f"{request.kind.replace('.', '_')}_failed", explanation.text(), explanation)


def error_frame(request_id: str, code: str, message: str) -> ServerFrame:
    return ServerFrame("error", request_id, error=WireError(code, message))
