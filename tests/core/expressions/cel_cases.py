"""Tables of CEL sources, each with exactly what it gives."""

from swamp_core.cel.evaluator import program
from swamp_core.cel.parser import parse
from swamp_core.cel.values import NoValue

FAILS = NoValue("division by zero")
"""What `1 / 0` gives."""
FATAL = NoValue("the data is damaged", ending="fatal")
STOPPED = NoValue("it was stopped", ending="stopped")


class Surroundings:
    """Answers each call with its own name and arguments, and keeps what it is told."""

    def __init__(self, is_waiting=False, stops=False):
        self.is_waiting, self.stops = is_waiting, stops
        self.calls, self.reshapings = [], []

    def call(self, function, arguments):
        self.calls.append(arguments)
        return NoValue("it is not known yet") if self.is_waiting else [function, *arguments]

    def note_reshaping(self, arguments, result):
        self.reshapings.append((arguments, result))

    def is_stopping(self):
        return self.stops


def value_of(source, outside=None, **names):
    return program(parse(source).unwrap())(names, outside or Surroundings())


def assert_each(function, table):
    """By `repr`, which tells 1 from 1.0 and from true, and one order of keys from another."""
    wrong = [
        f"{given!r} gives {found!r}, not {wanted!r}"
        for given, wanted in table.items()
        if repr(found := function(given)) != repr(wanted)
    ]
    assert not wrong, "\n".join(wrong)


def assert_values(table, **names):
    assert_each(lambda source: value_of(source, **names), table)
