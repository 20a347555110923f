"""Regular expressions, which read as RE2's and JavaScript's do and not as Python's."""

from types import SimpleNamespace
from uuid import uuid4

import pytest
import regex
from cel_cases import STOPPED, Surroundings, assert_each, assert_values, value_of

from swamp_core.cel.values import NoValue


def assert_matches(table):
    assert_each(lambda pair: value_of("text.matches(re)", re=pair[0], text=pair[1]), table)


def test_a_pattern_is_found_anywhere_and_may_look_around():
    assert_matches({("b+", "abc"): True, ("^b", "abc"): False, ("(?<=a)b(?!d)", "abc"): True})


def test_dollar_is_the_very_end_unless_the_pattern_is_multiline():
    assert_matches({
        ("a$", "a"): True,
        ("a$", "a\n"): False,
        (r"a\z", "a"): True,
        (r"(?m)a\z", "a\n"): False,
        ("(?m)a$", "a\nb"): True,
        ("(?ims:a$)", "A\nb"): True,
        (r"a\$[$]", "a$$"): True,
        ("[a]$", "a\n"): False,
    })  # fmt: skip


def test_the_classes_are_ascii_inside_brackets_and_outside():
    assert_matches({
        (r"^\w\d\s$", "a1 "): True,
        (r"^[\w][\d][\s]$", "a1 "): True,
        (r"\w|\d|\s", "é٣\xa0"): False,
        (r"[\w\d\s]", "é٣\xa0"): False,
        (r"^\W\D\S$", "é٣\xa0"): True,
        (r"a\b", "aé"): True,
        (r"[a]\w", "aé"): False,
        (r"^[\.\]]+$", ".]"): True,
        (r"^[]\d]+$", "]1"): True,
        (r"^[[:alpha:]\d]+$", "a1"): True,
        (r"^[a[]\d$", "[1"): True,
        (r"^[a[^]\d$", "^1"): True,
        (r"^[:x:]\d$", "x1"): True,
        (r"[a\d]", "(?:"): False,
    })  # fmt: skip


def test_quoted_text_and_code_points_are_literal():
    assert_matches({
        (r"^\Qa.$\E+$", "a.$$"): True,
        (r"\Qa.", "ab"): False,
        (r"^a\Q\Eb$", "ab"): True,
        (r"^\x{1F600}\x{2e}$", "😀."): True,
        (r"\x{2e}", "a"): False,
    })  # fmt: skip


def test_a_malformed_pattern_is_quoted():
    assert_matches({
        ("(", ""): NoValue("{value} is not a regular expression", "("),
        (r"\x{110000}", ""): NoValue("{value} is not a regular expression", r"\x{110000}"),
    })  # fmt: skip


@pytest.mark.parametrize(
    ("stops", "seconds", "outcome"),
    [
        (True, [0.5], STOPPED),
        (False, [0.5, 2, 8], NoValue("a match passed the limit of 8 s", ending="fatal")),
    ],
)
def test_a_slow_match_gets_longer_each_time_until_a_stop_or_the_limit(
    monkeypatch, stops, seconds, outcome
):
    tries = []

    def search(text, timeout, concurrent):
        tries.append(timeout)
        assert concurrent, "other steps must go on meanwhile"
        raise TimeoutError

    monkeypatch.setattr(regex, "compile", lambda _: SimpleNamespace(search=search))
    pattern = f"never ends {uuid4()}"  # Compiled patterns are remembered.
    assert value_of("'a'.matches(re)", Surroundings(stops=stops), re=pattern) == outcome
    assert tries == seconds


def test_a_negated_class_takes_all_that_is_not_ascii_inside_brackets_too():
    assert_values(
        {
            r"'é'.matches(r'^[\W]$')": True,
            r"'a'.matches(r'^[\W]$')": False,
            r"'é'.matches(r'^[^\W]$')": False,
            r"'\u0663'.matches(r'^[\D]$')": True,
            r"'3'.matches(r'^[\D]$')": False,
            r"'\u00a0'.matches(r'^[\S]$')": True,
            r"' '.matches(r'^[\S]$')": False,
        }
    )
