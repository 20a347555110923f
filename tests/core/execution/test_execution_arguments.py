"""One argument: its value, its script, and how much of it may be stored."""

import pytest
from execution_bench import Site
from returns.result import Failure, Success

from builders import expr
from swamp_core import questions
from swamp_core.cel.values import NoValue
from swamp_core.execution.arguments import (
    Argument,
    as_stored,
    evaluated,
    evaluated_globals,
    secrecy_with,
)
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.secrecy import Secrecy

ZONE, HOME, ECHO = expr("inputs.zone"), expr("env.HOME"), expr("inputs.echo")
TOKEN, NOPE = expr("vault.get(ops, token)"), expr("inputs.nope")


def evaluate(decision):
    inputs = {"zone": "eu", "echo": "hunter2", "raw": "${{ 1 }}", "db": {"zone": "eu"}}
    site = Site(env={"HOME": "/ada"}, secrets=["hunter2"])
    return site.evaluate(decision, inputs=inputs, self={"zone": "eu"}, model={"m": 1})


@pytest.mark.parametrize("way", [evaluated, evaluated_globals])
@pytest.mark.parametrize(
    ("source", "value", "script", "is_hidden"),
    [
        ("ls", "ls", Script(("ls",)), False),
        ([ZONE], ["eu"], None, False),
        ({"k": HOME}, {"k": "/ada"}, None, True),
        (f"ls {ZONE}", "ls eu", Script(("ls ", Hole("eu", ZONE))), False),
        (f"ls {HOME}", "ls /ada", Script(("ls ", Hole("/ada", HOME, True))), True),
        (f" {ZONE}\n", "eu", Script(("eu",), ZONE), False),
        (HOME, "/ada", Script(("/ada",), HOME, True), True),
        (ECHO, "hunter2", Script(("hunter2",), ECHO, True), True),
        (expr("1 + 1"), 2, None, False),
    ],
)
def test_an_argument_is_hidden_if_it_reads_env_or_holds_a_secret(
    way, source, value, script, is_hidden
):
    argument = Argument(value, source, script, is_hidden)
    assert evaluate(lambda scope: way({"a": source}, scope, "inputs")) == {"a": argument}


@pytest.mark.parametrize("way", [evaluated, evaluated_globals])
def test_each_entry_of_a_computed_map_gets_an_expression_of_its_own(way):
    written = expr("{'a': env.HOME}")
    own = "${{ ({'a': env.HOME}\n)[\"a\"] }}"
    argument = Argument("/ada", own, Script(("/ada",), written, True), True)
    assert evaluate(lambda scope: way(f" {written} ", scope, "inputs")) == {"a": argument}


@pytest.mark.parametrize(
    ("source", "given", "is_handed_on"),
    [
        (ZONE, "eu", True),
        (ZONE, "us", False),
        (expr("self.zone"), "eu", False),
        (expr("inputs.zone + ''"), "eu", False),
    ],
)
def test_only_a_plain_read_of_the_steps_input_hands_it_on(source, given, is_handed_on):
    own = {"zone": Argument(given, "as the step wrote it")}
    found = evaluate(lambda scope: evaluated({"a": source}, scope, "arguments", own))
    assert found["a"].source == ("as the step wrote it" if is_handed_on else source)


@pytest.mark.parametrize(
    ("source", "why"), [(NOPE, 'inputs has no "nope"'), (expr("data.latest('m', 'x')"), "torn")]
)
def test_a_global_with_no_value_keeps_the_reason_for_whoever_reads_it(source, why):
    site = Site(answers={questions.ModelNamed("m"): Failure("torn")})
    found = site.evaluate(lambda scope: evaluated_globals({"a": source}, scope, ""), inputs={})
    lacking = NoValue(f'The global argument "a" has no value: {source}: {why}', ending="fatal")
    assert found == {"a": Argument(lacking, source)}


def test_a_hidden_argument_is_as_secret_under_its_new_name_as_what_it_read():
    arguments = {
        "token": Argument("x", TOKEN, is_hidden=True),
        "echo": Argument("x", ECHO, is_hidden=True),
        "zone": Argument("x", ZONE),
    }
    usual, token = Secrecy(), {("in", "token")}
    assert evaluate(lambda scope: Success(secrecy_with(arguments, ("in",), scope))) == Secrecy(
        usual.secret | token,
        usual.withheld | token,
        usual.hidden | token | {("in", "echo")},
        usual.suspect | token,
    )


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ({"a": [ZONE, 1, "x"]}, {"a": ["eu", 1, "x"]}),
        (expr("inputs.db"), {"zone": "eu"}),
        (f"{ZONE}-{expr('1 + 1')}:{HOME}{TOKEN}/x", f"eu-2:{HOME}{TOKEN}/x"),
        (expr("inputs.raw"), '${{ "${{ 1 }}" }}'),
        ("$" + expr("'{{'"), '${{ "${{" }}'),
        *((each, each) for each in (HOME, TOKEN, ECHO, NOPE, f"x{NOPE}", expr("model.m"))),
    ],
)
def test_a_stored_global_has_its_values_except_secrets_and_what_is_read_afresh(source, kept):
    assert evaluate(lambda scope: Success(as_stored(source, scope))) == kept
