"""Reading names, keys and items; optionals; and making lists and maps."""

import pytest
from cel_cases import FAILS, Surroundings, assert_values, value_of

from swamp_core.cel.values import LazyMap, NoValue

INPUTS = {"region": "eu", "zones": ["a", "b"], "db": {"port": 5432}, "none": None, "empty": {}}


def test_keys_and_indexes_are_read():
    assert_values({
        "[inputs.region, inputs['db'].port, inputs.none]": ["eu", 5432, None],
        "[inputs.zones[0], inputs.zones[1.0], inputs.zones[1u]]": ["a", "b", "b"],
        "[{2: 'a'}[2.0], {0: 'b'}[0], {true: 'c'}[true], {1.5: 'd'}[1.5]]": ["a", "b", "c", "d"],
    }, inputs=INPUTS)  # fmt: skip


def test_what_is_not_there_is_an_error_with_a_hint_for_a_slip():
    assert_values({
        "input": NoValue('there is no name "input" (did you mean "inputs"?)'),
        "nothing.a": NoValue('there is no name "nothing"'),
        "inputs.regoin": NoValue('inputs has no {value} (did you mean "region"?)', "regoin"),
        "inputs.db.host": NoValue("inputs.db has no {value}", "host"),
        "inputs['reg' + 'oin']": NoValue("inputs has no {value}", "regoin"),
        "{'region': 1}.regoin": NoValue("the map has no {value}", "regoin"),
        "inputs[2]": NoValue("inputs has no {value}", 2),
        "inputs.zones[2]": NoValue("inputs.zones has no {value}", 2),
        "[1][-1]": NoValue("the list has no {value}", -1),
        "{1: 'a'}[true]": NoValue("the map has no {value}", True),
        "inputs[1 / 0]": FAILS,
    }, inputs=INPUTS)  # fmt: skip


def test_a_value_that_has_no_such_parts_is_named_with_its_type():
    assert_values({
        "inputs.region.x": NoValue("inputs.region is of the type string, with no {value}", "x"),
        "inputs.none.x": NoValue("inputs.none is of the type null, with no {value}", "x"),
        "'a'[0]": NoValue("the value is of the type string, with no {value}", 0),
        "inputs[[]]": NoValue("a map has no key of the type list"),
    }, inputs=INPUTS)  # fmt: skip


@pytest.mark.parametrize("index", [0.5, True, "0"])
def test_only_a_whole_number_is_an_index(index):
    failure = value_of("[1, 2][index]", index=index)
    assert (type(failure), failure.about) == (NoValue, index)


def test_has_says_whether_a_key_is_there():
    assert_values({
        "[has(inputs.none), has(inputs.x), has(inputs.?db.port), has(inputs.?db.x)]":
            [True, False] * 2,
        "[has(inputs.?x.y), has(inputs.?none.y)]": [False, False],
        "has(inputs.region.x)": NoValue("has does not take string"),
        "has(inputs.x.y)": NoValue("inputs has no {value}", "x"),
    }, inputs=INPUTS)  # fmt: skip


def test_a_chain_stays_optional_once_it_is():
    assert_values({
        "[inputs.?db.port.value(), inputs.zones[?1].value()]": [5432, "b"],
        "[inputs.?x.y.z.orValue(1), inputs.?db.x.orValue(2), inputs.none.?x.orValue(3)]": [1, 2, 3],
        "[inputs.zones[?2].hasValue(), inputs.?none.hasValue()]": [False, True],
        "inputs.empty[?1 / 0]": FAILS,
        "inputs.?x.value()": NoValue("the optional is empty"),
    }, inputs=INPUTS)  # fmt: skip


def test_an_optional_that_is_put_to_use_is_its_value_or_null():
    assert_values({
        "[inputs.?region, inputs.?x]": ["eu", None],
        "[inputs.?db.port + 1, inputs.?x == null, size(inputs.?zones)]": [5433, True, 2],
        "[optional.of(1) + 1, (true ? inputs.?db.port : 0) + 1]": [2, 5433],
        "[cel.bind(x, optional.of(1), x + 1), cel.bind(x, 1, optional.of(x)) + 1]": [2, 2],
        "[inputs[optional.of('region')], optional.of(true) ? 1 : 2]": ["eu", 1],
        "[optional.of(true) && true, {optional.of('k'): 1}]": [True, {"k": 1}],
        "[type(inputs.?x), dyn(inputs.?x).orValue(1)]": ["optional", 1],
    }, inputs=INPUTS)  # fmt: skip


def test_a_fallback_is_evaluated_only_for_an_empty_optional():
    assert_values({
        "[optional.of(1).orValue(1 / 0), optional.none().orValue(n)]": [1, 7],
        "[optional.of(1).or(1 / 0).value(), optional.none().or(optional.of(n)).value()]": [1, 7],
        "optional.of(1).orValue(2).hasValue()": NoValue("hasValue does not take int"),
        "'a'.orValue(1)": NoValue("orValue does not take string"),
        "n.or(1)": NoValue("or does not take double"),
        "(1 / 0).orValue(1)": FAILS,
        "optional.of(1).orValue()": NoValue("orValue does not take int"),
    }, n=7)  # fmt: skip


def test_optionals_are_made_from_values_and_from_the_ends_of_lists():
    assert_values({
        "[0, 1, '', 'a', duration('0'), duration('1s')].map(x, optional.ofNonZeroValue(x))":
            [None, 1, None, "a", None, "1s"],
        "[[1, 2].first(), [1, 2].last(), [].first(), [].last()]": [1, 2, None, None],
    })  # fmt: skip


def test_an_optional_is_mapped_only_if_it_has_a_value():
    assert_values({
        "optional.of(2).optMap(x, x + n).value()": 9,
        "optional.none().optMap(x, 1 / 0).hasValue()": False,
        "optional.of(2).optMap(x, optional.none()).hasValue()": True,
        "optional.of(2).optFlatMap(x, optional.none()).hasValue()": False,
        "optional.of(1).optFlatMap(x, [5, 6][?x]).value()": 6,
        "optional.of(2).optMap(x, x / 0).hasValue()": FAILS,
        "(1 / 0).optMap(x, x)": FAILS,
        "n.optFlatMap(x, x)": NoValue("optFlatMap does not take double"),
    }, n=7)  # fmt: skip


def test_a_list_or_map_keeps_its_order_and_leaves_out_empty_entries_marked_optional():
    assert_values({
        "{'z': n, 'a': [n, n]}": {"z": 7, "a": [7, 7]},
        "{2: 'a', 3u: 'b', 1.5: 'c', true: 'd'}": {"2": "a", "3": "b", "1.5": "c", "true": "d"},
        "[1, ?optional.none(), ?optional.of(2), optional.none()]": [1, 2, None],
        "{?'a': optional.none(), ?'b': optional.of(2)}": {"b": 2},
        "{'a': 1, 'a': 2}": NoValue("the key {value} is repeated", "a"),
        "{[]: 1}": NoValue("a key cannot be list"),
        "{1 / 0: 1}": FAILS,
        "size([1 / 0])": FAILS,
    }, n=7)  # fmt: skip


def test_a_lazy_map_looks_up_only_what_is_read():
    lazy = LazyMap.of({"a": lambda: 1, "b": lambda: pytest.fail("b was read")})
    streamed = LazyMap(lambda: iter("xyz"), str.upper)
    assert_values({
        "[lazy.a, size(lazy), lazy.map(k, k), has(lazy.c)]": [1, 2, ["a", "b"], False],
        "1 in streamed": False,
        "[size(streamed), streamed]": [3, {"x": "X", "y": "Y", "z": "Z"}],
    }, lazy=lazy, streamed=streamed)  # fmt: skip
    with pytest.raises(KeyError, match="'c'"):
        lazy["c"]


def test_a_value_that_nests_without_end_is_an_error():
    endless = []
    endless.append(endless)
    assert value_of("x", x=endless) == NoValue("a value nests past the limit")


def test_a_function_that_reaches_outside_is_given_plain_values():
    outside = Surroundings()
    assert value_of("data.latest(b'm', duration('1m'))", outside) == ["data.latest", "m", "60s"]
    assert value_of("data.latest('m', 1.0 / 0.0)", outside) == NoValue("it is not a finite number")
    assert outside.calls == [["m", "60s"]]
