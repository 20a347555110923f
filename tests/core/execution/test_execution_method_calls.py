"""Which model a task calls, and with which arguments."""

import pytest
from execution_bench import TEXT, Site
from msgspec.structs import replace

from builders import expr
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override
from swamp_core.definition.workflow import MethodTask
from swamp_core.execution.methods import call_by_itself, call_with_values, method_call
from swamp_core.execution.signals import MethodCall
from swamp_core.expression.script import Hole, Script
from swamp_core.expression.secrecy import Secrecy

TOKEN, NOPE, HOME = expr("vault.get(ops, token)"), expr("inputs.nope"), expr("env.HOME")
NO_KEY = f'{NOPE}: inputs has no "nope"'
REGION = expr("self.globalArguments.region")
VM = Model("cloud/vm", "id-m", "m")


def shell(arguments=None, declares=None, **fields):
    methods = {"execute": {"arguments": arguments or {}}}
    filed = {"methods": methods, "inputs": {"properties": declares or {}}, "file": "m.yaml"}
    return Model("command/shell", "id-m", "m", **filed | fields)


def vm(arguments=None, declares=None, **shared):
    methods = {"create": {"arguments": arguments or {}}}
    return replace(shell(None, declares), type="cloud/vm", methods=methods, global_arguments=shared)


def evaluate(decision, model=None, site=None):
    site = site or Site(models=filter(None, [model]), env={"HOME": "/ada"}, secrets=["hunter2"])
    names = {"inputs": {"zone": "eu", "pin": "hunter2", "echo": "hunter2"}, "self": {"item": 7}}
    return site.evaluate(decision, Secrecy.of_inputs([("pin",)], []), **names)


def call(model, inputs=None, shared=None, overrides=(), site=None, by_type=False):
    """A model with no file is called by its type."""
    method = "execute" if model.type == "command/shell" else "create"
    model_type = model.type if by_type or not model.file else None
    task = MethodTask("m", method, model_type, inputs or {}, shared or {})
    return evaluate(lambda scope: method_call(task, scope, overrides), model, site)


def test_a_steps_inputs_override_the_methods_arguments_and_those_the_globals():
    shared = {"run": 1, "env": 1, "timeout": 1, "other": 1}
    model = shell({"run": NOPE, "env": 2}, global_arguments=shared)
    assert call(model, {"run": "ls", "unused": 3}) == MethodCall(
        model, "execute", {"run": "ls", "env": 2, "timeout": 1}, {"run": Script(("ls",))}, shared
    )


def test_a_method_that_takes_anything_gets_every_input_and_global():
    made = call(Model("cloud/any", "id-m", "m"), {"a": 1}, {"b": 2})
    assert (made.arguments, made.globals_to_store) == ({"a": 1, "b": 2}, None)


def test_the_model_its_type_and_the_method_may_be_computed():
    task = MethodTask(expr("'m'"), expr("'create'"), expr("'cloud/vm'"))
    made = evaluate(lambda scope: method_call(task, scope))
    assert made == MethodCall(VM, "create", {}, {})


@pytest.mark.parametrize(
    ("task", "error"),
    [
        (MethodTask(expr("''"), "create"), "${{ '' }} gives the model an empty name"),
        (MethodTask("zzz", "create"), 'there is no model "zzz"'),
        (MethodTask("m", "fly"), "command/shell has no method fly"),
        (
            MethodTask("m", "create", "cloud/vm"),
            'the model "m" is a command/shell (m.yaml), not a cloud/vm',
        ),
    ],
)
def test_a_target_that_is_not_there_is_an_error(task, error):
    assert evaluate(lambda scope: method_call(task, scope), shell()) == error


def test_self_holds_the_item_the_model_and_its_globals():
    me = {"item": 7, "id": "id-m", "name": "m", "version": 1, "tags": {}}
    model = vm({"env": expr("self")}, endpoint=expr("[self.item, self.name]"))
    made = call(model, {"size": expr("self")}, {"region": expr("self.name")})
    whole = me | {"globalArguments": {"endpoint": [7, "m"], "region": "m"}}
    assert made.arguments == {"region": "m", "size": whole, "env": whole}


def test_in_a_models_file_self_is_the_model_even_if_the_item_has_the_same_name():
    task = MethodTask("m", "execute", inputs={"env": expr("self.name")})
    made = Site(models=[shell({"run": expr("self.name")})]).evaluate(
        lambda scope: method_call(task, scope), self={"name": "the item"}
    )
    assert made.arguments == {"run": "m", "env": "the item"}


def test_in_a_models_file_inputs_are_the_runs_under_the_steps_with_its_own_defaults():
    declares = {"n": {"type": "integer"}, "who": {"default": HOME}}
    model = shell({"env": expr("[inputs.zone, inputs.echo, inputs.n, inputs.who]")}, declares)
    assert call(model, {"echo": "hi", "n": "3"}).arguments == {"env": ["eu", "hi", 3, "/ada"]}


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        (shell({"timeout": expr("inputs.env")}, {"env": {}}), {"timeout": 5}),
        (shell({"timeout": expr("inputs.env.?x")}, {"env": {}}), {"timeout": None}),
        (shell({}, {"env": {}}, global_arguments={"timeout": expr("inputs.env")}), {"timeout": 5}),
        (shell({"timeout": expr("inputs.env")}), {"timeout": 5, "env": 5}),
        (shell({"timeout": 1}, {"env": {}}), {"timeout": 1, "env": 5}),
        (vm({"size": expr("inputs.env")}, {"env": {}}), {"size": 5, "env": 5}),
    ],
)
def test_an_input_that_a_shell_model_declares_and_reads_is_no_argument(model, arguments):
    given = {"y": 1} if None in arguments.values() else 5
    assert call(model, {"env": given}).arguments == arguments


@pytest.mark.parametrize(
    "model",
    [
        shell({"run": expr("inputs.script")}),
        shell(global_arguments={"run": expr("inputs.script")}),
    ],
)
def test_a_script_that_a_model_hands_on_keeps_its_values_apart(model):
    made = call(model, {"script": f"ls {HOME}"})
    script = Script(("ls ", Hole("/ada", HOME, is_hidden=True)))
    assert (made.scripts, made.hidden) == ({"run": script}, {"run"})


def test_what_is_hidden_stays_so_through_a_models_inputs_and_globals():
    run = f"{expr('inputs.dir')} {expr('self.globalArguments.home')} {expr('inputs.n')}"
    made = call(shell({"run": run}, global_arguments={"home": HOME}), {"dir": HOME, "n": 1})
    stored = "${{ inputs.dir }} ${{ self.globalArguments.home }} 1"
    assert (made.scripts["run"].storable, made.hidden) == (stored, {"run", "home"})


@pytest.mark.parametrize("inputs", [{"size": 1, "endpoint": 2}, expr("{'size': 1, 'endpoint': 2}")])
def test_with_a_type_the_inputs_that_the_method_does_not_take_are_globals_to_store(inputs):
    assert call(VM, inputs) == MethodCall(
        VM, "create", {"size": 1}, {}, {"endpoint": 2}, globals_to_store={"endpoint": 2}
    )


def test_beside_global_args_no_input_is_a_global():
    assert call(VM, {"endpoint": 2}, {"region": "us"}).global_arguments == {"region": "us"}


def test_the_globals_of_a_model_with_a_file_are_overlaid_and_not_stored():
    made = call(vm(endpoint=NOPE, region="us"), {"endpoint": 2}, by_type=True)
    assert (made.global_arguments, made.globals_to_store) == ({"region": "us", "endpoint": 2}, None)


@pytest.mark.parametrize(
    ("model_type", "own", "shared", "to_store"),
    [
        ("cloud/vm", {}, {"endpoint": 1}, None),
        ("cloud/vm", {"region": "us"}, {"region": "us"}, {"region": "us"}),
        ("cloud/any", {}, {}, None),
    ],
)
def test_an_automatic_model_keeps_its_globals_until_a_step_gives_others(
    model_type, own, shared, to_store
):
    made = call(Model(model_type, "id-m", "m", global_arguments={"endpoint": 1}), shared=own)
    assert (made.global_arguments, made.globals_to_store) == (shared, to_store)


@pytest.mark.parametrize(
    ("inputs", "region"),
    [
        ({"zone": "us", "size": REGION}, "us"),
        (expr("{'zone': 'us', 'size': 'us'}"), "us"),
        (expr("{'zone': 'us', 'size': self.globalArguments.region}"), "eu"),
    ],
)
def test_globals_read_the_steps_inputs_except_those_that_read_them(inputs, region):
    model = replace(
        vm(region=expr("inputs.zone")), inputs={"properties": {"size": {}}, "required": ["size"]}
    )
    assert call(model, inputs).arguments == {"region": region, "size": region}


def test_a_global_with_no_value_fails_only_a_method_that_reads_it():
    why = f'The global argument "endpoint" has no value: {NO_KEY}'
    model = vm(endpoint=NOPE)
    assert call(model) == MethodCall(model, "create", {}, {}, {}, {"endpoint": why})
    taking_anything = call(Model("cloud/any", "id-m", "m"), {"a": 1}, {"endpoint": NOPE})
    assert taking_anything.arguments == {"a": 1}


@pytest.mark.parametrize(
    ("model", "inputs", "shared", "error"),
    [
        (VM, expr("7"), None, "inputs must be a map, and ${{ 7 }} is a number"),
        (shell(), expr("7"), None, "inputs must be a map, and ${{ 7 }} is a number"),
        (vm(region="us"), expr("7"), None, "inputs must be a map, and ${{ 7 }} is a number"),
        (VM, None, expr("7"), "globalArgs must be a map, and ${{ 7 }} is a number"),
        (VM, {"zzz": 1}, None, '"zzz" is no argument of the method, nor a global one'),
        (VM, None, {"zzz": 1}, 'cloud/vm has no global argument "zzz"'),
        (vm(region=NOPE), None, None, f'The global argument "region" has no value: {NO_KEY}'),
        (
            vm(token=expr("vault.get(ops, zzz)")),
            None,
            None,
            "${{ vault.get(ops, zzz) }}: no such secret",
        ),
        (
            shell(),
            {"workingdir": "/"},
            None,
            'execute has no "workingdir": did you mean "workingDir"?',
        ),
        (shell(), None, {"Run": "ls"}, 'execute has no "Run": did you mean "run"?'),
        (
            shell(methods={"exceute": {}}),
            *(None, None),
            'command/shell has no method "exceute": did you mean "execute"?',
        ),
        (
            shell(declares={"a": TEXT, "b": TEXT}),
            *({"a": [], "b": []}, None),
            'The inputs do not fit the model "m": input "a": the value is not of type "string"; '
            'input "b": the value is not of type "string"',
        ),
        (
            *(VM, {"token": "in clear"}, None),
            'The global argument "token" is sensitive, so it cannot be a literal, which would be '
            "stored in clear. Put it in a vault, and in the definition or the step write "
            "${{ vault.get(VAULT, KEY) }}",
        ),
    ],
)
def test_arguments_that_do_not_fit_are_an_error(model, inputs, shared, error):
    assert call(model, inputs, shared) == error


def test_a_name_that_the_model_reads_is_no_slip():
    assert call(shell({"run": expr("inputs.Env")}), {"Env": "ls"}).arguments == {"run": "ls"}


def test_sensitive_arguments_and_globals_become_secrets_and_are_stored_as_written():
    site, token = Site(), expr("inputs.zone + '-key'")
    inputs = {"password": "open sesame", "env": {"API_TOKEN": "not a script's"}}
    made = call(VM, inputs, {"token": token, "region": expr("inputs.zone")}, site=site)
    assert made.hidden == {"password", "token"}
    assert made.globals_to_store == {"token": token, "region": "eu"}
    assert site.secrets_met == {("declared", "open sesame"), ("declared", "eu-key")}


def test_a_sensitive_global_is_hidden_even_for_a_method_with_no_sensitive_argument():
    task = MethodTask("m", "get", "cloud/vm", global_args={"token": expr("inputs.zone")})
    made = evaluate(lambda scope: method_call(task, scope))
    assert (made.hidden, made.globals_to_store) == ({"token"}, task.global_args)


def test_a_likely_secret_in_a_scripts_env_is_masked_from_then_on():
    site = Site(models=[shell()])
    call(shell(), {"env": {"API_TOKEN": "12345678", "USER": "ada lovelace"}}, site=site)
    assert site.secrets_met == {("likely", "12345678")}


@pytest.mark.parametrize(
    ("vary", "result"),
    [
        (("size", "endpoint", "zone"), ("1", "api", "eu")),
        (("echo",), ("hunter2",)),
        (("env",), ("2",)),
        (("nope",), "neither the step nor the run has"),
        (("token",), "neither the step nor the run has"),
        (("pin",), "would put a secret into a name"),
        (("password",), "would put a secret into a name"),
    ],
)
def test_data_is_varied_by_the_steps_inputs_or_else_the_runs(vary, result):
    inputs = {"size": 1, "endpoint": "api", "token": NOPE, "password": TOKEN}
    inputs["env"] = expr("size(inputs.pin) - 5")
    made = call(VM, inputs, overrides=[Override("out", "1d", vary=vary)])
    if isinstance(result, str):
        assert made == f'dataOutputOverrides varies "out" by the input "{vary[0]}", which {result}'
    else:
        assert made.overrides == (Override("out", "1d", vary=result),)


def test_values_that_no_step_describes_are_never_evaluated():
    made = evaluate(
        lambda scope: call_with_values(NOPE, "create", {"size": NOPE}, scope, "cloud/vm")
    )
    assert (made.model.name, made.method, made.arguments) == (NOPE, "create", {"size": NOPE})


@pytest.mark.parametrize(
    ("model", "inputs", "result"),
    [
        (vm(), {"size": 1}, {"size": 1}),
        (vm(declares={"zzz": {}}), {"zzz": 1}, {}),
        (vm({"size": expr("inputs.zzz")}), {"zzz": 1}, {"size": 1}),
        (VM, {"endpoint": 1}, {}),
        (vm(endpoint=2), {"endpoint": 1}, 'create has no argument "endpoint"'),
        (vm(), {"siz": 1}, 'create has no argument "siz" (did you mean "size"?)'),
    ],
)
def test_a_call_by_itself_refuses_an_input_that_nothing_would_use(model, inputs, result):
    model_type = None if model.file else model.type
    made = evaluate(lambda scope: call_by_itself("m", "create", inputs, scope, model_type), model)
    assert getattr(made, "arguments", made) == result
