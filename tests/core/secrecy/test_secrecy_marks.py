"""The parts of a value that its schema marks as secret."""

import pytest

from swamp_core.secrecy.sensitive import (
    is_marked,
    keys_to,
    marks_anything,
    replaced,
    sensitive_arguments,
    sensitive_parts,
    slips_in_marks,
    with_sensitive_masked,
)

SECRET = {"writeOnly": True}


def having(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("schema", "is_secret"),
    [
        ({"writeOnly": True}, True),
        ({"sensitive": True}, True),
        ({"format": "password"}, True),
        ({"writeOnly": False, "sensitive": "true", "format": "email"}, False),
    ],
)
def test_three_marks_make_a_secret_at_any_depth(schema, is_secret):
    assert is_marked(schema) is is_secret
    assert marks_anything(having(a={"anyOf": [{}, schema]})) is is_secret


@pytest.mark.parametrize(
    ("schema", "value", "parts"),
    [
        (having(a={}), {"a": 1}, []),
        (having(a=SECRET, b={}), {"a": {"x": 1}, "b": 2, "c": {"a": 3}}, [(("a",), {"x": 1})]),
        (having(a=SECRET, b=SECRET), {"a": None, "b": 0}, [(("b",), 0)]),
        (having(a={}) | SECRET, {"a": 1}, []),
        (
            having(users={"items": having(key=SECRET)}),
            {"users": [{"name": "a"}, {"key": "k"}]},
            [(("users", 1, "key"), "k")],
        ),
        (
            having(a={"anyOf": [{"type": "null"}, {"$ref": "#/$defs/key"}]})
            | {"$defs": {"key": SECRET}},
            {"a": "k"},
            [(("a",), "k")],
        ),
        (having(db=having(key=SECRET)), {"db": '{"key": "k"}'}, [(("db",), '{"key": "k"}')]),
        (having(db=having(key=SECRET)), {"db": '{"host": "h"}'}, []),
        (having(db=having(key=SECRET)), {"db": "no JSON"}, []),
        (having(a={"type": "array", "items": SECRET}), {"a": '["k"]'}, [(("a",), '["k"]')]),
    ],
)
def test_the_marked_parts_are_found_with_their_places(schema, value, parts):
    assert sensitive_parts(schema, value) == parts


def test_arguments_are_secret_as_the_method_will_have_them():
    schema = having(
        pin=SECRET | {"type": "integer", "default": 1},
        key=SECRET | {"default": "built in"},
        unset=SECRET,
    )
    assert sensitive_arguments(schema, {"pin": "1234"}) == [
        (("pin",), 1234),
        (("key",), "built in"),
    ]


def test_a_mark_that_would_protect_nothing_is_reported_where_it_is():
    schema = having(
        good={"writeOnly": True, "sensitive": False},
        quoted={"sensitive": "true"},
        keys={"items": having(key={"writeonly": True})},
    )
    assert list(slips_in_marks(schema, "inputs")) == [
        ("inputs.quoted.sensitive", "must be true or false"),
        ("inputs.keys.items.key.writeonly", 'unknown key "writeonly" (did you mean "writeOnly"?)'),
    ]


@pytest.mark.parametrize(("place", "keys"), [(("a", "b"), ("a", "b")), (("a", 0, "b"), ("a",))])
def test_a_list_is_withheld_whole(place, keys):
    assert keys_to(place) == keys


def test_a_part_is_replaced_in_a_copy():
    value = {"a": [{"b": 1}, {"b": 2, "c": 3}], "d": 4}
    assert replaced(value, ("a", 1, "b"), "new") == {"a": [{"b": 1}, {"b": "new", "c": 3}], "d": 4}
    assert value == {"a": [{"b": 1}, {"b": 2, "c": 3}], "d": 4}


def test_a_definition_is_shown_masked_with_or_without_its_expressions():
    schema = having(key=SECRET, pin=SECRET, read=SECRET)
    values = {"key": "k", "pin": 1, "read": "${{ vault.get(a, b) }}", "host": "h"}
    masked = {"key": "***", "pin": "***", "read": "***", "host": "h"}
    assert with_sensitive_masked(schema, values) == masked
    kept = with_sensitive_masked(schema, values, keeps_expressions=True)
    assert kept == masked | {"read": "${{ vault.get(a, b) }}"}
