"""Each bad value in a workflow file is reported at its key path, and reading goes on."""

import math

import pytest
from definition_cases import AN_ID, STEP, by_name, direct, error, flow_of, parsed, warning

from builders import assertion, expr, gate, job, nested, step, workflow
from swamp_core.definition.workflow import AssertTask, Condition

MISSING, EMPTY = "is missing", "needs at least one entry"
COUNT, TRIES = "must be a whole number, 0 or more", "must be a whole number, 1 or more"
TIME = "must be a time such as 500ms, 30s or 5m, or a number of seconds"
WHOLE, BARE = "must be one whole ${{ }} expression", "is bare CEL: leave out the ${{ }}"
CONTROL = "must not hold a line break or other control character"
AFFINITY = '"affinity" is not built yet: give the steps one target, so that they run on one worker'
PLATFORMS = "linux, linux/x86_64, linux/aarch64, darwin, darwin/x86_64, darwin/aarch64"
TASKS = "model_method, workflow, manual_approval, assert"
CONDITIONS = "always, succeeded, failed, completed, skipped, and, or, not"
FAILED = {"type": "failed"}


def unknown(key, meant=None):
    return f'unknown key "{key}"' + (f' (did you mean "{meant}"?)' if meant else "")


def of_step(document):
    return parsed(flow_of(document)).problems


@pytest.mark.parametrize(
    ("document", "message"), [(None, MISSING), (["a"], "must be a map, not a list")]
)
def test_a_file_that_is_no_map_has_one_error_and_not_one_for_each_key(document, message):
    assert parsed(document).problems == (error("", message),)


@pytest.mark.parametrize(
    ("keys", "path", "message"),
    [
        ({"name": None}, "name", MISSING),
        ({"name": ""}, "name", MISSING),
        ({"name": 7}, "name", "must be text (put it in quotes), not a number"),
        ({"name": "a\nb"}, "name", CONTROL),
        ({"name": "a\x9fb"}, "name", CONTROL),
        ({"id": "7"}, "id", 'must be a UUID, not "7"; leave it out to have one derived'),
        ({"jobs": None}, "jobs", EMPTY),
        ({"jobs": []}, "jobs", EMPTY),
        ({"jobs": {"main": {}}}, "jobs", "must be a list, not a map"),
        ({"jobs": ["main"]}, "jobs[0]", "must be a map, not text"),
        ({"jobs": [{"name": "main"}]}, "jobs[0].steps", EMPTY),
        ({"jobs": [job("", gate("a"))]}, "jobs[0].name", MISSING),
        ({"jobs": [job("j", gate("a"), affinity=1)]}, "jobs[0].affinity", AFFINITY),
        ({"jobs": [job("j", gate("a"), wieght=1)]}, "jobs[0].wieght", unknown("wieght", "weight")),
        ({"affinity": True}, "affinity", AFFINITY),
        ({"zzz": 1}, "zzz", unknown("zzz")),
        ({"tags": ["a"]}, "tags", "must be a map, not a list"),
        ({"tags": {"v": 1.1}}, "tags.v", "must be text (put it in quotes), not a number"),
        ({"tags": {"v": ["a"]}}, "tags.v", "must be text (put it in quotes), not a list"),
        ({"exclusive": "yes"}, "exclusive", "must be true or false, not text"),
        ({"concurrency": -1}, "concurrency", COUNT),
        ({"concurrency": 1.5}, "concurrency", COUNT),
        ({"concurrency": math.inf}, "concurrency", COUNT),
        ({"concurrency": True}, "concurrency", "must be a number, not a boolean"),
        ({"reports": {"skips": []}}, "reports.skips", unknown("skips", "skip")),
        ({"reports": {"skip": ["a", 1]}}, "reports.skip", "must be a list of names"),
        ({"reports": {"skip": "a"}}, "reports.skip", "must be a list, not text"),
        ({"reports": {"require": [1]}}, "reports.require[0]", "must be a map, not a number"),
        ({"reports": {"require": [{"name": "a", "x": 1}]}}, "reports.require[0].x", unknown("x")),
        ({"target": ""}, "target", MISSING),
        ({"labels": dict.fromkeys("abcdefghi", "x")}, "labels", "passes the limit of 8"),
        ({"platform": "bsd"}, "platform", f'"bsd" is not one of {PLATFORMS}'),
        ({"platform": ""}, "platform", MISSING),
        ({"queueTimeout": 0}, "queueTimeout", "must be above 0"),
    ],
)
def test_a_bad_key_of_a_workflow_or_job_is_an_error(keys, path, message):
    assert parsed(flow_of(gate("a")) | keys).problems == (error(path, message),)


@pytest.mark.parametrize(
    "keys",
    [
        {"name": "no\N{NO-BREAK SPACE}break"},
        {"id": AN_ID.upper()},
        {"labels": dict.fromkeys("abcdefgh", "x")},
        {"description": "", "tags": None, "reports": {}},
    ],
)
def test_what_is_unusual_but_allowed_is_no_error(keys):
    assert parsed(flow_of(gate("a")) | keys).problems == ()


def test_every_error_in_a_file_is_reported_at_once():
    keys = {"id": "7", "description": 1, "inputs": [], "concurrency": -1, "exclusive": "yes"}
    keys |= {"tags": {"v": 1.1}, "reports": {"skip": [1]}, "queueTimeout": "366d", "affinity": 1}
    main = job("a\nb", by_name(model=None) | {"retry": {"tries": 0}, "guard": "x"}, weight="1")
    document = workflow(main, {"name": "bare"}, {"name": "odd", "steps": "a"}, name="no\xa0break")
    assert {(problem.path, problem.message) for problem in parsed(document | keys).problems} == {
        ("affinity", AFFINITY),
        ("queueTimeout", "passes the limit of 365 days"),
        ("id", 'must be a UUID, not "7"; leave it out to have one derived'),
        ("jobs[0].name", CONTROL),
        (f"{STEP}.task.modelIdOrName", MISSING),
        (f"{STEP}.guard", WHOLE),
        (f"{STEP}.retry.tries", TRIES),
        ("jobs[0].weight", "must be a number, not text"),
        ("jobs[1].steps", EMPTY),
        ("jobs[2].steps", "must be a list, not text"),
        ("description", "must be text (put it in quotes), not a number"),
        ("tags.v", "must be text (put it in quotes), not a number"),
        ("inputs", "must be a map, not a list"),
        ("concurrency", COUNT),
        ("reports.skip", "must be a list of names"),
        ("exclusive", "must be true or false, not text"),
    }


def test_a_trigger_is_ignored_with_a_warning():
    document = flow_of(gate("a"), trigger={"schedule": "@daily"})
    assert parsed(document).problems == (warning("trigger", "is accepted and ignored"),)


@pytest.mark.parametrize(
    ("keys", "path", "message"),
    [
        ({"gaurd": True}, "gaurd", unknown("gaurd", "guard")),
        ({"affinity": "x"}, "affinity", AFFINITY),
        ({"task": None}, "task", MISSING),
        ({"task": None, "target": "w1"}, "task", MISSING),
        ({"weight": "1"}, "weight", "must be a number, not text"),
        ({"guard": "inputs.skip"}, "guard", WHOLE),
        ({"guard": "not ${{ inputs.skip }}"}, "guard", WHOLE),
        ({"forEach": {"in": []}}, "forEach.item", MISSING),
        ({"forEach": {"item": "n"}}, "forEach.in", MISSING),
        ({"forEach": {"item": "n", "in": "a, b"}}, "forEach.in", WHOLE),
        ({"forEach": {"item": "n", "in": [], "x": 1}}, "forEach.x", unknown("x")),
        ({"dependsOn": ["b"]}, "dependsOn[0]", "must be a map, not text"),
        ({"dependsOn": [{"step": "b"}, {}]}, "dependsOn[1].step", MISSING),
        ({"dependsOn": [{"step": "b", "job": "j"}]}, "dependsOn[0].job", unknown("job")),
        ({"retry": {}}, "retry.tries", TRIES),
        ({"retry": {"tries": 0}}, "retry.tries", TRIES),
        ({"retry": {"tries": True}}, "retry.tries", TRIES),
        ({"retry": {"tries": 2, "x": 1}}, "retry.x", unknown("x")),
        ({"retry": {"tries": 2, "backoff": 0.9}}, "retry.backoff", "must be a number, 1 or more"),
        (
            {"retry": {"tries": 2, "backoff": math.inf}},
            "retry.backoff",
            "must be a number, 1 or more",
        ),
        ({"retry": {"tries": 2, "delay": "soon"}}, "retry.delay", TIME),
        ({"retry": {"tries": 2, "delay": -1}}, "retry.delay", TIME),
        (
            {"retry": {"tries": 2, "maxDelay": 31_536_001}},
            "retry.maxDelay",
            "passes the limit of 365 days",
        ),
        ({"retry": {"tries": 2, "when": expr("true")}}, "retry.when", BARE),
        ({"dataOutputOverrides": [{}]}, "dataOutputOverrides[0].specName", MISSING),
        (
            {"dataOutputOverrides": [{"specName": "log", "x": 1}]},
            "dataOutputOverrides[0].x",
            unknown("x"),
        ),
    ],
)
def test_a_bad_key_of_a_step_is_an_error(keys, path, message):
    assert of_step(by_name() | keys) == (error(f"{STEP}.{path}", message),)


@pytest.mark.parametrize(
    ("document", "key", "message"),
    [
        (step("a", {}), "type", MISSING),
        (by_name(type="asert"), "type", f'"asert" is not one of {TASKS} (did you mean "assert"?)'),
        (by_name(model=None), "modelIdOrName", MISSING),
        (by_name(method=None), "methodName", MISSING),
        (direct(model=None), "modelName", MISSING),
        (direct(model_type=None), "modelType", MISSING),
        (
            direct(modelIdOrName="db"),
            "modelIdOrName",
            "give either this, or modelType with modelName",
        ),
        (by_name("n=1"), "inputs", WHOLE),
        (by_name(globalArgs=[1]), "globalArgs", "must be a map, not a list"),
        (by_name(globalargs={}), "globalargs", unknown("globalargs", "globalArgs")),
        (by_name(retry={"tries": 2}), "retry", "is a key of the step: put it beside task"),
        (by_name(affinity="x"), "affinity", AFFINITY),
        (nested("a", None), "workflowIdOrName", MISSING),
        (gate("a", None), "prompt", MISSING),
        (
            step("a", gate("a")["task"] | {"timeout": 0}),
            "timeout",
            "must be a number of seconds above 0",
        ),
        (assertion("a", None), "expr", MISSING),
        (assertion("a", " " + expr("true")), "expr", BARE),
        (assertion("a", "x", severity="bad"), "severity", '"bad" is not one of low, medium, high'),
    ],
)
def test_a_bad_key_of_a_task_is_an_error(document, key, message):
    assert of_step(document) == (error(f"{STEP}.task.{key}", message),)


def test_every_error_in_the_steps_of_a_job_is_reported_at_once():
    steps = [
        direct(model=None, method=None),
        direct(model_type=None, globalArgs="n=1"),
        gate("a", None, timeout=-1, needs={"b": FAILED | {"x": 1}}),
        step("a", {}, target="w1"),
    ]
    assert parsed(flow_of(*steps)).problems == (
        error("jobs[0].steps[0].task.modelName", MISSING),
        error("jobs[0].steps[0].task.methodName", MISSING),
        error("jobs[0].steps[1].task.modelType", MISSING),
        error("jobs[0].steps[1].task.globalArgs", WHOLE),
        error("jobs[0].steps[2].task.timeout", "must be a number of seconds above 0"),
        error("jobs[0].steps[2].task.prompt", MISSING),
        warning("jobs[0].steps[2].dependsOn[0].condition.x", unknown("x")),
        error("jobs[0].steps[3].task.type", MISSING),
    )


@pytest.mark.parametrize(
    ("condition", "kind", "key", "message"),
    [
        ({}, error, "type", MISSING),
        ({"type": "green"}, error, "type", f'"green" is not one of {CONDITIONS}'),
        ({"type": "and"}, error, "conditions", EMPTY),
        ({"type": "not"}, error, "condition", MISSING),
        ({"type": "or", "conditions": [FAILED, {}]}, error, "conditions[1].type", MISSING),
        ({"type": "failed", "Type": "x"}, error, "Type", unknown("Type", "type")),
        ({"type": "failed", "x": 1}, warning, "x", unknown("x")),
        ({"type": "not", "condition": FAILED, "x": 1}, warning, "x", unknown("x")),
        ({"type": "or", "conditions": [FAILED], "x": 1}, warning, "x", unknown("x")),
    ],
)
def test_a_bad_condition_is_an_error_and_an_unknown_key_in_one_a_warning(
    condition, kind, key, message
):
    path = f"{STEP}.dependsOn[0].condition.{key}"
    assert of_step(gate("a", needs={"b": condition})) == (kind(path, message),)


def test_only_a_method_step_can_be_placed_on_a_worker():
    why = "is only for a model_method step: any other runs on its owner"
    assert of_step(gate("a", target="w1", queueTimeout=5)) == (
        error(f"{STEP}.target", why),
        error(f"{STEP}.queueTimeout", why),
    )


@pytest.mark.parametrize("source", [None, expr("1 +")])
def test_a_bad_value_gives_way_to_a_harmless_one_so_that_later_checks_can_go_on(source):
    keys = {"weight": "x", "concurrency": -3, "retry": {"tries": "x"}, "needs": {"b": {}}}
    flow = parsed(
        workflow(job("main", assertion("a", source, "m", "bad", **keys)), id="7")
    ).workflow
    (read,) = flow.jobs[0].steps
    assert flow.id == parsed(flow_of(gate("a"))).workflow.id
    assert (read.weight, read.concurrency, read.retry.tries) == (0, 0, 1)
    assert read.task == AssertTask("false", "m", "high")
    assert read.depends_on[0].condition == Condition("always")


@pytest.mark.parametrize("timeout", ["5m", math.nan, True, -1])
def test_a_gates_timeout_that_is_no_length_of_time_is_named_once(timeout):
    assert parsed(flow_of(gate("a", timeout=timeout))).problems == (
        error(f"{STEP}.task.timeout", "must be a number of seconds above 0"),
    )


def test_a_blank_expression_is_missing():
    problems = parsed(flow_of(assertion("a", " "))).problems
    assert problems == (error(f"{STEP}.task.expr", "is missing"),)
