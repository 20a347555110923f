"""How values read, merge and are told apart."""

import hashlib

import pytest
from returns.result import Failure, Success

from swamp_core import values as v
from swamp_core.results import all_of, each_of, or_none

DOCUMENT = {"a": {"b": {"c": 1, "d": None}, "e": {}}, "b": [2]}


def test_only_null_false_zero_and_empty_text_are_falsy():
    assert [v.is_truthy(each) for each in (None, False, 0, 0.0, "")] == [False] * 5
    assert [v.is_truthy(each) for each in (True, 1, "0", [], {})] == [True] * 5


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, ""),
        ('say "é"', 'say "é"'),
        (True, "true"),
        (2.0, "2"),
        (2.5, "2.5"),
        (-(2.0**53), "-9007199254740992"),
        (1e20, "1e20"),
        ({"z": [1.0, None, (2.0, "é")], "a": 3.0}, '{"z":[1,null,[2,"é"]],"a":3}'),
    ],
)
def test_a_value_in_text_has_no_needless_fraction(value, text):
    assert v.as_text(value) == text


def test_a_count_agrees_with_its_noun():
    counts = [v.counted(number, "step") for number in (0, 1, 2, 1200)]
    assert counts == ["0 steps", "1 step", "2 steps", "1,200 steps"]


def test_a_digest_gives_a_version_four_uuid():
    assert v.uuid_from("0123456789abcdef" * 4) == "01234567-89ab-4def-8123-456789abcdef"


def test_undecodable_bytes_are_not_unicode():
    assert [v.is_unicode(text) for text in ("a", "é", "a\udcff")] == [True, True, False]


def test_a_type_is_named_in_plain_words():
    kinds = [v.kind_of(each) for each in (None, True, 1, 1.5, "", {}, [])]
    assert kinds == ["null", "a boolean", "a number", "a number", "text", "a map", "a list"]


def test_what_is_no_map_reads_as_an_empty_one():
    assert v.mapping_at({"a": {"b": 1}}, "a") == {"b": 1}
    assert [v.mapping_at(each, "a") for each in (None, {"b": {"c": 1}}, {"a": [1]})] == [{}] * 3


def test_a_merge_joins_maps_and_replaces_all_else():
    base = {"both": {"a": 1, "b": {"c": 2}}, "map": {"a": 1}, "list": [1], "text": "a", "kept": 1}
    overrides = {"both": {"b": {"d": 3}}, "map": None, "list": [2], "text": {"a": 1}, "new": 2}
    merged = v.deep_merge(base, overrides)
    assert merged == {**overrides, "both": {"a": 1, "b": {"c": 2, "d": 3}}, "kept": 1}
    assert base["both"] == {"a": 1, "b": {"c": 2}}


def test_lists_and_empty_maps_are_leaves():
    assert list(v.leaves(DOCUMENT)) == [
        (("a", "b", "c"), 1),
        (("a", "b", "d"), None),
        (("a", "e"), {}),
        (("b",), [2]),
    ]


def test_a_path_makes_nested_maps():
    assert v.nested(("a", "b", "c"), 1) == {"a": {"b": {"c": 1}}}


@pytest.mark.parametrize(
    ("path", "is_there", "value"),
    [
        (("b",), True, [2]),
        (("a", "b", "c"), True, 1),
        (("a", "b", "d"), True, None),
        (("a", "x"), False, None),
        (("a", "b", "c", "x"), False, None),
    ],
)
def test_a_path_leads_only_through_maps(path, is_there, value):
    assert (v.has_path(DOCUMENT, path), v.value_at(DOCUMENT, path)) == (is_there, value)


@pytest.mark.parametrize(
    ("paths", "rest"),
    [
        ([], DOCUMENT),
        ([("b",)], {"a": {"b": {"c": 1, "d": None}, "e": {}}}),
        ([("a", "b", "c"), ("a", "e")], {"a": {"b": {"d": None}}, "b": [2]}),
        ([("x", "b"), ("b", "x")], DOCUMENT),
    ],
)
def test_only_the_named_paths_are_left_out(paths, rest):
    assert v.without(DOCUMENT, paths) == rest


def test_a_path_overlaps_what_it_holds_and_what_holds_it():
    paths = [("a",), ("a", "b"), ("a", "b", "c"), ("a", "c"), ("b",)]
    found = [v.overlaps(path, [("z",), ("a", "b")]) for path in paths]
    assert found == [True, True, True, False, False]


def test_a_digest_is_salted_and_ignores_order_and_the_spelling_of_numbers():
    expected = hashlib.sha256(b'["salt",{"a":1,"b":2}]').hexdigest()
    assert v.digest({"b": 2.0, "a": 1}, "salt") == expected


@pytest.mark.parametrize(
    ("word", "known", "meant"),
    [
        ("dryRun", ["dryRun", "dryrun"], None),
        ("Dry-_run", ["other", "dryRun"], "dryRun"),
        ("ID", ["id"], "id"),
        ("regian", ["region"], "region"),
        ("regiom", ["region"], "region"),
        ("regon", ["region"], "region"),
        ("egion", ["region"], "region"),
        ("regiion", ["region"], "region"),
        ("reigon", ["region"], "region"),
        ("regino", ["region"], "region"),
        ("ergion", ["region"], "region"),
        ("cuont", ["count"], "count"),
        ("cont", ["count"], None),
        ("regions", ["region"], None),
        ("rogian", ["region"], None),
        ("rabion", ["region"], None),
        ("ergiom", ["region"], None),
        ("rgeion", ["reegion"], None),
        ("regin", ["regoon1"], None),
        ("host1", ["host2", "hosts"], None),
        ("hosta", ["host1"], None),
        ("web1host", ["webhost"], None),
        ("webx1host", ["web1host"], "web1host"),
        ("host12", ["host21"], None),
        ("hots1", ["host1"], "host1"),
        ("Region", ["legion", "region"], "region"),
        ("pegion", ["region", "legion"], "legion"),
    ],
)
def test_a_near_miss_differs_in_case_or_by_one_letter_of_a_long_name(word, known, meant):
    assert v.near_miss(word, known) == meant


@pytest.mark.parametrize(
    ("word", "hint"),
    [
        ("SHIP", ' (did you mean "ship"?)'),
        ("shi", ' (did you mean "ship"?)'),
        ("other", ""),
    ],
)
def test_a_hint_names_the_closest_name_if_any_is_close(word, hint):
    assert v.did_you_mean(word, iter(["build", "shift", "ship"])) == hint


def test_results_give_all_their_values_or_the_first_failure():
    assert all_of([Success(1), Success(2)]) == Success([1, 2])
    assert each_of({"a": Success(1), "b": Success(2)}) == Success({"a": 1, "b": 2})
    assert each_of({"a": Success(1), "b": Failure("one"), "c": Failure("two")}) == Failure("one")
    assert (or_none(Success(1)), or_none(Failure("no"))) == (1, None)


def test_results_after_a_failure_are_still_made():
    results = iter([Failure("one"), Success(2)])
    assert (all_of(results), list(results)) == (Failure("one"), [])
