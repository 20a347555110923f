"""Our evaluator beside Google's, on generated expressions of plain CEL.

Wherever Google's has a value, ours must have the same. Ours may have one where Google's has none,
since swamp's dialect is the more lenient; but not for an operation on two constants.
"""

import math
import re
from functools import cache

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from budget import examples
from json_values import exactly
from simulation import evaluated
from swamp_core.expression.analysis import analyse
from swamp_core.values import with_whole_numbers

cel = pytest.importorskip("cel_expr_python.cel", reason="It has no wheel for this platform")
from cel_expr_python.ext import ext_bindings, ext_optional, ext_strings  # noqa: E402

GOOGLE = cel.NewEnv(
    extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional(), ext_bindings.ExtBindings()]
)
NO_VALUE = object()

LEAVES = {
    "int": ["0", "1", "2", "-3", "7", "0x10", "9223372036854775807", "-9223372036854775808"],
    "uint": ["0u", "3u", "18446744073709551615u"],
    "double": ["0.0", "1.5", "-2.25", "1e3", "3.0"],
    "bool": ["true", "false"],
    "text": ["''", "'a'", "'a,b,,c'", "' Éa\\n'", "'12'", "'-4'", "'1.5'", "'true'", "'😀ab'"],
    "pattern": ["'^a'", "'b$'", "'a\\\\n$'", r"'^\\w+$'", r"'[\\d.]+'", "'(?i)é'", r"'\\s'", "'('"],
    "bytes": ["b''", "b'a'", "b'\\xc3\\xa9'"],
    "ints": ["[]", "[1]", "[3, 0, 2]"],
    "texts": ["[]", "['a', 'b']"],
    "map": ["{}", "{'a': 1}", "{'a': 2, 'b': 0}"],
    "time": ["timestamp('2026-03-04T05:06:07.08Z')", "timestamp('1969-12-31T23:59:59+02:00')"],
    "span": ["duration('0')", "duration('90m')", "duration('-1.5s')", "duration('1h2m3ms')"],
    "maybe": ["optional.none()", "optional.of(1)"],
}
FIELDS = "FullYear Month Date DayOfMonth DayOfWeek DayOfYear Hours Minutes Seconds Milliseconds"
# Each <kind> is filled with an expression of that kind.
FORMS = {
    "int": [
        *(f"(<int> {mark} <int>)" for mark in "+-*/%"),
        *(f"size(<{kind}>)" for kind in ("text", "bytes", "ints", "map")),
        *(f"int(<{kind}>)" for kind in ("text", "double", "uint", "time")),
        *(f"<time>.get{field}({zone})" for field in FIELDS.split() for zone in ("", "'-02:30'")),
        *(f"<span>.get{field}()" for field in FIELDS.split()[-4:]),
        *("-(<int>)", "<ints>[<int>]", "<map>[<text>]", "<map>.a", "<maybe>.orValue(<int>)"),
        *("<text>.indexOf(<text>)", "<text>.indexOf(<text>, <int>)", "<maybe>.value()"),
        *("<text>.lastIndexOf(<text>)", "cel.bind(v, <int>, v + cel.bind(v, <int>, v) + v)"),
    ],
    "uint": [*(f"(<uint> {mark} <uint>)" for mark in "+-*/%"), "uint(<int>)", "uint(<text>)"],
    "double": [*(f"(<double> {m} <double>)" for m in "+-*/"), "double(<int>)", "double(<text>)"],
    "bool": [
        *(f"(<{kind}> == <{kind}>)" for kind in LEAVES if kind != "maybe"),
        *(
            f"(<{k}> {m} <{k}>)"
            for k in ("int", "text", "bytes", "time", "span")
            for m in ("<", ">=")
        ),
        *("(<int> != <double>)", "(<uint> <= <int>)", "(<int> == <bool>)", "(<text> == <int>)"),
        *("(<bool> && <bool>)", "(<bool> || <bool>)", "!<bool>", "bool(<text>)", "has(<map>.b)"),
        *("(<int> in <ints>)", "(<double> in <ints>)", "(<bool> in <ints>)", "(<text> in <map>)"),
        *(f"<text>.{name}(<text>)" for name in ("contains", "startsWith", "endsWith")),
        *(f"<ints>.{name}(x, 6 / x > <int>)" for name in ("all", "exists", "exists_one")),
        *("<text>.matches(<pattern>)", "<maybe>.hasValue()", "(type(<int>) == int)"),
    ],
    "text": [
        *(f"string(<{kind}>)" for kind in ("int", "uint", "bool", "bytes", "time", "span")),
        *(f"<text>.{name}()" for name in ("trim", "lowerAscii", "upperAscii", "reverse")),
        *("(<text> + <text>)", "<text>.charAt(<int>)", "<text>.replace(<text>, <text>)"),
        *("<text>.substring(<int>)", "<text>.substring(<int>, <int>)", "<texts>.join(<text>)"),
        *("<text>.replace('a', <text>, <int>)", "strings.quote(<text>)"),
        "'%s %d %x %.1f %s'.format([<ints>, <int>, <text>, <double>, <span>])",
    ],
    "bytes": ["bytes(<text>)", "(<bytes> + <bytes>)"],
    "ints": [
        *("(<ints> + <ints>)", "[<int>, ?<maybe>]", "<ints>.map(x, x * <int>)"),
        *("<ints>.filter(x, x > <int>)", "<ints>.map(x, x != 0, <int> / x)"),
    ],
    "texts": ["<text>.split(<text>)", "<text>.split(',', <int>)", "[<text>]"],
    "map": ["{<text>: <int>, ?'b': <maybe>}"],
    "time": ["(<time> + <span>)", "(<time> - <span>)"],
    "span": ["(<span> + <span>)", "(<time> - <time>)"],
    "maybe": [
        *("<map>.?a", "<ints>[?<int>]", "<maybe>.or(<maybe>)", "<maybe>.optMap(x, x + 1)"),
        *("optional.ofNonZeroValue(<int>)", "<maybe>.optFlatMap(x, <ints>[?x])"),
    ],
}


@cache
def sources(kind, depth):
    leaves = st.sampled_from(LEAVES[kind])
    if not depth:
        return leaves

    @st.composite
    def filled(draw):
        form = draw(st.sampled_from([*FORMS.get(kind, ()), f"(<bool> ? <{kind}> : <{kind}>)"]))
        return re.sub(r"<(\w+)>", lambda hole: draw(sources(hole[1], depth - 1)), form)

    return st.one_of(leaves, filled(), filled())


def results(depth):
    """Of the kinds that JSON has, so that both sides can hand them over."""
    kinds = ("int", "uint", "double", "bool", "text", "ints", "texts", "map")
    return st.one_of(sources(kind, depth) for kind in kinds)


def googles(source):
    value = GOOGLE.compile(source, disable_check=True).eval(data={})
    if value.type() == cel.Type.ERROR:
        return NO_VALUE
    plain = value.plain_value()
    return NO_VALUE if isinstance(plain, float) and not math.isfinite(plain) else plain


def ours(source):
    return evaluated(analyse(source)).value_or(NO_VALUE)


def in_order(value):
    return exactly(
        with_whole_numbers(dict(sorted(value.items())) if isinstance(value, dict) else value)
    )


@examples(3000)
@given(results(3))
def test_whatever_has_a_value_there_has_the_same_here(source):
    theirs, mine = googles(source), ours(source)
    if theirs is not NO_VALUE:
        assert mine is not NO_VALUE
        assert in_order(mine) == in_order(theirs)


@examples(2000)
@given(results(1))
def test_one_operation_that_fails_there_fails_here(source):
    assume(".substring(" not in source)  # There, an end at the very end of the text is refused.
    assert (ours(source) is NO_VALUE) == (googles(source) is NO_VALUE)


_TOKENS = [
    *["a", "n", "in", "optional", "string", "has", "1", "1.5", "2u", "null", "r", "b", "'a'"],
    *["==", "<", "&&", "-", "+", "!", "?", ":", ",", ".", ".?", "[?", "//", "'''", ".all(x,"],
    *"..()[]{}'\"`\\ \n\xe9",
]


@examples(2000)
@given(st.lists(st.sampled_from(_TOKENS), max_size=8).map("".join))
def test_whatever_parses_there_parses_here(source):
    try:
        GOOGLE.compile(source, disable_check=True)
    except RuntimeError:
        return
    is_protobuf_message = re.search(r"[\w`]\s*\{", source)
    assert analyse(source).syntax_error is None or is_protobuf_message
