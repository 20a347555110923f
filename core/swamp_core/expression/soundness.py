"""What is wrong with an expression before it is ever evaluated."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from swamp_core.cel import syntax
from swamp_core.cel.parser import MACROS, OUTSIDE_FUNCTIONS
from swamp_core.expression.analysis import Expression
from swamp_core.values import did_you_mean

_NAMESPACES = {name.partition(".")[0] for name in OUTSIDE_FUNCTIONS}
_HINTS = {
    "fromJSON": "write bytes(text).json()",
    "workers": "give the step a target or labels",
    "secrets": "write vault.get(VAULT, KEY)",
}


def flaws(
    expression: Expression, names: Collection[str], outside: Collection[str]
) -> Iterator[str]:
    """Given the top-level names, and the functions that reach outside, that exist in its place."""
    if expression.tree is None:
        yield f"does not parse: {expression.syntax_error}"
        return
    misused: set[int] = set()
    for node in (node for level in syntax.levels(expression.tree) for node in level):
        if (
            isinstance(node, syntax.Call)
            and node.function[0].isidentifier()
            and node.function != "in"
        ):
            receiver = node.arguments[0] if node.arguments else None
            is_namespace = isinstance(receiver, syntax.Name) and receiver.name in _NAMESPACES
            if isinstance(receiver, syntax.Name) and is_namespace and not _exists(node.function):
                misused.add(id(receiver))
                yield _unknown("function", f"{receiver.name}.{node.function}", OUTSIDE_FUNCTIONS)
            else:
                yield from _call_flaws(node, outside)
        elif isinstance(node, syntax.Name) and node.name not in names and id(node) not in misused:
            yield _unknown("name", node.name, names)


def _call_flaws(call: syntax.Call, outside: Collection[str]) -> Iterator[str]:
    counts = OUTSIDE_FUNCTIONS.get(call.function) or _argument_counts().get(call.function)
    if call.function in (*MACROS, "has"):
        form = "has(inputs.name)" if call.function == "has" else f"value.{call.function}(x, …)"
        yield f"misuses {call.function}, which is written {form}"
    elif counts is None:
        yield _unknown("function", call.function, [*_argument_counts(), *MACROS, "has"])
    elif call.function in OUTSIDE_FUNCTIONS and call.function not in outside:
        is_method = call.function == "model.method"
        where = "only in a guard or an assert's expr" if is_method else "only elsewhere"
        yield f"calls {call.function}, which works {where}"
    elif len(call.arguments) not in counts:
        yield f"gives {call.function} the wrong number of arguments"


def _exists(function: str) -> bool:
    return function in OUTSIDE_FUNCTIONS or function in _argument_counts()


def _argument_counts() -> dict[str, set[int]]:
    from swamp_core.cel.functions import argument_counts  # Only if a function is called.

    return argument_counts()


def _unknown(kind: str, name: str, known: Collection[str]) -> str:
    hint = f" ({_HINTS[name]})" if name in _HINTS else did_you_mean(name, known)
    return f'uses the {kind} "{name}", which does not exist{hint}'
