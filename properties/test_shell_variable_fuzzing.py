"""A value in a script behaves as a variable would at that spot. Real shells are the judges."""

import os
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from returns.pipeline import is_successful

from budget import examples
from shell_scripts import AS_A_VARIABLE, NUMBER, VALUE, bashisms, commands, hostile_values, joined
from swamp_core.expression.script import Hole, Script
from swamp_core.scripts.shell_variables import place


@pytest.fixture(scope="module", params=["dash", "bash --posix", "bash"])
def sh(request, tmp_path_factory):
    """`bash --posix` is macOS's /bin/sh."""
    shell = request.param.split()
    if not shutil.which(shell[0]) and not os.environ.get("CI"):
        pytest.skip(f"{shell[0]} is not installed")
    folder = tmp_path_factory.mktemp("scripts")
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TEXT": "ab ab"}

    def run(source, variables):
        ended = subprocess.run(
            [*shell, "-c", source],
            env=environment | variables,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        return ended.returncode, ended.stdout

    run.is_bash = shell[0] == "bash"
    return run


def filled(marked, value, number="1", is_bash=False):
    parts = re.split(f"([{''.join(AS_A_VARIABLE)}])", marked)
    holes = {mark: Hole(number if mark == NUMBER else value, "${{ x }}") for mark in AS_A_VARIABLE}
    return place(Script(tuple(holes.get(part, part) for part in parts)), sh_is_bash=is_bash)


@examples(300)
@given(commands(1), bashisms, hostile_values, st.integers(-9, 99).map(str))
def test_a_script_prints_what_it_would_with_a_variable_for_each_value(
    sh, marked, bashism, value, number
):
    marked = f"{bashism}\n{marked}" if sh.is_bash else marked
    marked += f"\nprintf '<%s>' \"{VALUE}\""
    expected = sh(marked.translate(str.maketrans(AS_A_VARIABLE)), {"V": value, "N": number})
    assert expected[0] == 0
    placed = filled(marked, value, number, sh.is_bash).unwrap()
    assert sh(placed.source, placed.variables) == expected


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("""echo "$(case "a b" in *) echo 'X';; esac)\"""", "a"),
        ("""echo "$(case $(echo b) in *) echo 'X';; esac)\"""", "a"),
        ("""echo "$(case a in b) echo esac;; a) echo 'X';; esac)\"""", "a"),
        ("""echo "$(echo case x in) 'X'\"""", "case x in 'a'"),
        ("echo $(true)#'X'", "#a"),
        ("echo b\\ #'X'", "b #a"),
        ("""echo "${TEXT#'X'}\"""", "b ab"),
    ],
)
def test_a_value_arrives_where_the_context_is_easy_to_misjudge(sh, script, printed):
    placed = filled(script.replace("'X'", f"'{VALUE}'"), "a", is_bash=sh.is_bash).unwrap()
    assert sh(placed.source, placed.variables) == (0, f"{printed}\n".encode())


@examples(150)
@given(
    st.sampled_from(["'EOF'", '"EOF"', "\\EOF", "E'O'F", " 'EOF'"]),
    joined([VALUE], [*"a$\\`'\"#\n", "$(echo RAN)", "$HOME", "SWAMP_END\n", "EOF "], most=6),
    hostile_values,
)
def test_a_quoted_here_document_gets_the_value_and_expands_nothing_else(sh, word, body, value):
    placed = filled(f"cat <<{word}\n{body}\nEOF\necho after", value, is_bash=sh.is_bash).unwrap()
    expected = f"{body.replace(VALUE, value)}\nafter\n"
    assert sh(placed.source, placed.variables) == (0, expected.encode())


@examples(100)
@given(commands(1).filter(lambda marked: NUMBER in marked), hostile_values)
def test_arithmetic_takes_nothing_but_a_number(marked, value):
    assert "not a whole number" in filled(marked, "text", number=value).failure()


@pytest.mark.parametrize(
    "script",
    [
        "(( X ))",
        "(( n = X + 1 ))",
        "[[ X -eq 1 ]]",
        "[[ 1 -lt 'X' ]]",
        "echo $[X]",
        "a[X]=1",
        "a=([X]=1)",
        "echo ${a[X]}",
        "echo ${TEXT:X}",
        "for (( n = X; n < 0; n++ )); do :; done",
        "let n=X",
    ],
)
def test_what_bash_evaluates_as_arithmetic_takes_no_command(script):
    assert not is_successful(
        filled(
            script.replace("X", VALUE).replace(f"TE{VALUE}T", "TEXT"),
            "a[$(echo RAN)]",
            is_bash=True,
        )
    )


_PARSED_AGAIN = [
    "trap '{}' EXIT",
    "eval '{}'",
    "sh -c '{}'",
    "bash -ec '{}' name",
    "/bin/dash -c '{}'",
    "bash <<'END'\n{}\nEND",
    "sh -s <<'END'\n{}\nEND",
    "x=1 exec sh -c '{}'",
    "(sh -c '{}')",
]


@examples(100)
@given(
    st.sampled_from(_PARSED_AGAIN),
    st.sampled_from(['"{}"', '"a {}"', '"$(printf %s. "{}")"']),
    hostile_values,
)
def test_a_value_stays_text_in_what_a_local_shell_parses_again(sh, outer, word, value):
    marked = outer.format(f'printf "<%s>" {word.format(VALUE)}')
    expected = sh(marked.replace(VALUE, "${V}"), {"V": value})
    placed = filled(marked, value, is_bash=sh.is_bash).unwrap()
    assert sh(placed.source, placed.variables) == expected


@examples(50)
@given(st.sampled_from(["ssh host 'echo {}'", "ssh host <<'END'\necho {}\nEND"]), hostile_values)
def test_another_host_gets_only_a_plain_value(script, value):
    is_plain = re.fullmatch("[ab]*", value) is not None
    assert is_successful(filled(script.format(VALUE), value)) == is_plain


_SYNTAX = [*"'\"\\`$(){}# \n\t;<-", "$(", "$((", "${", "<<", "<<'E'", "E\n", "case x in", "esac"]


@examples(800)
@given(joined([VALUE], _SYNTAX, _SYNTAX, most=12), hostile_values)
def test_no_value_ever_changes_the_text_of_any_script(marked, value):
    placed, harmless = filled(marked, f"?{value}"), filled(marked, "harmless")
    assert placed.map(lambda script: script.source) == harmless.map(lambda script: script.source)
    if is_successful(placed):
        assert list(placed.unwrap().variables.values()) == [f"?{value}"] * marked.count(VALUE)
