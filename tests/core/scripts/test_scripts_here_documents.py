"""A value arrives whole in a here-document, quoted or not."""

import pytest
from scripts_notation import as_placed, script_of

from swamp_core.scripts.shell_variables import place


@pytest.mark.parametrize(
    "script",
    [
        "cat <<EOF '«ANY»'\nit's \"ANY\" 'ANY' # $((NUM))\nEOF\necho '«ANY»'",
        "cat <<EOF\n\" $(echo '«ANY»') ${a:-'ANY'} ${a#'«ANY»'}\nEOF",
        "cat << EOF\n\tEOF\nEOF2\n EOF\n'ANY'\nEOF\n'«ANY»'",
        "cat <<-EOF\n\t'ANY'\n\t\tEOF\n'«ANY»'",
        "cat <<A.B <<C\nAxB\n'ANY'\nA.B\n'ANY'\nC\n'«ANY»'\n'«ANY»'",
        "cat 3<<EOF\n'ANY'\nEOF\n'«ANY»'",
        "cat <<EOF\n'ANY'",
        "cat <<EOF\n$(echo '«ANY»\nEOF\n'«ANY»'",
        "cat <<EOF\nANY $((NUM\nEOF\nANY",
        "cat <<'EOF'\nit's $HOME\nEOF\necho '«ANY»'",
        "cat <<EOF\nEOF\necho '«ANY»'",
        "cat <<<EOF\n'«ANY»'\nEOF",
    ],
)
def test_quotes_are_text_up_to_the_line_that_ends_the_document(script):
    assert as_placed(script) == script


@pytest.mark.parametrize(
    ("script", "placed"),
    [
        *(
            (
                f"cat <<{word} >out\n'ANY' ANY\nEOF\necho '«ANY»'",
                "cat <<SWAMP_END >out\n'ANY' ANY\nSWAMP_END\necho '«ANY»'",
            )
            for word in ("'EOF'", '"EOF"', r"\EOF", " E'O'F")
        ),
        (
            "cat <<'EOF'\n$HOME `id` \\n $((ANY))\nEOF",
            "cat <<SWAMP_END\n\\$HOME \\`id\\` \\\\n \\$((ANY))\nSWAMP_END\n",
        ),
        ("cat <<-'EOF'\n\tANY\n\tEOF\n", "cat <<-SWAMP_END\n\tANY\nSWAMP_END\n"),
        (
            "cat <<'EOF'\nSWAMP_END\nSWAMP_END_\nANY\nEOF\n",
            "cat <<SWAMP_END__\nSWAMP_END\nSWAMP_END_\nANY\nSWAMP_END__\n",
        ),
        ("cat <<'A' <<'B'\n$a\nA\nANY\nB\n", "cat <<'A' <<SWAMP_END\n$a\nA\nANY\nSWAMP_END\n"),
        ("cat <<'EOF'\nANY", "cat <<SWAMP_END\nANY"),
    ],
)
def test_a_quoted_document_expands_its_values_and_nothing_else(script, placed):
    assert as_placed(script) == placed


@pytest.mark.parametrize(
    "command",
    [
        *("sh", "dash", "/bin/bash -eu", "bash -o pipefail", "sh -s one two", "sh -", "sh 2>&1"),
        *("bash /dev/stdin", "bash /dev/fd/0 one", "bash /proc/self/fd/0"),
    ],
)
def test_a_shell_here_reads_a_value_in_its_quoted_script_from_the_environment(command):
    script = f"{command} <<'EOF'\necho $a \"ANY\" '«ANY»' $((NUM))\nEOF\necho ANY"
    assert as_placed(script) == script


def test_a_script_is_read_as_its_shell_gets_it_without_the_tabs():
    script = "bash <<-'EOF'\n\tcat <<IN\n\t'ANY'\n\tIN\n\tlet NUM\n\tEOF\n"
    assert as_placed(script) == "bash <<-'EOF'\ncat <<IN\n'ANY'\nIN\nlet NUM\n\tEOF\n"


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("ssh host", "PLAIN"),
        ("bash $FLAGS", "PLAIN"),
        ('bash "$FLAGS"', "PLAIN"),
        ("bash $FLAGS -s one", "PLAIN"),
        ("sh -c sh", "PLAIN"),
        ("sh -ec 'cd a && bash -e'", "PLAIN"),
        ("sh -c '. /dev/stdin'", "PLAIN"),
        ("eval source /dev/stdin", "PLAIN"),
        ("eval exec sh -e", "PLAIN"),
        ("eval cat", "ANY"),
        ("sh -c cat", "ANY"),
        ("sh -c ./run.sh", "ANY"),
        ("sh run.sh", "ANY"),
        ("sh -e run.sh", "ANY"),
        ("python3", "ANY"),
    ],
)
def test_a_value_must_be_plain_if_a_shell_out_of_reach_may_read_the_document(command, value):
    placed = as_placed(f"{command} <<'EOF'\necho ANY\nEOF\n")
    assert placed == f"{command} <<SWAMP_END\necho {value}\nSWAMP_END\n"


@pytest.mark.parametrize(
    ("before", "value"),
    [("ssh host", "PLAIN"), ("sh -c", "PLAIN"), ("eval", "PLAIN"), ("eval a; echo", "ANY")],
)
def test_a_value_must_be_plain_in_a_document_that_becomes_a_script(before, value):
    placed = as_placed(f"{before} \"$(cat a <<'EOF'\nANY\nEOF\n)\"")
    assert placed == f'{before} "$(cat a <<SWAMP_END\n{value}\nSWAMP_END\n)"'


@pytest.mark.parametrize("command", ["sh", "ssh host"])
def test_an_unquoted_document_is_parsed_again_as_a_variable_would_be(command):
    script = f"{command} <<EOF\necho 'ANY'\nEOF"
    assert as_placed(script) == script


@pytest.mark.parametrize("script", ["cat <<ANY\nANY", "echo ANY; cat <<'aANY'\nb"])
def test_a_value_cannot_end_a_document(script):
    refusal = place(script_of(script, "a", "b")).failure()
    assert refusal == "An expression cannot be the delimiter of a here-document"


def test_backticks_take_a_layer_of_backslashes_off_all_but_a_quote():
    script = "`cat <<'E'\n\\$a $b \\\" \\n ANY\nE\n`"
    assert as_placed(script) == (
        "`cat <<SWAMP_END\n" + r"\\\$a \\\$b \" \\\\n ANY" + "\nSWAMP_END\n`"
    )
