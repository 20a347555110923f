"""`workflow validate`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from returns.result import Failure, Result, Success

from swamp_core.definition.problem import Problem
from swamp_core.definition.workflow import Draft
from swamp_core.refusals import InvalidDefinition, Refusal
from swamp_core.results import is_successful
from swamp_core.validation.checks import find_problems
from swamp_core.values import Value
from swamp_shell.operations.request import Caller, Reply, Request
from swamp_shell.workspace import Workspace


class Validation(Value):
    name: str
    passed: bool
    error: str | None = None
    warning: str | None = None


class Verdict(Value, kw_only=True):
    """On one workflow; or on all, which are then in `workflows`."""

    workflow_id: str | None = None
    workflow_name: str | None = None
    validations: tuple[Validation, ...] | None = None
    workflows: tuple[Verdict, ...] | None = None
    total_passed: int | None = None
    total_failed: int | None = None
    total_warnings: int
    passed: bool


class Validate(Request[Reply[Verdict]]):
    kind = "workflow.validate"
    only_reads = True
    swamp_fields = ("workflowIdOrName",)

    workflow_id_or_name: str | None = None

    def perform(self, workspace: Workspace, caller: Caller) -> Result[Reply[Verdict], Refusal]:
        if self.workflow_id_or_name is not None:
            return _judge(workspace, self.workflow_id_or_name).map(Reply)
        workflow_files = workspace.workflow_files
        names = dict.fromkeys(entry.ref.name for entry in workflow_files.readable)
        verdicts = (
            *(_judge(workspace, name).unwrap() for name in names),
            *(_verdict(None, problem.file, [problem]) for problem in workflow_files.unreadable),
        )
        warnings = sum(verdict.total_warnings for verdict in verdicts)
        failed = sum(not verdict.passed for verdict in verdicts)
        verdict = Verdict(
            workflows=verdicts,
            total_passed=len(verdicts) - failed,
            total_failed=failed,
            total_warnings=warnings,
            passed=not failed,
        )
        return Success(Reply(verdict))


def _judge(workspace: Workspace, name: str) -> Result[Verdict, Refusal]:
    found = workspace.workflow_files.draft(name)
    if is_successful(found):
        return Success(_judge_draft(workspace, found.unwrap()))
    refusal = found.failure()
    if isinstance(refusal, InvalidDefinition):
        return Success(_verdict(None, refusal.workflow, refusal.problems))
    return Failure(refusal)


def _judge_draft(workspace: Workspace, draft: Draft) -> Verdict:
    problems = workspace.decide(partial(find_problems, draft))
    return _verdict(draft.workflow.id, draft.workflow.name, problems)


def _verdict(workflow_id: str | None, name: str, problems: Sequence[Problem]) -> Verdict:
    validations = [
        Validation(problem.path or problem.file or "Extensions", True, warning=str(problem))
        if problem.is_warning
        else Validation(problem.path or problem.file, False, error=str(problem))
        for problem in problems
    ]
    passed = all(validation.passed for validation in validations)
    return Verdict(
        workflow_id=workflow_id,
        workflow_name=name,
        validations=(Validation("Definition", True), *validations)
        if passed
        else tuple(validations),
        total_warnings=sum(problem.is_warning for problem in problems),
        passed=passed,
    )
