"""The errors in a definition's expressions that show before they are evaluated."""

from collections.abc import Collection, Iterator
from typing import Literal, TypeAlias

from returns.pipeline import is_successful

from swamp_core.cel import syntax
from swamp_core.cel.parser import OUTSIDE_FUNCTIONS
from swamp_core.errors import ExpressionError
from swamp_core.expression.analysis import Expression
from swamp_core.expression.soundness import flaws
from swamp_core.expression.template import split
from swamp_core.values import near_miss
from swamp_core.world import World

Place: TypeAlias = Literal["judgement", "value", "default"]
"""A guard or an assert's `expr`; an input's default; or anywhere else."""

_NAMES = ("inputs", "self", "run", "workflowRunId", "steps", "model", "env")
_ALLOWED: dict[Place, tuple[Collection[str], Collection[str]]] = {
    "judgement": (_NAMES, OUTSIDE_FUNCTIONS),
    "value": (_NAMES, OUTSIDE_FUNCTIONS.keys() - {"model.method"}),
    "default": (("env",), ("vault.get",)),
}


def template_errors(
    text: str, place: Place, inputs: Collection[str], world: World
) -> Iterator[str]:
    """`inputs` are the names that are declared."""
    try:
        expressions = [part for part in split(text) if isinstance(part, Expression)]
    except ExpressionError as error:
        yield str(error)
        return
    note = "; a default may read only env and vaults" if place == "default" else ""
    for expression in expressions:
        for flaw in flaws(expression, *_ALLOWED[place]):
            yield f"{expression.spelling} {flaw}{note}"
        for name in inputs_read(expression):
            if meant := near_miss(name, inputs):
                yield f'{expression.spelling} reads the input "{name}": did you mean "{meant}"?'
        yield from _literal_argument_errors(expression, world)


def inputs_read(expression: Expression) -> Iterator[str]:
    for path in expression.reads:
        below = path[1:] if path[0] == "run" else path
        if below[:1] == ("inputs",) and below[1:]:
            yield below[1]


def _literal_argument_errors(expression: Expression, world: World) -> Iterator[str]:
    if expression.tree is None or not expression.calls & {"vault.get", "data.query"}:
        return
    for node in (node for level in syntax.levels(expression.tree) for node in level):
        match node:
            case syntax.Call("vault.get", [syntax.Constant(str(vault)), _]):
                if not is_successful(found := world.secrets.vault_type(vault)):
                    yield found.failure()
            case syntax.Call("data.query", arguments):
                from swamp_core.data.query import parse_query

                texts = (each.value for each in arguments if isinstance(each, syntax.Constant))
                for query in (parse_query(text) for text in texts if isinstance(text, str)):
                    if not is_successful(query):
                        yield f"{expression.spelling}: {query.failure()}"
            case _:
                pass
