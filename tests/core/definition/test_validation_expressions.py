"""What is wrong with an expression or a script before it has any values."""

import pytest
from definition_cases import (
    STEP,
    TEXT,
    Repository,
    by_name,
    direct,
    error,
    filed,
    problems_of,
    warning,
)
from returns.result import Failure

from builders import assertion, expr, gate, job, shell, workflow
from swamp_core.questions import VaultType

PROMPT, RUN = f"{STEP}.task.prompt", f"{STEP}.task.inputs.run"
CALL = "model.method('db', 'backup')"
NAMESPACED = (
    ': "ops:db" is a namespaced model, and namespaces are not built: use one of this repository'
)
NO_FIELD = ': the query uses the name "zzz", which does not exist'


@pytest.mark.parametrize(
    ("source", "flaw"),
    [
        ("zzz", ' uses the name "zzz", which does not exist'),
        ("error.message", ' uses the name "error", which does not exist'),
        (CALL, " calls model.method, which works only in a guard or an assert's expr"),
        ("data.query('zzz == 1')", NO_FIELD),
        ("data.query(inputs.which, 'zzz')", NO_FIELD),
        ("data.latest('ops:db', 'state')", NAMESPACED),
        ("[file.contents('ops:db', 'log')]", NAMESPACED),
    ],
)
def test_an_expression_that_could_never_have_a_value_is_an_error(source, flaw):
    assert problems_of(gate("a", f"Is {expr(source)} right?")) == [
        error(PROMPT, expr(source) + flaw)
    ]


@pytest.mark.parametrize(
    "source",
    [
        "[inputs.a, self.b, run.id, workflowRunId, model.db, env.HOME]",
        "vault.get('ops', 'key')",
        "data.query('name == \"ops:db\"', 'version')",
        "data.latest('web:80', 'state')",
        "data.latest('our:db', 'state')",
        "data.findByTag('ops:db', 'x')",
        "size('ops:db') + size(data.latest('db', 'state'))",
    ],
)
def test_a_sound_expression_is_no_error(source):
    assert problems_of(gate("a", expr(source)), models=[filed("our:db")]) == []


def test_a_vault_that_cannot_be_used_is_an_error():
    answers = {VaultType("cloud"): Failure("its type is not built")}
    asks = gate("a", expr("vault.get('cloud', inputs.key)"))
    assert problems_of(asks, answers=answers) == [error(PROMPT, "its type is not built")]


def test_a_guard_and_an_assert_may_call_a_method_and_a_retry_may_read_its_error():
    retried = direct() | {"retry": {"tries": 2, "when": "error.timedOut"}}
    assert problems_of(retried, assertion("b", CALL, guard=expr(CALL))) == []


def test_a_default_may_read_only_the_environment_and_vaults():
    inputs = {
        "home": {"default": expr("env.HOME + vault.get('ops', 'key')")},
        "db": {"properties": {"host": {"default": expr("run.id")}}},
    }
    why = (
        '${{ run.id }} uses the name "run", which does not exist; '
        "a default may read only env and vaults"
    )
    assert problems_of(gate("a"), inputs=inputs) == [error("inputs.db.host.default", why)]


@pytest.mark.parametrize("source", ["inputs.dryrun", "run.inputs.dryrun"])
def test_a_near_miss_of_an_input_is_an_error_unless_the_run_has_that_input(source):
    why = f'{expr(source)} reads the input "dryrun": did you mean "dryRun"?'
    asks = gate("a", expr(source) + expr("inputs.dryRun + inputs.other + size(inputs)"))
    assert problems_of(asks, inputs={"dryRun": TEXT}) == [error(PROMPT, why, unless="dryrun")]


def test_only_a_finally_job_may_read_the_outcome():
    reads = assertion("a", "run.outcome.x == run.id")
    document = workflow(job("main", reads), job("tidy", reads, **{"finally": True}))
    why = "reads run.outcome, which only a finally job has"
    assert Repository().problems(document) == [error(f"{STEP}.task.expr", why)]


PYTHON = "#!/usr/bin/python3\nprint(1)"
NO_SHELL = (
    "The first line, #!/usr/bin/python3, may choose only sh, dash or bash. "
    "Call another program from the script, as in: python3 <<'EOF' … EOF"
)


@pytest.mark.parametrize("model_type", ["command/shell", "Command::Shell"])
def test_a_script_may_choose_only_a_shell(model_type):
    script = direct({"run": PYTHON}, model_type, method="execute")
    assert problems_of(script) == [error(RUN, NO_SHELL)]


def test_a_script_is_checked_whichever_file_it_is_in():
    model = filed("sh", "command/shell", methods={"execute": {"arguments": {"run": PYTHON}}})
    assert problems_of(by_name({"run": PYTHON}, "sh", "execute"), models=[model]) == [
        error("methods.execute.arguments.run", NO_SHELL, "models/sh.yaml"),
        error(RUN, NO_SHELL),
    ]


def test_a_value_that_another_shell_would_parse_again_is_a_warning():
    why = (
        "${{ inputs.dir }} is parsed again there, so the step fails if its value has more than "
        "letters, digits and -_./:@=+,"
    )
    script = "echo $(( ${{ inputs.n }} )); ssh web 'ls ${{ inputs.dir }}'"
    assert problems_of(shell("a", script)) == [warning(RUN, why)]


@pytest.mark.parametrize(
    "script",
    [
        "#!/bin/bash -e\nssh web ls",
        "echo '${{ inputs.dir }}'",
        "sh -c 'ls ${{ inputs.dir }}'",
        "${{ 'ssh web ' + inputs.command }}",
    ],
)
def test_a_script_in_which_every_value_stays_data_is_no_warning(script):
    assert problems_of(shell("a", script)) == []


def test_a_script_and_its_arguments_are_not_judged_until_its_expressions_are_sound():
    why = '${{ zzz }} uses the name "zzz", which does not exist'
    script = shell("a", PYTHON + expr("zzz"), {"timeout": "soon"})
    assert problems_of(script) == [error(RUN, why)]
