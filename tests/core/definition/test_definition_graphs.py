"""The order of jobs and steps."""

import pytest

from swamp_core.definition.graph import Ancestry, cycles, dependents, job_levels, levels
from swamp_core.definition.workflow import Dependency, Job, Workflow


def graph(weights=None, **needs):
    """Each name is a letter, and is given the letters that it depends on."""
    return [
        Job(name, (), tuple(map(Dependency, on)), (weights or {}).get(name, 0))
        for name, on in needs.items()
    ]


def names(found):
    return ["".join(node.name for node in level) for level in found]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([], []),
        (graph(a=""), ["a"]),
        (graph(a="b", b=""), ["b", "a"]),
        (graph({"a": 1, "d": -1}, c="", a="", b="", d=""), ["dbca"]),
        (graph({"b": 1}, e="ad", d="bc", b="a", c="a", f="", a=""), ["af", "cb", "d", "e"]),
    ],
)
def test_each_level_needs_only_earlier_ones_and_goes_by_weight_then_name(nodes, expected):
    assert names(levels(nodes)) == expected


def test_finally_jobs_are_the_last_level():
    jobs = (Job("a", (), is_finally=True), *graph(b="c", c=""))
    assert names(job_levels(Workflow("id", "flow", jobs))) == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (graph(a="", b="a", c="ab"), []),
        (graph(a="a"), ["aa"]),
        (graph(a="b", b="c", c="a", d="a"), ["abca"]),
        (graph(a="b", b="a", c="d", d="c", e="ac"), ["aba", "cdc"]),
    ],
)
def test_each_cycle_is_named_once_in_the_direction_of_its_dependencies(nodes, expected):
    assert ["".join(cycle) for cycle in cycles(nodes)] == expected


DIAMOND = graph(a="", b="a", c="a", d="bc", e="d", f="", g="c")


@pytest.mark.parametrize(
    ("roots", "expected"), [("a", "bcdeg"), ("b", "de"), ("bd", "de"), ("ef", ""), ("", "")]
)
def test_dependents_are_found_however_indirect(roots, expected):
    assert dependents(DIAMOND, roots) == set(expected)


def test_a_node_depends_on_its_ancestors_and_on_nothing_else():
    depends = Ancestry(DIAMOND).depends
    ancestors = {name: "".join(on for on in "abcdefg" if depends(name, on)) for name in "abcdefg"}
    assert ancestors == {"a": "", "b": "a", "c": "a", "d": "abc", "e": "abcd", "f": "", "g": "ac"}
