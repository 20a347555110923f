"""What `validate` reports, and that `run` refuses the same errors."""

import pytest

from builders import assertion, expr, gate, job, model_task, nested, shell, step
from outcomes import refusal_of, run, words
from swamp_shell import Repository

FILE = "workflows/workflow-flow.yaml"
STEP = "jobs[0].steps[0]"


def echo(name, value="", **keys):
    """A step that the command line can run too, unlike a `probe`."""
    return shell(name, "echo $VALUE", {"env": {"VALUE": value}}, **keys)


def errors(project):
    return [str(problem) for problem in refusal_of(project, "run", "flow").problems]


def warnings(project):
    verdict = project.json("validate", "flow")
    return [each["warning"] for each in verdict["validations"] if "warning" in each]


def with_task(**keys):
    made = echo("a")
    return made | {"task": made["task"] | keys}


def by_name(name, model, **keys):
    return step(name, model_task(model, inputs={"run": "true"}), **keys)


@pytest.mark.parametrize(
    ("broken", "path", "cause"),
    [
        (echo("a", allowFaliure=True), "allowFaliure", 'did you mean "allowFailure"'),
        (echo("a", allowFailure="no"), "allowFailure", "true or false"),
        (echo("a", concurrency=-1), "concurrency", "whole number"),
        (echo("a", weight="heavy"), "weight", "number"),
        (echo("a", needs="othr"), "dependsOn[0].step", 'did you mean "other"'),
        (echo("a", needs={"other": "suceeded"}), "dependsOn[0].condition.type", '"succeeded"'),
        (echo("a", needs={"other": "and"}), "dependsOn[0].condition.conditions", "at least one"),
        (echo("a", needs={"other": "not"}), "dependsOn[0].condition.condition", "missing"),
        (echo("a", guard="inputs.skip"), "guard", "expression"),
        (echo("a", guard=expr("1 +")), "guard", "does not parse"),
        (echo("a", each="[1,"), "forEach.in", "does not parse"),
        (echo("a", forEach={"in": expr("[1]")}), "forEach.item", "missing"),
        (echo("a", "${{ inputs.x"), "task.inputs.env.VALUE", "never closed"),
        (echo("a", expr("")), "task.inputs.env.VALUE", "does not parse"),
        ({"name": "a"}, "task", "missing"),
        (step("a", {"type": "shell"}), "task.type", "model_method"),
        (with_task(modelIdOrName="b"), "task.modelIdOrName", "either"),
        (with_task(methodName="run"), "task", 'no method "run"'),
        (with_task(inputs="text"), "task.inputs", "expression"),
        (by_name("a", "nobody"), "task", 'no model "nobody"'),
        (shell("a", True), "task.inputs.run", "quotes"),
        (shell("a", "true", {"timeout": "soon"}), "task.inputs.timeout", "float"),
        (nested("a", "flwo"), "task.workflowIdOrName", 'did you mean "flow"'),
        (nested("a", "flow"), "task.workflowIdOrName", "cycle"),
        (gate("a", prompt=""), "task.prompt", "missing"),
        (gate("a", timeout=-5), "task.timeout", "above 0"),
        (assertion("a", expr("true")), "task.expr", "bare CEL"),
        (assertion("a", "1 =="), "task.expr", "does not parse"),
        (assertion("a", "true", severity="fatal"), "task.severity", "low, medium, high"),
    ],
)
def test_an_error_gives_its_file_key_path_and_cause(project, broken, path, cause):
    project.define(job("main", broken, echo("other")))
    (error,) = errors(project)
    assert error.startswith(f"{FILE}: {STEP}.{path}: ")
    assert cause in error


def test_validate_and_run_report_every_error_at_once(project):
    project.define(
        job("one", echo("a", needs="b"), echo("b", needs="a"), needs="two"),
        job("two", echo("c"), echo("c", expr("(")), needs=["one", "nine"], wieght=1),
        descripton="typo",
    )
    verdict = project.json("validate", "flow", status=1)
    assert [each["error"] for each in verdict["validations"]] == errors(project)
    assert sorted(each["name"] for each in verdict["validations"]) == [
        "descripton",
        "jobs",
        "jobs[0].steps",
        "jobs[1].dependsOn[1].job",
        "jobs[1].steps[1].name",
        "jobs[1].steps[1].task.inputs.env.VALUE",
        "jobs[1].wieght",
    ]


def test_each_separate_cycle_is_reported(project):
    ring = echo("a", needs="b"), echo("b", needs="a")
    project.define(job("main", *ring, echo("alone", needs="alone")))
    reported = "\n".join(errors(project))
    assert "alone -> alone" in reported
    assert "a -> b" in reported or "b -> a" in reported


def test_an_error_in_a_child_refuses_the_parent_and_names_the_childs_file(project):
    project.define(job("main", echo("a", needs="nobody")), name="child")
    project.define(job("main", echo("first"), nested("call", "child", needs="first")))
    (error,) = errors(project)
    assert error.startswith("workflows/workflow-child.yaml: ")


def test_a_model_may_be_defined_by_a_step_further_down_the_file(project):
    project.define(job("main", by_name("use", "made", needs="made"), shell("made", "true")))
    assert run(project) == "succeeded"


def test_doubtful_things_warn_and_the_workflow_still_runs(project):
    condition = {"type": "always", "ref": "x"}
    project.define(
        job(
            "one",
            with_task(descripton="x"),
            echo("b", needs={"a": condition}),
            echo("near", expr("steps.a.status"), needs="b"),
            echo("racy", expr("steps.b.status")),
            shell("typo", "true", {"workdir": "x"}),
        ),
        job("two", echo("far", expr("steps.a.status")), needs="one"),
        job("three", echo("stray", guard=expr("steps['a'].status == 'x'"))),
        trigger={"schedule": "* * * * *"},
        reports={"require": []},
        version=1,
    )
    assert {warning.split(": ")[1] for warning in warnings(project)} == {
        "trigger",
        "jobs[0].steps[0].task.descripton",
        "jobs[0].steps[1].dependsOn[0].condition.ref",
        "jobs[0].steps[3].task.inputs",
        "jobs[0].steps[4].task.inputs.workdir",
        "jobs[2].steps[0].guard",
    }
    assert run(project) == "succeeded"


@pytest.mark.parametrize("level", ["workflow", "job", "step", "task"])
def test_a_key_that_is_not_built_is_refused_by_name_at_every_level(project, level):
    key = "affinity"
    at = {name: {key: "x"} if name == level else {} for name in ("workflow", "job", "step", "task")}
    project.define(job("main", with_task(**at["task"]) | at["step"], **at["job"]), **at["workflow"])
    (error,) = errors(project)
    assert f'"{key}" is not built yet: ' in error


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (
            "fromJSON('1')",
            'the function "fromJSON", which does not exist (write bytes(text).json())',
        ),
        ("'a'.startswith('a')", 'did you mean "startsWith"'),
        ("data.lastest('a', 'b')", 'did you mean "data.latest"'),
        ("data.latest('a')", "gives data.latest the wrong number of arguments"),
        ("'a'.contains()", "gives contains the wrong number of arguments"),
        ("input.size", 'the name "input", which does not exist (did you mean "inputs"?)'),
        ("[1].map(x, y)", 'the name "y"'),
        ("workers.count", "give the step a target or labels"),
        ("inputs.verison", 'did you mean "version"'),
        ("run.inputs.?Version", 'did you mean "version"'),
        ("vault.get('a', 'b' + 'c')", "plain text"),
        ("data.query('modelId == 1')", 'the query uses the name "modelId"'),
    ],
)
def test_what_cannot_work_is_refused_wherever_it_stands(project, source, complaint):
    steps = (
        echo("a", f"text {expr(source)}"),
        echo("b", guard=expr(f"false && {source}")),
        echo("c", each=source),
        assertion("d", source),
        gate("e", expr(source)),
    )
    project.define(job("main", *steps), inputs={"version": {"type": "string"}})
    assert [complaint in error for error in errors(project)] == [True] * 5


def test_a_method_may_be_called_only_to_judge(project):
    source = "model.method('a', 'execute')"
    steps = (echo("a", expr(source)), echo("b", guard=expr(source)), assertion("c", source))
    project.define(job("main", *steps))
    (error,) = errors(project)
    assert "steps[0]" in error and "only in a guard or an assert" in error


def test_a_default_may_read_only_the_environment_and_vaults(project):
    defaults = {"a": expr("env.A"), "b": expr("vault.get(v, k)"), "c": expr("inputs.a")}
    project.define(job("main", echo("a")), inputs={k: {"default": v} for k, v in defaults.items()})
    (error,) = errors(project)
    assert "inputs.c.default" in error and "only env and vaults" in error


def test_the_name_of_an_unknown_function_is_harmless_as_text(project):
    project.define(job("main", echo("a", "fromJSON(x) " + expr("'data.query(1)'"))))
    assert run(project) == "succeeded"


def test_an_unregistered_model_type_is_refused_with_a_way_out(project):
    project.define(job("main", with_task(modelType="@acme/bucket")))
    (error,) = errors(project)
    assert '"@acme/bucket"' in error
    assert "extensions/models" in error


@pytest.mark.parametrize("where", ["file", "environment"])
def test_a_datastore_is_refused_by_name(project, monkeypatch, where):
    if where == "file":
        project.write(".swamp.yaml", "datastore:\n  type: s3\n")
    else:
        monkeypatch.setenv("SWAMP_DATASTORE", "s3:bucket")
    text = words(Repository.open(project.root).failure())
    assert ("datastore:" if where == "file" else "SWAMP_DATASTORE") in text
    assert "not built" in text
