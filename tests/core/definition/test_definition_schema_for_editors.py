"""The JSON Schema of a workflow file agrees with the parser, and tells an editor what keys mean."""

import jsonschema_rs
import pytest
from definition_cases import AN_ID, by_name, direct, flow_of, parsed

from builders import assertion, expr, gate, job, nested, step, workflow
from swamp_core.definition.file_schema import workflow_schema

X, FAILED = expr("inputs.x"), {"type": "failed"}
NINE = dict.fromkeys("abcdefghi", "x")
KEYWORDS = {
    *("$schema", "$defs", "$ref", "title", "description", "default", "type", "enum", "const"),
    *("properties", "required", "additionalProperties", "maxProperties", "items", "minItems"),
    *("minimum", "exclusiveMinimum", "minLength", "pattern", "anyOf", "oneOf"),
}

# Each row is a key, the values that it may have, and some that it may not. None leaves it out.
SHARED = [
    ("name", ["x"], [None, "", 1]),
    ("concurrency", [0, 3], [-1, 1.5, "1"]),
    ("target", ["w1", X], ["", 1]),
    ("labels", [{"a": "x", "b": 1, "c": True}], [NINE, {"a": []}, ["a"]]),
    ("platform", ["linux", "darwin/aarch64", X], ["bsd", 1]),
    ("queueTimeout", [0.5, "5m"], [0, "soon", True]),
    ("zzz", [], [1]),
]
OF_A_WORKFLOW = [
    ("id", [AN_ID], ["7", f"{AN_ID}0", 7]),
    ("description", ["", "x"], [1]),
    ("version", [1, "1.0"], []),
    ("trigger", [{"schedule": "@daily"}], []),
    ("tags", [{"a": "x"}], [{"a": []}]),
    ("inputs", [{}], [[]]),
    ("jobs", [], [None, [], [1], {}]),
    ("exclusive", [True], ["yes"]),
    ("reports", [{}, {"skip": ["a"], "require": []}], [[], {"skip": [1]}, {"require": "a"}]),
    ("reports", [{"require": ["a", {"name": "b"}, {"name": "c", "methods": ["m"]}]}], []),
    ("reports", [], [{"require": [each]} for each in (1, {}, {"name": 1})]),
    ("reports", [], [{"require": [{"name": "b", "methods": "m"}]}]),
]
OF_A_JOB = [
    ("description", ["x"], []),
    ("steps", [], [None, [], [1]]),
    ("weight", [-1.5], ["1"]),
    ("finally", [True], ["yes"]),
    ("dependsOn", [[], [{"job": "b"}]], [[{"step": "b"}], [{}], [{"job": 1}], "b"]),
]
OF_A_STEP = [
    ("description", ["x"], []),
    ("task", [], [None, {}, {"type": "script"}]),
    ("weight", [-1.5], ["1"]),
    ("dependsOn", [[{"step": "b"}]], [[{"job": "b"}]]),
    ("guard", [X, True], [1]),
    ("undoes", [[], ["b"]], ["b", [1]]),
    *((key, [True], ["yes"]) for key in ("allowFailure", "keepSucceeded", "failFast")),
]
OF_A_FOR_EACH = [("item", [], [None, "", 1]), ("in", [X, [1], {"a": 1}], [None, 1])]
OF_A_RETRY = [
    ("tries", [1], [None, 0, 1.5]),
    ("backoff", [1, 1.5], [0.9, "2"]),
    ("when", ["error.timedOut", False], [1]),
    *((key, [0, 1.5, "500ms"], [-1, "soon", True]) for key in ("delay", "maxDelay")),
]
OF_AN_OVERRIDE = [
    ("specName", [], [None, ""]),
    ("lifetime", ["infinite", "job", "3mo"], ["ever", 3]),
    ("garbageCollection", [1, "2w"], [0, "2", 1.5]),
    ("tags", [{"a": "x"}], [["a"]]),
    ("vary", [["host"]], ["host"]),
]
MAPS = [X, {"a": 1}], [[1]]
OF_A_CALL = [("methodName", [], [None, ""]), ("inputs", *MAPS), ("globalArgs", *MAPS)]
OF_A_CHILD = [("workflowIdOrName", [X], [None, ""]), ("inputs", *MAPS)]
OF_A_GATE = [("prompt", [X], [None, ""]), ("timeout", [0.5], [0, "5m"])]
OF_AN_ASSERT = [
    ("expr", ["x", True], [None, 1]),
    ("message", [""], [1]),
    ("severity", ["low", "medium", "high"], ["fatal"]),
]
TYPED = ("type", [], [None, "other"])
PLAIN = ("type", ["always", "succeeded", "failed", "completed", "skipped"], [None, "and", "not"])
JOINED = [("type", ["and", "or"], [None, "xor"]), ("conditions", [], [None, [], [{}]])]


def with_step(**keys):
    return flow_of(by_name() | keys)


def with_task(task):
    return flow_of(step("a", task))


def with_condition(condition):
    return flow_of(gate("a", needs={"b": condition}))


PARTS = {
    "workflow": (flow_of(by_name()), lambda whole: whole, SHARED + OF_A_WORKFLOW),
    "job": (job("main", by_name()), workflow, SHARED + OF_A_JOB),
    "step": (by_name(), flow_of, SHARED + OF_A_STEP),
    "forEach": ({"item": "n", "in": X}, lambda part: with_step(forEach=part), OF_A_FOR_EACH),
    "retry": ({"tries": 2}, lambda part: with_step(retry=part), OF_A_RETRY),
    "override": (
        {"specName": "log"},
        lambda part: with_step(dataOutputOverrides=[part]),
        OF_AN_OVERRIDE,
    ),
    "call": (
        by_name()["task"],
        with_task,
        [TYPED, *OF_A_CALL, ("modelIdOrName", [X], [None, ""])],
    ),
    "direct call": (
        direct()["task"],
        with_task,
        [("modelType", [X], [None]), ("modelName", [X], [None]), ("modelIdOrName", [], ["db"])],
    ),
    "child": (nested("a", "child")["task"], with_task, [TYPED, *OF_A_CHILD]),
    "gate": (gate("a")["task"], with_task, [TYPED, *OF_A_GATE]),
    "assert": (assertion("a", "x")["task"], with_task, [TYPED, *OF_AN_ASSERT]),
    "condition": (FAILED, with_condition, [PLAIN]),
    "and": ({"type": "and", "conditions": [FAILED]}, with_condition, JOINED),
    "not": (
        {"type": "not", "condition": FAILED},
        with_condition,
        [TYPED, ("condition", [FAILED], [None, {}])],
    ),
}


@pytest.mark.parametrize("name", PARTS)
def test_the_schema_and_the_parser_accept_and_refuse_the_same_files(name):
    part, within, rows = PARTS[name]
    validator = jsonschema_rs.validator_for(workflow_schema())
    for key, allowed, refused in rows:
        for value, is_valid in [*((v, True) for v in allowed), *((v, False) for v in refused)]:
            document = within({k: v for k, v in (part | {key: value}).items() if v is not None})
            is_parsed = all(problem.is_warning for problem in parsed(document).problems)
            assert (validator.is_valid(document), is_parsed) == (is_valid, is_valid), (key, value)


def schemas_in(schema, path=""):
    """Each with the path of the key that it describes."""
    yield path, schema
    for key, inner in (schema.get("properties", {}) | schema.get("$defs", {})).items():
        yield from schemas_in(inner, f"{path}.{key}".lstrip("."))
    alike = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")]
    for inner in filter(None, alike):
        yield from schemas_in(inner, path)


def stated(keyword):
    return {path: each[keyword] for path, each in schemas_in(workflow_schema()) if keyword in each}


def test_the_schema_names_its_dialect_and_has_no_keyword_that_an_editor_would_ignore():
    assert stated("$schema") == {"": "https://json-schema.org/draft/2020-12/schema"}
    assert stated("title") == {"": "A swamp workflow"}
    assert {key for _, each in schemas_in(workflow_schema()) for key in each} == KEYWORDS


def test_an_editor_is_told_that_every_description_is_text():
    types = stated("type")
    assert [types[f"{at}description"] for at in ("", "job.", "step.")] == ["string"] * 3


def test_an_editor_is_told_the_defaults():
    assert stated("default") == {
        **dict.fromkeys(("queueTimeout", "job.queueTimeout", "step.queueTimeout"), 600),
        "step.retry.delay": "1s",
        "step.retry.backoff": 2,
        "step.retry.maxDelay": "5m",
        "task.severity": "high",
    }


def test_an_editor_is_told_what_each_key_means():
    target, values = "The name of the worker that runs it.", "A map, or one expression for a map."
    assert stated("description") == {
        **dict.fromkeys(("target", "job.target", "step.target"), target),
        **dict.fromkeys(("job.weight", "step.weight"), "Lower starts first within a level."),
        **dict.fromkeys(("task.inputs", "task.globalArgs"), values),
        "id": "Runs are filed under it.",
        "name": "What commands call it.",
        "inputs": "A JSON Schema, or just its properties.",
        "concurrency": "The most jobs at once; 0 is unset.",
        "exclusive": "Only one of its runs is unfinished at a time.",
        "trigger": "Accepted, and ignored.",
        "job.name": "Unique in the workflow.",
        "job.concurrency": "The most steps at once; 0 is unset.",
        "job.finally": "It runs last, whenever an attempt ends the run.",
        "step.name": "Keep it unique across the workflow, so that a bare resume can retry it.",
        "step.concurrency": "The most iterations at once; 0 is unset.",
        "step.forEach.item": "Read as self.NAME.",
        "step.forEach.in": "A list or a map.",
        "step.guard": "Skips the step when truthy.",
        "step.allowFailure": "Its failure does not fail the job.",
        "step.dataOutputOverrides.specName": "The spec whose writes change.",
        "step.dataOutputOverrides.vary": "The inputs whose values join the name.",
        "step.retry.tries": "The most in each attempt.",
        "step.retry.when": "CEL over `error`, without ${{ }}.",
        "step.keepSucceeded": "A retry keeps its succeeded iterations, and continues its child.",
        "step.failFast": "Once an iteration has failed, no more start.",
        "step.undoes": "The steps that it rolls back, which a resume repeats.",
        "task.modelIdOrName": "A model that has a definition.",
        "task.modelType": "With modelName, for a model that needs no file.",
        "task.modelName": "The model that owns the data.",
        "task.methodName": "For command/shell: execute.",
        "task.workflowIdOrName": "Runs as a child.",
        "task.prompt": "What the approver is asked.",
        "task.timeout": "In seconds.",
        "task.expr": "CEL, without ${{ }}.",
    }
