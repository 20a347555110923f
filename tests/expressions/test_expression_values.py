"""What an expression yields, alone and inside text."""

import pytest

from builders import expr, job, probe
from outcomes import run, values

INPUTS = {
    "n": 7,
    "one": 1,
    "zero": 0,
    "half": 0.5,
    "million": 1_000_000,
    "big": 2**60 + 1,
    "off": False,
    "nothing": None,
    "blank": "",
    "text": "café 😀",
    "list": [1, "b", None],
    "numbers": [3, 1, 2],
    "empty": {},
    "map": {"z": 1, "a": {"b": "c"}},
    "odd-key": "hyphen",
    "template": "${{ 1 + 1 }}",
}


def evaluate(project, template):
    project.define(job("main", probe("it", template)))
    assert run(project, inputs=INPUTS) == "succeeded", project.steps()["it"]["error"]
    return values(project)["it"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("inputs.n / 2", 3.5),
        ("7 / 2", 3),
        ("inputs.n % 4", 3),
        ("inputs.n-inputs.one", 6),
        ("-inputs.n * 2 + inputs.half", -13.5),
        ("size(inputs.list) + inputs.n", 10),
        ("inputs.n == 7 && inputs.n > 6 && 8 >= inputs.n && inputs.n in [6, 7]", True),
        ("2 in inputs.numbers && inputs.numbers == [3, 1, 2]", True),
        ("inputs.list[inputs.one]", "b"),
        ("{1: 'one'}[inputs.one]", "one"),
        ("int(inputs.half * 5) + int('2')", 4),
        ("'v' + string(inputs.million)", "v1000000"),
        ("inputs.big", 2**60 + 1),
        ("inputs.big + 1", 2**60 + 2),
        ("inputs.text.substring(inputs.one, 4)", "afé"),
        ("inputs.text.charAt(inputs.one)", "a"),
        ("size(inputs.text)", 6),
        ("'a,b'.split(',').map(s, s.upperAscii()).join('-')", "A-B"),
        ("inputs.text.startsWith('caf') && inputs.text.matches('^c.f')", True),
        ("inputs.numbers.filter(n, n > 1).map(n, n * 2)", [6, 4]),
        ("inputs.numbers.exists(n, n == 2) && inputs.numbers.all(n, n < 4)", True),
        ("inputs.off ? 'yes' : 'no'", "no"),
        ("inputs['odd-key']", "hyphen"),
        ("inputs.map.size() + size(inputs.map.a)", 3),
        ("[has(inputs.map.a), has(inputs.map.q), has(inputs.absent)]", [True, False, False]),
        ("['z' in inputs.map, 'absent' in inputs]", [True, False]),
        ("{'a': {'b': inputs.n}}", {"a": {"b": 7}}),
        ("'}}' + \"${{\"", "}}${{"),
        ("inputs.nothing == null", True),
        ("inputs.?absent", None),
        ("inputs.?absent.?deeper.orValue('default')", "default"),
        ("inputs.nothing.?deeper.orValue('default')", "default"),
        ("inputs.empty.?deeper.orValue('default')", "default"),
        ("[inputs.?zero.orValue(5), inputs.?off.orValue(true)]", [0, False]),
        ("inputs.?blank.orValue('default')", ""),
        ("inputs.?map.?a.?b", "c"),
        ("inputs.?map.a.b.orValue('default')", "c"),
        ("inputs.?n == 7 && inputs.?absent == null", True),
        ("[inputs.?n.hasValue(), inputs.?absent.hasValue()]", [True, False]),
        ("inputs.list[?9].orValue('default')", "default"),
        ("inputs.template", "${{ 1 + 1 }}"),
        ("""bytes('{"a": [1, 2]}').json().a[1] / 4""", 0.5),
        ("[b'hi'.base64(), b'hi'.hex(), b'hi'.at(1), b'hi'.string()]", ["aGk=", "6869", 105, "hi"]),
        ("['ab', 'cb'].map(s, s.matches('^(?!a).(?<=c)b$'))", [False, True]),
        (
            "[true in [1], 1 in [true], true == 1, 1.0 in inputs.numbers]",
            [False, False, False, True],
        ),
        ("[inputs.absent || true, inputs.absent && false]", [True, False]),
        ("[1].map(inputs, inputs + .inputs.n)", [8]),
        ("timestamp(0).getHours('Europe/Paris')", 1),
        ("timestamp(run.startedAt) > timestamp('2020-01-01T00:00:00Z')", True),
    ],
)
def test_an_expression_alone_keeps_its_type(project, source, expected):
    value = evaluate(project, expr(source))
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (" \n${{inputs.n}}\t\n", 7),
        ("${{ inputs.n }}${{ inputs.one }}", "71"),
        ("<${{ inputs.n * 2 }} ${{ inputs.n / 2 }} ${{ inputs.million * 1 }}>", "<14 3.5 1000000>"),
        ("<${{ inputs.nothing }}${{ inputs.?absent }}>", "<>"),
        ("<${{ inputs.off }}>", "<false>"),
        ("<${{ inputs.list }}>", '<[1,"b",null]>'),
        ("<${{ inputs.map }}>", '<{"z":1,"a":{"b":"c"}}>'),
        ("<${{ inputs.template }}>", "<${{ 1 + 1 }}>"),
        ("${HOME} {{ x }} $ {{ y }}", "${HOME} {{ x }} $ {{ y }}"),
        ({"deep": ["${{ inputs.n }}", "n${{ inputs.n }}"]}, {"deep": [7, "n7"]}),
    ],
)
def test_values_are_spelled_plainly_inside_text(project, template, expected):
    assert evaluate(project, template) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("inputs.txet", 'did you mean "text"'),
        ("inputs.absent + 1", "absent"),
        ("inputs.text.deeper", "deeper"),
        ("inputs.list[9]", "inputs.list[9]"),
        ("inputs.n / inputs.zero", "inputs.n / inputs.zero"),
        ("inputs.n / 0", "inputs.n / 0"),
        ("inputs.n % 0", "inputs.n % 0"),
        ("inputs.text + inputs.n", "inputs.text + inputs.n"),
        ("int(inputs.text)", '"café 😀" is not a whole number'),
    ],
)
def test_an_expression_with_no_value_fails_its_step_and_is_quoted(project, source, cause):
    project.define(job("main", probe("it", expr(source))))
    assert run(project, inputs=INPUTS) == "failed"
    assert cause in project.steps()["it"]["error"]
    assert not project.calls


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{'a': inputs.?absent, 'b': inputs.?n}", {"a": None, "b": 7}),
        ("[inputs.?absent, inputs.?n]", [None, 7]),
        ("[{'k': 1}, {}].map(each, each.?k)", [1, None]),
    ],
)
def test_an_optional_inside_a_list_or_map_is_its_value_or_null(project, source, expected):
    assert evaluate(project, expr(source)) == expected
