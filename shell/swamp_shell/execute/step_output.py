"""What a method prints, cut into lines for the run log and for listeners."""

import codecs
from collections import deque

from swamp_core import limits
from swamp_core.definition.workflow import StepKey
from swamp_core.execution.signals import MethodCall
from swamp_shell.events import MethodOutput
from swamp_shell.execute.narrator import Narrator
from swamp_shell.methods.model_type import Stream
from swamp_shell.store.run_log import Level

_LONGEST_LINE = 64 * 1024
_LAST_LINES = 10
_LONGEST_LAST_LINE = 500


class StepOutput:
    def __init__(self, key: StepKey, call: MethodCall, narrator: Narrator) -> None:
        self._key = key
        self._call = call
        self._narrator = narrator
        self._unfinished: dict[Stream, tuple[codecs.IncrementalDecoder, str]] = {}
        self._lines = self._characters = 0
        self._last_lines: deque[str] = deque(maxlen=_LAST_LINES)

    def write(self, stream: Stream, chunk: bytes) -> None:
        decoder, rest = self._unfinished.get(stream) or (_decoder(), "")
        lines, newline, rest = (rest + decoder.decode(chunk)).rpartition("\n")
        if newline:
            self._pass_on(stream, lines)
        if len(rest) >= _LONGEST_LINE:
            self._pass_on(stream, rest)
            rest = ""
        self._unfinished[stream] = decoder, rest

    def close(self) -> tuple[str, ...]:
        """Returns the last lines."""
        for stream, (decoder, rest) in self._unfinished.items():
            if rest := rest + decoder.decode(b"", final=True):
                self._pass_on(stream, rest)
        self._unfinished.clear()
        return tuple(line.rstrip("\r")[:_LONGEST_LAST_LINE] for line in self._last_lines)

    @property
    def _is_shown(self) -> bool:
        """After that, output goes to the run log alone, labelled by the block."""
        return self._lines < limits.SHOWN_LINES and self._characters < limits.SHOWN_CHARACTERS

    def _pass_on(self, stream: Stream, text: str) -> None:
        level: Level = "INF" if stream == "stdout" else "WRN"
        self._narrator.log(level, self._key, text, labels_each_line=self._is_shown)
        self._last_lines.extend(text.rsplit("\n", _LAST_LINES)[-_LAST_LINES:])
        if not self._is_shown:
            return
        for line in text.split("\n"):
            self._show(stream, line.removesuffix("\r"))
        self._characters += len(text)
        if not self._is_shown:
            self._show("stderr", "(the rest of this step's output is in the run log only)")

    def _show(self, stream: Stream, line: str) -> None:
        self._lines += 1
        self._narrator.tell(
            MethodOutput(
                job_id=self._key.job,
                step_id=self._key.step,
                model_name=self._call.model.name,
                method_name=self._call.method,
                stream=stream,
                line=line,
            )
        )


def _decoder() -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder("utf-8")(errors="replace")
