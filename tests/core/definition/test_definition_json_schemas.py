"""What a JSON Schema allows: for reading text as a value, and for a method's arguments."""

import pytest
from definition_cases import TEXT, WHOLE, taking

from swamp_core.definition.signature import kind_by_name, parameters_of
from swamp_core.schemas import alternatives, coerce, declared_types, listed_values, schemas_at

NUMBER, FLAG, MAP = {"type": "number"}, {"type": "boolean"}, {"type": "object"}
DEFINED = {"$defs": {"count": WHOLE}}
COUNT = {"$ref": "#/$defs/count"}


@pytest.mark.parametrize(
    ("schema", "parts"),
    [
        ({"anyOf": [TEXT, True], "oneOf": [WHOLE], "allOf": [FLAG, TEXT]}, [TEXT, WHOLE, FLAG]),
        ({"anyOf": [COUNT]}, [COUNT, WHOLE]),
        ({"$ref": "#/$defs/a~1b~0c~01"}, [FLAG]),
        ({"$ref": "other.json#/$defs/count"}, []),
        ({"anyOf": TEXT, "$ref": 1}, []),
    ],
)
def test_a_schema_is_composed_of_its_alternatives_and_of_what_it_refers_to(schema, parts):
    root = {"$defs": {"count": WHOLE, "a/b~c~1": FLAG}}
    assert alternatives(schema, root) == [schema, *parts]


def test_a_schema_that_refers_to_itself_is_read_once():
    schema = {"anyOf": [{"$ref": "#"}, TEXT]}
    assert alternatives(schema, schema) == [schema, {"$ref": "#"}, TEXT]


@pytest.mark.parametrize(
    ("schema", "key", "found"),
    [
        ({"properties": {"a": TEXT}, "additionalProperties": FLAG}, "a", [TEXT]),
        ({"properties": {"a": TEXT}, "additionalProperties": FLAG}, "b", [FLAG]),
        ({"additionalProperties": True}, "b", []),
        ({"patternProperties": {"_at$": TEXT, "^n": FLAG}}, "done_at", [TEXT]),
        ({"patternProperties": {r"\p{L}": TEXT}}, "a", [TEXT]),
        ({"items": FLAG}, 3, [FLAG]),
        ({"prefixItems": [TEXT, NUMBER, MAP], "items": FLAG}, 1, [NUMBER]),
        ({"prefixItems": [TEXT], "items": FLAG}, 1, [FLAG]),
    ],
)
def test_what_schemas_say_of_a_key_or_an_index(schema, key, found):
    first = {"items": WHOLE, "additionalProperties": WHOLE}
    assert schemas_at([first, schema], key) == [WHOLE, *found]


def test_a_schema_allows_its_listed_values_or_else_its_types():
    schemas = [TEXT | {"enum": ["a", 1]}, {"const": None}, {"type": ["number", "x"]}, FLAG, {}]
    assert listed_values(schemas) == ["a", 1, None]
    assert declared_types(schemas) == {int, float, bool}


@pytest.mark.parametrize(
    ("schema", "given", "value"),
    [
        (WHOLE, "12", 12),
        (WHOLE, "1.5", "1.5"),
        (WHOLE, "true", "true"),
        (WHOLE, "twelve", "twelve"),
        (WHOLE, [1], [1]),
        (NUMBER, "1.5", 1.5),
        (FLAG, "false", False),
        ({"type": ["array", "null"]}, "null", None),
        ({"type": ["string", "integer"]}, "12", "12"),
        ({"oneOf": [FLAG, COUNT]}, "12", 12),
        ({"enum": [1, "a"]}, "1", 1),
        ({"enum": [1, "a"]}, "2", "2"),
        ({"enum": [1, "1"]}, "1", "1"),
        ({"enum": [1, "a"]}, '"a"', '"a"'),
        ({}, "12", "12"),
        (MAP | {"properties": {"n": COUNT}}, '{"n": "1", "m": "2"}', {"n": 1, "m": "2"}),
    ],
)
def test_text_is_read_as_json_only_where_that_is_wanted_and_text_is_not(schema, given, value):
    root = {"allOf": [{"$ref": "#/$defs/all"}], "$defs": {"count": WHOLE}}
    root["$defs"]["all"] = {"properties": {"x": schema}}
    assert repr(coerce(root, {"x": given, "other": "1"})) == repr({"x": value, "other": "1"})


def test_coercion_can_stop_at_the_top_level():
    schema = {"properties": {"x": MAP | {"properties": {"n": WHOLE}}}}
    assert coerce(schema, {"x": '{"n": "1"}'}, deeply=False) == {"x": {"n": "1"}}


@pytest.mark.parametrize(
    ("schema", "value", "why"),
    [
        (WHOLE, 2.0, None),
        (WHOLE, "2", None),
        (WHOLE, "two", "must be a whole number, not text"),
        (COUNT, True, "must be a whole number, not a boolean"),
        (NUMBER, [], "must be a number, not a list"),
        ({"type": ["string", "null", "array"]}, {}, "must be a list or null or text, not a map"),
        ({"anyOf": [TEXT, FLAG]}, 1, "must be a boolean or text, not a number"),
        ({"oneOf": [TEXT]}, 1, "must be text, not a number"),
        ({"allOf": [TEXT]}, 1, "must be text, not a number"),
        ({"enum": ["eu", "us", None]}, "eu", None),
        ({"enum": ["eu", "us", None]}, "asia", "must be eu or us or null"),
        ({"const": 5}, 6, "must be 5"),
        ({"anyOf": [WHOLE, {"const": "all"}]}, "few", "must be a whole number or all"),
        ({"anyOf": [WHOLE, {}]}, "few", None),
        ({"description": "Anything"}, 1, None),
        (WHOLE | {"x-coerces": True}, "few", None),
        (WHOLE | {"minimum": 5}, 1, None),
    ],
)
def test_an_argument_is_judged_only_by_its_types_and_listed_values(schema, value, why):
    parameters = parameters_of({"properties": {"x": schema}} | DEFINED)
    assert (parameters.mismatch("x", value), parameters.mismatch("other", value)) == (why, None)


NAMED = {"properties": {"a": TEXT}, "required": ["a"]}


@pytest.mark.parametrize(
    ("schema", "names", "required", "others"),
    [
        (NAMED, "a", "a", "dropped"),
        (NAMED | {"additionalProperties": False}, "a", "a", "dropped"),
        (NAMED | {"additionalProperties": {}}, "a", "a", "passed"),
        ({"anyOf": [NAMED, {"$ref": "#/b"}], "b": {"properties": {"b": {}}}}, "ab", "", "dropped"),
        ({}, "", "", "passed"),
        ({"propertyNames": TEXT, "additionalProperties": {}}, "", "", "passed without globals"),
    ],
)
def test_which_arguments_a_method_takes(schema, names, required, others):
    parameters = parameters_of(schema)
    assert (parameters.names, parameters.required) == (set(names), set(required))
    assert (parameters.others, parameters.schema) == (others, schema)
    assert parameters.mismatch("a", 1) == ("must be text, not a number" if names else None)
    assert all(parameters.takes(name) and parameters.takes_global(name) for name in names)
    assert parameters.takes("other") is (others != "dropped")
    assert parameters.takes_global("other") is (others == "passed")


def test_a_method_with_no_kind_has_the_one_that_its_name_suggests():
    kinds = {"show": "read", "find": "list", "patch": "update", "destroy": "delete", "go": "action"}
    assert {name: kind_by_name(name) for name in kinds} == kinds


def test_an_argument_is_not_judged_by_a_schema_that_is_elsewhere_and_empty_text_is_not_null():
    parameters = taking(far={"$ref": "other.json"}, mode={"enum": ["", "a"]})
    assert parameters.mismatch("far", "x") is None
    assert parameters.mismatch("mode", "b") == "must be empty or a"
