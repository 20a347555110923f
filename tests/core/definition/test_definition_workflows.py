"""What a sound workflow file means."""

import pytest
from definition_cases import AN_ID, FILE, TEXT, by_name, direct, error, flow_of, parsed, warning
from msgspec.structs import replace

from builders import assertion, expr, gate, job, nested, step, workflow
from swamp_core.definition.output import Override
from swamp_core.definition.parse import parse_workflow
from swamp_core.definition.placement import Placement
from swamp_core.definition.selection import Required, Selection
from swamp_core.definition.workflow import (
    AssertTask,
    Condition,
    Dependency,
    Draft,
    ForEach,
    GateTask,
    Job,
    MethodTask,
    Retry,
    Step,
    StepKey,
    Workflow,
    WorkflowRef,
    WorkflowTask,
)

BACKUP = MethodTask("db", "backup")
ALL, X = expr("inputs.all"), expr("inputs.x")


def read_step(document):
    draft = parsed(flow_of(document))
    assert draft.problems == ()
    return draft.workflow.jobs[0].steps[0]


def test_a_workflow_with_only_the_required_keys_has_an_id_that_follows_from_its_name():
    jobs = (Job("main", (Step("a", BACKUP),)),)
    expected = Workflow("cf354394-3b42-57c3-89a2-de8e936b2a8a", "flow", jobs)
    assert parse_workflow(flow_of(by_name())) == Draft(expected, "", ())


def test_every_key_of_a_workflow_and_of_a_job_is_read():
    keys = {"weight": -1.5, "concurrency": 2, "finally": True, "description": "Last"}
    document = workflow(
        job("main", by_name(), needs={"build": "failed", "test": "skipped"}, **keys),
        id=AN_ID,
        description="Nightly",
        version=3,
        tags={"team": "ops", "tier": 1, "live": True},
        inputs={"who": TEXT},
        concurrency=4.0,
        reports={"require": ["cost", {"name": "drift", "methods": ["sync"]}], "skip": ["noise"]},
        exclusive=True,
        trigger={"schedule": "@daily"},
    )
    needs = (Dependency("build", Condition("failed")), Dependency("test", Condition("skipped")))
    expected = Workflow(
        AN_ID,
        "flow",
        (Job("main", (Step("a", BACKUP),), needs, weight=-1.5, concurrency=2, is_finally=True),),
        description="Nightly",
        tags={"team": "ops", "tier": "1", "live": "true"},
        inputs={"properties": {"who": TEXT}},
        concurrency=4,
        reports=Selection((Required("cost"), Required("drift", ("sync",))), ("noise",)),
        is_exclusive=True,
    )
    assert parsed(document) == Draft(
        expected, FILE, (warning("trigger", "is accepted and ignored"),)
    )


def test_the_keys_of_a_step_do_not_get_in_one_anothers_way():
    keys = {"weight": 2.5, "concurrency": 3, "guard": True, "undoes": ["b"], "retry": {"tries": 2}}
    keys |= {"allowFailure": True, "keepSucceeded": True, "failFast": True, "target": "w1"}
    keys |= {"dataOutputOverrides": [{"specName": "log"}], "needs": {"b": "failed"}}
    call = step("a", direct(ALL, globalArgs={"n": 1}, zzz=1)["task"], each="inputs.all", **keys)
    draft = parsed(flow_of(call, gate("b", "Ship?", timeout=9), platform="linux"))
    assert draft.problems == (warning("jobs[0].steps[0].task.zzz", 'unknown key "zzz"'),)
    assert draft.workflow.jobs[0].steps == (
        Step(
            "a",
            MethodTask("db", "backup", "acme/db", ALL, {"n": 1}, other_keys=("zzz",)),
            (Dependency("b", Condition("failed")),),
            weight=2.5,
            concurrency=3,
            for_each=ForEach("item", ALL),
            guard=True,
            allow_failure=True,
            overrides=(Override("log"),),
            retry=Retry(2),
            keeps_succeeded=True,
            fails_fast=True,
            undoes=("b",),
            placement=Placement("w1", platform="linux"),
        ),
        Step("b", GateTask("Ship?", 9)),
    )


@pytest.mark.parametrize(
    ("keys", "fields"),
    [
        ({"concurrency": 0, "weight": None, "allowFailure": False, "guard": None}, {}),
        ({"dependsOn": [{"step": "b"}]}, {"depends_on": (Dependency("b", Condition()),)}),
        ({"forEach": {"item": "n", "in": [1, 2]}}, {"for_each": ForEach("n", [1, 2])}),
        ({"forEach": {"item": "n", "in": {"k": 1}}}, {"for_each": ForEach("n", {"k": 1})}),
        ({"guard": X}, {"guard": X}),
        ({"allowFailure": True}, {"allow_failure": True}),
        ({"keepSucceeded": True}, {"keeps_succeeded": True}),
        ({"failFast": True}, {"fails_fast": True}),
        ({"undoes": []}, {"undoes": ()}),
        ({"undoes": ["b", "c"]}, {"undoes": ("b", "c")}),
        ({"retry": {"tries": 1}}, {"retry": Retry(1, 1, 2, 300, None)}),
        (
            {"retry": {"tries": 4, "delay": "500ms", "backoff": 1, "maxDelay": 90, "when": " x "}},
            {"retry": Retry(4, 0.5, 1, 90, "x")},
        ),
        (
            {"retry": {"tries": 2, "delay": 0, "maxDelay": "365d", "when": True}},
            {"retry": Retry(2, 0, 2, 31_536_000, "true")},
        ),
        (
            {"dataOutputOverrides": [{"specName": "log", "lifetime": "9d", "vary": ["host"]}]},
            {"overrides": (Override("log", "9d", vary=("host",)),)},
        ),
        ({"target": "w1"}, {"placement": Placement("w1")}),
        ({"queueTimeout": 5}, {}),
    ],
)
def test_every_key_of_a_step_is_read(keys, fields):
    assert read_step(by_name() | keys) == Step("a", BACKUP, **fields)


@pytest.mark.parametrize(
    ("document", "task"),
    [
        (by_name({"n": 1}, globalArgs=ALL), MethodTask("db", "backup", None, {"n": 1}, ALL)),
        (direct(ALL, globalArgs={"n": 1}), MethodTask("db", "backup", "acme/db", ALL, {"n": 1})),
        (nested("a", "child", {"n": 1}), WorkflowTask("child", {"n": 1})),
        (nested("a", "child", ALL), WorkflowTask("child", ALL)),
        (gate("a", "Ship?"), GateTask("Ship?", None)),
        (gate("a", "Ship?", timeout=0.5), GateTask("Ship?", 0.5)),
        (assertion("a", "1 < 2", "odd", "low"), AssertTask("1 < 2", "odd", "low")),
        (step("a", {"type": "assert", "expr": "x\n"}), AssertTask("x", "x is false", "high")),
        (assertion("a", False, "never", "medium"), AssertTask("false", "never", "medium")),
    ],
)
def test_every_kind_of_task_is_read(document, task):
    assert read_step(document) == Step("a", task)


def test_conditions_nest_and_read_as_words():
    failed, always = {"type": "failed"}, {"type": "always"}
    both = {"type": "and", "conditions": [{"type": "not", "condition": failed}, always]}
    either = {"type": "or", "conditions": [both, {"type": "completed"}]}
    (dependency,) = read_step(gate("a", needs={"b": either})).depends_on
    inner = Condition("and", (Condition("not", (Condition("failed"),)), Condition("always")))
    assert dependency == Dependency("b", Condition("or", (inner, Condition("completed"))))
    assert dependency.condition.in_words() == "((not failed and always) or completed)"


@pytest.mark.parametrize(
    ("own", "placement"),
    [
        ({}, Placement("w1", {"zone": "eu"}, "linux", 300)),
        ({"target": X}, Placement(X, {"zone": "eu"}, "linux", 300)),
        ({"labels": {}}, Placement("w1", {}, "linux", 300)),
        ({"labels": {"gpu": 2}}, Placement("w1", {"gpu": "2"}, "linux", 300)),
        ({"platform": "darwin/aarch64"}, Placement("w1", {"zone": "eu"}, "darwin/aarch64", 300)),
        ({"platform": X, "queueTimeout": 7}, Placement("w1", {"zone": "eu"}, X, 7)),
    ],
)
def test_a_step_is_placed_by_its_own_keys_else_its_jobs_else_the_workflows(own, placement):
    main = job("main", by_name() | own, gate("b"), target="w1", queueTimeout="5m")
    draft = parsed(workflow(main, target="w0", labels={"zone": "eu"}, platform="linux"))
    assert draft.problems == ()
    assert [each.placement for _, each in draft.workflow.steps()] == [placement, None]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (by_name(), "db.backup"),
        (nested("a", "child"), "workflow child"),
        (gate("a", guard=X), "gate, guarded"),
        (assertion("a", "true", each="inputs.all"), "assert for each item"),
        (
            step("a", by_name()["task"], each="[1]", guard=X, target="w1", retry={"tries": 3}),
            'db.backup on the worker "w1" for each item, guarded, up to 3 tries',
        ),
    ],
)
def test_a_step_says_what_it_does(document, words):
    assert read_step(document).in_words() == words


def call(inputs, global_args, model_type=None):
    named = {"task.modelName" if model_type else "task.modelIdOrName": "db"}
    given = {"task.inputs": inputs, "task.globalArgs": global_args}
    return named | given | {"task.methodName": "backup", "task.modelType": model_type}


@pytest.mark.parametrize(
    ("document", "sources"),
    [
        (direct({"n": X}, globalArgs=ALL), call({"n": X}, ALL, "acme/db")),
        (by_name() | {"retry": {"tries": 2}}, call({}, {})),
        (
            by_name() | {"retry": {"tries": 2, "when": "x // why"}},
            call({}, {}) | {"retry.when": "${{ x // why\n}}"},
        ),
        (
            by_name() | {"target": X, "platform": "linux", "labels": {"zone": ALL}},
            call({}, {}) | {"target": X, "platform": "linux", "labels": {"zone": ALL}},
        ),
        (nested("a", "child", ALL), {"task.workflowIdOrName": "child", "task.inputs": ALL}),
        (
            gate("a", "Ship?", each="inputs.all", guard=X),
            {"guard": X, "name": "a", "forEach.in": ALL, "task.prompt": "Ship?"},
        ),
        (assertion("a", "x", "odd"), {"task.expr": "${{ x\n}}", "task.message": "odd"}),
    ],
)
def test_a_step_lists_all_that_may_hold_an_expression_by_key_path(document, sources):
    assert read_step(document).sources() == {"guard": False} | sources


def test_a_workflow_knows_where_each_step_is_and_which_jobs_run_last():
    last = job("tidy", gate("a"), **{"finally": True})
    flow = parsed(workflow(job("main", gate("a"), gate("b")), last, id=AN_ID)).workflow
    assert [key for key, _ in flow.steps()] == [("main", "a"), ("main", "b"), ("tidy", "a")]
    assert [(path, home, each.name) for path, home, each in flow.located_steps()] == [
        ("jobs[0].steps[0]", "main", "a"),
        ("jobs[0].steps[1]", "main", "b"),
        ("jobs[1].steps[0]", "tidy", "a"),
    ]
    assert (flow.ref, flow.finally_job_names) == (WorkflowRef(AN_ID, "flow"), {"tidy"})
    assert str(StepKey("main", "a")) == 'step "a" in job "main"'


def test_a_warning_is_shown_with_as_much_of_its_place_as_it_has():
    findings = (warning("jobs", "odd"), error("name", "bad"), warning("", "old", file=""))
    flow = replace(parsed(flow_of(gate("a"))).workflow, findings=findings)
    assert flow.warnings == ("flow.yaml: jobs: odd", "old")
