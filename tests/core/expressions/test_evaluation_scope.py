"""Giving templates their values, and keeping secrets out of names, prompts and errors."""

from cel_cases import assert_each
from evaluation_cases import known, value_in
from returns.result import Failure, Success

from swamp_core.cel.values import NoValue
from swamp_core.evaluation.scope import Scope
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.secrecy import Secrecy
from swamp_core.world import Facts, World

SECRECY = Secrecy.of_inputs(secret=[("key",), ("pin",)], withheld=[("token",)])
SECRETS = known(declared="hunter2", likely="likely-secret", resume_input="fresh")
INPUTS = {
    "n": 7.0,
    "zones": ["a"],
    "text": "${{ 1 }}",
    "key": "hunter2",
    "pin": 12,
    "token": "fresh",
}
STEPS = {"leak": "is hunter2", "likely": "likely-secret", "echo": "fresh", "plain": "web"}


def scope(**names):
    world = World(Facts(environment={"HOME": "/home"}, secrets=SECRETS), lambda: False)
    return Scope.of(world, SECRECY, inputs=INPUTS, steps=STEPS, **names)


def failure(reason):
    return Failure(NoValue(reason))


def test_an_expression_alone_keeps_its_type_and_in_text_is_spelt_as_json():
    assert_each(lambda template: scope().resolve(template).unwrap(), {
        " ${{ inputs.zones }}\n": ["a"],
        "v${{ inputs.n }}, ${{ null }}, ${{ inputs.zones }}": 'v7, , ["a"]',
        "${{ inputs.text }}": "${{ 1 }}",
        "plain": "plain",
    })  # fmt: skip
    nested = scope().resolve({"a": ["${{ inputs.n }}", 1, None], "b": {"c": "${{ true }}"}})
    assert nested == Success({"a": [7, 1, None], "b": {"c": True}})


def test_a_failure_begins_with_its_expression():
    assert_each(lambda template: scope().resolve([template]), {
        "a ${{1/0}}": failure("${{ 1/0 }}: division by zero"),
        "${{ (1 }}": failure('${{ (1 }}: it does not parse: it ends where ")" should be'),
        "${{ 1": failure('${{ 1 }}: it does not parse: it is never closed by "}}"'),
    })  # fmt: skip


def test_an_expression_for_a_map_must_give_one():
    assert_each(lambda template: scope().resolve_map(template, "inputs"), {
        "${{ {'a': 1} }}": Success({"a": 1}),
        "${{ [1] }}": failure("inputs must be a map, and ${{ [1] }} is a list"),
        "${{ 1 }}": failure("inputs must be a map, and ${{ 1 }} is a number"),
    })  # fmt: skip


def test_a_failure_quotes_the_value_that_it_met_unless_that_may_be_a_secret():
    def quoted(source):
        reason = value_in(scope(most="x" * 198, more="x" * 199), f"int({source})").reason
        return reason.removesuffix(" is not a whole number")

    assert_each(quoted, {
        "steps.plain": '"web"',
        "steps.leak": '"is ***"',
        "steps.echo": '"***"',
        "env.HOME": '"***"',
        "string(inputs.pin) + '!'": '"***"',
        "inputs.key == '' ? '' : 'written'": '"written"',
        "most": f'"{"x" * 198}"',
        "more": f'"{"x" * 199}…',
    })  # fmt: skip


def test_more_names_can_be_bound_with_the_same_secrecy_or_another():
    bound = scope(a=1, b=2).binding(b=3)
    assert (value_in(bound, "[a, b, env.HOME]"), bound.secrecy) == ([1, 3, "/home"], SECRECY)
    assert bound.binding(Secrecy()).secrecy == Secrecy()
    assert bound.calling_methods(()).secrecy == SECRECY
    assert Scope.of(bound.world).secrecy == Secrecy()


def test_a_name_may_not_be_made_of_a_secret():
    assert_each(lambda template: scope(item="hunter2").name(template), {
        "hunter2": Success("hunter2"),
        "${{ inputs.n }}": Success("7"),
        "to-${{ steps.plain }}": Success("to-web"),
        "${{ steps.echo }}": Success("fresh"),
        "${{ item }}": Success("hunter2"),
        "to-${{ inputs.key }}": failure("to-${{ inputs.key }} would put a secret into a name"),
        "${{ steps.likely }}": failure("${{ steps.likely }} would put a secret into a name"),
    })  # fmt: skip


def test_a_prompt_masks_secrets_and_shows_a_resumes_input_only_if_asked():
    def shown(template):
        return [
            scope().shown_text(template, shows_resume_inputs=each).unwrap()
            for each in (True, False)
        ]

    assert_each(shown, {
        "n=${{ inputs.n }}, pin=${{ inputs.pin }}": ["n=7, pin=***"] * 2,
        "${{ size(inputs.key) }} ${{ inputs.key + '!' }}": ["7 ***!"] * 2,
        "${{ steps.leak }} ${{ steps.likely }}": ["is *** ***"] * 2,
        "use ${{ inputs.token }}": ["use fresh", "use ${{ inputs.token }}"],
    })  # fmt: skip


def test_a_script_keeps_its_values_apart_and_marks_those_that_must_not_be_stored():
    assert scope().script("echo ${{ inputs.n }}${{ env.HOME }}${{ steps.leak }}") == Success(
        Script((
            "echo ",
            Hole("7", "${{ inputs.n }}", is_hidden=False),
            Hole("/home", "${{ env.HOME }}", is_hidden=True),
            Hole("is hunter2", "${{ steps.leak }}", is_hidden=True),
        ))
    )  # fmt: skip


def test_text_that_a_function_makes_of_a_declared_secret_is_one_too():
    place = scope()
    assert value_in(place, "[inputs.key.reverse(), steps.likely.reverse()]")[0] == "2retnuh"
    assert place.world.secrets.met == [("declared", "2retnuh")]


def test_a_long_expression_ends_when_the_run_is_stopping():
    stopping = Scope.of(World(Facts(), lambda: True), items=[0] * 100)
    assert value_in(stopping, "items.map(x, x)") == NoValue("it was stopped", ending="stopped")
