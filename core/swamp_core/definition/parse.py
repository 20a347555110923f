"""From a loaded YAML document to a Draft, noting every error of shape on the way."""

from __future__ import annotations

import math
from typing import get_args

from swamp_core.definition import placement
from swamp_core.definition.fields import Fields, derived_id
from swamp_core.definition.inputs import read_schema
from swamp_core.definition.output import OVERRIDE_KEYS, Override, read_override
from swamp_core.definition.placement import Placement, read_placement
from swamp_core.definition.problem import Problem
from swamp_core.definition.selection import read_selection
from swamp_core.definition.workflow import (
    SEVERITIES,
    AssertTask,
    Condition,
    ConditionType,
    Dependency,
    Draft,
    ForEach,
    GateTask,
    Job,
    MethodTask,
    Retry,
    Step,
    Task,
    Workflow,
    WorkflowTask,
)
from swamp_core.expression.template import OPENER, whole_expression
from swamp_core.values import Document

_UNBUILT = {"affinity": "give the steps one target, so that they run on one worker"}
_SHARED_KEYS = {"name", "description", "concurrency", *placement.KEYS}
WORKFLOW_KEYS = {
    *(*_SHARED_KEYS, "trigger", "reports", "id", "version", "tags", "inputs", "jobs"),
    "exclusive",
}
JOB_KEYS = {*_SHARED_KEYS, "dependsOn", "weight", "steps", "finally"}
STEP_KEYS = {
    *(*_SHARED_KEYS, "dependsOn", "weight", "task", "forEach", "guard", "allowFailure"),
    *("dataOutputOverrides", "retry", "keepSucceeded", "failFast", "undoes"),
}
RETRY_KEYS = {"tries", "delay", "backoff", "maxDelay", "when"}
_STEP_CONTROLS = {"retry", "keepSucceeded", "failFast", "undoes", *placement.KEYS}
TASK_KEYS = {
    "model_method": {
        *("type", "modelIdOrName", "modelType", "modelName"),
        *("methodName", "inputs", "globalArgs"),
    },
    "workflow": {"type", "workflowIdOrName", "inputs"},
    "manual_approval": {"type", "prompt", "timeout"},
    "assert": {"type", "expr", "message", "severity"},
}
_ALLOWED_IN_A_TASK = {kind: keys | _STEP_CONTROLS for kind, keys in TASK_KEYS.items()}
_CONDITION_TYPES: tuple[ConditionType, ...] = get_args(ConditionType)

# Holds the place of a task that could not be read. A draft with an error never runs.
_UNREADABLE_TASK = AssertTask("false", "")


def parse_workflow(document: object, file: str = "") -> Draft:
    problems: list[Problem] = []
    fields = Fields(document, file, "", problems)
    fields.allow(WORKFLOW_KEYS, _UNBUILT)
    if fields.has("trigger"):
        fields.report("trigger", "is accepted and ignored", is_warning=True)
    name = fields.name("name")
    placed = read_placement(fields, Placement())
    workflow = Workflow(
        id=fields.uuid("id") or derived_id(name),
        name=name,
        jobs=tuple(_job(job, placed) for job in fields.children("jobs", required=True)),
        description=fields.text("description"),
        tags=fields.tags(),
        inputs=read_schema(fields),
        concurrency=fields.count("concurrency"),
        reports=read_selection(fields, "reports"),
        is_exclusive=fields.flag("exclusive"),
    )
    return Draft(workflow, file, tuple(problems))


def _job(fields: Fields, inherited: Placement) -> Job:
    fields.allow(JOB_KEYS, _UNBUILT)
    placed = read_placement(fields, inherited)
    return Job(
        name=fields.name("name"),
        steps=tuple(_step(step, placed) for step in fields.children("steps", required=True)),
        depends_on=_dependencies(fields, "job"),
        weight=fields.number("weight"),
        concurrency=fields.count("concurrency"),
        is_finally=fields.flag("finally"),
    )


def _step(fields: Fields, inherited: Placement) -> Step:
    fields.allow(STEP_KEYS, _UNBUILT)
    name, task = fields.name("name"), _task(fields.child("task"))
    return Step(
        name=name,
        task=task,
        depends_on=_dependencies(fields, "step"),
        weight=fields.number("weight"),
        concurrency=fields.count("concurrency"),
        for_each=_for_each(fields.child("forEach")) if fields.has("forEach") else None,
        guard=_guard(fields),
        allow_failure=fields.flag("allowFailure"),
        overrides=tuple(map(_override, fields.children("dataOutputOverrides"))),
        retry=_retry(fields.child("retry")) if fields.has("retry") else None,
        keeps_succeeded=fields.flag("keepSucceeded"),
        fails_fast=fields.flag("failFast"),
        undoes=fields.texts("undoes") if fields.has("undoes") else None,
        placement=_placement(fields, task, inherited),
    )


def _placement(fields: Fields, task: Task, inherited: Placement) -> Placement | None:
    if isinstance(task, MethodTask):
        return read_placement(fields, inherited) or None
    for key in filter(fields.has, placement.KEYS) if task is not _UNREADABLE_TASK else ():
        fields.report(key, "is only for a model_method step: any other runs on its owner")
    return None


def _retry(fields: Fields) -> Retry:
    fields.allow(RETRY_KEYS, {})
    tries, usual = fields.values.get("tries"), Retry(1)
    if type(tries) is not int or tries < 1:
        fields.report("tries", "must be a whole number, 1 or more")
    backoff = fields.number("backoff") if fields.has("backoff") else usual.backoff
    if not 1 <= backoff < math.inf:
        fields.report("backoff", "must be a number, 1 or more")
    delay = fields.seconds("delay", usual.delay)
    return Retry(
        tries if isinstance(tries, int) else 1,
        delay,
        backoff,
        fields.seconds("maxDelay", usual.max_delay),
        _bare_expression(fields, "when") if fields.has("when") else None,
    )


def _override(fields: Fields) -> Override:
    fields.allow(OVERRIDE_KEYS, {})
    return read_override(fields, fields.name("specName"))


def _dependencies(fields: Fields, kind: str) -> tuple[Dependency, ...]:
    dependencies = []
    for entry in fields.children("dependsOn"):
        entry.allow((kind, "condition"), {})
        condition = _condition(entry.child("condition")) if entry.has("condition") else Condition()
        dependencies.append(Dependency(entry.name(kind), condition))
    return tuple(dependencies)


def _condition(fields: Fields) -> Condition:
    kind = fields.choice("type", _CONDITION_TYPES, None) or "always"
    if kind in ("and", "or"):
        fields.allow(("type", "conditions"), {}, warn=True)
        return Condition(kind, tuple(map(_condition, fields.children("conditions", required=True))))
    if kind == "not":
        fields.allow(("type", "condition"), {}, warn=True)
        return Condition(kind, (_condition(fields.child("condition")),))
    fields.allow(("type",), {}, warn=True)
    return Condition(kind)


def _for_each(fields: Fields) -> ForEach:
    fields.allow(("item", "in"), {})
    collection = fields.values.get("in")
    if not isinstance(collection, list | dict):
        collection = _one_expression(fields, "in")
    return ForEach(fields.name("item"), collection)


def _guard(fields: Fields) -> str | bool:
    """Any other text would be truthy, and so skip the step in silence."""
    guard = fields.values.get("guard")
    return bool(guard) if isinstance(guard, bool | None) else _one_expression(fields, "guard")


def _task(fields: Fields) -> Task:
    kind = fields.choice("type", TASK_KEYS, None)
    if kind is None:
        return _UNREADABLE_TASK
    for key in filter(_STEP_CONTROLS.__contains__, fields.values):
        fields.report(key, "is a key of the step: put it beside task")
    fields.allow(_ALLOWED_IN_A_TASK[kind], _UNBUILT, warn=True)
    if kind == "model_method":
        return _method_task(fields)
    if kind == "workflow":
        target = fields.text("workflowIdOrName", required=True)
        return WorkflowTask(target, _map_or_expression(fields, "inputs"))
    if kind == "manual_approval":
        timeout = fields.values.get("timeout")
        seconds = timeout if isinstance(timeout, int | float) and timeout is not True else 0
        if timeout is not None and not seconds > 0:
            fields.report("timeout", "must be a number of seconds above 0")
        return GateTask(fields.text("prompt", required=True), seconds or None)
    expr = _bare_expression(fields, "expr")
    severity = fields.choice("severity", SEVERITIES, "high") or "high"
    return AssertTask(expr, fields.text("message") or f"{expr} is false", severity)


def _method_task(fields: Fields) -> MethodTask:
    is_direct = fields.has("modelType") or fields.has("modelName")
    if is_direct and fields.has("modelIdOrName"):
        fields.report("modelIdOrName", "give either this, or modelType with modelName")
    return MethodTask(
        model=fields.text("modelName" if is_direct else "modelIdOrName", required=True),
        method=fields.text("methodName", required=True),
        model_type=fields.text("modelType", required=True) if is_direct else None,
        inputs=_map_or_expression(fields, "inputs"),
        global_args=_map_or_expression(fields, "globalArgs"),
        other_keys=tuple(key for key in fields.values if key not in TASK_KEYS["model_method"]),
    )


def _bare_expression(fields: Fields, key: str) -> str:
    if isinstance(literal := fields.values.get(key), bool):
        return str(literal).lower()
    expr = (written := fields.text(key, required=True)).strip()
    if written.isspace():
        fields.report(key, "is missing")
    if expr.startswith(OPENER):
        fields.report(key, "is bare CEL: leave out the ${{ }}")
        return "false"
    return expr or "false"


def _map_or_expression(fields: Fields, key: str) -> Document | str:
    is_text = isinstance(fields.values.get(key), str)
    return _one_expression(fields, key) if is_text else fields.mapping(key)


def _one_expression(fields: Fields, key: str) -> str:
    text = fields.text(key, required=True)
    if text and not whole_expression(text):
        fields.report(key, "must be one whole ${{ }} expression")
    return text
