"""What a method prints: masked, then cut into lines for the run log and for listeners."""

from __future__ import annotations

import codecs
from collections import deque
from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias

from swamp_core import limits
from swamp_core.definition.workflow import StepKey
from swamp_core.run.log_lines import Level, LogLine
from swamp_core.secrecy.redactor import Held
from swamp_shell.events import Event, MethodOutput
from swamp_shell.methods.context import LogLevel, Stream
from swamp_shell.secret_keeper import SecretKeeper

_LONGEST_LINE = 64 * 1024
_LAST_LINES = 10
_LONGEST_LAST_LINE = 500
Source: TypeAlias = LogLevel | Literal["stderr", "trace"]
_LEVELS: dict[Source, Level] = {
    "debug": "DBG",
    "info": "INF",
    "warning": "WRN",
    "error": "ERR",
    "trace": "ERR",
    "stderr": "INF",  # Many programs report progress there, so it is no warning of ours.
}


class Audience(Protocol):
    def tell(self, event: Event) -> None: ...

    def log(self, lines: Sequence[LogLine], *, labels_each_line: bool = True) -> None: ...


class StepOutput:
    def __init__(
        self, key: StepKey, model: str, method: str, audience: Audience, secrets: SecretKeeper
    ) -> None:
        self.key = key
        self._model = model
        self._method = method
        self._audience = audience
        self._secrets = secrets
        self._held: dict[Source, Held] = {}
        self._unfinished: dict[Source, tuple[codecs.IncrementalDecoder, str]] = {}
        self._lines = self._characters = 0
        self._last_lines: deque[str] = deque(maxlen=_LAST_LINES)

    def write(self, stream: Stream, chunk: bytes) -> None:
        self._take("info" if stream == "stdout" else "stderr", chunk)

    def log(self, line: str, level: LogLevel) -> None:
        self._take(level, f"{line}\n".encode(errors="replace"))

    def warn(self, text: str) -> None:
        """In our own words, which are not masked."""
        self.pass_on("warning", text)

    def trace(self, frames: str) -> None:
        """For the run log alone."""
        self.pass_on("trace", self._secrets.redactor("output").text(frames))

    def close(self) -> tuple[str, ...]:
        """Returns the last lines."""
        for level in list(self._held):
            self._take(level, b"", is_last=True)
        return tuple(line.rstrip("\r")[:_LONGEST_LAST_LINE] for line in self._last_lines)

    def _take(self, level: Source, chunk: bytes, *, is_last: bool = False) -> None:
        redactor = self._secrets.redactor("output")
        chunk, self._held[level] = redactor.feed(
            self._held.get(level, Held()), chunk, is_last=is_last
        )
        decoder, rest = self._unfinished.get(level) or (_decoder(), "")
        lines, newline, rest = (rest + decoder.decode(chunk, is_last)).rpartition("\n")
        if newline:
            self.pass_on(level, lines)
        if len(rest) >= _LONGEST_LINE or (rest and is_last):
            self.pass_on(level, rest)
            rest = ""
        self._unfinished[level] = decoder, rest

    @property
    def _is_shown(self) -> bool:
        """After that, output goes to the run log alone, labelled by the block."""
        return self._lines < limits.SHOWN_LINES and self._characters < limits.SHOWN_CHARACTERS

    def pass_on(self, level: Source, text: str) -> None:
        """Whole lines that are masked already, such as a worker's."""
        logged = LogLine(_LEVELS[level], self.key, "stderr" if level == "stderr" else None, text)
        self._audience.log([logged], labels_each_line=self._is_shown)
        if level == "trace":
            return
        if level != "debug":
            self._last_lines.extend(text.rsplit("\n", _LAST_LINES)[-_LAST_LINES:])
        if not self._is_shown:
            return
        for line in text.split("\n"):
            self._show(level, line.removesuffix("\r"))
        self._characters += len(text)
        if not self._is_shown:
            self._show("warning", "(the rest of this step's output is in the run log only)")

    def _show(self, level: Source, line: str) -> None:
        self._lines += 1
        self._audience.tell(
            MethodOutput(
                job_id=self.key.job,
                step_id=self.key.step,
                model_name=self._model,
                method_name=self._method,
                stream="stdout" if level in ("debug", "info") else "stderr",
                line=line,
                is_debug=level == "debug",
            )
        )


def _decoder() -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder("utf-8")(errors="replace")
