"""A value's variable is spelt so that it expands, whatever quotes are around it."""

import pytest
from scripts_notation import BASH, as_placed


def in_every_shell(*scripts):
    return pytest.mark.parametrize("script", [*scripts, *(BASH + each for each in scripts)])


@in_every_shell(
    """ANY XANY "ANY" 'a «ANY» b «ANY»' ANY""",
    """echo "it's ANY" '"«ANY»' ""'«ANY»' ''ANY""",
    r"""echo \' ANY \" "\" 'ANY'" \a'«ANY»' '\' ANY '\«ANY»'""",
    """echo $$'«ANY»' "$$(echo 'ANY')" a#'«ANY»' $#'«ANY»'""",
    "echo \\\n'«ANY»'",
)
def test_only_single_quotes_are_left_for_a_value(script):
    assert as_placed(script) == script


@in_every_shell(
    """echo "$('«ANY»') 'ANY' `'«ANY»'` 'ANY'" '«ANY»'""",
    """echo "$() 'ANY' `` 'ANY'" """,
    """echo "$(echo "'ANY'" $(a) '«ANY»')'ANY'" """,
    """echo "$( (a; (b) ); echo '«ANY»') 'ANY'" """,
    """echo "`a >b` 'ANY' `(a` 'ANY'" """,
    """echo "$(case a in a) echo '«ANY»';; (b) echo '«ANY»';; c) '«ANY»';; esac) 'ANY'" """,
    """echo "$( (case a in a) '«ANY»';; esac); echo '«ANY»') 'ANY'" """,
    """echo "$(case a in a) case b in b) ;; esac;; c) '«ANY»';; esac) 'ANY'" """,
    """echo "$(case a in a) if b; then c; fi;; d) '«ANY»';; esac) 'ANY'" """,
    """echo "$(if case a in a) '«ANY»';; esac; then :; fi) 'ANY'" """,
    """echo "$(case case in a) '«ANY»';; esac) 'ANY'" """,
    """echo "$(echo case) 'ANY' $(cases) 'ANY' $(esac) 'ANY'" """,
)
def test_a_substitution_has_quotes_of_its_own_up_to_its_end(script):
    assert as_placed(script) == script


@in_every_shell(
    "# it's ANY, 'ANY'\necho '«ANY»' # \"\necho '«ANY»' # ANY",
    """echo "$(a # ) ` 'ANY'\n'«ANY»') 'ANY'" """,
    """echo "`a # it's ANY` 'ANY' $(echo '«ANY»')" """,
    "echo \\\n# it's\necho ANY",
)
def test_a_quote_in_a_comment_opens_nothing(script):
    assert as_placed(script) == script


@in_every_shell(
    """echo ${a:-'«ANY»'} "${a:-'ANY'}" ${a:-"'ANY'"} ${a:- #'«ANY»'} ${}'«ANY»'""",
    """echo "${a#'«ANY»'} ${a%%'«ANY»'} ${@%'«ANY»'} 'ANY' ${#a} 'ANY'" """,
    """echo "${a:-${b#'«ANY»'}'ANY'}" ${a:=ANY} ${a:?ANY} ${a:+ANY} ${ANY}""",
)
def test_single_quotes_in_a_parameter_count_outside_double_quotes_and_in_a_pattern(script):
    assert as_placed(script) == script


@in_every_shell("echo '«ANY»", 'echo "ANY', "echo $(ANY", "echo ${a:-ANY", "$((NUM", "ANY \\")
def test_what_is_never_closed_is_left_for_the_shell_to_refuse(script):
    assert as_placed(script) == script


@pytest.mark.parametrize(
    ("script", "placed"),
    [
        ('echo "costs $ANY"', r'echo "costs \$ANY"'),
        (r"echo a\ANY", r"echo a\\ANY"),
        (r"echo \\ANY \$ANY $$ANY", r"echo \\ANY \$ANY $$ANY"),
    ],
)
def test_a_dollar_or_backslash_before_a_value_stays_itself(script, placed):
    assert as_placed(script) == placed


@pytest.mark.parametrize(
    ("script", "placed"),
    [
        (r"echo $'aANY\t' ANY", r"""echo $'a'"ANY"$'\t' ANY"""),
        (r"echo $'\'ANY\\' ANY $'\n' ANY", r"""echo $'\''"ANY"$'\\' ANY $'\n' ANY"""),
        (r"echo $'\ANY'", r"""echo $'\\'"ANY"$''"""),
        ("""echo "$'ANY'" """, """echo "$'ANY'" """),
    ],
)
def test_bash_goes_on_with_its_escapes_after_a_value(script, placed):
    assert as_placed(BASH + script) == BASH + placed


def test_only_bash_has_quotes_with_escapes():
    script = r"echo $'«ANY»\' ANY"
    assert as_placed(script) == script


def test_only_bash_has_patterns_that_replace_or_change_case():
    script = """echo "${a/'«ANY»'/b} ${a[@]^'«ANY»'} ${*,'«ANY»'}" """
    assert as_placed(BASH + script) == BASH + script
    assert as_placed(script) == script.replace("«ANY»", "ANY")
