"""The JSON Schema of a workflow file, for editors. `parse` is the authority, and says more."""

from __future__ import annotations

from swamp_core import limits
from swamp_core.definition.fields import UUID
from swamp_core.definition.placement import PLATFORMS
from swamp_core.definition.workflow import SEVERITIES
from swamp_core.values import Document

_SPAN = "[0-9]+(m|h|d|w|mo|y)"
_DURATION = r"^[0-9]+(\.[0-9]+)?(ms|s|m|h|d|w)?$"
_NAMES = {"type": "array", "items": {"type": "string"}}
_TAGS = {"type": "object", "additionalProperties": {"type": ["string", "integer", "boolean"]}}
_WEIGHT = {"type": "number", "description": "Lower starts first within a level."}


def workflow_schema() -> Document:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A swamp workflow",
        **_map(
            ["name", "jobs"],
            id={
                "type": "string",
                "pattern": f"^{UUID}$",
                "description": "Runs are filed under it.",
            },
            name=_text("What commands call it."),
            description={"type": "string"},
            version={},
            tags=_TAGS,
            inputs={"type": "object", "description": "A JSON Schema, or just its properties."},
            concurrency=_cap("jobs"),
            jobs=_list_of(_defined("job"), at_least=1),
            reports=_reports(),
            exclusive=_flag("Only one of its runs is unfinished at a time."),
            **_placement(),
            trigger={"description": "Accepted, and ignored."},
        ),
        "$defs": {"job": _job(), "step": _step(), "task": _task(), "condition": _condition()},
    }


def _job() -> Document:
    return _map(
        ["name", "steps"],
        name=_text("Unique in the workflow."),
        description={"type": "string"},
        steps=_list_of(_defined("step"), at_least=1),
        dependsOn=_dependencies("job"),
        weight=_WEIGHT,
        concurrency=_cap("steps"),
        **_placement(),
        **{"finally": _flag("It runs last, whenever an attempt ends the run.")},
    )


def _step() -> Document:
    collection = {"type": ["string", "array", "object"], "description": "A list or a map."}
    override = _map(
        ["specName"],
        specName=_text("The spec whose writes change."),
        lifetime={"type": "string", "pattern": f"^(infinite|ephemeral|workflow|job|{_SPAN})$"},
        garbageCollection={"type": ["integer", "string"], "minimum": 1, "pattern": f"^{_SPAN}$"},
        tags=_TAGS,
        vary={**_NAMES, "description": "The inputs whose values join the name."},
    )
    return _map(
        ["name", "task"],
        name=_text("Keep it unique across the workflow, so that a bare resume can retry it."),
        description={"type": "string"},
        task=_defined("task"),
        dependsOn=_dependencies("step"),
        weight=_WEIGHT,
        concurrency=_cap("iterations"),
        forEach=_map(["item", "in"], item=_text("Read as self.NAME."), **{"in": collection}),
        guard={"type": ["string", "boolean"], "description": "Skips the step when truthy."},
        allowFailure=_flag("Its failure does not fail the job."),
        dataOutputOverrides=_list_of(override),
        retry=_retry(),
        keepSucceeded=_flag("A retry keeps its succeeded iterations, and continues its child."),
        failFast=_flag("Once an iteration has failed, no more start."),
        undoes={**_NAMES, "description": "The steps that it rolls back, which a resume repeats."},
        **_placement(),
    )


def _placement() -> dict[str, Document]:
    return {
        "target": _text("The name of the worker that runs it."),
        "labels": {**_TAGS, "maxProperties": limits.WORKER_LABELS},
        "platform": {
            "type": "string",
            "anyOf": [{"enum": list(PLATFORMS)}, {"pattern": r"\$\{\{"}],
        },
        "queueTimeout": {
            "type": ["string", "number"],
            "exclusiveMinimum": 0,
            "pattern": _DURATION,
            "default": limits.DEFAULT_QUEUE_SECONDS,
        },
    }


def _retry() -> Document:
    duration = {"type": ["string", "number"], "minimum": 0, "pattern": _DURATION}
    return _map(
        ["tries"],
        tries={"type": "integer", "minimum": 1, "description": "The most in each attempt."},
        delay={**duration, "default": "1s"},
        backoff={"type": "number", "minimum": 1, "default": 2},
        maxDelay={**duration, "default": "5m"},
        when={"type": ["string", "boolean"], "description": "CEL over `error`, without ${{ }}."},
    )


def _task() -> Document:
    values = {"type": ["object", "string"], "description": "A map, or one expression for a map."}
    method = _map(
        ["type", "methodName"],
        type={"const": "model_method"},
        modelIdOrName=_text("A model that has a definition."),
        modelType=_text("With modelName, for a model that needs no file."),
        modelName=_text("The model that owns the data."),
        methodName=_text("For command/shell: execute."),
        inputs=values,
        globalArgs=values,
    )
    targets = [{"required": ["modelIdOrName"]}, {"required": ["modelType", "modelName"]}]
    return {
        "oneOf": [
            {**method, "oneOf": targets},
            _map(
                ["type", "workflowIdOrName"],
                type={"const": "workflow"},
                workflowIdOrName=_text("Runs as a child."),
                inputs=values,
            ),
            _map(
                ["type", "prompt"],
                type={"const": "manual_approval"},
                prompt=_text("What the approver is asked."),
                timeout={"type": "number", "exclusiveMinimum": 0, "description": "In seconds."},
            ),
            _map(
                ["type", "expr"],
                type={"const": "assert"},
                expr={"type": ["string", "boolean"], "description": "CEL, without ${{ }}."},
                message={"type": "string"},
                severity={"enum": list(SEVERITIES), "default": "high"},
            ),
        ]
    }


def _condition() -> Document:
    inner = _defined("condition")
    return {
        "oneOf": [
            _map(
                ["type"], type={"enum": ["always", "succeeded", "failed", "completed", "skipped"]}
            ),
            _map(
                ["type", "conditions"], type={"enum": ["and", "or"]}, conditions=_list_of(inner, 1)
            ),
            _map(["type", "condition"], type={"const": "not"}, condition=inner),
        ]
    }


def _reports() -> Document:
    for_methods = _map(["name"], name={"type": "string"}, methods=_NAMES)
    return _map([], require=_list_of({"anyOf": [{"type": "string"}, for_methods]}), skip=_NAMES)


def _dependencies(kind: str) -> Document:
    return _list_of(_map([kind], **{kind: {"type": "string"}}, condition=_defined("condition")))


def _map(required: list[str], /, **properties: Document) -> Document:
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _list_of(item: Document, at_least: int = 0) -> Document:
    return {"type": "array", "items": item, "minItems": at_least}


def _text(description: str) -> Document:
    return {"type": "string", "minLength": 1, "description": description}


def _flag(description: str) -> Document:
    return {"type": "boolean", "description": description}


def _cap(what: str) -> Document:
    return {"type": "integer", "minimum": 0, "description": f"The most {what} at once; 0 is unset."}


def _defined(name: str) -> Document:
    return {"$ref": f"#/$defs/{name}"}
