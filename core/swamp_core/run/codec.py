"""Runs to and from the documents that swamp stores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from returns.result import Failure, Result, Success

from swamp_core.run.record import ApprovalDecision, AssertResult, JobRun, Run, StepRun
from swamp_core.run.summary import summarise
from swamp_core.run.transitions import with_jobs, with_steps
from swamp_core.values import Document, mapping_at

_EXTRA = "extra"
_NESTED: dict[type[msgspec.Struct], dict[str, type[msgspec.Struct]]] = {
    Run: {"jobs": JobRun},
    JobRun: {"steps": StepRun},
    StepRun: {"approvalDecision": ApprovalDecision, "assertResult": AssertResult},
    ApprovalDecision: {},
    AssertResult: {},
}
_KNOWN = {kind: frozenset(kind.__struct_encode_fields__) - {_EXTRA} for kind in _NESTED}

# swamp cannot read these statuses, so they are stored as what they are derived from.
_STORED_AS = {"interrupted": "running", "unknown": "running"}


def decode_run(document: object) -> Result[Run, str]:
    try:
        run = msgspec.convert(_gather_unknown(document, Run), Run)
    except msgspec.ValidationError as error:
        return Failure(str(error))
    above = {run.id, *(ref.run_id for ref in run.ancestors)}
    for key, step in run.steps_with_a_child():
        if step.child and step.child.run_id in above:
            return Failure(f"the child of its {key} is this run, or one that it is nested in")
    return Success(run)


def encode_run(run: Run) -> Document:
    return encode_run_with(run, encode_step)


def encode_step(step: StepRun) -> dict[str, Any]:
    return _spread_unknown(step)


def encode_run_with(run: Run, encode: Callable[[StepRun], object]) -> Document:
    """With what `encode` gives for each step."""
    document: dict[str, Any] = {**_spread_unknown(with_jobs(run, ())), "tags": run.tags}
    summary = summarise(run)
    if summary.failed_step is not None:
        document["failedStep"] = summary.failed_step
    if summary.failure_reason is not None:
        document["failureReason"] = summary.failure_reason
    progress = msgspec.to_builtins(summary.step_progress)
    document["stepProgress"] = {**mapping_at(document, "stepProgress"), **progress}
    del document["jobs"]  # Last, so that the verdict is on the first screen.
    document["jobs"] = [
        _spread_unknown(with_steps(job, ())) | {"steps": list(map(encode, job.steps))}
        for job in run.jobs
    ]
    return document


def _gather_unknown(value: object, kind: type[msgspec.Struct]) -> object:
    if isinstance(value, list):
        return [_gather_unknown(item, kind) for item in value]
    if not isinstance(value, dict):
        return value
    has_unknown = not value.keys() <= _KNOWN[kind]
    if not has_unknown and value.keys().isdisjoint(_NESTED[kind]):
        return value
    gathered = dict(value)
    if has_unknown:
        gathered[_EXTRA] = dict(_unknown_items(value, kind))
    for key, inner in _NESTED[kind].items():
        if key in value:
            gathered[key] = _gather_unknown(value[key], inner)
    return gathered


def _unknown_items(value: Document, kind: type[msgspec.Struct]) -> Iterator[tuple[str, object]]:
    """Of the keys that `encode_run` derives, only what others added to them is kept."""
    for key, item in value.items():
        if kind is Run and key == "stepProgress" and isinstance(item, dict):
            if added := {k: v for k, v in item.items() if k not in ("completed", "total")}:
                yield key, added
        elif key not in _KNOWN[kind] and (kind, key) not in _DERIVED:
            yield key, item


_DERIVED = {(Run, "failedStep"), (Run, "failureReason")}


def _spread_unknown(record: msgspec.Struct) -> dict[str, Any]:
    """A shallow document: large values such as outputs are shared, not copied."""
    nested = _NESTED[type(record)]
    document: dict[str, Any] = {}
    for key, value in zip(
        record.__struct_encode_fields__, msgspec.structs.astuple(record), strict=True
    ):
        if value is None:
            continue
        if key == _EXTRA:
            document |= value
        elif key in nested and not isinstance(value, tuple):
            document[key] = _spread_unknown(value)
        elif key == "status":
            document[key] = _STORED_AS.get(value, value)
        elif key in _OURS:
            if value:
                document[key] = msgspec.json.decode(msgspec.json.encode(value))
        else:
            document[key] = list(value) if isinstance(value, tuple) else value
    return document


_OURS = {
    *("inputs", "resumeInputs", "resumeInputPaths", "secretInputs", "forEachSteps"),
    *("ancestors", "callers", "past", "childRun"),
}
