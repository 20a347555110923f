"""What a shell is given, and the scripts and values that it cannot be given."""

import pytest
from returns.result import Failure, Success
from scripts_notation import BASH, script_of

from swamp_core.expression.script import Hole, Script
from swamp_core.scripts.interpreter import Interpreter, interpreter_of
from swamp_core.scripts.shell_variables import PlacedScript, place

MOST = 128 * 1024 - 128
TOO_LARGE = "is too large to pass to a shell (the limit is 128 KiB); use a file instead"


def test_each_value_gets_a_variable_and_those_parsed_again_are_named_once():
    tag, word = Hole("v1", "${{ tag }}"), Hole("a; b", "${{ word }}")
    script = Script(("#!/bin/bash -e\necho ", word, "; ssh host '", tag, " ", tag, "'"))
    assert place(script).unwrap() == PlacedScript(
        "#!/bin/bash -e\necho ${SWAMP_VALUE_1}; "
        """ssh host ''"${SWAMP_VALUE_2}"' '"${SWAMP_VALUE_3}"''""",
        {"SWAMP_VALUE_1": "a; b", "SWAMP_VALUE_2": "v1", "SWAMP_VALUE_3": "v1"},
        Interpreter("/bin/bash", ("-e",)),
        ("${{ tag }}",),
    )


def test_a_script_without_values_is_given_as_it_is():
    placed = place(Script((BASH, "echo 'a'"))).unwrap()
    assert placed == PlacedScript("#!/bin/bash\necho 'a'", {}, Interpreter("/bin/bash"))


@pytest.mark.parametrize(
    ("script", "value"),
    [
        *(("$((NUM))", number) for number in ("0", "-12", "+3", " 4\n", "0xfF", "0X1")),
        (BASH + "a[SUB]=1", "any key; X]"),
        ("ssh host 'PLAIN'", "aZ09-_./:@=+,"),
        ("ssh host 'PLAIN'", ""),
        ("echo ANY", "\udcff"),
        pytest.param("echo ANY", "x" * MOST, id="the largest"),
    ],
)
def test_a_value_that_fits_its_place_arrives_as_it_is(script, value):
    assert place(script_of(script, value)).unwrap().variables == {"SWAMP_VALUE_1": value}


@pytest.mark.parametrize(
    ("script", "values", "why"),
    [
        (
            "$((NUM))",
            ["", "1.5", "a", "1 + 1", "0x", "\N{ARABIC-INDIC DIGIT THREE}"],
            "is in shell arithmetic and is not a whole number",
        ),
        (
            BASH + "a[SUB]=1",
            ["$a", "`a`", "a[1]"],
            "is a subscript or a name, which bash evaluates, and holds $, ` or [",
        ),
        (
            "ssh host 'PLAIN'",
            ["a b", "a;", "a\n", "é"],
            "would be parsed again by another shell, so it may hold only letters, digits and "
            "-_./:@=+,. Send it on standard input instead, or quote it for that shell",
        ),
        ("echo ANY", ["a\0b"], "holds a NUL character, which a shell cannot take"),
        ("echo ANY", ["x" * (MOST + 1), "é" * (MOST // 2 + 1)], TOO_LARGE),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_its_expression(script, values, why):
    refusals = {place(script_of(script, value)).failure() for value in values}
    assert refusals == {"${{ v1 }} " + why}


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (Script(("a\0",)), "The script holds a NUL character, which a shell cannot be given"),
        (Script(("x" * (MOST + 1),)), f"The script {TOO_LARGE}"),
        (Script(("x" * (MOST + 1),), "${{ all }}"), "${{ all }} " + TOO_LARGE),
        (
            script_of("$(" * 2000 + "ANY", "a"),
            "The script nests its quotes and substitutions past the limit",
        ),
        (
            script_of("#!/bin/ANY", "sh"),
            "The first line, which chooses the shell, cannot hold an expression",
        ),
    ],
)
def test_a_script_that_no_shell_can_take_is_refused(script, why):
    assert place(script) == Failure(why)


@pytest.mark.parametrize("text", [pytest.param("x" * MOST, id="the largest"), "echo \udcff"])
def test_a_script_within_the_limit_is_taken(text):
    assert place(Script((text,))) == Success(PlacedScript(text, {}))


@pytest.mark.parametrize(
    ("script", "chosen"),
    [
        ("echo a", None),
        ("\n#!/bin/bash", None),
        ("#!/bin/sh\necho ${{ a }}\necho b", Interpreter("/bin/sh")),
        ("#! /usr/bin/dash -e -u \r\n", Interpreter("/usr/bin/dash", ("-e", "-u"))),
        ("#!/usr/bin/env bash", Interpreter("bash")),
        ("#!env bash -e", Interpreter("bash", ("-e",))),
        ("#!/usr/bin/env -S bash -eo pipefail", Interpreter("bash", ("-eo", "pipefail"))),
        ("#!/bin/bash +O extglob +e", Interpreter("/bin/bash", ("+O", "extglob", "+e"))),
        ("#!/bin/bash --norc --posix -CX", Interpreter("/bin/bash", ("--norc", "--posix", "-CX"))),
        ("#!/bin/sh -", Interpreter("/bin/sh")),
        ("#!/bin/sh -e --", Interpreter("/bin/sh", ("-e",))),
    ],
)
def test_the_first_line_chooses_the_shell_and_its_flags(script, chosen):
    assert interpreter_of(script) == Success(chosen)


@pytest.mark.parametrize(
    ("line", "program"),
    [("#!/usr/bin/perl -w", "perl"), ("#!/bin/env node", "node"), ("#!", "python3")],
)
def test_another_program_is_to_be_called_from_the_script(line, program):
    assert interpreter_of(f"{line}\nprint(1)") == Failure(
        f"The first line, {line}, may choose only sh, dash or bash. Call another program from the "
        f"script, as in: {program} <<'EOF' … EOF"
    )


@pytest.mark.parametrize(
    "flags", ["-c", "-es", "+c", "run.sh", "X", "-e run.sh", "-X run.sh", "-o nounset run.sh"]
)
def test_a_flag_that_would_run_something_else_is_refused(flags):
    assert interpreter_of(f"#!/bin/sh {flags}") == Failure(
        f'The first line, #!/bin/sh {flags}, has "{flags.split()[-1]}", which is no flag for a '
        "script"
    )


def test_the_first_line_cannot_hold_an_expression():
    assert interpreter_of("#!/bin/sh ${{ inputs.flags }}") == Failure(
        "The first line, which chooses the shell, cannot hold an expression"
    )
