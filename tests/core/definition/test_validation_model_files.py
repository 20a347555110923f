"""A model's file is checked for each method that a step calls, and when it is created."""

import pytest
from definition_cases import (
    MODEL_FILE,
    SECRET,
    SHELL,
    STEP,
    TEXT,
    WHOLE,
    Repository,
    by_name,
    error,
    filed,
    methods,
    problems_of,
    taking,
)
from returns.result import Failure, Success

from builders import expr
from swamp_core.questions import VaultType
from swamp_core.validation.new_model import new_globals

ZZZ, NO_NAME = expr("zzz"), '${{ zzz }} uses the name "zzz", which does not exist'


def meant_arguments(key):
    why = f'unknown key "{key}" (did you mean "arguments"?)'
    return {"methods": {"backup": {key: {}}}}, f"methods.backup.{key}", why


@pytest.mark.parametrize(
    ("keys", "path", "message"),
    [
        ({"globalArguments": {"region": ZZZ}}, "globalArguments.region", NO_NAME),
        ({"methods": methods(backup={"bucket": ZZZ})}, "methods.backup.arguments.bucket", NO_NAME),
        (
            {"inputs": {"who": {"default": ZZZ}}},
            "inputs.who.default",
            f"{NO_NAME}; a default may read only env and vaults",
        ),
        (
            {"globalArguments": {"zzz": 1}},
            "globalArguments.zzz",
            'acme/db has no global argument "zzz"',
        ),
        (
            {"methods": methods(backup={"Bucket": "b"})},
            "methods.backup.arguments.Bucket",
            'backup has no "Bucket": did you mean "bucket"?',
        ),
        (
            {"methods": methods(bakcup={})},
            "methods.bakcup",
            'acme/db has no method "bakcup": did you mean "backup"?',
        ),
        (
            {"methods": {"backup": {"bucket": "b"}}},
            "methods.backup.bucket",
            '"bucket" is an argument of backup: put it under arguments',
        ),
        *map(meant_arguments, ("argument", "args", "inputs")),
    ],
)
def test_an_error_in_a_models_file_is_reported_there_once(keys, path, message):
    problems = problems_of(by_name(), by_name() | {"name": "b"}, models=[filed(**keys)])
    assert problems == [error(path, message, MODEL_FILE)]


@pytest.mark.parametrize(
    "keys",
    [
        {"methods": methods(restore={"source": ZZZ}, drop={})},
        {"methods": methods(Backup={})},
        {"methods": {"backup": {"notes": "nightly"}}},
        {"globalArguments": {"region": expr("run.outcome"), "token": "written by hand"}},
    ],
)
def test_what_does_not_spoil_the_method_that_is_called_is_no_error(keys):
    signatures = {("acme/db", "Backup"): SHELL}
    assert problems_of(by_name(), models=[filed(**keys)], signatures=signatures) == []


def test_each_method_that_is_called_is_checked():
    model = filed(methods=methods(restore={"source": ZZZ}))
    problems = problems_of(by_name(), by_name(method="restore") | {"name": "b"}, models=[model])
    assert problems == [error("methods.restore.arguments.source", NO_NAME, MODEL_FILE)]


def test_the_expressions_of_a_file_are_checked_even_if_the_method_is_unknown():
    model = filed(globalArguments={"region": ZZZ})
    assert problems_of(by_name(method="drop"), models=[model]) == [
        error(f"{STEP}.task", 'acme/db has no method "drop"'),
        error("globalArguments.region", NO_NAME, MODEL_FILE),
    ]


def test_for_a_type_with_no_globals_of_its_own_a_near_miss_of_an_argument_is_an_error():
    model = filed("db", "command/shell", globalArguments={"run": "true", "timeuot": 1, "zzz": 2})
    why = 'execute has no "timeuot": did you mean "timeout"?'
    problems = problems_of(by_name(method="execute"), models=[model])
    assert problems == [error("globalArguments.timeuot", why, MODEL_FILE)]


def test_a_script_in_a_file_is_not_judged_until_its_expressions_are_sound():
    model = filed("db", "command/shell", methods=methods(execute={"run": "#!/bin/perl\n" + ZZZ}))
    problems = problems_of(by_name(method="execute"), models=[model])
    assert problems == [error("methods.execute.arguments.run", NO_NAME, MODEL_FILE)]


@pytest.mark.parametrize(
    ("of_model", "of_workflow", "given", "is_error"),
    [
        ({"zone": TEXT}, {}, {}, True),
        ({}, {"zone": TEXT}, {}, True),
        ({"zone": TEXT}, {"Zone": TEXT}, {}, False),
        ({"zone": TEXT}, {}, {"Zone": "eu"}, False),
        ({"zone": TEXT}, {}, expr("inputs"), False),
    ],
)
def test_a_model_may_read_what_it_or_the_workflow_declares_or_the_step_gives(
    of_model, of_workflow, given, is_error
):
    model = filed(inputs=of_model, globalArguments={"region": expr("inputs.Zone")})
    why = '${{ inputs.Zone }} reads the input "Zone": did you mean "zone"?'
    expected = [error("globalArguments.region", why, MODEL_FILE, unless="Zone")] * is_error
    assert problems_of(by_name(given), inputs=of_workflow, models=[model]) == expected


GLOBALS = taking(
    "region",
    "port",
    region=TEXT,
    port=WHOLE | {"default": 80},
    size=WHOLE | {"default": 3},
    pool={"type": "object", "properties": {"most": WHOLE}},
    token=SECRET,
)


def create(given, parameters=GLOBALS):
    repository = Repository(answers={VaultType("cloud"): Failure("its type is not built")})
    return repository.decide(lambda world: new_globals(given, "acme/db", parameters, world))


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({}, {}),
        (
            {"region": "1", "port": "2", "pool": '{"most": "4"}'},
            {"region": "1", "port": 2, "pool": {"most": "4"}, "size": 3},
        ),
        ({"token": expr("inputs.key"), "port": "2"}, {"token": expr("inputs.key"), "port": 2}),
    ],
)
def test_a_new_model_gets_its_defaults_only_if_it_is_given_just_literals(given, stored):
    assert create(given) == Success(stored)


def test_a_new_model_of_a_type_with_no_globals_keeps_what_it_is_given():
    assert create({"run": "1"}, None) == Success({"run": "1"})


@pytest.mark.parametrize("parameters", [GLOBALS, None])
def test_a_new_model_is_refused_for_its_expressions_first(parameters):
    assert create({"a": ZZZ, "b": expr("vault.get('cloud', 'key')")}, parameters) == Failure(
        f"globalArguments: {NO_NAME}\nglobalArguments: its type is not built"
    )


def test_a_new_model_is_refused_for_all_that_is_wrong_with_its_globals():
    *errors, secret, port, region = (
        create({"zzz": "1", "size": "big", "token": "hunter2"}).failure().split("\n")
    )
    assert errors == [
        'globalArguments.zzz: acme/db has no global argument "zzz"',
        "globalArguments.size: must be a whole number, not text",
    ]
    assert secret.startswith('The global argument "token" is sensitive')
    assert port == 'acme/db needs the global argument "port"'
    assert region == 'acme/db needs the global argument "region"'
