"""Evaluating a tree, which is first compiled to nested closures.

As in swamp, an optional that is put to use stands for its value, or for null. So a node is compiled
by `_used` where its result is an operand, and by `_compiled` where an optional may pass through.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from swamp_core import limits
from swamp_core.cel import functions, macros, operators, syntax
from swamp_core.cel.conversions import to_json
from swamp_core.cel.frame import Code, Frame, Outside
from swamp_core.cel.parser import OUTSIDE_FUNCTIONS
from swamp_core.cel.syntax import Node
from swamp_core.cel.values import ABSENT, NOTHING, Maybe, NoValue, not_for, type_of
from swamp_core.values import Document, did_you_mean

Program = Callable[[Document, Outside], object]
"""Gives a plain JSON value, or a NoValue."""

_TAKE_AN_OPTIONAL = ("hasValue", "value", "type", "dyn")
_RESHAPE_TEXT = frozenset(
    (
        *("base64", "hex", "json", "format", "strings.quote", "split", "substring", "replace"),
        *("trim", "lowerAscii", "upperAscii", "reverse"),
    )
)


def program(tree: Node) -> Program:
    code = _used(tree)

    def run(names: Document, outside: Outside) -> object:
        try:
            return to_json(code(Frame(names, outside)))
        except OverflowError:
            return NoValue("a number is too large")
        except RecursionError:
            return NoValue("a value nests past the limit")

    return run


def _used(node: Node) -> Code:
    code = _compiled(node)
    if not _may_be_optional(node):
        return code

    def run(frame: Frame) -> object:
        value = code(frame)
        return (*value.values, None)[0] if type(value) is Maybe else value

    return run


def _may_be_optional(node: Node) -> bool:
    match node:
        case syntax.Member(holder, _, is_optional):
            return is_optional or _may_be_optional(holder)
        case syntax.Call(function):
            return function not in operators.BINARY and function != "!"
        case _:
            return isinstance(node, syntax.Variable | syntax.Choice | syntax.Macro)


def _compiled(node: Node) -> Code:
    match node:
        case syntax.Constant(value):
            return lambda _: value
        case syntax.Name(name):
            return _name(name)
        case syntax.Variable(slot):
            return lambda frame: frame.variables[slot]
        case syntax.Member():
            return _member(node)
        case syntax.Has(holder, key):
            return _has(_compiled(holder), key)
        case syntax.Call(function, arguments):
            return _call(function, arguments)
        case syntax.Logic(decider, operands):
            codes = [_used(operand) for operand in operands]
            return lambda frame: macros.decided(decider, (code(frame) for code in codes))
        case syntax.Choice(condition, then, otherwise):
            return _choice(_used(condition), _compiled(then), _compiled(otherwise))
        case syntax.Collection():
            return _collection(node)
        case syntax.Macro("cel.bind", subject, slot, bodies):
            return macros.binding(_compiled(subject), slot, _compiled(bodies[0]))
        case syntax.Macro("optMap" | "optFlatMap" as name, subject, slot, bodies):
            body = (_used if name == "optMap" else _compiled)(bodies[0])
            return macros.over_optional(name, _compiled(subject), slot, body)
        case syntax.Macro(name, subject, slot, bodies):
            return macros.over_items(name, _used(subject), slot, [_used(each) for each in bodies])


def _name(name: str) -> Code:
    def run(frame: Frame) -> object:
        if (value := frame.names.get(name, ABSENT)) is ABSENT:
            return NoValue(f'there is no name "{name}"{did_you_mean(name, frame.names)}')
        return value

    return run


def _member(node: syntax.Member) -> Code:
    """Once a chain is optional it stays so: `a.?b.c` is empty if either key is absent."""
    holder_code, key_code = _compiled(node.holder), _used(node.key)

    def run(frame: Frame) -> object:
        holder, is_optional = holder_code(frame), node.is_optional
        if type(holder) is NoValue:
            return holder
        if type(holder) is Maybe:
            holder, is_optional = (*holder.values, None)[0], True
        if is_optional and not isinstance(holder, Mapping) and not holder:
            return NOTHING
        if type(key := key_code(frame)) is NoValue:
            return key
        value = operators.member(holder, key)
        if value is ABSENT:
            return NOTHING if is_optional else _absent(node, holder, key)
        if type(value) is NoValue and not isinstance(holder, Mapping):
            reason = f"{_subject(node, holder)} is of the type {type_of(holder)}, with no {{value}}"
            return NoValue(reason, to_json(key))
        return Maybe((value,)) if is_optional and type(value) is not NoValue else value

    return run


def _absent(node: syntax.Member, holder: object, key: object) -> NoValue:
    is_spelt_out = isinstance(node.key, syntax.Constant) and syntax.path_of(node.holder)
    known = (
        (each for each in holder if isinstance(each, str)) if isinstance(holder, Mapping) else ()
    )
    hint = did_you_mean(key, known) if is_spelt_out and isinstance(key, str) else ""
    return NoValue(f"{_subject(node, holder)} has no {{value}}{hint}", to_json(key))


def _subject(node: syntax.Member, holder: object) -> str:
    unnamed = f"the {type_of(holder)}" if isinstance(holder, Mapping | list) else "the value"
    return ".".join(syntax.path_of(node.holder) or ()) or unnamed


def _has(holder_code: Code, key: str) -> Code:
    def run(frame: Frame) -> object:
        holder = holder_code(frame)
        if isinstance(holder, Maybe):
            if holder.values in ((), (None,)):
                return False
            holder = holder.values[0]
        if not isinstance(holder, Mapping):
            return holder if isinstance(holder, NoValue) else not_for("has", holder)
        return operators.BINARY["in"](key, holder)

    return run


def _choice(condition: Code, then: Code, otherwise: Code) -> Code:
    def run(frame: Frame) -> object:
        verdict = condition(frame)
        if not isinstance(verdict, bool):
            return macros.not_boolean(verdict)
        return then(frame) if verdict else otherwise(frame)

    return run


def _call(function: str, arguments: Sequence[Node]) -> Code:
    if len(arguments) == 2 and function in ("or", "orValue"):
        return _fallback(function, *map(_compiled, arguments))
    codes = [(_compiled if function in _TAKE_AN_OPTIONAL else _used)(each) for each in arguments]
    if len(codes) == 2 and function in operators.BINARY:
        return _binary(operators.BINARY[function], *codes)

    def run(frame: Frame) -> object:
        values = []
        for code in codes:
            if type(value := code(frame)) is NoValue:
                return value
            values.append(value)
        return _applied(function, values, frame.outside)

    return run


def _applied(function: str, values: list[object], outside: Outside) -> object:
    if function in operators.UNARY:
        return operators.UNARY[function](*values)
    if function in OUTSIDE_FUNCTIONS:
        plain = to_json(values)
        return outside.call(function, plain) if isinstance(plain, list) else plain
    match function, values:
        case "matches", [str() as text, str() as pattern]:
            from swamp_core.cel.patterns import matches  # Its engine is slow to load.

            return matches(text, pattern, outside.is_stopping)
        case _:
            result = _called(function, values)
            if function in _RESHAPE_TEXT:
                outside.note_reshaping(values, result)
            return result


def _called(function: str, values: list[object]) -> object:
    """Every iteration of a fan-out may parse or split the same large output."""
    match values:
        case [str() | bytes() as text, *others] if len(text) > limits.LARGE_TEXT_BYTES and all(
            type(each) is str for each in others
        ):
            return _called_on_large_text(function, *values)
        case _:
            return functions.call(function, values)


@lru_cache(maxsize=8)
def _called_on_large_text(function: str, *values: object) -> object:
    return functions.call(function, list(values))


def _binary(operation: Callable[..., object], left_code: Code, right_code: Code) -> Code:
    def run(frame: Frame) -> object:
        if type(left := left_code(frame)) is NoValue:
            return left
        return right if type(right := right_code(frame)) is NoValue else operation(left, right)

    return run


def _fallback(function: str, optional: Code, other: Code) -> Code:
    def run(frame: Frame) -> object:
        maybe = optional(frame)
        if not isinstance(maybe, Maybe):
            return maybe if isinstance(maybe, NoValue) else not_for(function, maybe)
        if not maybe.values:
            return other(frame)
        return maybe if function == "or" else maybe.values[0]

    return run


def _collection(node: syntax.Collection) -> Code:
    entries = [
        (each.key and _used(each.key), (_compiled if each.is_optional else _used)(each.value))
        for each in node.entries
    ]

    def run(frame: Frame) -> object:
        made: dict[object, object] = {}
        for key_code, value_code in entries:
            if type(key := key_code(frame) if key_code else len(made)) is NoValue:
                return key
            if type(value := value_code(frame)) is NoValue:
                return value
            if type_of(key) not in ("string", "int", "uint", "double", "bool"):
                return NoValue(f"a key cannot be {type_of(key)}")
            if key in made:
                return NoValue("the key {value} is repeated", to_json(key))
            for each in value.values if isinstance(value, Maybe) else (value,):
                made[key] = each
        return made if node.is_map else list(made.values())

    return run
