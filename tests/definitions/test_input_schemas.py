"""A workflow's `inputs`: defaults, coercion and what is refused."""

import pytest

from builders import expr, job, probe
from outcomes import refusal_of, run, values, words

READ = job("main", probe("read", expr("inputs")))
NESTED = {"type": "object", "properties": {"port": {"type": "integer", "default": 80}}}


@pytest.mark.parametrize(
    ("schema", "given", "expected"),
    [
        ({"n": {"default": 1, "required": True}}, {}, {"n": 1}),
        ({"properties": {"n": {"default": 1}}, "required": ["n"]}, {}, {"n": 1}),
        ({"n": {"type": "integer", "default": 1}}, {"n": "0", "x": "0"}, {"n": 0, "x": "0"}),
        ({"n": {"type": "number"}}, {"n": "1.5"}, {"n": 1.5}),
        ({"on": {"type": "boolean", "default": True}}, {"on": "false"}, {"on": False}),
        ({"v": {"type": "string"}}, {"v": "1.10"}, {"v": "1.10"}),
        ({"to": {"type": "array"}}, {"to": '["eu"]'}, {"to": ["eu"]}),
        ({"db": NESTED}, {"db": {"port": "5432"}}, {"db": {"port": 5432}}),
        ({"db": NESTED | {"default": {}}}, {}, {"db": {"port": 80}}),
        ({"type": {"default": "a"}, "required": {"default": 1}}, {}, {"type": "a", "required": 1}),
        ({"properties": {"type": {"default": "a"}}}, {}, {"type": "a"}),
        ({"n": {"default": "${{ 1 }}"}}, {}, {"n": 1}),
        ({"n": {"default": "${{ 1 }}"}}, {"n": "${{ 2 }}"}, {"n": "${{ 2 }}"}),
        ({"n": {"type": "integer", "default": "${{ '4' + '2' }}"}}, {}, {"n": 42}),
        ({"m": {"default": {"a": "${{ 1 }}", "b": 2}}}, {}, {"m": {"a": 1, "b": 2}}),
        ({"n": {"default": "${{ env.?UNSET }}"}, "k": {"default": 1}}, {}, {"k": 1}),
        ({"n": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}, {"n": "5"}, {"n": 5}),
        ({"n": {"oneOf": [{"type": "boolean"}, {"const": "auto"}]}}, {"n": "true"}, {"n": True}),
        ({"n": {"anyOf": [{"type": "integer"}, {"type": "string"}]}}, {"n": "5"}, {"n": "5"}),
        (
            {"n": {"enum": [1, 5, "7"]}, "m": {"enum": [7, "7"]}},
            {"n": "5", "m": "7"},
            {"n": 5, "m": "7"},
        ),
    ],
)
def test_inputs_are_filled_in_coerced_and_stored(project, schema, given, expected):
    project.define(READ, inputs=schema)
    run(project, inputs=given)
    assert values(project)["read"] == project.record()["inputs"] == expected


def test_every_misfit_is_named_at_once(project):
    schema = {
        "needed": {"type": "string", "required": True},
        "count": {"type": "integer"},
        "stage": {"enum": ["dev", "prod"]},
        "db": NESTED,
    }
    project.define(READ, inputs=schema)
    given = {"count": "1.5", "stage": "qa", "db": {"port": "http"}}
    text = words(refusal_of(project, "run", "flow", inputs=given))
    for name in ("needed", "count", "stage", "db.port"):
        assert f'"{name}"' in text


def test_a_schema_that_is_no_schema_is_an_error_of_the_file(project):
    project.define(READ, inputs={"n": {"type": "interger"}})
    (problem,) = refusal_of(project, "run", "flow").problems
    assert problem.path.endswith("n.type")
