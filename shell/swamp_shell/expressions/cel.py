"""The one adapter to the CEL engine."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cache, lru_cache

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_optional, ext_strings
from returns.result import Failure, Result, Success

from swamp_core.instants import instant
from swamp_core.values import LARGEST_EXACT_DOUBLE, Document, as_text, with_whole_numbers
from swamp_shell.expressions.dialect import NUMBER_AS_TEXT, to_engine, with_hyphens_quoted

HostFunction = Callable[..., object]

_TWO_NAMES = [cel.Type.STRING, cel.Type.STRING]
_HOST_PARAMETERS = {
    "data.latest": [_TWO_NAMES],
    "data.version": [[*_TWO_NAMES, cel.Type.INT], [*_TWO_NAMES, cel.Type.DOUBLE]],
    "data.listVersions": [_TWO_NAMES],
    "data.findBySpec": [_TWO_NAMES],
    "data.findByTag": [_TWO_NAMES],
    "file.contents": [_TWO_NAMES],
}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "_+_": operator.add,
    "_-_": operator.sub,
    "_*_": operator.mul,
    "_/_": operator.truediv,
}
# The engine cuts a string at NUL in silence, so a noncharacter stands in for it there.
_NUL_STAND_IN = "\ufdd0"


def syntax_error(source: str) -> str | None:
    try:
        _compile(source)
    except RuntimeError as error:
        return _reason(error)
    return None


def evaluate(source: str, names: Document, host: Mapping[str, HostFunction]) -> Result[object, str]:
    functions = [bound for name, function in host.items() for bound in _bind(name, function)]
    try:
        data = {name: _to_engine(value) for name, value in names.items()}
        value = _compile(source).eval(data=data, functions=functions)
        return Success(_from_engine(_plain(value)))
    except (RuntimeError, ValueError, OverflowError) as error:
        return Failure(_reason(error))


def _plain(value: cel.Value) -> object:
    """Level by level: `plain_value` crashes the process on an optional inside a map."""
    if value.type() == cel.Type.ERROR:
        raise ValueError(value.plain_value())
    content = value.value()
    if isinstance(content, dict):
        return {key: _plain(item) for key, item in content.items()}
    return [_plain(item) for item in content] if isinstance(content, list) else content


@lru_cache(maxsize=1024)
def _compile(source: str) -> cel.Expression:
    environment = _environment()
    environment.compile(with_hyphens_quoted(source), disable_check=True)  # For its own errors.
    return environment.compile(to_engine(source), disable_check=True)


@cache
def _environment() -> cel.Env:
    host = [_declare(name, cel.Type.DYN, choices) for name, choices in _HOST_PARAMETERS.items()]
    extensions = [ext_strings.ExtStrings(), ext_optional.ExtOptional(), ext_bindings.ExtBindings()]
    return cel.NewEnv(
        extensions=[*extensions, cel.CelExtension("numbers", list(_number_functions()))],
        functions=host,
    )


def _number_functions() -> Iterator[cel.FunctionDecl]:
    """Numbers from outside are doubles, and must work wherever an int does."""
    integer, double, text = cel.Type.INT, cel.Type.DOUBLE, cel.Type.STRING
    mixed = [[integer, double], [double, integer]]
    for name, operation in _ARITHMETIC.items():
        yield _declare(name, double, mixed, impl=operation)
    yield _declare("_%_", double, [*mixed, [double, double]], impl=_remainder)
    yield _declare(NUMBER_AS_TEXT, text, [[double]], impl=as_text)


def _declare(
    name: str, result: cel.Type, choices: list[list[cel.Type]], **options: object
) -> cel.FunctionDecl:
    overloads = [
        cel.Overload(f"{name}{index}", result, parameters, **options)
        for index, parameters in enumerate(choices)
    ]
    return cel.FunctionDecl(name, overloads)


def _remainder(dividend: float, divisor: float) -> float:
    if not divisor:
        raise ValueError("modulus by zero")
    return math.fmod(dividend, divisor)


def _bind(name: str, function: HostFunction) -> list[cel.Function]:
    def call(*arguments: object) -> object:
        return _to_engine(function(*map(_from_engine, arguments)))

    return [cel.Function(name, parameters, False, call) for parameters in _HOST_PARAMETERS[name]]


def _to_engine(value: object) -> object:
    match value:
        case bool():
            return value
        case int() if not LARGEST_EXACT_DOUBLE < abs(value) < 2**63:
            return float(value)
        case str():
            return value.replace("\0", _NUL_STAND_IN)
        case Mapping():
            return {_to_engine(key): _to_engine(item) for key, item in value.items()}
        case list() | tuple():
            return [_to_engine(item) for item in value]
        case _:
            return value


def _from_engine(value: object) -> object:
    """JSON-like again. Maps are sorted, since the engine's order is random."""
    match value:
        case float() if not math.isfinite(value):
            raise ValueError("the result is not a finite number")
        case None | bool() | int() | float():
            return with_whole_numbers(value)
        case str():
            return value.replace(_NUL_STAND_IN, "\0")
        case bytes() | bytearray():
            return value.decode(errors="replace")
        case datetime():
            return instant(value)
        case timedelta():
            return f"{as_text(value.total_seconds())}s"
        case dict():
            entries = {as_text(_from_engine(k)): _from_engine(v) for k, v in value.items()}
            return dict(sorted(entries.items()))
        case list():
            return [_from_engine(item) for item in value]
        case _:
            return str(value).lower()


def _reason(error: object) -> str:
    first_line = str(error).partition("\n")[0]
    if first_line.startswith("Unimplemented type"):
        return "the result holds an optional; give it a value with orValue"
    return re.sub(r"^[A-Z_]+: (ERROR: <input>:\S+ )?| \[[A-Z_]+\]$", "", first_line)
