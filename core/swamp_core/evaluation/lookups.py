"""What an expression reaches beyond its run: the environment, data, vaults and methods.

`model.method` has effects, so it is never called from here. The evaluation ends instead, wanting
that call; once the method has run, the expression is evaluated again from its start. Up to the
call it sees the data as it was, though the method may have changed that since.
"""

from __future__ import annotations

from collections.abc import Sequence

from swamp_core import questions
from swamp_core.cel.values import ABSENT, LazyMap, NoValue
from swamp_core.data.resources import Resource
from swamp_core.evaluation.no_lookups import NoLookups
from swamp_core.values import Document, Value
from swamp_core.world import Answers, World

_CHANGED_BY_METHODS = (
    *(questions.DataVersion, questions.DataVersions, questions.DataNumbers, questions.LatestNumber),
    *(questions.ModelNamed, questions.ModelNames),
)


class WantedCall(Value):
    model: str
    method: str
    inputs: Document
    answers_before: Answers
    result: Resource | None = None
    """Once it has been made: the first resource that the method returned."""


class Lookups(NoLookups):
    """CEL's Outside. Given the calls that were `made`, which may be none, more are allowed."""

    def __init__(self, world: World, made: Sequence[WantedCall] | None = None) -> None:
        super().__init__(world)
        self._made = made
        self._data = world.as_it_was(made[0].answers_before) if made else world
        self.calls: list[WantedCall] = []
        """Those that it has come to. If the evaluation wants a call, that is the last."""

    def names(self) -> Document:
        """`env` and `model`."""
        environment = self.world.environment

        def variable(name: str) -> object:
            # Bytes that are not UTF-8 arrive as lone surrogates, which no record could hold.
            text = environment.get(name)
            return ABSENT if text is None else text.encode(errors="replace").decode()

        return {
            "env": LazyMap(lambda: sorted(environment), variable),
            "model": LazyMap(
                lambda: self._data.ask(questions.ModelNames()),
                lambda name: self.call("model", [name]),
            ),
        }

    def call(self, function: str, arguments: Sequence[object]) -> object:
        if function != "model.method":
            from swamp_core.evaluation.data_functions import look_up  # Only if data is read.

            return look_up(function, arguments, self._data)
        match arguments:
            case _ if self._made is None:
                return NoValue("model.method works only in a guard or an assert's expr")
            case [str(model), str(method)]:
                return self._result_of(model, method, {})
            case [str(model), str(method), dict(inputs)]:
                return self._result_of(model, method, inputs)
            case _:
                return NoValue("model.method takes a model, a method and a map of inputs")

    def _result_of(self, model: str, method: str, inputs: Document) -> object:
        made = (self._made or ())[len(self.calls) : len(self.calls) + 2]
        if self.is_waiting:
            return NoValue("its arguments are not known yet", ending="fatal")
        if not made or (made[0].model, made[0].method, made[0].inputs) != (model, method, inputs):
            answers = self._data.answers.items()
            before: Answers = {
                q: answer for q, answer in answers if isinstance(q, _CHANGED_BY_METHODS)
            }
            self.calls.append(WantedCall(model, method, inputs, before))
            return NoValue("its method has not run yet", ending="method wanted")
        self.calls.append(call := made[0])
        self._data = self.world.as_it_was(made[1].answers_before) if made[1:] else self.world
        from swamp_core.evaluation.outputs import attributes_of

        return call.result and attributes_of(call.result, self.world)
