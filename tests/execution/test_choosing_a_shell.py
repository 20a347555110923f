"""A script's first line chooses its shell."""

import pytest

from builders import expr, job, shell
from outcomes import errors, result_of, run


@pytest.mark.parametrize(
    "line", ["#!/bin/bash", "#! /usr/bin/env bash", "#!/usr/bin/env -S bash -u"]
)
def test_bash_runs_the_script_and_its_values_arrive(project, line):
    script = f"{line}\n(( n = 1 << 2 ))\necho $n $LINENO $'a\\'{expr('inputs.x')}\\t.'"
    project.define(job("main", shell("a", script)))
    assert run(project, inputs={"x": "b  \\n$(c)"}) == "succeeded"
    assert result_of(project, "a")["stdout"] == "4 3 a'b  \\n$(c)\t."


@pytest.mark.parametrize(
    "script", ["#!/bin/sh -e\nfalse\ntrue", "#!/bin/bash -eo pipefail\nfalse | true\ntrue"]
)
def test_its_flags_hold(project, script):
    project.define(job("main", shell("a", script)))
    assert run(project) == "failed"


def test_a_script_that_is_a_secret_gets_its_shell_too(project):
    project.keep_secrets(script="#!/bin/bash -e\n[[ a == a ]]\nexit 4")
    project.define(job("main", shell("a", expr("vault.get(safe, script)"))))
    assert (run(project), errors(project)) == ("failed", {"a": "Command exited with code 4"})


def test_a_value_for_another_host_is_warned_of_and_must_be_plain(project):
    project.define(
        job("main", shell("a", f"ssh() {{ echo \"$2\"; }}\nssh host 'deploy {expr('inputs.x')}'"))
    )
    assert "parsed again" in project.cli("validate").stdout
    assert run(project, inputs={"x": "v1.2"}) == "succeeded"
    assert result_of(project, "a")["stdout"] == "deploy v1.2"
    assert run(project, inputs={"x": "a; b"}) == "failed" and "inputs.x" in errors(project)["a"]


@pytest.mark.parametrize(
    "script",
    [
        "F=-eu; bash $F -c 'echo \"@\"'",
        "F=-ec; bash $F 'echo \"@\"'",
        'F=-eu; bash "$F" <<\'EOF\'\necho "@"\nEOF',
        "bash /dev/fd/0 <<'EOF'\necho \"@\"\nEOF",
        "sh -c 'sh' <<'EOF'\necho \"@\"\nEOF",
        "eval sh <<'EOF'\necho \"@\"\nEOF",
        "set 1; for i do sh -c 'echo \"@\"'; done",
        "sh -\\\nc 'echo \"@\"'",
        "function f { trap 'echo \"@\"' EXIT; }; f",
        "function f { (( @ )); }; f",
        '[[ "@" \\\n -gt 1 ]]',
        '[[ 1 -gt \\\n "@" ]]',
    ],
)
def test_a_value_is_no_command_however_the_shell_that_reads_it_is_spelt(project, script):
    project.define(job("main", shell("a", "#!/bin/bash\n" + script.replace("@", expr("inputs.x")))))
    run(project, inputs={"x": "a[$(touch ran)]"})
    assert not (project.root / "ran").exists()
    assert run(project, inputs={"x": "0" if "1 -gt" in script else "2"}) == "succeeded"


def test_a_script_that_a_variable_names_gets_its_argument_as_text(project):
    project.write("show.sh", 'printf %s "$1"')
    project.define(job("main", shell("a", f"S=show.sh; sh \"$S\" '{expr('inputs.x')}'")))
    run(project, inputs={"x": "a $(b)"})
    assert result_of(project, "a")["stdout"] == "a $(b)"
