"""Arithmetic, order, equality, membership and logic."""

import operator

from cel_cases import FAILS, FATAL, assert_values

from swamp_core.cel.values import LazyMap, NoValue

OVERFLOW, UNSIGNED_OVERFLOW = NoValue("integer overflow"), NoValue("unsigned integer overflow")


def test_integers_divide_towards_zero():
    assert_values({
        "[7 + 2, 7 - 2, 7 * 2, 7 * 0, 7u + 2u]": [9, 5, 14, 0, 9],
        "[7 / 2, -7 / 2, 7 / -2, -7 / -2, 0 / 2, 7 / 1, -7 / 1]": [3, -3, -3, 3, 0, 7, -7],
        "[7 % 3, -7 % 3, 7 % -3]": [1, -1, 1],
        "[type(1 + 1), type(1u + 1u), type(-(1))]": ["int", "uint", "int"],
        "-(7)": -7,
        "9223372036854775807 / 1": 2**63 - 1,
    })  # fmt: skip


def test_numbers_from_outside_divide_as_doubles_and_mix_with_integers():
    assert_values({
        "[n / 2, 7 / 2.0, n + 1, 1u + 0.5, n % 2, -7.5 % 2, -n]": [3.5, 3.5, 8, 1.5, 1, -1.5, -7],
        "[type(n), type(n + 1), type(-n)]": ["double", "double", "double"],
    }, n=7)  # fmt: skip


def test_a_number_from_outside_that_a_double_would_round_is_an_integer():
    numbers = [2**53, 2**53 + 1, -(2**53) - 1, 2**63 - 1, 2**63]
    assert_values({
        "numbers.map(n, type(n))": ["double", "int", "int", "int", "double"],
        "numbers[1] + 2": 2**53 + 3,
        "huge + 1": NoValue("a number is too large"),
    }, numbers=numbers, huge=10**400)  # fmt: skip


def test_only_a_double_may_be_divided_by_zero_and_the_result_must_be_finite():
    assert_values({
        **dict.fromkeys(("1 / 0", "1 % 0", "1.0 / 0", "1 / 0.0", "1.0 % 0.0"), FAILS),
        "1.0 / 0.0": NoValue("it is not a finite number"),
        "'%s %s %s'.format([2.0 / 0.0, -2.0 / 0.0, 2.0 / -0.0])": "Infinity -Infinity -Infinity",
        "'%s %s'.format([0.0 / 0.0, (1.0 / 0.0) % 2.0])": "NaN NaN",
    })  # fmt: skip


def test_integers_never_wrap():
    assert_values({
        "9223372036854775807 + 1": OVERFLOW,
        "-9223372036854775808 - 1": OVERFLOW,
        "-(-9223372036854775808)": OVERFLOW,
        "18446744073709551615u + 1u": UNSIGNED_OVERFLOW,
        "0u - 1u": UNSIGNED_OVERFLOW,
        "1u - 1u": 0,
    })  # fmt: skip


def test_plus_joins_text_bytes_and_lists():
    assert_values({
        "['a' + 'b', b'a' + b'b', [1] + [2], pair + [3]]": ["ab", "ab", [1, 2], [1, 2, 3]],
    }, pair=(1, 2))  # fmt: skip


def test_an_operator_names_the_types_that_it_does_not_take():
    assert_values({
        "1 + 'a'": NoValue("+ does not take int and string"),
        "'a' + 1.5": NoValue("+ does not take string and double"),
        "1 + 1u": NoValue("+ does not take int and uint"),
        "'a' - 'b'": NoValue("- does not take string and string"),
        "[] * []": NoValue("* does not take list and list"),
        "{} + {}": NoValue("+ does not take map and map"),
        "true / null": NoValue("/ does not take bool and null"),
        "b'' % 1": NoValue("% does not take bytes and int"),
        "1 < 'a'": NoValue("< does not take int and string"),
        "'a' <= 1": NoValue("<= does not take string and int"),
        "[] > []": NoValue("> does not take list and list"),
        "true >= 1": NoValue(">= does not take bool and int"),
        "1 in 'a'": NoValue("in does not take int and string"),
        "-'a'": NoValue("- does not take string"),
        "-1u": NoValue("- does not take uint"),
        "!0": NoValue("! does not take int"),
    })  # fmt: skip


def test_a_value_of_a_subclass_has_its_base_type_and_any_other_is_unknown():
    class Label(str):
        pass

    assert_values({
        "[type(label), type(other)]": ["string", "unknown"],
        "{'a': 1}[label]": 1,
    }, label=Label("a"), other=operator)  # fmt: skip


def test_numbers_of_any_type_and_values_of_one_type_are_ordered():
    assert_values({
        "[1 < 2, 2 < 2, 2 <= 2.0, 3u <= 2, 2.5 > 2, 2 > 2, 2 >= 2u, 1 >= 2]": [True, False] * 4,
        "['a' < 'b', b'a' < b'b', false < true, duration('1s') < duration('1m')]": [True] * 4,
    })  # fmt: skip


def test_equality_is_by_value_and_true_is_not_one():
    equal = [
        *("1 == 1.0", "1u == 1", "'a' == 'a'", "null == null", "true == true", "b'a' == b'a'"),
        *("[1, [2]] == [1.0, [2]]", "[] == []", "{'a': 1, 'b': 2} == {'b': 2, 'a': 1}"),
        *("lazy == {'a': 1}", "{'a': 1} == lazy", "pair == [1, 2]", "1 != 2", "type(1) == int"),
    ]
    unequal = [
        *("1 == 2", "1 == true", "true == 1", "'1' == 1", "null == false", "true == false"),
        *("[1] == [true]", "[1] == [1, 2]", "[1, 2] == [1, 3]", "{'a': 1} == {'a': true}"),
        *("{'a': 1} == {'b': 1}", "{'a': 1} == {'a': 1, 'b': 2}", "[] == {}", "1 != 1"),
    ]
    table = dict.fromkeys(equal, True) | dict.fromkeys(unequal, False)
    assert_values(table, lazy=LazyMap.of({"a": lambda: 1}), pair=(1, 2))


def test_a_comparison_that_meets_unreadable_data_fails():
    sources = [
        *("bad == {'a': 1}", "{'a': 1} == bad", "{'a': 'x'} == bad", "bad != {'a': 1}"),
        *("'a' in bad", "has(bad.a)", "bad.?a", "{'a': 1} in [bad]", "bad", "[1, bad]"),
        "bad.?a.hasValue()",
    ]
    assert_values(dict.fromkeys(sources, FATAL), bad={"a": FATAL})


def test_in_looks_among_the_items_of_a_list_and_the_keys_of_a_map():
    found = [
        *("'a' in ['b', 'a']", "2 in [2.0]", "1 in [0, 1u]", "[1] in [[2], [1]]", "2 in pair"),
        *("'a' in {'a': null}", "1 in {0: 0, 1: 0}", "true in {true: 0}", "'a' in lazy"),
    ]
    absent = [
        *("'c' in ['a']", "3 in [2]", "1 in [true]", "0 in [false]", "true in [1]", "null in []"),
        *("[1] in [[true]]", "'b' in {'a': 1}", "1 in {true: 0}", "false in {0: 0}"),
        *("'b' in lazy", "1 in lazy"),
    ]
    table = dict.fromkeys(found, True) | dict.fromkeys(absent, False)
    assert_values(table, lazy=LazyMap.of({"a": lambda: 1}), pair=(1, 2))


def test_the_first_operand_that_fails_is_the_error():
    assert_values({"1 / 0 + x": FAILS, "1 + 1 / 0": FAILS, "size(1 / 0)": FAILS, "!(1 / 0)": FAILS})


def test_logic_is_decided_by_either_side_even_past_an_error():
    assert_values({
        "[true && true, true && false, false || true, false || false]": [True, False] * 2,
        "[!false, !true]": [True, False],
        "[1 / 0 || true, 1 / 0 && false, true || 1 / 0, 'a' || true]": [True, False, True, True],
        "false || 1 / 0 || 'a'": FAILS,
        "true && 1": NoValue("a condition must be true or false, not int"),
        "damaged || true": FATAL,
        "1 / 0 && damaged && false": FATAL,
    }, damaged=FATAL)  # fmt: skip


def test_a_choice_evaluates_only_the_side_that_it_takes():
    assert_values({
        "[true ? n : 1 / 0, false ? 1 / 0 : n + 1]": [7, 8],
        "n ? 1 : 2": NoValue("a condition must be true or false, not double"),
        "1 / 0 ? 1 : 2": FAILS,
    }, n=7)  # fmt: skip
