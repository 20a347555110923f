"""A secret reaches the step that needs it, and nothing that is stored or shown."""

import base64

import msgspec
import pytest

from builders import assertion, expr, gate, job, nested, probe, shell, traced
from outcomes import (
    approve,
    errors,
    files_holding,
    log_of,
    printed_in_log,
    refused_resume,
    result_of,
    resume,
    run,
    words,
)
from swamp_core import refusals

SECRET = "hunter2-xyz"
FROM_VAULT = expr("vault.get(safe, key)")
SAVE = 'printf %s "{}" > "$TRACE/got"'


def got(project):
    return (project.trace / "got").read_text()


def everything_shown(project, *outputs):
    commands = (
        "history get flow",
        "history logs flow",
        "history outputs flow",
        "history search",
        "approvals",
    )
    shown = [
        project.cli(*each.split(), *flag).stdout for each in commands for flag in ([], ["--json"])
    ]
    return "".join([*shown, *(each.stdout + each.stderr for each in outputs)])


@pytest.mark.parametrize(
    "source",
    [
        "vault.get(my-safe, a.b-c)",
        "vault.get('my-safe', \"a.b-c\")",
        "'' + vault.get( my-safe ,'a.b-c' )",
    ],
)
def test_a_vault_and_key_may_be_bare_or_quoted(project, source):
    project.keep_secrets("my-safe", **{"a.b-c": SECRET})
    project.define(job("main", shell("a", SAVE.format(expr(source)))))
    run(project)
    assert got(project) == SECRET
    assert result_of(project, "a")["command"] == SAVE.format(expr(source))


def test_a_declared_secret_is_in_no_file_and_on_no_screen(project):
    project.keep_secrets(key=SECRET)
    project.define(job("main", shell("inner", "echo ${{ inputs.given }}")), name="child")
    steps = (
        shell("prints", f"set -x; echo '{FROM_VAULT}' | fold -w 4; echo {FROM_VAULT} >&2"),
        shell("folder", "true", {"workingDir": FROM_VAULT}),
        shell("each", "echo ${{ self.item }}", model="m", each="[vault.get(safe, key)]"),
        shell("named", "true", model=FROM_VAULT),
        shell("converted", expr("int(vault.get(safe, key))")),
        nested("down", "child", {"given": FROM_VAULT}),
        assertion("claims", "false", f"It is {FROM_VAULT}"),
        gate("asks", f"Use {FROM_VAULT}?"),
    )
    project.define(job("main", *steps))
    assert SECRET not in everything_shown(project, project.cli("run", "flow", "-v"))
    assert files_holding(project, SECRET) == []
    assert result_of(project, "prints")["stdout"] == result_of(project, "each-0")["stdout"] == "***"
    assert errors(project).keys() == {"folder", "named", "converted", "claims"}


def test_a_secret_that_is_encoded_or_cut_up_stays_secret(project):
    project.keep_secrets(key='{"password": "inner-part"}')
    parts = ("bytes(vault.get(safe, key)).base64()", "bytes(vault.get(safe, key)).json().password")
    project.define(job("main", shell("a", " ".join(["echo", *map(expr, parts)]))))
    run(project)
    assert result_of(project, "a")["stdout"] == "*** ***"
    assert files_holding(project, base64.b64encode(b'{"password": "inner').decode()[:20]) == []


@pytest.mark.parametrize(
    "script",
    [
        expr("'cat /proc/$$/cmdline > $TRACE/got # ' + vault.get(safe, key)"),
        f"cat /proc/$$/cmdline > $TRACE/got; : {FROM_VAULT}",
    ],
)
def test_a_secret_is_on_no_command_line(project, script):
    project.keep_secrets(key=SECRET)
    project.define(job("main", shell("a", script)))
    assert run(project) == "succeeded"
    assert got(project).startswith("sh") and SECRET not in got(project)


@pytest.mark.parametrize("secret", ["code", "exited", "main", "out", "202", "a-step"])
def test_our_own_words_and_names_are_never_masked(project, secret):
    project.keep_secrets(key=secret)
    project.define(
        job("main", shell("a-step", f": {FROM_VAULT}; exit 3"), shell("b", f"echo {FROM_VAULT}"))
    )
    shown = project.cli("run", "flow", status=1).stdout
    assert "main/a-step failed: Command exited with code 3" in shown
    result = result_of(project, "b")
    assert (result["stdout"], result["executedAt"][:2]) == ("***", "20")
    assert "***" not in result["executedAt"]
    assert project.ask("data", "get", "b", "log")["content"] == "[stdout]\n***"


def test_text_that_looks_like_a_reference_to_a_vault_is_data(project):
    project.keep_secrets(key=SECRET)
    forged = "${{ vault.get('safe', 'key') }}"
    reads = SAVE.format(
        expr("steps.a.outputs.stdout + data.latest('a', 'result').attributes.stdout")
    )
    project.define(
        job("main", shell("a", 'echo "${{ inputs.text }}"'), shell("b", reads, needs="a"))
    )
    run(project, inputs={"text": forged})
    assert got(project) == forged * 2


@pytest.mark.parametrize("mark", [{"writeOnly": True}, {"sensitive": True}, {"format": "password"}])
def test_a_secret_input_is_not_stored_and_is_asked_for_again(project, mark):
    db = {"type": "object", "properties": {"host": {}, "pass": mark}, "required": ["pass"]}
    use = shell(
        "use",
        SAVE.format(expr("inputs.db.host + inputs.db.pass")) + '; cat "$TRACE/got"',
        needs="first",
    )
    project.define(job("main", probe("first"), use, probe("last", needs="use")), inputs={"db": db})
    project.failed_run("first", inputs={"db": {"host": "h:", "pass": SECRET}})
    assert project.record()["inputs"] == {"db": {"host": "h:"}}
    assert refused_resume(project) == refusals.InputsNeeded(
        refused_resume(project).run, ("db.pass",)
    )
    project.sabotage("last")
    resume(project, inputs={"db": {"pass": SECRET}})
    project.repair()
    assert (resume(project), got(project)) == ("succeeded", f"h:{SECRET}")
    assert files_holding(project, SECRET) == []


@pytest.mark.parametrize("default", [FROM_VAULT, expr("env.DEPLOY_TOKEN")])
def test_an_input_whose_default_yields_a_secret_is_secret_and_is_read_afresh(
    project, monkeypatch, default
):
    use = shell("use", SAVE.format(expr("inputs.key")) + '; cat "$TRACE/got"', needs="first")
    project.define(job("main", probe("first"), use), inputs={"key": {"default": default}})
    for value, attempt in (
        (f"old-{SECRET}", lambda: project.failed_run("first")),
        (f"new-{SECRET}", lambda: resume(project)),
    ):
        project.keep_secrets(key=value)
        monkeypatch.setenv("DEPLOY_TOKEN", value)
        attempt()
    assert (got(project), files_holding(project, SECRET)) == (f"new-{SECRET}", [])


def test_a_default_that_is_no_secret_is_stored_and_kept(project, monkeypatch):
    project.define(
        job("main", probe("a"), shell("b", "echo ${{ inputs.at }}", needs="a")),
        inputs={"at": {"default": expr("env.PLACE")}},
    )
    assert 'the default of input "at"' in words(project.library.run("flow").failure())
    monkeypatch.setenv("PLACE", "south")
    project.failed_run("a")
    monkeypatch.setenv("PLACE", "north")
    resume(project)
    assert result_of(project, "b")["stdout"] == "south"


def test_a_child_is_given_its_secret_again_after_a_gate(project):
    use = shell("use", SAVE.format(expr("inputs.key")) + '; cat "$TRACE/got"', needs="ok")
    project.define(job("main", gate("ok"), use), name="child", inputs={"key": {"writeOnly": True}})
    project.define(
        job("main", nested("down", "child", {"key": expr(f"'{SECRET[:3]}' + '{SECRET[3:]}'")}))
    )
    run(project)
    approve(project, "ok", "child")
    assert (resume(project), got(project), files_holding(project, SECRET)) == (
        "succeeded",
        SECRET,
        [],
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [("GH_TOKEN", SECRET), ("my_api_key", SECRET), ("DATABASE", f"postgres://me:{SECRET}@db/app")],
)
def test_a_likely_secret_stays_in_a_steps_data_and_out_of_all_else(
    project, monkeypatch, name, value
):
    monkeypatch.setenv(name, value)
    project.env[name] = value
    project.define(
        job("main", shell("a", f'echo "${name}"'), gate("ok", f"Use {expr(f'env.{name}')}?"))
    )
    events = []
    run(project, on_event=events.append)
    assert SECRET not in msgspec.json.encode(events).decode() + log_of(project)
    assert result_of(project, "a")["stdout"] == value
    for command in (
        "workflow history outputs flow",
        "data get a result",
        "data get a log",
        "data query true --select content",
    ):
        assert SECRET not in project.sh(f"swamp {command}").stdout
        assert SECRET in project.sh(f"swamp {command} --json").stdout


def test_a_variable_that_a_step_sets_is_a_likely_secret_too_and_a_short_one_is_not(project):
    project.define(
        job(
            "main",
            shell(
                "a", 'echo "$A_TOKEN $B_TOKEN"', {"env": {"A_TOKEN": SECRET, "B_TOKEN": "short"}}
            ),
        )
    )
    run(project)
    assert printed_in_log(project)[-1].endswith("*** short")


def test_what_swamp_left_in_clear_stays_there_and_is_not_shown(project):
    project.keep_secrets(key=SECRET)
    project.define(
        job("main", probe("a", 1), probe("b"), probe("c")), inputs={"p": {"writeOnly": True}}
    )
    run_id = project.failed_run("b", "c")
    with project.rewriting(run_id) as record:
        del record["isRedacted"]
        record["inputs"] = {"p": f"input-{SECRET[::-1]}", "n": 1}
        kept, failed, _ = record["jobs"][0]["steps"]
        failed["error"] = f"401 for {SECRET} and input-{SECRET[::-1]}"
        kept["output"]["resources"]["result"]["result"]["attributes"] = {"value": SECRET}
        kept["output"]["dataHandles"] = [{"name": "result", "attributes": {"value": "a reference"}}]
    project.record_path(run_id).with_suffix(".log").write_text(f"sent {SECRET}\n")
    shown = everything_shown(project, project.cli("cancel", "flow", status=1))
    report = project.library.resume("flow", from_step="c").unwrap()
    shown += everything_shown(project) + msgspec.json.encode(report).decode()
    assert "401 for *** and ***" in shown
    assert SECRET not in shown and SECRET[::-1] not in shown
    assert [path.rpartition(".")[2] for path in sorted(files_holding(project, SECRET))] == [
        "log",
        "yaml",
    ]


def test_an_input_that_holds_a_likely_secret_is_not_stored_and_is_asked_for_again(project):
    project.env["GH_TOKEN"] = "ghp-0123456789"
    project.define(job("main", traced("a", f'test -n "{expr("inputs.auth.header")}"')))
    project.sabotage("a")
    given = ("--input", "auth.header=Bearer ghp-0123456789")
    project.cli("run", "flow", *given, "--input", "auth.user=ops", status=1)
    project.repair()
    assert project.record()["inputs"] == {"auth": {"user": "ops"}}
    assert "auth.header" in project.cli("resume", "flow", status=1).stderr
    project.cli("resume", "flow", *given)
