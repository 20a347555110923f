"""Models in files, and those that a step defines."""

import pytest
import yaml

from builders import expr, job, model_task, shell, step
from outcomes import refusal_of, result_of, run, words

ID = "352d208c-0000-4478-9c18-06336b475c01"


def define_model(project, run, file="models/deep/down/any.yaml", arguments=None, **keys):
    methods = {"execute": {"arguments": {"run": run, **(arguments or {})}}}
    document = {"type": "command/shell", "id": ID, "name": "greeter", "methods": methods, **keys}
    project.write(file, yaml.safe_dump(document))


def define_call(project, model="greeter", **task):
    project.define(job("main", step("it", model_task(model, **task))))


def printed(project, **options):
    assert run(project, **options) == "succeeded", project.steps()["it"]["error"]
    return result_of(project, "it")["stdout"]


@pytest.mark.parametrize("model", ["greeter", ID, expr("'greet' + 'er'")])
def test_a_model_is_found_anywhere_under_models_by_name_or_id(project, model):
    define_model(project, "echo ${{ [self.name, self.version] }}", version=3)
    project.write("models/broken.yaml", "name: [")
    define_call(project, model)
    assert printed(project) == '["greeter",3]'
    assert (project.root / f".swamp/data/command/shell/{ID}/result/latest").read_text() == "1"


@pytest.mark.parametrize(
    ("of_run", "of_step", "expected"),
    [
        ({}, {}, "default"),
        ({"who": "run"}, {}, "run"),
        ({"who": "run"}, {"who": "step"}, "step"),
        ({"who": "run"}, {"who": "${{ inputs.who }}!"}, "run!"),
        ({"all": {"who": "map"}}, expr("inputs.all"), "map"),
        ({"who": "${{ 1 }}"}, {"who": expr("inputs.who")}, "${{ 1 }}"),
        ({}, {"run": "echo overridden"}, "overridden"),
    ],
)
def test_step_inputs_overlay_the_runs_and_override_arguments(project, of_run, of_step, expected):
    schema = {"properties": {"who": {"type": "string", "default": "default"}}}
    define_model(project, "echo '${{ inputs.who }}'", inputs=schema)
    define_call(project, inputs=of_step)
    assert printed(project, inputs=of_run) == expected


def test_an_input_that_a_model_requires_is_named_when_missing(project):
    define_model(project, "true", inputs={"who": {"required": True}})
    define_call(project)
    assert run(project) == "failed"
    assert '"who"' in project.steps()["it"]["error"]


def test_a_script_handed_through_a_model_keeps_its_values_as_data(project):
    define_model(project, expr("inputs.script"), inputs={"script": {"type": "string"}})
    define_call(project, inputs={"script": "echo ${{ inputs.v }}"})
    assert printed(project, inputs={"v": "a; echo b"}) == "a; echo b"


SHOW_REGION = "echo '${{ self.globalArguments.region }}'"


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ({}, "eu"),
        ({"inputs": {"run": SHOW_REGION}}, "eu"),
        ({"globalArgs": {"region": "us"}}, "us"),
        ({"globalArgs": expr("{'region': 'ap'}")}, "ap"),
    ],
)
def test_global_arguments_are_evaluated_and_a_step_can_override_them(project, task, expected):
    define_model(project, SHOW_REGION, globalArguments={"region": expr("inputs.region")})
    define_call(project, **task)
    assert printed(project, inputs={"region": "eu"}) == expected


def test_two_files_that_define_one_model_are_both_named(project):
    define_model(project, "true", "models/a.yaml")
    define_model(project, "true", "models/b.yaml")
    define_call(project)
    assert "models/a.yaml and models/b.yaml" in words(refusal_of(project, "run", "flow"))


def test_an_unknown_model_lists_the_files_that_could_not_be_read(project):
    project.write("models/greeter.yaml", "name: [")
    define_call(project)
    assert "models/greeter.yaml" in words(refusal_of(project, "run", "flow"))


def test_an_unknown_function_is_refused_in_a_models_file(project):
    define_model(project, "echo ${{ nosuch(1) }}", "models/a.yaml")
    define_call(project)
    expected = "models/a.yaml: methods.execute.arguments.run: ${{ nosuch(1) }} uses the function"
    assert expected in words(refusal_of(project, "run", "flow"))


def test_an_unknown_function_is_named_in_a_model_chosen_while_running(project):
    define_model(project, "echo ${{ nosuch(1) }}")
    define_call(project, expr("inputs.model"))
    assert run(project, inputs={"model": "greeter"}) == "failed"
    assert "nosuch does not exist" in project.steps()["it"]["error"]


def test_a_step_defines_its_model_and_a_stored_id_is_reused(project):
    project.define(job("main", shell("it", "echo ${{ self.id }}")))
    first = printed(project)
    path = project.root / ".swamp/auto-definitions/command/shell/it.yaml"
    stored = yaml.safe_load(path.read_text())
    assert (stored["id"], stored["name"], stored["type"]) == (first, "it", "command/shell")
    path.write_text(yaml.safe_dump(stored | {"id": ID}))
    assert printed(project) == ID
    assert yaml.safe_load(path.read_text())["id"] == ID
