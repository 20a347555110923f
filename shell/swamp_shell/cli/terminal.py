"""Writing to the terminal. Text from users and steps passes through here, and stays text."""

from __future__ import annotations

import os
import re
import sys
from typing import Literal, TextIO

import msgspec

from swamp_core.run.record import RunStatus, Status
from swamp_shell.text import INVISIBLE, printable

Colour = Literal["red", "green", "yellow", "cyan", "dim", "bold"]

LOOKS: dict[Status | RunStatus, tuple[str, Colour]] = {
    "pending": ("·", "dim"),
    "running": ("▸", "cyan"),
    "waiting_approval": ("?", "yellow"),
    "suspended": ("?", "yellow"),
    "succeeded": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("-", "dim"),
    "unknown": ("!", "yellow"),
    "cancelled": ("!", "yellow"),
    "interrupted": ("!", "yellow"),
}

AGAIN = "↻"

_CODES: dict[Colour, int] = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "dim": 2, "bold": 1}


class Channel:
    """A reader that goes away, as `| head` does, must not take the run with it."""

    def __init__(self, stream: TextIO | None, *, allows_colour: bool) -> None:
        self.stream = stream
        self.is_terminal = (
            stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
        )
        self.has_colour = self.is_terminal and allows_colour and not os.environ.get("NO_COLOR")
        self.fault: OSError | None = None

    def paint(self, text: str, colour: Colour) -> str:
        return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if self.has_colour else text

    def mark(self, status: Status | RunStatus, is_allowed: bool = False) -> str:
        symbol, colour = LOOKS[status]
        return self.paint(symbol, "yellow" if is_allowed else colour)

    def verbatim(self, text: str) -> str:
        """Exactly the text for a program that reads it, and a harmless form for a terminal."""
        return printable(text, keeps_lines=True) if self.stream and self.stream.isatty() else text

    def say(self, text: str) -> None:
        self.write(printable(text, keeps_lines=True))

    def json(self, document: object, *, indent: int = 2) -> None:
        text = msgspec.json.format(msgspec.json.encode(document), indent=indent).decode()
        self.write(re.sub(f"[{INVISIBLE}]", lambda found: f"\\u{ord(found[0]):04x}", text))

    def write(self, safe_text: str) -> None:
        if (stream := self.stream) is None:
            return
        try:
            stream.write(f"{safe_text}\n")
            stream.flush()
        except OSError as error:
            self.fault = None if isinstance(error, BrokenPipeError) else error
            # What is still buffered would fail again as Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            self.stream = None


class Terminal:
    def __init__(self, *, allows_colour: bool) -> None:
        self.out = Channel(sys.stdout, allows_colour=allows_colour)
        self.err = Channel(sys.stderr, allows_colour=allows_colour)
