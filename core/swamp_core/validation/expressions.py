"""The errors in a definition's expressions that show before they are evaluated."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Literal, TypeAlias

from swamp_core import questions
from swamp_core.cel import syntax
from swamp_core.cel.parser import OUTSIDE_FUNCTIONS
from swamp_core.definition.model import is_namespaced, namespaces_not_built
from swamp_core.definition.problem import Problem
from swamp_core.expression.analysis import Expression
from swamp_core.expression.soundness import flaws
from swamp_core.expression.template import expressions_in
from swamp_core.results import is_successful, or_none
from swamp_core.validation.reads import names_under
from swamp_core.values import near_miss
from swamp_core.world import World

Place: TypeAlias = Literal["judgement", "value", "default", "retry"]
"""A guard or an assert's `expr`; an input's default; a `retry.when`; or anywhere else."""

_NAMES = ("inputs", "self", "run", "workflowRunId", "steps", "model", "env")
_ALLOWED: dict[Place, tuple[Collection[str], Collection[str]]] = {
    "judgement": (_NAMES, OUTSIDE_FUNCTIONS),
    "value": (_NAMES, OUTSIDE_FUNCTIONS.keys() - {"model.method"}),
    "retry": ((*_NAMES, "error"), OUTSIDE_FUNCTIONS.keys() - {"model.method"}),
    "default": (("env",), ("vault.get",)),
}


def template_problems(
    text: str, at: Problem, place: Place, inputs: Collection[str], world: World
) -> Iterator[Problem]:
    """`at` says where the text is, and `inputs` are the names that are known there."""
    note = "; a default may read only env and vaults" if place == "default" else ""
    for expression in expressions_in(text):
        for flaw in flaws(expression, *_ALLOWED[place]):
            yield Problem(at.file, at.path, f"{expression.spelling} {flaw}{note}")
        for name in names_under(("inputs",), expression.reads):
            if meant := near_miss(name, inputs):
                why = f'{expression.spelling} reads the input "{name}": did you mean "{meant}"?'
                yield Problem(at.file, at.path, why, unless_input=name)
        for why in _literal_argument_errors(expression, world):
            yield Problem(at.file, at.path, why)


def _literal_argument_errors(expression: Expression, world: World) -> Iterator[str]:
    if expression.tree is None or not expression.calls & OUTSIDE_FUNCTIONS.keys():
        return
    for node in (node for level in syntax.levels(expression.tree) for node in level):
        match node:
            case syntax.Call("vault.get", [syntax.Constant(str(vault)), _]):
                if not is_successful(found := world.ask(questions.VaultType(vault))):
                    yield found.failure()
            case syntax.Call("data.query", arguments):
                from swamp_core.evaluation.query import parse_query

                texts = (each.value for each in arguments if isinstance(each, syntax.Constant))
                for query in (parse_query(text) for text in texts if isinstance(text, str)):
                    if not is_successful(query):
                        yield f"{expression.spelling}: {query.failure()}"
            case syntax.Call(function, [syntax.Constant(str(model)), *_]) if ":" in model:
                is_a_model = function in OUTSIDE_FUNCTIONS and function != "data.findByTag"
                if is_a_model and is_namespaced(model) and not or_none(world.known_model(model)):
                    yield f"{expression.spelling}: {namespaces_not_built(model)}"
            case _:
                pass
