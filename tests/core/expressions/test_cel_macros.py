"""The forms that bind a variable, and how a loop is ended early."""

import pytest
from cel_cases import FAILS, FATAL, STOPPED, Surroundings, assert_values, value_of

from swamp_core import limits
from swamp_core.cel.values import NoValue


def test_map_and_filter_keep_the_order_of_items_and_keys():
    assert_values({
        "[3, 1, 2].map(x, x * n)": [30, 10, 20],
        "[3, 1, 2].map(x, x > 1)": [True, False, True],
        "[3, 1, 2].map(x, x > 1, x * n)": [30, 20],
        "[3, 1, 2].filter(x, x > 1)": [3, 2],
        "{'z': 1, 'a': 2}.map(k, k)": ["z", "a"],
        "[1, 2].map(x, [10, 20].map(y, x + y))": [[11, 21], [12, 22]],
        "optional.of([1]).map(x, optional.of(x))[0] + 1": 2,
    }, n=10)  # fmt: skip


def test_all_exists_and_exists_one_count_the_items_that_fit():
    lists = "[[], [0], [1], [0, 1], [1, 1]]"
    assert_values({
        f"{lists}.map(xs, xs.all(x, x > 0))": [True, False, True, False, True],
        f"{lists}.map(xs, xs.exists(x, x > 0))": [False, False, True, True, True],
        f"{lists}.map(xs, xs.exists_one(x, x > 0))": [False, False, True, True, False],
    })  # fmt: skip


def test_an_item_that_fails_ends_a_loop_unless_another_decides_it():
    assert_values({
        "[[0, 1].exists(x, 1 / x == 1), [0, 1].all(x, 1 / x == 0)]": [True, False],
        "[0, 1].all(x, 1 / x == 1)": FAILS,
        "size([1, 0].map(x, 1 / x))": FAILS,
        "size([1, 0].map(x, true, 1 / x))": FAILS,
        "[1, 0].filter(x, 1 / x == 1)": FAILS,
        "[1].filter(x, x)": NoValue("a condition must be true or false, not int"),
        "'ab'.map(x, x)": NoValue("map does not take string"),
        "(1 / 0).all(x, x)": FAILS,
    })  # fmt: skip


def test_an_error_in_a_bound_value_counts_only_if_it_is_read_or_is_fatal():
    assert_values({
        "cel.bind(x, n + 1, cel.bind(y, 2, x * y))": 16,
        "cel.bind(x, 1 / 0, 5)": 5,
        "cel.bind(x, 1 / 0, x)": FAILS,
        "cel.bind(x, damaged, 5)": FATAL,
    }, n=7, damaged=FATAL)  # fmt: skip


@pytest.mark.parametrize(
    "loop",
    [
        "map(x, data.query(x))",
        "map(x, true, data.query(x))",
        "filter(x, data.query(x))",
        "all(x, data.query(x))",
    ],
)
def test_a_loop_that_waits_for_answers_asks_about_every_item(loop):
    outside = Surroundings(is_waiting=True)
    value_of(f"['a', 'b', 'c'].{loop}", outside)
    assert outside.calls == [["a"], ["b"], ["c"]]


def test_all_the_loops_of_an_expression_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_LOOPS", 1000)
    too_many = NoValue("it loops past the limit of 1,000 times", ending="fatal")
    assert_values({
        "half.all(x, true) && half.all(x, true)": True,
        "half.all(x, true) && half.all(x, true) && [1].all(x, true) || true": too_many,
    }, half=[0] * 500)  # fmt: skip


@pytest.mark.parametrize("is_waiting", [False, True])
@pytest.mark.parametrize("loop", ["all(x, true)", "map(x, x)", "filter(x, true)"])
def test_a_stop_ends_a_long_loop(loop, is_waiting):
    outside = Surroundings(is_waiting, stops=True)
    assert value_of(f"items.{loop}", outside, items=[0] * 32) == STOPPED
    assert value_of(f"items.{loop}", outside, items=[0] * 31) != STOPPED
