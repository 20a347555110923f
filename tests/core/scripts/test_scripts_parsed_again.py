"""A value in single quotes stays text, even in a word that a shell parses again."""

import shlex

import pytest
from scripts_notation import BASH, as_placed, script_of

from swamp_core.scripts.shell_variables import place


@pytest.mark.parametrize(
    "command",
    [
        *("eval", "trap", "trap --", "sh -c", "dash -c", "/bin/bash -c", "'sh' \"-c\"", r"\sh -c"),
        *("sh -ec", "sh -ce", "sh -c -e", "sh +e -c", "sh -c --", "sh -\\\nc", "sh \\\n -c"),
        *("bash -o pipefail -c", "bash -eO extglob -c", "bash -co pipefail", "bash --norc -c"),
        *("bash --rcfile a -c", "bash --init-file a -c", "bash -o $OPTION -c", "bash -X -c"),
        *("A=1 b+=2 sh -c", "A='1\n2' sh -c", "exec sh -c", "command -p sh -c", "time eval"),
        *("a; sh -c", "a && sh -c", "a | sh -c", "a\nsh -c", "(sh -c", "case a in a) sh -c"),
        *("if sh -c", "! sh -c", "{ sh -c", "while sh -c", "f() { sh -c", "function f { sh -c"),
        *("for a do sh -c", "select a do sh -c", "for a in b; do sh -c"),
        *(">out sh -c", "sh 2>&1 -c", "sh < in -c", "sh &>>out -c", "sh 0<<EOF -c"),
    ],
)
def test_a_shell_here_reads_the_value_from_the_environment(command):
    script = f"{command} 'echo \"ANY\" $((NUM))'"
    assert as_placed(script) == script


@pytest.mark.parametrize(
    "command",
    [
        *("echo", "echo sh -c", "echo do sh -c", "for a in do sh -c", "sudo sh -c", "ssh a; echo"),
        *("sh", "sh -e", "sh run.sh", "sh run.sh -c", "sh -c a", "sh -c a -e", "sh -c $SCRIPT"),
        *("sh -co", "bash --norc", 'sh "$SCRIPT"', "sh $FLAGS run.sh", "sh '' -c", "trap a"),
        *("sh -c >", "ssh host <", "cat <<<", "sh run.sh <<<", "eval 2>"),
    ],
)
def test_a_word_that_is_no_script_takes_any_text(command):
    script = f"{command} 'echo «ANY»'"
    assert as_placed(script) == script


@pytest.mark.parametrize(
    "script",
    [
        "ssh host 'echo «PLAIN»' '«PLAIN»'; echo '«ANY»'",
        "ssh host <<< 'echo «PLAIN»'",
        "ssh host >out 'echo «PLAIN»'",
        "ssh host $(echo '«ANY»')'«PLAIN»'`echo '«ANY»'`'«PLAIN»'",
        "bash $FLAGS 'echo «PLAIN»'",
        "bash -${FLAGS} 'echo «PLAIN»'",
        "bash $(a\nb) 'echo «PLAIN»'",
        "bash ANY 'echo «PLAIN»'",
        "bash \"$FLAGS\" -c 'echo «PLAIN»'",
        "sh -c 'echo «PLAIN» '$a",
        "sh -c 'echo «PLAIN» '*",
        "sh -c 'echo «PLAIN» '\"ANY\"",
        "eval 'echo «PLAIN»' $a",
        "eval $a 'echo «PLAIN»'",
    ],
)
def test_a_value_must_be_plain_for_another_host_or_in_a_computed_script(script):
    assert as_placed(script) == script


@pytest.mark.parametrize("command", ["eval", "sh -c", "ssh host", "trap"])
def test_a_value_in_double_quotes_is_parsed_again_as_a_variable_would_be(command):
    script = f"{command} \"echo 'ANY'\""
    assert as_placed(script) == script


@pytest.mark.parametrize(
    "script",
    [
        "sh <<< 'echo ANY' '«ANY»'",
        "sh -c 'echo ANY' name '«ANY»'",
        "trap 'echo ANY' EXIT",
        "echo \"`sh -c 'echo ANY'` 'ANY'\"",
        'sh -c "echo a"b; eval echo  "a"; echo ANY',
        "eval 'echo ANY' 2>out; eval 'echo ANY' # a comment",
        BASH + "a[1]=b sh -c 'echo ANY'",
    ],
)
def test_the_words_around_a_script_are_left_as_they_are(script):
    assert as_placed(script) == script


@pytest.mark.parametrize(
    ("script", "command", "inner"),
    [
        ("sh -c 'echo ANY'\" b\"\\ c\\\nd", "sh -c", "echo ANY b cd"),
        ("eval echo 'ANY' \"b\"", "eval", "echo ANY b"),
        ("sh -c 'echo '\\''ANY'\\'", "sh -c", "echo ''\"ANY\"''"),
        ("sh -c 'sh -c '\\''echo ANY'\\'", "sh -c", "sh -c 'echo ANY'"),
    ],
)
def test_a_script_in_several_pieces_is_read_as_one(script, command, inner):
    source = place(script_of(script, "a")).unwrap().source
    assert shlex.split(source) == [*command.split(), inner.replace("ANY", "${SWAMP_VALUE_1}")]
