"""Shell scripts with marks where a value goes. They only print, and the values only echo."""

from functools import cache

from hypothesis import strategies as st

VALUE, IN_SINGLE_QUOTES, NUMBER = "\1", "\2", "\3"
AS_A_VARIABLE = {VALUE: "${V}", IN_SINGLE_QUOTES: "'\"${V}\"'", NUMBER: "${N}"}


def joined(*parts, most=3, least=0, between=""):
    pieces = st.one_of(st.sampled_from(p) if isinstance(p, list) else p for p in parts)
    return st.lists(pieces, min_size=least, max_size=most).map(between.join)


def form(spelling, *parts):
    return st.tuples(*parts).map(lambda filled: spelling.format(*filled))


hostile_values = joined(
    [*"ab '\"\\\n;#)}*~`$", "  ", "$(echo RAN)", "`echo RAN`", "; echo RAN", "$HOME", "\nEOF\n"],
    most=4,
)
single_quoted = form("'{}'", joined([IN_SINGLE_QUOTES], [*'a "#)\\\n', "$(", "${", "<<EOF"]))
arithmetic = st.sampled_from(
    [f"$(({NUMBER} + 1))", f"$(( (2 * ({NUMBER})) ))", f"$((1 << 2 | {NUMBER}))", "$((1<<2))"]
)
bashisms = st.sampled_from(
    [
        *("(( n = 1 << 2 ))", f"(( n = {NUMBER} << 1, 1 )); echo $n", "echo $'it\\'s'"),
        *(
            f"[[ {NUMBER} -lt 5 ]]; echo $?",
            f'[[ "{VALUE}" == a* ]]; echo $?',
            f'cat <<< "{VALUE}"',
        ),
        f"for (( n = {NUMBER}; n < 1; n++ )); do echo '{IN_SINGLE_QUOTES}'; done",
        f"list=(a '{IN_SINGLE_QUOTES}'); printf '<%s>' \"${{list[@]}}\"",
    ]
)


@cache
def expansions(depth):
    """What expands inside double quotes and here-documents too."""
    simple = st.sampled_from([VALUE, VALUE, "$#", "${#HOME}", "\\$", "\\\\"]) | arithmetic
    if not depth:
        return simple
    backticks = form(
        "`printf %s {}`", st.sampled_from([VALUE, f"'{IN_SINGLE_QUOTES}'", f'"{VALUE}"'])
    )
    return st.one_of(
        simple,
        backticks,
        form("$( {}\n)", commands(depth - 1)),
        form("${{UNSET:-{}}}", st.sampled_from([VALUE, f'"{VALUE}"', f"a {VALUE}"])),
        form("${{TEXT#{}}}", st.sampled_from([VALUE, f'"{VALUE}"', f"'{IN_SINGLE_QUOTES}'"])),
    )


@cache
def words(depth):
    double_quoted = form('"{}"', joined(expansions(depth), [*"- '#)\n", '\\"', "<<EOF"]))
    bare = ["-", "-#", "\\'", '\\"', "\\ #", "\\)", "case", "esac"]
    return joined(single_quoted, double_quoted, expansions(depth), bare, least=1, most=2)


@cache
def commands(depth):
    printing = form("printf '<%s>' {}", joined(words(depth), least=1, most=2, between=" "))
    remarks = joined([VALUE, *"a'\"( ", "$(", "<<EOF"])
    body = joined(expansions(0), [*"-'\"#)\n"])
    one = st.one_of(
        printing,
        form("{} # {}\n:", printing, remarks),
        form("( {} )", printing),
        form("x={}; printf '<%s>' \"$x\"", words(depth)),
        form("case {} in (b) :;; a|*) {};; esac", words(0) | st.just('"a b"'), printing),
        form("cat <<EOF; {}\n{}\nEOF\n:", st.just(f"echo '{IN_SINGLE_QUOTES}'"), body),
        form(f"cat <<-END{depth}\n\t{{}}{{}}\n\tEND{depth}\n:", body, expansions(depth)),
        st.just("cat <<'EOF'\nit's \"$( `\nEOF\n:"),
    )
    return joined(one, least=1, most=2, between="\n")
