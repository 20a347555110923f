"""The functions on text."""

from cel_cases import Surroundings, assert_values, value_of

from swamp_core.cel.values import NoValue


def outside_abc(*indexes):
    return NoValue("{value} is out of range for text of size 3", list(indexes))


def test_parts_of_text_are_taken_by_index_up_to_its_very_end():
    assert_values({
        "[0, 1, 3].map(n, 'abc'.substring(n))": ["abc", "bc", ""],
        "['abc'.substring(1, 2), 'abc'.substring(0, 0), 'abc'.substring(1.0, 3u)]": ["b", "", "bc"],
        "[0, 1, 3].map(n, 'abc'.charAt(n))": ["a", "b", ""],
        "'abc'.substring(-1)": outside_abc(-1, 3),
        "'abc'.substring(2, 1)": outside_abc(2, 1),
        "'abc'.substring(0, 4)": outside_abc(0, 4),
        "'abc'.charAt(-1)": outside_abc(-1),
        "'abc'.charAt(4)": outside_abc(4),
    })  # fmt: skip


def test_text_is_searched_from_either_end():
    assert_values({
        "['abab'.indexOf('ab'), 'abab'.lastIndexOf('ab'), 'abab'.indexOf('c')]": [0, 2, -1],
        "[0, 1, 2, 4].map(n, 'abab'.indexOf('ab', n))": [0, 2, 2, -1],
        "[0, 1, 2, 4].map(n, 'abab'.lastIndexOf('ab', n))": [0, 0, 2, 2],
        "'abc'.indexOf('a', -1)": outside_abc(-1),
        "'abc'.indexOf('a', 4)": outside_abc(4),
        "'abc'.lastIndexOf('a', -1)": outside_abc(-1),
        "'abc'.lastIndexOf('a', 4)": outside_abc(4),
        "['abc'.contains('b'), 'abc'.startsWith('b'), 'abc'.endsWith('c')]": [True, False, True],
    })  # fmt: skip


def test_split_gives_at_most_so_many_parts_and_the_last_is_all_the_rest():
    assert_values({
        "'a,b,,c'.split(',')": ["a", "b", "", "c"],
        "[0, 1, 2, -5].map(n, 'a,b,c'.split(',', n))":
            [[], ["a,b,c"], ["a", "b,c"], ["a", "b", "c"]],
        "'abc'.split('')": ["a", "b", "c"],
        "[0, 1, 2, 9].map(n, 'abc'.split('', n))": [[], ["abc"], ["a", "bc"], ["a", "b", "c"]],
    })  # fmt: skip


def test_text_is_joined_quoted_and_reshaped():
    assert_values({
        "[['a', 'b'].join(), ['a', 'b'].join('-')]": ["ab", "a-b"],
        "['a', 1, true].join()": NoValue("join takes text, not int"),
        r"""strings.quote('a"\n\\')""": r'"a\"\n\\"',
        "['ÉA'.lowerAscii(), 'éa'.upperAscii(), 'abc'.reverse()]": ["Éa", "éA", "cba"],
        r"'\u00a0 a\x1f\n'.trim()": "a\x1f",
        "['aaa'.replace('a', 'b'), 'aaa'.replace('a', 'b', 2)]": ["bbb", "bba"],
    })  # fmt: skip


def test_format_spells_numbers_in_each_notation():
    assert_values({
        "'%d %d %d %d%% {}'.format([-1, 2u, 3.0, 4.5])": "-1 2 3 4.500000% {}",
        "'%f %.2f %.0f %e %.1e'.format([1, 2.345, 3u, 1500, 2.5])":
            "1.000000 2.35 3 1.500000e+03 2.5e+00",
        "'%b %o %x %X %x %b'.format([5, 8, 255, 255u, 16.0, true])": "101 10 ff FF 10 1",
        "'%x %X %x %X'.format(['é', 'é', b'é', b'é'])": "c3a9 C3A9 c3a9 C3A9",
        "'%d %f'.format([1.0 / 0.0, 0.0 / 0.0])": "Infinity NaN",
    })  # fmt: skip


def test_format_spells_any_value_with_percent_s():
    assert_values({
        "'%s %s %s %s %s %s'.format(['a', null, true, 1, b'b', int])": "a null true 1 b int",
        "'%s %s %s %s'.format([2.0, 0.25, 9e17, -1e18])": "2 0.25 900000000000000000 -1e+18",
        "'%s'.format([[1, ['a', null], []]])": "[1, [a, null], []]",
        "'%s'.format([{'b': [2], 'a': null, 1: 0.5}])": "{1: 0.5, a: null, b: [2]}",
        "'%s'.format([timestamp('2026-03-04T05:06:10.080Z')])": "2026-03-04T05:06:10.08Z",
        "'%s %s'.format([timestamp(10), duration('1m')])": "1970-01-01T00:00:10Z 60s",
        r"'%s'.format([[b'\xff']])": NoValue("the bytes are not UTF-8 text"),
    })  # fmt: skip


def test_format_refuses_a_clause_that_does_not_fit():
    assert_values({
        "'%s %s'.format([1])": NoValue("format has more clauses than values"),
        "'%05d'.format([1])": NoValue("format takes no width, as in %05d"),
        "'%d'.format(['1'])": NoValue("%d in format does not take string"),
        "'%o'.format(['1'])": NoValue("%o in format does not take string"),
        "'%x'.format([1.5])": NoValue("%x in format does not take double"),
        "'%x'.format([true])": NoValue("%x in format does not take bool"),
        "'%q'.format([1])": NoValue("%q in format does not take int"),
        "'%'.format([1])": NoValue("% in format does not take int"),
    })  # fmt: skip


def test_new_text_that_is_made_of_old_is_reported_since_it_may_be_a_secret():
    outside = Surroundings()
    assert value_of("size('a:b'.split(':'))", outside) == 2
    assert outside.reshapings == [(["a:b", ":"], ["a", "b"])]


def test_large_text_gives_the_same_results_each_time():
    table = {
        "text.split(',')[1]": "b",
        "text.split(',', 1) == [text]": True,
        "text.format([1]) == text": True,
        "size(bytes(text))": 5002,
    }
    for _ in range(2):
        assert_values(table, text="a" * 5000 + ",b")
