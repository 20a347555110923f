"""A value inside a `run` script acts as a shell variable would at that spot."""

import pytest

from builders import expr, job, shell
from outcomes import result_of, run

AWKWARD = """it's "q" $HOME `id` $(id) \\n ; & | > ~ # ${{ 1 }}\nEOF\n)"""


def execute(project, script, value):
    """`@` stands for the expression."""
    project.define(job("main", shell("it", script.replace("@", expr("inputs.v")))))
    return run(project, inputs={"v": value})


def printed(project, script, value):
    assert execute(project, script, value) == "succeeded", project.library.logs("flow").unwrap()
    return result_of(project, "it")["stdout"]


@pytest.mark.parametrize(
    "script",
    [
        'printf %s "@"',
        "printf %s '@'",
        'x=@; printf %s "$x"',
        'printf %s "$(printf %s "@")"',
        "printf %s \"$(printf %s '@')\"",
        "printf %s \"`printf %s '@'`\"",
        'printf %s "${unset_name:-@}"',
        "cat <<EOF\n@\nEOF",
        "cat <<'EOF'\n@\nEOF",
        'cat <<-"EOF"\n\t@\n\tEOF',
        "cat <<\\EOF | cat\n@\nEOF\n",
        "cat <<A >/dev/null; cat <<'B'\nit's\nA\n@\nB",
        "x=$(cat <<'EOF'\n@\nEOF\n); printf %s \"$x\"",
        "# it's a comment with @\nprintf %s '@'",
        ": a#b $# ${#HOME} \\' \"'\"; printf %s '@'",
        "printf %s \"$(case x in x) printf %s '@';; esac)\"",
        ": $((1 << 2))\nprintf %s '@'",
        "set -eu; f() { printf %s '@'; }; f",
    ],
)
def test_a_value_arrives_whole_wherever_a_variable_would(project, script):
    assert printed(project, script, AWKWARD) == AWKWARD


@pytest.mark.parametrize(
    ("script", "value", "expected"),
    [
        ("cat <<E\nx\n\\\nE\nprintf %s '@'", "v", "x\nv"),
        ("cat <<E\nx\\\n\\\nE\n'@'\nE", "v", "xE\n'v'"),
        ("printf '<%s>' @", "a  b\nc", "<a><b><c>"),
        ("printf %s \"`cat <<'E'\n$HOME \\$a \\` \\n @\nE\n`\"", "v", "$HOME $a ` \\n v"),
        ('printf %s "`cat <<\'E\'\n\\"@\\"\nE\n`"', "v", '"v"'),
        ('x=`cat <<\'E\'\n\\"@\\"\nE\n`; printf %s "$x"', "v", '\\"v\\"'),
        ("cat <<E\na\\\nE\n'@' \\\\\nE\nprintf %s '@'", "v", "aE\n'v' \\\nv"),
        ("printf '<%s>' @", "'a b' ~ ; >x $y", "<'a><b'><~><;><>x><$y>"),
        ("printf '<%s>' a @ \"@\"", "", "<a><>"),
        ("printf '<%s>' pre@post '[@]'", "x", "<prexpost><[x]>"),
        ("printf '<%s>' @", "workflows/*.yaml", "<workflows/workflow-flow.yaml>"),
        ("@ done", "echo all", "all done"),
        ("echo $(( @ * 2 ))", -21, "-42"),
        ("echo $(( (@) + @ ))", "4", "8"),
        ('echo "costs $@"', 5, "costs $5"),
        ("printf %s '@'", {"a": [1, None]}, '{"a":[1,null]}'),
        ("cat <<'EOF'\n$HOME `x` \\ @\nEOF", "v", "$HOME `x` \\ v"),
        ("eval '@'", "echo a; echo b", "a; echo b"),
        ('eval "@"', "echo a; echo b", "a\nb"),
        ('sh -c "@"', "echo a; echo b", "a\nb"),
        ("@", "echo 'a  b' | cat", "a  b"),
        (" @\n", "echo '${{ 1 }}'", "${{ 1 }}"),
    ],
)
def test_a_value_splits_and_is_parsed_again_only_as_a_variable_is(project, script, value, expected):
    assert printed(project, script, value) == expected


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("echo $(( @ ))", "x = 1"),
        ("echo $(( 1 + @ ))", ""),
        ('echo "$(( @ ))"', 1.5),
        ("cat <<EOF\n$(( @ ))\nEOF", "HOME"),
        ("echo @", "a\0b"),
        pytest.param("echo @", "x" * 200_000, id="a large value"),
        pytest.param("@", "echo " + "x" * 200_000, id="a large script"),
    ],
)
def test_a_value_that_cannot_be_placed_fails_the_step_by_name(project, script, value):
    assert execute(project, script, value) == "failed"
    assert "inputs.v" in project.steps()["it"]["error"]


def test_a_large_value_within_the_limit_arrives(project):
    assert printed(project, "printf %s '@' | wc -c", "x" * 100_000).strip() == "100000"


@pytest.mark.parametrize(
    ("script", "stored"),
    [
        ("echo @ ${{ env.WORD }}", "echo plain ${{ env.WORD }}"),
        ("echo ${{ inputs.v + ' ' + env['WORD'] }}", "echo ${{ inputs.v + ' ' + env['WORD'] }}"),
        ("${{ 'echo plain ' + env.WORD }}", "${{ 'echo plain ' + env.WORD }}"),
    ],
)
def test_the_stored_command_keeps_expressions_that_read_env(project, monkeypatch, script, stored):
    monkeypatch.setenv("WORD", "hidden")
    assert printed(project, script, "plain") == "plain hidden"
    assert result_of(project, "it")["command"] == stored
