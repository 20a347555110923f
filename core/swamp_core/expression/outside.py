"""What an expression reaches beyond its run: the environment, data, vaults and methods.

`model.method` has effects, so it is never called from here. The evaluation ends instead, wanting
that call; once the method has run, the expression is evaluated again from its start. A transcript
gives it the same answers up to the call, though the method may have changed the data since.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from swamp_core.cel.values import ABSENT, LazyMap, NoValue
from swamp_core.secrecy.derived import made_of_secrets
from swamp_core.values import Document, Value
from swamp_core.world import World

if TYPE_CHECKING:
    from swamp_core.data.functions import DataFunctions


class Answer(Value):
    function: str
    arguments: list[object]
    value: object


class Lookups:
    """CEL's Outside. With a `transcript`, which may be empty, `model.method` is allowed."""

    def __init__(self, world: World, transcript: Sequence[Answer] | None = None) -> None:
        self.world = world
        self.is_stopping = world.is_stopping
        self.heard: list[Answer] = []
        """The answers so far. After a call that is wanted, that call is the last."""
        self._transcript = transcript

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
                lambda: self.world.catalog.model_names(), lambda name: self.call("model", [name])
            ),
        }

    def call(self, function: str, arguments: Sequence[object]) -> object:
        if self._transcript is None:
            return self._look_up(function, arguments)
        answer = Answer(function, list(arguments), None)
        earlier = self._transcript[len(self.heard) :][:1]
        if earlier and (earlier[0].function, earlier[0].arguments) == (function, answer.arguments):
            answer = earlier[0]
        else:
            self._transcript = ()
            answer = Answer(function, answer.arguments, self._look_up(function, arguments))
        self.heard.append(answer)
        return answer.value

    def note_reshaping(self, arguments: Sequence[object], result: object) -> None:
        secrets = self.world.secrets
        secrets.learn("declared", made_of_secrets(secrets.redactor("data"), arguments, result))

    def _look_up(self, function: str, arguments: Sequence[object]) -> object:
        if function != "model.method":
            return self._data.call(function, arguments)
        match arguments:
            case _ if self._transcript is None:
                return NoValue("model.method works only in a guard or an assert's expr")
            case [str(), str()] | [str(), str(), dict()]:
                return NoValue("its method has not run yet", ending="method wanted")
            case _:
                return NoValue("model.method takes a model, a method and a map of inputs")

    @cached_property
    def _data(self) -> "DataFunctions":
        from swamp_core.data.functions import DataFunctions  # Only if data is read.

        return DataFunctions(self.world)
