"""Templates, and what expressions mean and read, against values worked out in Python."""

import json
from functools import cache

from hypothesis import given
from hypothesis import strategies as st
from returns.pipeline import is_successful

from budget import examples
from json_values import exactly
from simulation import evaluated
from swamp_core.expression.analysis import analyse
from swamp_core.expression.template import OPENER, split
from swamp_core.values import leaves, overlaps, without

NAMES = {
    "inputs": {
        "n": 3,
        "big": 10**6,
        "s": "${{ s }}",
        "no": None,
        "a": {"n": 5},
        "k": "n",
        "x-y": 7,
    },
    "steps": {"build-it": {"outputs": {"n": 11}}},
}

_PATHS = {
    "inputs.n": 3,
    "inputs.big": 10**6,
    ".inputs.n": 3,
    "inputs . a . n": 5,
    "inputs['a'].n": 5,
    'inputs["x-y"]': 7,
    "inputs['\\x6e']": 3,
    "inputs[r'n']": 3,
    "inputs[inputs.k]": 3,
    "inputs.a[inputs.k]": 5,
    "(inputs).a.n": 5,
    "size(inputs)": len(NAMES["inputs"]),
    "inputs.a.size()": 1,
    "steps.build-it.outputs.n": 11,
    "steps.?build-it.outputs.n.orValue(0)": 11,
    "inputs.?a.?n.orValue(0)": 5,
    "inputs[?'n'].orValue(0)": 3,
    "inputs.?absent.orValue(2)": 2,
    "inputs.?no.?n.orValue(4)": 4,
    "inputs.no.?n.orValue(4)": 4,
    "inputs // it's not.read\n .n": 3,
    **{"0": 0, "2": 2, "0x10": 16, "2.0": 2, "1e2": 100},
}
_FACTS = {
    "true": True,
    "has(inputs.a.n)": True,
    "has(inputs.absent)": False,
    "'n' in inputs": True,
    "inputs.?absent == null": True,
    "inputs.?n == 3": True,
    "inputs.?a.?n != null": True,
}
_string_pieces = st.sampled_from([*"ab{}'\"\\\n ", "}}", "${{", "//", "inputs.n", "steps.a-b"])


def _literals(text):
    spellings = [json.dumps(text), repr(text)]
    if "'" not in text and not text.endswith("\\"):  # The engine misreads a last backslash.
        spellings.append(f"r'''{text}'''")
    return st.sampled_from(spellings).map(lambda source: (source, text))


def _form(spelling, meaning, *operands):
    return st.tuples(*operands).map(
        lambda pairs: (spelling.format(*(s for s, _ in pairs)), meaning(*(v for _, v in pairs)))
    )


@cache
def expressions(kind, depth):
    """(source, value) pairs, the value being worked out in Python."""
    leaves = {
        int: st.sampled_from(list(_PATHS.items())),
        bool: st.sampled_from(list(_FACTS.items())),
        str: st.lists(_string_pieces, max_size=3).map("".join).flatmap(_literals)
        | st.just(("inputs.s", NAMES["inputs"]["s"])),
    }[kind]
    if not depth:
        return leaves
    same, number, fact, text = (expressions(each, depth - 1) for each in (kind, int, bool, str))
    own = {
        int: [
            _form("({} + {})", lambda a, b: a + b, number, number),
            _form("({}-{})", lambda a, b: a - b, number, number),
            _form("size({})", len, text),
        ],
        bool: [
            _form("({}<={})", lambda a, b: a <= b, number, number),
            _form("({} in [{}])", lambda a, b: a == b, text, text),
            _form("(!({})||{})", lambda a, b: not a or b, fact, fact),
        ],
        str: [_form("({}+{})", lambda a, b: a + b, text, text), _form("string({})", str, number)],
    }[kind]
    return st.one_of(
        leaves,
        *own,
        _form("({} ? {} : {})", lambda c, a, b: a if c else b, fact, same, same),
        _form("{{'k': {{'k': {}}}}}.k['k']", lambda a: a, same),
        _form("[{}].map(x, x)[0]", lambda a: a, same),
    )


meanings = st.one_of(expressions(kind, 2) for kind in (int, bool, str))
plain_text = st.text("a $}{'\"\n/", max_size=4).filter(lambda text: OPENER not in text + "{")


@examples(400)
@given(meanings)
def test_an_expression_means_what_python_says_given_only_what_the_analysis_says_it_reads(meaning):
    source, value = meaning
    expression = analyse(source)
    unread = [path for path, _ in leaves(NAMES) if not overlaps(path, expression.reads)]
    for names in (NAMES, without(NAMES, unread)):
        assert exactly(evaluated(expression, **names).unwrap()) == exactly(value)


@examples(200)
@given(st.lists(st.tuples(plain_text, meanings), max_size=2), plain_text)
def test_a_template_splits_into_the_very_parts_that_it_was_made_of(pieces, end):
    template = "".join(f"{text}{OPENER} {source} }}}}" for text, (source, _) in pieces) + end
    made_of = [*(part for text, (source, _) in pieces for part in (text, analyse(source))), end]
    assert list(split(template)) == [part for part in made_of if part != ""]


_TOKENS = [
    *["inputs", "steps", "a", "n", "in", "optional", "string", "has", "1", "1.5", "2u", "null"],
    *["r", "b", "'a'", "==", "<", "&&", "-", "+", "!", "?", ":", ",", "."],
    *[*"..()[]{}'\"`\\ \n\xe9", ".?", "[?", "//", "'''", "}}", "${{", "a-b", "inputs.a"],
]
soups = st.lists(st.sampled_from(_TOKENS), max_size=8).map("".join)


@examples(500)
@given(st.lists(soups | st.sampled_from([OPENER, "}}"]), max_size=5).map("".join))
def test_splitting_any_text_loses_nothing_or_says_what_is_not_closed(text):
    parts = split(text)
    if parts and "never closed" in (getattr(parts[-1], "syntax_error", None) or ""):
        assert OPENER in text
        return
    rejoined = "".join(part if isinstance(part, str) else part.spelling for part in parts)
    assert "".join(rejoined.split()) == "".join(text.split())
    assert not any(OPENER in part for part in parts if isinstance(part, str))


@examples(1000)
@given(soups)
def test_any_source_has_a_value_or_an_error_that_quotes_it(source):
    if is_successful(result := evaluated(analyse(source), **NAMES)):
        json.dumps(result.unwrap())
    else:
        assert result.failure().reason.startswith(OPENER)
