"""What CEL's source text means, and what is said of text that is not CEL."""

import pytest
from cel_cases import assert_each, assert_values
from returns.result import Failure

from swamp_core.cel.parser import parse
from swamp_core.cel.syntax import (
    Call,
    Choice,
    Collection,
    Constant,
    Entry,
    Has,
    Logic,
    Macro,
    Member,
    Name,
    Variable,
    levels,
)
from swamp_core.cel.tokens import Token, tokenise
from swamp_core.cel.values import Type

A, B, C = Name("a"), Name("b"), Name("c")
TOO_DEEP = Failure("it nests past the limit of 100 levels")


def assert_trees(table):
    assert_each(lambda source: parse(source).unwrap(), table)


def assert_errors(table):
    assert_each(lambda source: parse(source).failure(), table)


def test_operators_bind_by_strength_and_then_from_the_left():
    assert_trees({
        "a + b * c": Call("+", (A, Call("*", (B, C)))),
        "(a + b) * c": Call("*", (Call("+", (A, B)), C)),
        "a - b - c": Call("-", (Call("-", (A, B)), C)),
        "a < b + c": Call("<", (A, Call("+", (B, C)))),
        "a || b && c || a": Logic(True, (A, Logic(False, (B, C)), A)),
        "a && b in c": Logic(False, (A, Call("in", (B, C)))),
        "a || b ? b || c : a ? b : c":
            Choice(Logic(True, (A, B)), Logic(True, (B, C)), Choice(A, B, C)),
        "!-a": Call("!", (Call("-", (A,)),)),
        "!1": Call("!", (Constant(1),)),
    })  # fmt: skip


def test_a_minus_belongs_only_to_a_signed_integer():
    assert_trees({
        "-7": Constant(-7),
        "-123.f()": Call("f", (Constant(-123),)),
        "-7u": Call("-", (Constant(7),)),
        "-123U": Call("-", (Constant(123),)),
        "-1.5": Call("-", (Constant(1.5),)),
    })  # fmt: skip


def test_fields_indexes_calls_and_collections():
    assert_trees({
        "a.b": Member(A, Constant("b")),
        "a.?b[?c]": Member(Member(A, Constant("b"), True), C, True),
        "a[b]": Member(A, B),
        "a.`x-y z`": Member(A, Constant("x-y z")),
        "a.f(b, c)": Call("f", (A, B, C)),
        "f()": Call("f", ()),
        "has(a.b)": Has(A, "b"),
        "a.has(b)": Call("has", (A, B)),
        "data.latest(a, b)": Call("data.latest", (A, B)),
        "data.latest": Member(Name("data"), Constant("latest")),
        "[a, ?b,]": Collection(False, (Entry(None, A, False), Entry(None, B, True))),
        "{a: b, ?b: c}": Collection(True, (Entry(A, B, False), Entry(B, C, True))),
        "int": Constant(Type("int")),
        "google.protobuf.Duration": Constant(Type("duration")),
        "a // why\n + b": Call("+", (A, B)),
    })  # fmt: skip


def test_a_variable_is_the_innermost_of_its_name_and_only_inside_its_macro():
    outer, inner = Variable(0), Variable(1)
    assert_trees({
        "a.map(a, a, .a) + a": Call("+", (Macro("map", A, 0, (outer, A)), A)),
        "a.all(x, x.all(x, x))": Macro("all", A, 0, (Macro("all", outer, 1, (inner,)),)),
        "a.all(x, b.map(y, x, y))": Macro("all", A, 0, (Macro("map", B, 1, (outer, inner)),)),
        "cel.bind(a, a, a)": Macro("cel.bind", A, 0, (outer,)),
    })  # fmt: skip


def test_names_of_models_steps_and_secrets_may_hold_hyphens():
    secret = Call("vault.get", (Constant("my-vault"), Constant("api-key")))
    assert_trees({
        "model.web-1": Member(Name("model"), Constant("web-1")),
        "a + steps.?b-c": Call("+", (A, Member(Name("steps"), Constant("b-c"), True))),
        "a.b-c": Call("-", (Member(A, Constant("b")), C)),
        "vault.get( my-vault , api-key )": secret,
        "a + vault.get('my-vault', \"api-key\")": Call("+", (A, secret)),
        r"vault.get(X, a\nX)": Call("vault.get", (Constant("X"), Constant("a\\nX"))),
    })  # fmt: skip
    assert tokenise("vault.get(a, 'b')")[3:] == [
        *(Token("mark", "("), Token("string", "r'a'"), Token("mark", ",")),
        *(Token("string", "'b'"), Token("mark", ")")),
    ]


def test_the_levels_of_a_tree_hold_each_of_its_parts():
    def second_level(source):
        return list(levels(parse(source).unwrap()))[1:]

    assert_each(second_level, {
        "a": [],
        "a[b]": [[A, B]],
        "has(a.x)": [[A]],
        "f(a, b)": [[A, B]],
        "a || b": [[A, B]],
        "a ? b : c": [[A, B, C]],
        "[a, b]": [[A, B]],
        "{a: b}": [[A, B]],
        "a.map(x, b, c)": [[A, B, C]],
    })  # fmt: skip


def test_literal_numbers_and_keywords():
    assert_values({
        "[true, false, null]": [True, False, None],
        "[10, 7u, 1.5, .5, 2e3]": [10, 7, 1.5, 0.5, 2000],
        "[type(1), type(1u), type(1U), type(1.0)]": ["int", "uint", "uint", "double"],
        "[9223372036854775807, -9223372036854775808]": [2**63 - 1, -(2**63)],
        "18446744073709551615u": 2**64 - 1,
        "0" * 200 + "7": 7,
        "0x" + "0" * 200 + "f": 15,
    })  # fmt: skip


@pytest.mark.parametrize(
    ("source", "number"), [("0x1F", 31), ("0X1f", 31), ("-0x10", -16), ("0xFU", 15)]
)
def test_an_integer_may_be_hexadecimal(source, number):
    assert parse(source).unwrap() == Constant(number)


def test_literal_text_and_bytes():
    assert_values({
        """['', "", 'a', "it's", 'abcd', '''''', '''a'b''']""":
            ["", "", "a", "it's", "abcd", "", "a'b"],
        '"""two\nlines"""': "two\nlines",
        r"""'\a\b\f\n\r\t\v\\\?\'\"\`'""": "\a\b\f\n\r\t\v\\?'\"`",
        r"'\101\x41\X41\u00e9\U0001F600'": "AAAé😀",
        r"'\uD7FF\uE000\U0010FFFF\000'": "\ud7ff\ue000\U0010ffff\0",
        r"[r'\n', R'\d', r'''\n''']": ["\\n", "\\d", "\\n"],
        r"[b'é'.hex(), B'\xff\377\n'.hex(), bR'\n'.hex(), rb''.hex()]":
            ["c3a9", "ffff0a", "5c6e", ""],
    })  # fmt: skip


def test_an_escape_that_spells_nothing_is_refused():
    advice = r"is not an escape; write \\ for a backslash"
    assert_errors({
        r"'\d'": rf"\d {advice}",
        r"'\uD800'": rf"\uD800 {advice}",
        r"'\uDFFF'": rf"\uDFFF {advice}",
        r"'\U00110000'": rf"\U00110000 {advice}",
        r"b'\u0041'": rf"\u0041 {advice}",
        r"b'\U00000041'": rf"\U00000041 {advice}",
    })  # fmt: skip


def test_a_syntax_error_says_what_was_found_and_what_should_be_there():
    assert_errors({
        "": "it ends where a name or a value should be",
        "a +": "it ends where a name or a value should be",
        "a + * b )": "it has * where a name or a value should be",
        "a.in": "it has in where a name or a value should be",
        "a.true": "it has true where a name or a value should be",
        "a b": "it has b where an operator should be",
        "a.?f()": "it has ( where an operator should be",
        "a " + "b" * 50: f"it has {'b' * 40} where an operator should be",
        "(a": 'it ends where ")" should be',
        "a[b": 'it ends where "]" should be',
        "a ? b": 'it ends where ":" should be',
        "{a b}": 'it has b where ":" should be',
        "[a b]": 'it has b where "," or "]" should be',
        "f(a": 'it ends where "," or ")" should be',
        "a.all(x y)": 'it has y where "," should be',
        "cel.bind(x, a b)": 'it has b where "," should be',
        "'open": "a quote is never closed",
        'a + "open': "a quote is never closed",
    })  # fmt: skip


def test_a_special_form_that_is_misused_says_what_it_takes():
    assert_errors({
        "has(a)": "has takes one field, as in has(inputs.name)",
        "has(a.?b)": "has takes one field, as in has(inputs.name)",
        "has(a[0])": "has takes one field, as in has(inputs.name)",
        "a.all(x, b, c)": "all takes a variable and 1 more",
        "a.map(x, a, b, c)": "map takes a variable and 1 or 2 more",
        "cel.bind(x, a, b, c)": "cel.bind takes a variable and 2 more",
        "vault.get('a', b + c)": "vault.get takes a vault and a key as plain text, not expressions",
    })  # fmt: skip


def test_an_integer_must_fit_64_bits():
    assert_errors({
        "9223372036854775808": "9223372036854775808 is out of range for an integer",
        "-9223372036854775809": "-9223372036854775809 is out of range for an integer",
        "18446744073709551616u": "18446744073709551616 is out of range for an integer",
        "9" * 100: f"{'9' * 100} is out of range for an integer",
        "1" + "0" * 100: "a number is out of range for an integer",
    })  # fmt: skip


def test_an_expression_may_nest_100_levels():
    assert_values({"!" * 99 + "true": False})
    assert parse("!" * 100 + "true") == TOO_DEEP
    assert parse("(" * 1000) == TOO_DEEP
