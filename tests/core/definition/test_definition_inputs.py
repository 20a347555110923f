"""A workflow's inputs: their schema, their defaults, and what is refused."""

import math
from functools import reduce

import pytest
from definition_cases import TEXT, WHOLE, error, flow_of, parsed
from returns.result import Failure, Success

from builders import expr, gate
from swamp_core.definition.inputs import computed_defaults, resolve_inputs

NEEDED = TEXT | {"required": True}
TYPES = "must be one of string, integer, number, boolean, array, object, null"
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def of(*required, **properties):
    return {"properties": properties} | ({"required": list(required)} if required else {})


def read(declared):
    draft = parsed(flow_of(gate("a"), inputs=declared))
    return draft.workflow.inputs, draft.problems


@pytest.mark.parametrize(
    "schema",
    [
        {},
        of(who=TEXT),
        of(type=TEXT),
        {"type": "object"},
        {"required": ["a"]},
        {"$schema": DIALECT},
    ],
)
def test_a_json_schema_is_taken_as_it_is(schema):
    assert read(schema) == (schema, ())


@pytest.mark.parametrize(
    ("declared", "schema"),
    [
        ({"who": NEEDED, "any": None, "all": True}, of("who", who=TEXT, any={}, all=True)),
        ({"type": TEXT, "required": TEXT}, of(type=TEXT, required=TEXT)),
        ({"properties": TEXT}, of(properties=TEXT)),
        ({"a": NEEDED, "b": TEXT | {"required": False}}, of("a", a=TEXT, b=TEXT)),
        (of("b", "c", a=NEEDED, b=NEEDED), of("b", "c", "a", a=TEXT, b=TEXT)),
        ({"db": of("host", host=TEXT)}, of(db=of("host", host=TEXT))),
        ({"db": of(host=NEEDED) | {"required": True}}, of("db", db=of("host", host=TEXT))),
        ({"all": {"items": of(host=NEEDED)}}, of(all={"items": of("host", host=TEXT)})),
        ({"a": {"writeOnly": True}}, of(a={"writeOnly": True})),
    ],
)
def test_bare_properties_and_required_true_become_standard(declared, schema):
    assert read(declared) == (schema, ())


@pytest.mark.parametrize(
    ("declared", "path", "message"),
    [
        ({"who": {"type": "text"}}, "inputs.who.type", TYPES),
        (of(who={"type": "text"}), "inputs.properties.who.type", TYPES),
        (
            {"n": {"minimum": "1"}},
            "inputs.n.minimum",
            'is not a valid JSON Schema: the value is not of type "number"',
        ),
    ],
)
def test_a_bad_schema_is_an_error_at_the_key_as_it_was_written(declared, path, message):
    assert read(declared) == ({}, (error(path, message),))


def test_a_schema_cannot_refer_to_anything_outside_its_file():
    schema, (problem,) = read({"who": {"$ref": "urn:example:person"}})
    assert (schema, problem.path) == ({}, "inputs")
    assert problem.message.startswith("is not a valid JSON Schema: ")
    assert problem.message.endswith("urn:example:person is outside this file")


def test_a_mark_that_would_keep_nothing_secret_is_an_error():
    why = 'unknown key "writeonly" (did you mean "writeOnly"?)'
    assert read({"key": {"writeonly": True}})[1] == (error("inputs.key.writeonly", why),)


DB = of(host=TEXT | {"default": "local"}, port=WHOLE | {"default": "5432"})


@pytest.mark.parametrize(
    ("schema", "given", "inputs"),
    [
        ({}, {"n": "1", "all": (1.5, None, ["é"])}, {"n": "1", "all": (1.5, None, ["é"])}),
        (of(n=WHOLE), {"n": "1", "other": "2"}, {"n": 1, "other": "2"}),
        (of("n", any=True, n=WHOLE | {"default": 3}), {}, {"n": 3}),
        (of(n=WHOLE | {"default": 3}), {"n": 0}, {"n": 0}),
        (of(db=DB), {}, {}),
        (of(db=DB), {"db": {"host": "far"}}, {"db": {"host": "far", "port": 5432}}),
        (
            of(db=DB | {"type": "object"}),
            {"db": '{"port": 1}'},
            {"db": {"host": "local", "port": 1}},
        ),
        (
            of(db=DB | {"type": "object", "default": "{}"}),
            {},
            {"db": {"host": "local", "port": 5432}},
        ),
    ],
)
def test_inputs_get_their_defaults_and_their_declared_types(schema, given, inputs):
    assert resolve_inputs(schema, given) == Success(inputs)


def test_every_error_names_its_input_and_none_quotes_a_value():
    schema = of("who", db=of(port=WHOLE), all={"items": WHOLE}, n=WHOLE | {"default": "few"})
    errors = resolve_inputs(schema, {"db": {"port": "hunter2"}, "all": [1, True]}).failure()
    assert sorted(errors) == [
        '"who" is a required property',
        'input "all.1": the value is not of type "integer"',
        'input "db.port": the value is not of type "integer"',
        'the default of input "n": the value is not of type "integer"',
    ]


def nest(levels, wrap):
    return {"a": reduce(lambda inner, _: wrap(inner), range(levels - 1), 1)}


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"a": {"b": [math.nan]}}, 'input "a.b" is not a finite number'),
        ({"a": "\udcff"}, 'input "a" is not valid Unicode text'),
        ({"a": {1: "x"}}, 'input "a" has a key that is not text'),
        ({"a": {"\udcff": "x"}}, 'input "a" has a key that is not text'),
        ({"a": b"x"}, 'input "a" is a bytes, which JSON cannot hold'),
    ],
)
def test_an_input_that_no_record_could_hold_is_refused(given, why):
    assert resolve_inputs({}, given) == Failure((why,))


@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: {"a": inner}])
def test_inputs_may_nest_a_hundred_levels(wrap):
    assert resolve_inputs({}, nest(100, wrap)) == Success(nest(100, wrap))
    refusal = Failure(("the inputs nest past the limit of 100 levels",))
    assert resolve_inputs({}, nest(101, wrap)) == refusal


LOGIN = of("key", "db", key=TEXT, db=of("key", "user", key=TEXT, user=TEXT), never=False)


@pytest.mark.parametrize(
    ("given", "excused", "errors"),
    [
        ({"db": {"user": "u"}}, [("key",), ("db", "key")], []),
        ({"db": {"user": "u"}}, [("key",)], ['input "db": "key" is a required property']),
        ({"db": {"user": "u"}}, [("db", "key")], ['"key" is a required property']),
        ({"key": "k", "db": {}}, [("db", "key")], ['input "db": "user" is a required property']),
        ({"key": 1}, [("key",), ("db",)], ['input "key": the value is not of type "string"']),
        (
            {"never": 1},
            [("key",), ("db",)],
            ['input "never": False schema does not allow the value'],
        ),
    ],
)
def test_an_input_that_was_never_stored_may_be_absent_but_no_other(given, excused, errors):
    expected = Failure(tuple(errors)) if errors else Success(given)
    assert resolve_inputs(LOGIN, given, excused) == expected


PORT, HOME = expr("env.PORT"), expr("env.HOME")
COMPUTED = of(
    db=of(port=WHOLE | {"default": PORT}, host={"default": "local"}) | {"default": {}},
    home={"default": HOME},
)


def test_only_the_defaults_that_apply_and_hold_expressions_are_computed():
    assert list(computed_defaults(COMPUTED, {})) == [(("db", "port"), PORT), (("home",), HOME)]
    assert list(computed_defaults(COMPUTED, {"home": expr("data")})) == [(("db", "port"), PORT)]


def test_a_computed_default_gets_its_declared_type_and_a_null_one_is_none_at_all():
    resolved = resolve_inputs(COMPUTED, {}, (), {("db", "port"): "80", ("home",): None})
    assert resolved == Success({"db": {"host": "local", "port": 80}})
