"""`model.method`: an evaluation ends wanting the call, and is made again once it has run."""

from cel_cases import assert_each
from evaluation_cases import MODELS, OF_APP, content, decided, fatal, key, value_in
from returns.result import Success

from swamp_core.cel.values import NoValue
from swamp_core.data.resources import Resource
from swamp_core.evaluation.lookups import WantedCall
from swamp_core.evaluation.scope import Scope
from swamp_core.questions import DataNumbers, ModelNamed, ModelNames
from swamp_core.world import Facts, World

WANTED = NoValue("its method has not run yet", ending="method wanted")
NUMBERS = "data.listVersions('app', 'x')"
NO_MODEL = {ModelNamed("nobody"): Success(None)}


def numbers(*versions):
    return {DataNumbers(key("x")): Success(versions)}


def guard(source, made=(), answers=None):
    """Its value, and the calls that it came to."""

    def decision(world):
        scope = Scope.of(world, n=7).calling_methods(made)
        return value_in(scope, source), scope.lookups.calls

    return decided(decision, answers)


def test_a_method_is_wanted_with_the_answers_that_it_may_change():
    answers = numbers(1) | content("x", b"{}")
    call = WantedCall("app", "check", {"n": 7}, NO_MODEL | numbers(1))
    assert guard("model.method('app', 'check', {'n': n}) || true", (), answers) == (WANTED, [call])


def test_a_call_that_was_made_gives_its_first_resource_or_null():
    made = [
        WantedCall("app", "check", {}, {}, Resource("x", 1, *OF_APP)),
        WantedCall("app", "ping", {"n": 7}, {}),
    ]
    source = "[model.method('app', 'check'), model.method('app', 'ping', {'n': n})]"
    assert guard(source, made, content("x", b'{"up": true}')) == ([{"up": True}, None], made)


def test_a_call_that_differs_from_the_one_that_was_made_is_wanted_afresh():
    made = [WantedCall("app", "check", {}, {})]
    assert_each(lambda arguments: guard(f"model.method({arguments})", made), {
        "'db', 'check'": (WANTED, [WantedCall("db", "check", {}, NO_MODEL)]),
        "'app', 'ping'": (WANTED, [WantedCall("app", "ping", {}, NO_MODEL)]),
        "'app', 'check', {'a': 1}": (WANTED, [WantedCall("app", "check", {"a": 1}, NO_MODEL)]),
    })  # fmt: skip


def test_up_to_each_call_the_data_reads_as_it_did_before_that_call():
    made = [
        WantedCall("app", "add", {}, numbers(n) | {ModelNames(): ["app"] * n}) for n in (1, 2, 3)
    ]
    source = f"[{NUMBERS}, size(model)" + f", model.method('app', 'add'), {NUMBERS}" * 3 + "]"
    assert guard(source, made, numbers(4)) == ([[1], 1, None, [2], None, [3], None, [4]], made)


def test_no_method_is_wanted_while_its_arguments_may_rest_on_a_presumed_answer():
    scope = Scope.of(World(Facts(MODELS), lambda: False)).calling_methods(())
    outcome = value_in(scope, "model.method('app', 'check', {'models': size(model)})")
    assert (outcome, scope.lookups.calls) == (fatal("its arguments are not known yet"), [])


def test_a_method_is_refused_elsewhere_or_with_the_wrong_arguments():
    elsewhere = decided(lambda world: value_in(Scope.of(world), "model.method('app', 'check')"))
    assert elsewhere == NoValue("model.method works only in a guard or an assert's expr")
    misused = NoValue("model.method takes a model, a method and a map of inputs")
    assert guard("model.method('app', 'check', [])") == (misused, [])
