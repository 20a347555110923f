"""The core's Evaluator. The CEL engine is loaded only when an expression needs it."""

from collections.abc import Mapping

from returns.result import Result

from swamp_core.expression.analysis import Expression
from swamp_core.expression.lazy import LazyMap
from swamp_core.values import Document
from swamp_shell.expressions.stored_data import StoredData


class CelEvaluator:
    def __init__(self, environment: Mapping[str, str], data: StoredData) -> None:
        self._functions = data.functions()
        # Bytes that are not UTF-8 arrive as lone surrogates, which no record could hold.
        env = LazyMap(
            environment.keys, lambda name: environment[name].encode(errors="replace").decode()
        )
        self.ambient: Document = {"env": env, "model": data.models()}

    def syntax_error(self, expression: Expression) -> str | None:
        from swamp_shell.expressions import cel

        return cel.syntax_error(expression.source)

    def evaluate(self, expression: Expression, names: Document) -> Result[object, str]:
        from swamp_shell.expressions import cel

        called = {name: self._functions[name] for name in expression.calls & self._functions.keys()}
        return cel.evaluate(expression.source, names, called)
