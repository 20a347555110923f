"""Which inputs a step reads, which of them are secret, and which given ones are slips."""

import pytest
from definition_cases import (
    AN_ID,
    SECRET,
    TEXT,
    Repository,
    by_name,
    direct,
    filed,
    flow_of,
    methods,
    parsed,
    taking,
)

from builders import assertion, expr, gate, nested, shell
from swamp_core.definition.model import Model
from swamp_core.definition.signature import Signature
from swamp_core.validation.input_names import misspelt_inputs
from swamp_core.validation.reads import step_reads
from swamp_core.validation.sensitive_inputs import inputs_handed_over_as_secrets


def given(name):
    return expr(f"inputs.{name}")


MODELS = [
    filed(
        globalArguments={"region": given("zone")},
        methods=methods(backup={"bucket": given("to.name")}, restore={"source": given("from")}),
    ),
    filed("web", methods=methods(backup={"bucket": expr("env.zone + size(inputs)")})),
]
OF_WEB = {"env.zone", "inputs"}
OF_DB = {"inputs.zone", "inputs.to.name"}


@pytest.mark.parametrize(
    ("document", "reads"),
    [
        (gate("a", given("who"), guard=expr("env.CI")), {"inputs.who", "env.CI"}),
        (by_name(), OF_DB),
        (direct(), OF_DB),
        (by_name(model="absent"), set()),
        (by_name({"to": given("where")}), {"inputs.zone", "inputs.where"}),
        (by_name({"zone": "eu"}, "web"), OF_WEB),
        (by_name(expr("{'zone': 1}")), OF_DB),
        (by_name(method=given("how")), {*OF_DB, "inputs.from", "inputs.how"}),
        (by_name(model=given("which")), {*OF_DB, *OF_WEB, "inputs.which"}),
        (direct(model_type=given("kind")), {*OF_DB, *OF_WEB, "inputs.kind"}),
        (direct(model="stored"), {"inputs.old"}),
        (assertion("a", "model.method('x', 'y')"), {*OF_DB, *OF_WEB, "inputs.from"}),
        (
            shell("a", "true", dataOutputOverrides=[{"specName": "result", "vary": ["host"]}]),
            {"inputs.host"},
        ),
    ],
)
def test_a_step_reads_what_its_model_may_unless_it_gives_that_itself(document, reads):
    (step,) = parsed(flow_of(document)).workflow.jobs[0].steps
    stored = Model("acme/db", AN_ID, "stored", global_arguments={"region": given("old")})
    repository = Repository(models=MODELS, stored=[stored])
    assert repository.decide(lambda world: set(map(".".join, step_reads(step, world)))) == reads


GIVEN = {
    **dict.fromkeys(("token", "key", "pin", "b", "c"), "text"),
    "a": {"b": "text"},
    "all": {"passphrase": "p", "bucket": "b", "pin": "1", "first": "f"},
    "words": {"first": "f"},
    "list": [{"password": "p"}],
    "sites": {"eu": {"bucket": "b"}, "us": {"passphrase": "p"}},
    "mixed": [{"bucket": "b"}, {"passphrase": "p"}],
    "child": "child",
    "live": True,
}
EACH = {"forEach": {"item": "item", "in": given("list")}}
CHILD = flow_of(
    direct({"passphrase": given("phrase")}),
    nested("again", "child", {"zone": given("zone")}),
    name="child",
    inputs={"pin": SECRET, "pins": {"type": "array", "items": SECRET}},
)


def each_of(collection):
    return {"forEach": {"item": "item", "in": expr(collection)}}


HANDS_OVER = [
    filed(
        "vaulted",
        globalArguments={"token": given("key"), "region": given("zone")},
        methods=methods(backup={"passphrase": given("words.first")}),
    ),
    filed("other", "acme/queue", globalArguments={"token": given("plain"), "pin": given("pin")}),
]


@pytest.mark.parametrize(
    ("document", "secrets"),
    [
        (direct({"passphrase": given("a.b"), "bucket": given("c")}), {"a.b"}),
        (direct(given("other"), globalArgs={"token": "Bearer " + given("b")}), {"b"}),
        (direct(given("all")), {"all.passphrase"}),
        (direct(expr("inputs")), {"token"}),
        (direct({"passphrase": expr("inputs.?token.orValue('')")}), {"token"}),
        (direct({"passphrase": expr("string(size(inputs.all))")}), {"all?"}),
        (direct({"passphrase": f"{given('b')}:{given('c')}"}), {"b?", "c?"}),
        (direct({"passphrase": expr("inputs.list[0].password")}), {"list?"}),
        (direct({"passphrase": expr("self.item.password")}) | EACH, {"list?"}),
        (direct({"bucket": expr("self.item.name")}) | EACH, set()),
        (direct({"passphrase": given("absent")}), set()),
        (nested("a", "child", {"pins": given("list")}), {"list?"}),
        (direct({"passphrase": expr("run.inputs.a")}), {"a"}),
        (by_name({"key": given("a"), "words": given("all")}, "vaulted"), {"a", "all.first"}),
        (by_name({"words": {"first": given("a")}}, "vaulted"), {"key", "a"}),
        (by_name(model="vaulted", globalArgs={"key": "x"}), {"key", "words.first"}),
        (nested("a", "child", {"pin": given("a"), "zone": given("b")}), {"a"}),
        (nested("a", "child", {"phrase": given("a")}), {"a"}),
        (nested("a", "child", {"pins": ["x", given("a")]}), {"a"}),
        (nested("a", "child", given("all")), {"all.pin"}),
        (nested("a", "absent", {"pin": given("a")}), set()),
        (direct({"token": given("a")}, model=given("which")), {"a", "key", "words.first"}),
        (direct({"passphrase": expr("env.WORDS"), "token": "literal"}), set()),
        (direct({"passphrase": expr("inputs.live ? env.A : env.B")}), set()),
        (direct({"passphrase": expr("inputs.key ? inputs.b : inputs.c")}), {"b?", "c?"}),
        (direct({"passphrase": expr("inputs.key + vault.get(ops, pin)")}), {"key?"}),
        (direct(expr("inputs.key ? inputs.a : inputs.all")), {"all.passphrase?"}),
        (direct(expr("{'passphrase': inputs.b, 'bucket': inputs.c}")), {"b?"}),
        (direct(expr("{'passphrase': vault.get(ops, pin), 'bucket': inputs.c}")), set()),
        (direct(expr("{'passphrase': 'x', inputs.key: inputs.c}")), {"c?"}),
        (direct(expr("inputs.sites[inputs.key]")), {"sites?"}),
        (
            by_name(expr("{'words': {'first': inputs.b, 'last': inputs.c}}"), "vaulted"),
            {"key", "b?"},
        ),
        (by_name({"key": expr("inputs.b + inputs.c")}, "vaulted"), {"b?", "c?", "words.first"}),
        (direct(expr("[{'x': inputs.a}, {'x': inputs.all}][inputs.key].x")), {"a?", "all?"}),
        (direct(expr("inputs.list.map(x, true, {'passphrase': x})[0]")), {"list?"}),
        (direct(expr("[inputs.live[0], 1[inputs.key]][0]")), set()),
        (direct({"passphrase": expr("env.A + inputs.b")}), {"b?"}),
        (nested("a", "child", {"pins": [expr("inputs.b + inputs.c")]}), {"b?", "c?"}),
        (direct(expr("inputs.list[0]")), set()),
        (direct(expr("inputs.mixed[0]")), set()),
        (direct(expr("inputs.mixed[1]")), {"mixed?"}),
        (direct(expr("inputs.mixed[2]")), set()),
        (direct(expr("inputs.mixed[size(inputs.b)]")), {"mixed?"}),
        (direct(expr("(inputs.list + inputs.mixed)[0]")), {"list?", "mixed?"}),
        (direct(expr("inputs.b[0][inputs.key]")), set()),
        (direct(expr("{'x': inputs.a, 'y': inputs.all}.x")), set()),
        (direct(expr("{'x': inputs.a, 'y': inputs.all}.y")), {"a?", "all?"}),
        (direct(expr("[inputs.a, inputs.all][1]")), {"a?", "all?"}),
        (direct(expr("inputs.list.map(x, {'passphrase': x.password})[0]")), {"list?"}),
        (direct(expr("[inputs.all].map(x, x)[0]")), {"all?"}),
        (direct(expr("self.item")) | EACH, set()),
        (direct(expr("self.item")) | each_of("[inputs.all]"), {"all?"}),
        (direct(expr("self.item.value")) | each_of("inputs.sites"), {"sites?"}),
        (nested("a", "child", expr("{'pin': inputs.b, 'zone': inputs.c}")), {"b?"}),
        (nested("a", "child", expr("{'phrase': inputs.b}")), {"b?"}),
        (nested("a", "child", {"pins": expr("inputs.key ? [inputs.b] : []")}), {"b?"}),
        (nested("a", given("child"), {"pin": given("b")}), {"b"}),
        (nested("a", f"x{given('child')}", {"pin": given("b")}), set()),
        (direct({"passphrase": expr("inputs.key + ':' + inputs.b")}), {"key?", "b?"}),
        (direct({"passphrase": expr("'x' + (inputs.key ? inputs.b : inputs.c)")}), {"b?", "c?"}),
        (direct({"passphrase": expr("inputs.all[inputs.key]")}), {"all?"}),
        (direct({"passphrase": expr("inputs.list.filter(x, x.a == inputs.key)[0].b")}), {"list?"}),
        (direct({"passphrase": expr("[has(inputs.a.b), inputs.b || inputs.c]")}), set()),
        (direct({"passphrase": expr("vault.get('ops', inputs.key) + env[inputs.b]")}), set()),
        (direct({"passphrase": expr("inputs[inputs.key]")}), {f"{name}?" for name in GIVEN}),
        (direct({"passphrase": expr("inputs")}), set()),
        (direct({"source": given("a")}, method="drop"), set()),
        (by_name(model="vaulted"), {"key", "words.first"}),
        (by_name({"words": {"first": "x"}}, "vaulted"), {"key"}),
        (by_name(model=given("which")), {"key", "words.first", "pin"}),
    ],
)
def test_an_input_that_is_handed_to_a_sensitive_argument_is_secret(document, secrets):
    """A question mark is on one that only holds a secret, or may."""
    flow = parsed(flow_of(gate("first"), shell("second", "true"), document)).workflow
    signatures = {("acme/queue", "backup"): Signature(taking(pin=SECRET, token=TEXT))}
    repository = Repository(CHILD, models=HANDS_OVER, signatures=signatures)
    found = repository.decide(lambda world: list(inputs_handed_over_as_secrets(flow, GIVEN, world)))
    assert {".".join(path) + "?" * (not is_secret) for path, is_secret in found} == secrets


DECLARED = {"dryRun": TEXT, "db": {"properties": {"hostName": TEXT}}, "free": {"type": "object"}}


def slips(inputs, stored=None, withheld=(), declared=DECLARED):
    reader = gate("b", expr("[inputs.dry_run, inputs.db.userName, inputs.free.aKey]"))
    flow = parsed(flow_of(by_name(), reader, inputs=declared)).workflow
    return Repository(models=MODELS).decide(
        lambda world: list(misspelt_inputs(flow, inputs, stored or {}, withheld, world))
    )


@pytest.mark.parametrize(
    ("inputs", "written", "meant"),
    [
        ({"other": 1, "dryrun": 1}, "dryrun", "dryRun"),
        ({"Zone": 1}, "Zone", "zone"),
        ({"db": {"hostname": 1}}, "db.hostname", "db.hostName"),
        ({"db": {"username": 1}}, "db.username", "db.userName"),
    ],
)
def test_a_given_input_that_is_a_near_miss_of_a_declared_or_read_one_is_refused(
    inputs, written, meant
):
    assert slips(inputs) == [f'there is no input "{written}": did you mean "{meant}"?']


def test_an_input_that_is_declared_or_read_or_in_a_free_form_map_is_no_slip():
    assert slips({"dryRun": 1, "dry_run": 1, "db": {"hostName": 1}, "free": {"akey": 1}}) == []


def test_an_input_that_the_run_has_already_is_no_slip():
    inputs = {"dryrun": 1, "DRYRUN": 1, "Zone": 1}
    found = slips(inputs, stored={"dryrun": 0}, withheld=[("DRYRUN",)])
    assert found == ['there is no input "Zone": did you mean "zone"?']


def test_a_workflow_that_declares_no_inputs_still_knows_those_that_it_reads():
    assert slips({"Zone": 1}, declared={}) == ['there is no input "Zone": did you mean "zone"?']
