"""Finding the expressions in text, and knowing what they read, without evaluating them."""

import pytest
from cel_cases import assert_each
from msgspec.structs import replace

from swamp_core.cel.syntax import Name
from swamp_core.expression.analysis import Expression, analyse
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.secrecy import Secrecy
from swamp_core.expression.soundness import flaws
from swamp_core.expression.template import (
    escaped,
    expressions_in,
    mentions,
    reads_any,
    split,
    templates_in,
    whole_expression,
)

NEVER_CLOSED = 'it is never closed by "}}"'


def test_text_is_split_at_the_braces_that_really_close_each_expression():
    def parts(text):
        return [part if isinstance(part, str) else [part.source] for part in split(text)]

    assert_each(parts, {
        "": [],
        "plain }}": ["plain }}"],
        "${{a}}": [["a"]],
        "x${{ a }}y${{ b }}${{ c }}z": ["x", ["a"], "y", ["b"], ["c"], "z"],
        "${{ '}}' + \"${{\" }}!": [["'}}' + \"${{\""], "!"],
        "${{ a } b }}.": [["a } b"], "."],
    })  # fmt: skip


@pytest.mark.parametrize("source", ["{1: 2}", " {1: {2: 3}} ", "{1: {2: 3}}"])
def test_the_braces_of_a_map_do_not_close_an_expression(source):
    assert split("${{" + source + "}}}") == (analyse(source), "}")


def test_an_expression_that_is_never_closed_is_quoted_by_its_beginning():
    assert split("${{ a }") == (Expression("a }", syntax_error=NEVER_CLOSED),)
    assert split("${{ a }}, ${{ " + "b" * 50) == (
        *(analyse("a"), ", "),
        Expression("b" * 39, syntax_error=NEVER_CLOSED),
    )


def test_an_expression_stands_alone_if_only_white_space_is_around_it():
    assert whole_expression(" ${{ a }}\n") == analyse("a")
    assert [whole_expression(text) for text in ("a", "${{ a }}!", "${{a}}${{b}}")] == [None] * 3


def test_templates_are_found_at_any_depth_with_their_paths():
    value = {"a": "${{ x }}", "b": {"c": [1, "plain", "-${{ y }}${{ z.k }}"]}}
    assert list(templates_in(value)) == [("a", "${{ x }}"), ("b.c[2]", "-${{ y }}${{ z.k }}")]
    assert list(templates_in("${{ x }}", "run")) == [("run", "${{ x }}")]
    assert [each.spelling for each in expressions_in(value)] == [
        "${{ x }}",
        "${{ y }}",
        "${{ z.k }}",
    ]
    assert (mentions(value, "plain"), mentions(value, "vault")) == (True, False)
    paths = [{("z",)}, {("z", "k", "deep")}, {("z", "other")}, set()]
    assert [reads_any(value, frozenset(each)) for each in paths] == [True, True, False, False]


def test_escaping_quotes_only_the_text_that_looks_like_a_template():
    assert escaped({"a": ['"${{ x }}', "plain", 1]}) == {"a": [r'${{ "\"${{ x }}" }}', "plain", 1]}


def test_a_path_that_is_read_stops_where_it_becomes_computed():
    assert_each(lambda source: analyse(source).reads, {
        "b.x + a['y'].z + b.x": (("b", "x"), ("a", "y", "z")),
        "inputs[k].x": (("inputs",), ("k",)),
        "inputs.list[0]": (("inputs", "list"),),
        "has(inputs.a.b)": (("inputs", "a", "b"),),
        "has(inputs[k].b)": (("inputs",), ("k",)),
        "items.map(x, x.name)": (("items",),),
        "vault.get(ops, key)": (("vault",),),
        "data.latest('m', 'n')": (("data",),),
        "file.contents('m', 'n')": (("data",),),
        "size('a')": (),
    })  # fmt: skip


def test_an_analysis_has_the_calls_and_secrets_or_else_the_syntax_error():
    source = "vault.get(ops, a) + trim(vault.get(dev, b))"
    assert replace(analyse(source), tree=None) == Expression(
        source,
        reads=(("vault",),),
        calls=frozenset({"vault.get", "trim", "+"}),
        vault_keys=(("ops", "a"), ("dev", "b")),
    )
    assert analyse(" a ") == Expression("a", Name("a"), reads=(("a",),), is_plain_path=True)
    assert analyse(" (a ") == Expression("(a", syntax_error='it ends where ")" should be')


def flaws_of(source):
    return list(flaws(analyse(source), ["inputs", "model"], ["data.latest"]))


def test_an_unknown_name_or_function_is_a_flaw_with_a_hint():
    def unknown(kind, name, hint=""):
        return f'uses the {kind} "{name}", which does not exist{hint}'

    assert_each(flaws_of, {
        "!(inputs.a in [1]) && model.size() > -inputs.map(x, x)[0]": [],
        "a +": ["does not parse: it ends where a name or a value should be"],
        "input.a": [unknown("name", "input", ' (did you mean "inputs"?)')],
        "yyy + zzz": [unknown("name", "yyy"), unknown("name", "zzz")],
        "secrets.key": [unknown("name", "secrets", " (write vault.get(VAULT, KEY))")],
        "fromJSON('1')": [unknown("function", "fromJSON", " (write bytes(text).json())")],
        "inputs.startswith('a')":
            [unknown("function", "startswith", ' (did you mean "startsWith"?)')],
        "inputs.filtre(1)": [unknown("function", "filtre", ' (did you mean "filter"?)')],
        "hass(1)": [unknown("function", "hass", ' (did you mean "has"?)')],
        "zzz()": [unknown("function", "zzz")],
        "data.lastest('a')":
            [unknown("function", "data.lastest", ' (did you mean "data.latest"?)')],
        "data.latest(model, 'a')": [],
        "data.size()": [unknown("name", "data")],
    })  # fmt: skip


def test_a_call_in_the_wrong_place_or_with_the_wrong_number_of_arguments_is_a_flaw():
    assert_each(flaws_of, {
        "['a'.matches('b'), inputs.?a.or(1).orValue(2), optional.none()]": [],
        "['a'.split(','), 'a'.split(',', 1), data.latest('m', 'n', [])]": [],
        "'a'.split()": ["gives split the wrong number of arguments"],
        "'a'.contains()": ["gives contains the wrong number of arguments"],
        "data.latest('m')": ["gives data.latest the wrong number of arguments"],
        "model.method('m', 'x')":
            ["calls model.method, which works only in a guard or an assert's expr"],
        "vault.get(a, b)": ["calls vault.get, which works only elsewhere"],
    })  # fmt: skip


def test_a_stored_script_keeps_the_expression_of_each_hidden_value():
    parts = ("echo ", Hole("eu", "${{ a }}"), " ", Hole("hunter2", "${{ b }}", is_hidden=True))
    assert Script(parts).text == "echo eu hunter2"
    assert Script(parts, "${{ all }}").storable == "echo eu ${{ b }}"
    assert Script(parts, "${{ all }}", is_hidden=True).storable == "${{ all }}"


def secrecy():
    return Secrecy.of_inputs(secret=[("db", "key")], withheld=[("token",)])


def test_secret_and_withheld_inputs_are_known_by_both_of_their_spellings():
    secret = {("vault",), ("inputs", "db", "key"), ("run", "inputs", "db", "key")}
    withheld = secret | {("inputs", "token"), ("run", "inputs", "token")}
    stored = {("data",), ("model",), ("steps",)}
    assert secrecy() == Secrecy(secret, withheld, withheld | {("env",)}, secret | stored)


def test_a_name_that_holds_what_a_template_yields_is_as_secret_as_that():
    def kinds(source):
        extended = secrecy().through(["${{ " + source + " }}"], ("self", "item"))
        every = ("secret", "withheld", "hidden", "suspect")
        assert all(getattr(secrecy(), kind) <= getattr(extended, kind) for kind in every)
        return [kind for kind in every if ("self", "item") in getattr(extended, kind)]

    assert_each(kinds, {
        "inputs.db": ["secret", "withheld", "hidden", "suspect"],
        "inputs.token": ["withheld", "hidden"],
        "env.HOME": ["hidden"],
        "steps.a": ["suspect"],
        "inputs.region": [],
    })  # fmt: skip


def test_a_child_does_not_store_an_input_from_a_secret_a_resume_or_the_environment():
    assert_each(lambda source: secrecy().withholds("${{ " + source + " }}"), {
        "inputs.db.key": True, "inputs.token": True, "env.HOME": True, "inputs.db.port": False,
    })  # fmt: skip


@pytest.mark.parametrize(
    ("source", "flaw"),
    [
        ("inputs.has('a')", "misuses has, which is written has(inputs.name)"),
        ("all([1])", "misuses all, which is written value.all(x, …)"),
        ("_zzz(1)", 'uses the function "_zzz", which does not exist'),
        ("inputs.`-`(1, 2)", "does not parse: "),
    ],
)
def test_a_call_that_could_never_work_is_a_flaw(source, flaw):
    (found,) = flaws(analyse(source), ["inputs"], [])
    assert found.startswith(flaw)
