"""Whether a step's model exists, and whether what the step gives to its method fits."""

import pytest
from definition_cases import (
    AN_ID,
    SECRET,
    STEP,
    TEXT,
    WHOLE,
    by_name,
    direct,
    error,
    filed,
    methods,
    problems_of,
    taking,
    warning,
)
from returns.result import Failure, Success

from builders import expr, shell
from swamp_core.definition.model import Model
from swamp_core.definition.signature import Signature, parameters_of
from swamp_core.questions import ModelNamed, UpgradedModel
from swamp_core.validation.arguments import literal_secrets, routed

TASK, X = f"{STEP}.task", expr("inputs.x")
NOT_WHOLE = "must be a whole number, not text"
IN_CLEAR = (
    'The global argument "token" is sensitive, so it cannot be a literal, which would be stored '
    "in clear. Put it in a vault, and in the definition or the step write "
    "${{ vault.get(VAULT, KEY) }}"
)
NAMESPACED = (
    '"ops:db" is a namespaced model, and namespaces are not built: use one of this repository'
)


def in_shell(inputs, **keys):
    return direct(inputs, "command/shell", "sh", "execute", **keys)


@pytest.mark.parametrize(
    ("model", "is_allowed", "kind", "why"),
    [
        ("absent", False, error, 'there is no model "absent"'),
        ("absent", True, warning, 'there is no model "absent"'),
        ("ops:db", True, error, NAMESPACED),
        ("broken", True, error, "its file is unreadable"),
    ],
)
def test_a_missing_model_is_only_a_warning_on_a_step_that_may_fail(model, is_allowed, kind, why):
    answers = {ModelNamed("broken"): Failure("its file is unreadable")}
    call = by_name(model=model) | {"allowFailure": is_allowed}
    assert problems_of(call, answers=answers) == [kind(TASK, why)]


def test_a_step_cannot_give_another_type_to_a_model_that_has_a_file():
    why = 'the model "db" is a acme/db (models/db.yaml), not a command/shell'
    assert problems_of(shell("db", "true"), models=[filed()]) == [error(TASK, why)]


def test_a_model_that_a_later_step_defines_is_known_by_name_and_has_that_type():
    problems = problems_of(by_name({"copies": "two"}), direct() | {"name": "b"})
    assert problems == [error(f"{TASK}.inputs.copies", NOT_WHOLE)]


@pytest.mark.parametrize("call", [direct(method="drop"), by_name(method="drop")])
def test_a_method_that_the_type_lacks_is_an_error(call):
    assert problems_of(call, models=[filed()]) == [error(TASK, 'acme/db has no method "drop"')]


@pytest.mark.parametrize(
    "call",
    [
        by_name({"copies": "two"}, model=X),
        by_name({"copies": "two"}, method=X),
        direct({"copies": "two"}, model_type=X),
        direct({"zzz": 1}, model=X),
        direct({"copies": X, "port": X}),
        direct(X, globalArgs=X),
        in_shell(X),
        in_shell({}, globalArgs=X),
    ],
)
def test_what_an_expression_decides_is_left_for_the_run(call):
    assert problems_of(call, models=[filed()]) == []


def test_with_no_model_files_a_step_with_a_computed_name_must_give_what_the_method_needs():
    assert problems_of(direct({"zzz": 1}, "command/shell", X, "execute")) == [
        warning(f"{TASK}.inputs.zzz", 'execute has no argument "zzz"'),
        error(f"{TASK}.inputs", 'execute needs the argument "run"'),
    ]
    why = 'acme/db has no global argument "zzz"'
    call = direct(model=X, globalArgs={"zzz": 1})
    assert problems_of(call) == [error(f"{TASK}.globalArgs.zzz", why)]


def test_a_model_is_upgraded_before_it_is_checked():
    old, upgrade = filed(globalArguments={"zone": "eu"}), UpgradedModel("acme/db", "db", True)
    new = Success(old.upgraded_to("2", {"region": "eu"}))
    assert problems_of(by_name(), models=[old], answers={upgrade: new}) == []
    problems = problems_of(by_name(), models=[old], answers={upgrade: Failure("the upgrade threw")})
    assert problems == [error(TASK, "the upgrade threw")]


def test_the_warnings_of_a_type_are_passed_on_once():
    signatures = {("acme/db", "backup"): Signature(taking(), warnings=("a name is taken",))}
    problems = problems_of(direct(), direct() | {"name": "b"}, signatures=signatures)
    assert problems == [warning("", "a name is taken", file="")]


@pytest.mark.parametrize(
    ("call", "key", "message"),
    [
        (direct({"bucket": "b", "copies": "two"}), "inputs.copies", NOT_WHOLE),
        (direct({"port": "two"}), "inputs.port", NOT_WHOLE),
        (direct({"token": "hunter2"}), "inputs.token", IN_CLEAR),
        (
            direct({"regoin": "eu"}),
            "inputs.regoin",
            '"regoin" is no argument of the method, nor a global one (did you mean "region"?)',
        ),
        (direct(X, globalArgs={"port": "two"}), "globalArgs.port", NOT_WHOLE),
        (direct(globalArgs={"token": "hunter2"}), "globalArgs.token", IN_CLEAR),
        (
            direct(globalArgs={"regoin": "eu"}),
            "globalArgs.regoin",
            'acme/db has no global argument "regoin" (did you mean "region"?)',
        ),
        (
            direct({"Region": "eu"}, globalArgs={"port": 1}),
            "inputs.Region",
            'backup has no "Region": did you mean "region"?',
        ),
        (in_shell({}), "inputs", 'execute needs the argument "run"'),
        (in_shell({"run": 1}), "inputs.run", "must be text, not a number"),
        (
            in_shell({"run": "true", "workingdir": "x"}),
            "inputs.workingdir",
            'execute has no "workingdir": did you mean "workingDir"?',
        ),
        (
            in_shell({}, globalArgs={"run": "true", "timeuot": 1}),
            "globalArgs.timeuot",
            'execute has no "timeuot": did you mean "timeout"?',
        ),
    ],
)
def test_an_argument_that_does_not_fit_is_an_error(call, key, message):
    assert problems_of(call) == [error(f"{TASK}.{key}", message)]


def test_every_argument_is_judged_whatever_is_wrong_with_the_others():
    call = in_shell({"workingdir": "x", "time": 1, "timeout": "soon"}, globalArgs={"Run": "true"})
    assert problems_of(call) == [
        error(
            f"{TASK}.inputs.workingdir", 'execute has no "workingdir": did you mean "workingDir"?'
        ),
        error(f"{TASK}.globalArgs.Run", 'execute has no "Run": did you mean "run"?'),
        warning(f"{TASK}.inputs.time", 'execute has no argument "time" (did you mean "timeout"?)'),
        error(f"{TASK}.inputs.timeout", NOT_WHOLE),
        error(f"{TASK}.inputs", 'execute needs the argument "run"'),
    ]


def test_arguments_are_judged_beside_a_read_that_an_input_would_mend():
    problems = problems_of(
        direct({"bucket": expr("inputs.X"), "copies": "two"}), inputs={"x": TEXT}
    )
    assert problems[1:] == [error(f"{TASK}.inputs.copies", NOT_WHOLE)]


@pytest.mark.parametrize("key", ["bucket", "Bucket"])
def test_an_argument_beside_the_inputs_is_an_error(key):
    assert problems_of(direct(**{key: "b", "zzz": 1})) == [
        warning(f"{TASK}.{key}", f'unknown key "{key}"'),
        warning(f"{TASK}.zzz", 'unknown key "zzz"'),
        error(f"{TASK}.{key}", '"bucket" is an argument of backup: put it under inputs'),
    ]


@pytest.mark.parametrize(
    ("given", "keys"),
    [
        ({"zzz": 1}, {}),
        ({"Bucket": 1, "copies": "two"}, {"inputs": {"Bucket": WHOLE, "copies": TEXT}}),
        ({"Bucket": "b"}, {"methods": methods(backup={"bucket": expr("inputs.Bucket")})}),
        ({"Bucket": "b"}, {"globalArguments": {"region": expr("inputs.Bucket")}}),
        ({"Bucket": "b", "passphrase": expr("self.globalArguments.Bucket")}, {}),
        (
            {"Bucket": "b"},
            {"methods": methods(backup={"bucket": expr("self.globalArguments.Bucket")})},
        ),
    ],
)
def test_an_input_that_a_models_file_may_want_is_no_slip(given, keys):
    assert problems_of(by_name(given), models=[filed(**keys)]) == []


def test_an_input_for_a_models_file_is_not_taken_for_a_global():
    model = filed(inputs={"zone": TEXT})
    assert problems_of(direct({"zone": "eu"}), models=[model]) == []


@pytest.mark.parametrize(
    ("keys", "task_keys"),
    [
        ({"methods": methods(execute={"run": "true"})}, {}),
        ({"globalArguments": {"run": "true"}}, {}),
        ({}, {"globalArgs": {"run": "true"}}),
    ],
)
def test_a_required_argument_may_come_from_the_model_or_a_global(keys, task_keys):
    model = filed("sh", "command/shell", **keys)
    assert problems_of(by_name({}, "sh", "execute", **task_keys), models=[model]) == []


def test_a_required_argument_that_is_also_a_global_may_have_a_default():
    signature = Signature(taking("region", "bucket", region=TEXT, bucket=TEXT), taking(region=TEXT))
    problems = problems_of(direct(), signatures={("acme/db", "backup"): signature})
    assert problems == [error(f"{TASK}.inputs", 'backup needs the argument "bucket"')]


def test_a_stored_model_with_no_file_keeps_its_own_type_and_globals():
    stored = Model("command/shell", AN_ID, "db", global_arguments={"run": "true"})
    call = by_name({"zzz": 1}, method="execute")
    problems = problems_of(call, direct() | {"name": "b"}, stored=[stored])
    assert problems == [warning(f"{TASK}.inputs.zzz", 'execute has no argument "zzz"')]


def test_an_override_must_name_a_spec_of_a_type_that_lists_them():
    overrides = {"dataOutputOverrides": [{"specName": "result"}, {"specName": "reslut"}]}
    why = 'the model type has no spec "reslut" (did you mean "result"?)'
    assert problems_of(shell("a", "true", **overrides), direct() | overrides | {"name": "b"}) == [
        error(f"{STEP}.dataOutputOverrides[1].specName", why)
    ]


OPEN = parameters_of({"properties": {"own": TEXT}, "additionalProperties": {}})
NEITHER = '"zzz" is no argument of the method, nor a global one'


@pytest.mark.parametrize(
    ("signature", "for_method", "for_globals", "refused"),
    [
        (
            Signature(taking(own=TEXT), taking(own=TEXT, all=TEXT)),
            ["own"],
            ["all"],
            {"zzz": NEITHER},
        ),
        (Signature(taking(own=TEXT, all=TEXT)), ["own", "all"], [], {"zzz": NEITHER}),
        (Signature(OPEN, taking(all=TEXT)), ["own", "zzz"], ["all"], {}),
        (Signature(taking(all=TEXT), OPEN), ["all"], ["own", "zzz"], {}),
    ],
)
def test_an_input_goes_to_the_method_else_to_the_globals(
    signature, for_method, for_globals, refused
):
    inputs = {"own": 1, "all": 2, "zzz": 3}
    expected = [{name: inputs[name] for name in names} for names in (for_method, for_globals)]
    assert routed(inputs, filed(), signature) == (*expected, refused)


@pytest.mark.parametrize(
    ("token", "is_refused"),
    [
        ("hunter2", True),
        (expr("'hunter2'"), True),
        ("", False),
        (expr("env.TOKEN"), False),
        (expr("string(1)"), False),
    ],
)
def test_a_sensitive_global_cannot_be_written_out(token, is_refused):
    found = literal_secrets({"token": token, "region": "eu"}, taking(token=SECRET, region=TEXT))
    assert found == ({"token": IN_CLEAR} if is_refused else {})
