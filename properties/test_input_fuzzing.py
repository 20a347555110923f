"""`--input`, in each of its forms."""

import json
from contextlib import chdir

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from json_values import exactly, maps, texts, values
from swamp_shell.cli.arguments import BadArgument, parse_input, parse_inputs, read_input_file

names = st.text("ab_-\xe9 ", min_size=1, max_size=3)
paths = st.lists(names, min_size=1, max_size=3)


def nest(path, value):
    return {path[0]: nest(path[1:], value)} if path else value


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@examples(150)
@given(paths, st.lists(texts | st.sampled_from("=@.{"), max_size=3).map("".join))
def test_text_arrives_as_typed_once_a_leading_at_sign_is_escaped(path, text):
    typed = "\\" + text if text.startswith("@") else text
    expected = text[1:] if text.startswith("\\@") else text
    assert parse_input(f"{'.'.join(path)}={typed}") == nest(path, expected)


@examples(150)
@given(paths, values, st.booleans())
def test_json_keeps_its_type(path, value, is_escaped):
    document = nest(path, value)
    as_value, whole = (json.dumps(each, ensure_ascii=is_escaped) for each in (value, document))
    assert exactly(parse_input(f"{'.'.join(path)}:json={as_value}")) == exactly(document)
    assert exactly(parse_input(whole)) == exactly(document)


@examples(200)
@given(maps, st.booleans(), st.sampled_from([None, 2, "\t"]))
def test_any_json_object_is_a_good_input_file(folder, document, is_escaped, indent):
    path = folder / "inputs.json"
    path.write_bytes(json.dumps(document, ensure_ascii=is_escaped, indent=indent).encode())
    assert exactly(read_input_file(str(path))) == exactly(document)


@examples(100)
@given(st.lists(st.tuples(st.text("ab", min_size=1, max_size=3), st.text("xy")), max_size=5))
def test_a_later_option_replaces_only_what_lies_on_its_path(options):
    expected = {}
    for path, value in options:
        holder = expected
        for name in path[:-1]:
            if not isinstance(holder.get(name), dict):
                holder[name] = {}
            holder = holder[name]
        holder[path[-1]] = value
    assert parse_inputs(f"{'.'.join(path)}={value}" for path, value in options) == expected


SECRET = "hunter2"
# No slash, so that an `@file` stays inside the test's folder.
_SYNTAX = [*'a.=={}[]":,@\\ 1\0\udcff', ":json=", "a=", "a:json=", '{"a":', "null", "1e999"]
soups = st.lists(st.sampled_from(_SYNTAX), max_size=6).map("".join)


@examples(600)
@given(soups, st.sampled_from(["", f"={SECRET}"]), st.text('"}] ', max_size=2))
def test_any_option_gives_a_map_or_an_error_that_does_not_quote_the_value(
    folder, start, value, end
):
    option = start + value + end
    with chdir(folder):
        try:
            assert isinstance(parse_input(option), dict)
        except BadArgument as error:
            assert str(error).startswith("--input")
            assert SECRET not in str(error) or "@" in option  # A file's name is no secret.
