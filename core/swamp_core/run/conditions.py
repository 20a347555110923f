"""`dependsOn`, and the statuses that it is judged against."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from swamp_core.definition.workflow import Condition
from swamp_core.run.record import FINISHED, Status, StepRun


def holds(condition: Condition, status: Status) -> bool:
    match condition.type:
        case "always":
            return True
        case "completed":
            return status in ("succeeded", "failed")
        case "succeeded" | "failed" | "skipped":
            return status == condition.type
        case "and":
            return all(holds(operand, status) for operand in condition.operands)
        case "or":
            return any(holds(operand, status) for operand in condition.operands)
        case "not":
            return not holds(condition.operands[0], status)


def template_status(steps: Collection[StepRun]) -> Status:
    """Failed if any iteration is, allowed or not; skipped if all are; else succeeded."""
    return overall_status(step.status for step in steps)


def overall_status(of_each: Iterable[Status]) -> Status:
    statuses = set(of_each)
    if len(statuses) == 1:
        return statuses.pop()
    if statuses - FINISHED:
        return "running"
    return "failed" if "failed" in statuses else "succeeded"


def job_status(steps: Iterable[StepRun]) -> Status:
    return "failed" if any(step.is_failure for step in steps) else "succeeded"
