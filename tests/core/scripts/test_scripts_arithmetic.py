"""Where a shell would evaluate a value, the value must be a number or a harmless subscript."""

import pytest
from scripts_notation import BASH, as_placed


@pytest.mark.parametrize(
    "script",
    [
        "echo $((NUM)) ANY $(( (NUM + (1)) * NUM ))ANY",
        """echo "$(( NUM ))ANY" $(( 'NUM' + "NUM" ))""",
        "echo $(( ${a:-NUM} + $(echo ANY) + NUM ))",
        "echo $((1 << NUM))\necho '«ANY»'",
    ],
)
def test_a_value_in_arithmetic_must_be_a_number(script):
    assert as_placed(script) == script


ONLY_IN_BASH = [
    "((NUM)); echo ANY",
    "(( (NUM) > (1) + NUM )) && echo ANY",
    "(a); if ((NUM)); then ((a = NUM)); fi",
    "for ((i = NUM; i < NUM; i++)); do echo ANY; done",
    "function f { (( NUM )); }",
    "echo $[NUM + a[1] + NUM]ANY",
    "let NUM \"a = NUM\" 'b = «NUM»' ${c:-NUM}; echo ANY",
    "declare -i a=NUM; typeset -xir b=NUM; local -r -i c=NUM",
    "echo ${a:NUM} ${a:1:NUM}ANY ${@:NUM} ${A_1: -NUM} ${!a:NUM}",
    "echo ${a[SUB]} ${#a[SUB]} ${a[b[1]+SUB]:NUM} ${a[SUB]:-ANY} ${a['«SUB»']}",
    "a[SUB]=ANY; Big_1[SUB]+=ANY; B[ SUB ]=ANY; a[b[1]+SUB]=ANY",
    *(f"[[ NUM {test} NUM ]]" for test in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")),
    "[[ ANY == ANY && (\"NUM\"NUM -eq '«NUM»') || ANY ]] && echo ANY -eq ANY",
    "[[ NUM$(echo ANY)NUM -gt 1 ]]",
    "[[\\\n NUM \\\n-g\\\nt \\\n NUM ]]",
    "[[ a &&\nNUM -gt 1 ]]",
    "[[ -v SUB && -n ANY ]]",
    "[[ NUM -eq NUM",
    'echo "`[[ NUM -eq NUM` ANY -eq ANY"',
    'echo "$([[ (a) && NUM -eq NUM ]]) ANY"',
    "[[ `a` && NUM -eq NUM ]]",
]


@pytest.mark.parametrize("script", ONLY_IN_BASH)
def test_bash_evaluates_in_more_places(script):
    assert as_placed(BASH + script) == BASH + script


@pytest.mark.parametrize("script", ONLY_IN_BASH)
def test_sh_takes_any_text_in_those_places(script):
    assert as_placed(script) == script.replace("NUM", "ANY").replace("SUB", "ANY")


@pytest.mark.parametrize(
    "script",
    [
        "((echo ANY) | cat)",
        "((echo ANY); (b))",
        "((echo ANY",
        "(echo ANY; (a))",
        "echo [[ ANY -eq ANY ]]",
        "[[a ANY -eq ANY ]]",
        "[ ANY -eq ANY ]",
        "declare a=ANY; local -r i=ANY; grep -i ANY",
        "echo a[ANY] let ANY",
    ],
)
def test_what_only_looks_like_arithmetic_takes_any_text(script):
    assert as_placed(BASH + script) == BASH + script


@pytest.mark.parametrize(
    ("script", "sh_is_bash"),
    [
        ("let NUM", True),
        ("#!/bin/sh\nlet NUM", True),
        ("#!/bin/sh\nlet ANY", False),
        ("#!/bin/dash\nlet ANY", True),
        ("sh -c 'let NUM'; dash -c 'let ANY'; eval 'let NUM'", True),
        ("sh -c 'let ANY'; bash -c 'let NUM'; eval 'let ANY'", False),
        (BASH + "sh -c 'let ANY'; eval 'let NUM'; trap 'let NUM' EXIT", False),
    ],
)
def test_the_rules_are_those_of_the_shell_that_reads_the_value(script, sh_is_bash):
    assert as_placed(script, sh_is_bash=sh_is_bash) == script
