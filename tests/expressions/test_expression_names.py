"""The names and functions that an expression can read."""

import pytest

from builders import expr, job, nested, probe, shell
from outcomes import run, values


def read(project, source, *jobs, **options):
    """Evaluated after those jobs, whatever came of them."""
    needs = {each["name"]: "always" for each in jobs}
    project.define(*jobs, job("reader", probe("read", expr(source)), needs=needs))
    run(project, **options)
    last = project.records()[-1]["jobs"][-1]["steps"][0]
    assert last["status"] == "succeeded", last["error"]
    return values(project)["read"]


def test_run_describes_the_run(project):
    about, bare = read(project, "[run, workflowRunId]", inputs={"n": 1}, tags={"t": "1"})
    keys = ("id", "workflowId", "workflowName", "startedAt", "tags", "inputs", "initiatedBy")
    assert about == {key: project.record()[key] for key in keys}
    assert bare == about["id"]


def test_self_holds_the_model_and_the_item_by_its_name(project):
    each = probe("read", expr("[self.region, self.name, self.version, self.tags, self.id]"))
    project.define(job("main", each | {"forEach": {"item": "region", "in": expr("['eu']")}}))
    run(project)
    (folder,) = project.root.glob(".swamp/data/test/probe/*")
    assert values(project) == {"read-eu": ["eu", "read", 1, {}, folder.name]}


def test_env_is_the_environment(project, monkeypatch):
    monkeypatch.setenv("REGION", "eu")
    source = "[env.REGION, env['REGION'], env.?NOT_SET.orValue('none'), has(env.NOT_SET)]"
    assert read(project, source) == ["eu", "eu", "none", False]


def test_steps_that_did_not_succeed_have_a_status_and_no_outputs(project):
    project.sabotage("bad")
    made = job("make", probe("a-good-one", 1), probe("bad", 2), probe("idle", 3, needs="bad"))
    assert read(project, "[steps.a-good-one, steps.bad, steps['idle']]", made) == [
        {"status": "succeeded", "error": None, "outputs": {"value": 1}},
        {"status": "failed", "error": "bad is sabotaged", "outputs": {}},
        {"status": "skipped", "error": None, "outputs": {}},
    ]


def test_a_step_of_this_job_wins_and_twins_elsewhere_are_not_guessed_between(project):
    source = expr("steps.make.outputs.value")
    project.define(
        job("east", probe("make", "east")),
        job("west", probe("make", "west"), probe("near", source, needs="make"), needs="east"),
        job("last", probe("far", source), needs="west"),
    )
    assert run(project) == "failed"
    assert values(project)["near"] == "west"
    error = project.steps()["far"]["error"]
    assert '"east"' in error
    assert '"west"' in error


def test_a_workflow_steps_outputs_are_those_of_its_childs_steps(project):
    project.define(job("main", probe("deep", "${{ '$' + '{{ 1 }}' }}")), name="leaf")
    project.define(job("main", nested("down", "leaf"), probe("middle", 2)), name="child")
    assert read(project, "steps.call.outputs", job("make", nested("call", "child"))) == {
        "down": {"deep": {"value": "${{ 1 }}"}},
        "middle": {"value": 2},
    }


def test_a_step_can_be_chosen_by_a_computed_name(project):
    made = job("make", probe("ship", expr("self.item"), each="['eu', 'us']"))
    assert read(project, "['us', 'eu'].map(r, steps['ship-' + r].outputs.value)", made) == [
        "us",
        "eu",
    ]


TWICE = job(
    "make",
    shell("first", "echo one", model="my-model"),
    shell("second", "echo two", model="my-model", needs="first"),
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("data.latest('my-model', 'result').attributes.stdout", "two"),
        ("data.latest('my-model', 'result').version / 4", 0.5),
        ("data.latest('my-model', 'result').attributes.exitCode == 0", True),
        ("data.version('my-model', 'result', 1).attributes.stdout", "one"),
        ("data.listVersions('my-model', 'result')", [1, 2]),
        (
            "data.listVersions('my-model', 'result')"
            ".map(v, data.version('my-model', 'result', v).attributes.stdout)",
            ["one", "two"],
        ),
        ("data.findBySpec('my-model', 'result').map(d, d.attributes.stdout)", ["one", "two"]),
        ("data.findByTag('step', 'second').map(d, d.name)", ["log", "result"]),
        ("file.contents('my-model', 'log').contains('two')", True),
        ("model.my-model.resource.result.result.attributes.stdout", "two"),
        ("model['my-model'].file.log.log.version", 2),
        ("[model.my-model.definition.name, model.my-model.input.name]", ["my-model"] * 2),
        ("[data.latest('nobody', 'result'), data.latest('my-model', 'none')]", [None, None]),
        ("[data.version('my-model', 'result', 9), file.contents('nobody', 'log')]", [None, None]),
        ("data.listVersions('nobody', 'x') + data.findBySpec('nobody', 'x')", []),
        ("data.findByTag('step', 'nobody')", []),
        ("data.latest('nobody', 'result').?attributes.?stdout.orValue('none')", "none"),
        ("data.latest('my-model', 'result').?attributes.?stdout.orValue('none')", "two"),
        ("model.?no-body.?resource.orValue('none')", "none"),
        ("data.latest('my-model', '../result')", None),
    ],
)
def test_stored_data_is_read_through_functions_and_models(project, source, expected):
    assert read(project, source, TWICE) == expected


@pytest.mark.parametrize("damaged", ["raw", "metadata.yaml"])
def test_damaged_data_fails_a_guard_and_is_not_taken_for_absent(project, damaged):
    project.define(job("main", probe("once", guard=expr("data.latest('once', 'result')"))))
    assert [run(project), run(project)] == ["succeeded", "succeeded"]
    (path,) = project.root.glob(f".swamp/data/test/probe/*/result/1/{damaged}")
    path.write_text("{")
    report = project.library.run("flow").unwrap()
    assert damaged in report.failures[0].error
    assert project.calls == {"once": 1}


def test_a_fan_out_over_one_model_loses_nothing_and_older_runs_add_nothing(project):
    each = shell(
        "probe", "echo ${{ self.item }}${{ inputs.n }}", model="m", each="['a', 'b']", concurrency=1
    )
    finds = (
        "data.findBySpec('m', 'result')",
        "data.findByTag('specName', 'result').filter(r, r.modelName == 'm')",
        """data.query('modelName == "m" && name == "result"')""",
    )
    source = f"[{', '.join(finds)}].map(found, found.map(r, r.attributes.stdout))"
    for n in (1, 2):
        assert read(project, source, job("make", each), inputs={"n": n}) == [[f"a{n}", f"b{n}"]] * 3


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("""'name == "result" && version == 1', 'attributes.stdout'""", ["one"]),
        ("""'name == "result" && ns == ""', '[version, isLatest]'""", [[1, False], [2, True]]),
        ("""'attributes.stdout == "two"', 'content.absent'""", [None]),
        ("""'dataType == "file" && content.endsWith("one")', 'stepName'""", ["first"]),
    ],
)
def test_a_query_leaves_out_what_has_no_value(project, arguments, expected):
    assert read(project, f"data.query({arguments})", TWICE) == expected


def test_a_record_has_all_of_swamps_fields(project):
    record = read(project, "data.latest('my-model', 'log')", TWICE)
    assert " ".join(record) == (
        "id name version isLatest createdAt namespace attributes content tags modelName modelId "
        "modelType specName dataType contentType lifetime streaming size ownerType ownerRef "
        "workflowRunId workflowName jobName stepName source"
    )
    assert (record["attributes"], record["content"]) == ({}, "[stdout]\ntwo")


def test_a_query_over_damaged_data_fails_and_does_not_leave_it_out(project):
    read(project, "1", TWICE)
    (path,) = project.root.glob(".swamp/data/command/shell/*/result/2/raw")
    path.write_text("{")
    project.define(job("main", probe("a", expr("""data.query('attributes.exitCode != 0')"""))))
    assert "is damaged" in project.library.run("flow").unwrap().failures[0].error
