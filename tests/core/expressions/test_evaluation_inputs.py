"""A run's inputs: their computed defaults, and which of them are secret."""

from evaluation_cases import known
from returns.result import Failure, Success

from swamp_core.evaluation.inputs import Inputs, given_within, settle_inputs
from swamp_core.questions import VaultSecret
from swamp_core.world import Facts, consult

FACTS = Facts(
    {VaultSecret("ops", "pin"): Success("12")},
    {"REGION": "eu-west", "API_TOKEN": "likely-secret"},
    known(likely="likely-secret"),
)


def settled(properties, given, required=(), **options):
    """The inputs, and the texts that became declared secrets."""
    schema = {"properties": properties, "required": list(required)}
    outcome = consult(FACTS, lambda world: settle_inputs(schema, given, world, **options))
    return outcome.value, {text for kind, text in outcome.secrets if kind == "declared"}


def default(source):
    return {"default": "${{ " + source + " }}"}


def test_a_default_is_computed_only_for_an_input_that_is_not_given_and_null_is_none():
    properties = {"region": default("env.REGION"), "zone": default("1 / 0"), "x": default("env.?X")}
    inputs = Inputs({"zone": "a", "region": "eu-west"})
    assert settled(properties, {"zone": "a"}) == (Success(inputs), set())


def test_a_default_that_fails_names_its_input():
    properties = {"db": {"properties": {"port": default("1 / 0")}}}
    why = 'the default of input "db.port": ${{ 1 / 0 }}: division by zero'
    assert settled(properties, {"db": {}}) == (Failure((why,)), set())


def test_an_excused_input_may_be_absent_and_its_default_does_not_stand_in():
    properties = {"region": default("env.REGION")}
    outcome = settled(properties, {}, required=["region"], excused=[("region",)])
    assert outcome == (Success(Inputs({})), set())


def test_a_default_that_reads_a_vault_or_yields_a_secret_is_secret():
    properties = {"pin": default("'#' + vault.get(ops, pin)"), "token": default("env.API_TOKEN")}
    inputs = Inputs({"pin": "#12", "token": "likely-secret"}, frozenset({("pin",), ("token",)}))
    assert settled(properties, {}) == (Success(inputs), {"#12", "likely-secret"})


def test_an_input_is_secret_if_its_schema_or_the_caller_says_so():
    properties = {"keys": {"items": {"properties": {"key": {"writeOnly": True}}}}}
    given = {
        "keys": [{"key": "hunter2", "user": "ada"}],
        "db": {"pass": "swordfish", "host": "web"},
    }
    inputs = Inputs(given, frozenset({("keys",), ("db", "pass")}))
    outcome = settled(properties, given, secret=[("db", "pass")])
    assert outcome == (Success(inputs), {"hunter2", "swordfish"})


def test_the_given_parts_of_some_inputs_are_listed():
    given = {"db": {"user": "ada", "pass": "x"}, "region": "eu", "zone": "a"}
    assert list(given_within(given, [("db",), ("zone",), ("absent",)])) == [
        ("db", "user"),
        ("db", "pass"),
        ("zone",),
    ]
