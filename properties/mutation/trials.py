"""Trying mutants against the tests that reach them."""

from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import NamedTuple

from mutation.generation import Mutant
from mutation.probes import statement_at
from mutation.sandbox import IMPORTING, Sandbox


class Sandboxes:
    def __init__(self, checkout, folder, count):
        self._count, self._free = count, SimpleQueue()
        for number in range(count):
            self._free.put(Sandbox(checkout, folder / str(number)))

    def map(self, work, items):
        def in_a_sandbox(item):
            sandbox = self._free.get()
            try:
                return work(sandbox, item)
            finally:
                self._free.put(sandbox)

        with ThreadPoolExecutor(self._count) as threads:
            yield from threads.map(in_a_sandbox, items)


class Verdict(NamedTuple):
    mutant: Mutant
    outcome: str
    """`failed` or `hung`; else `unreached`, `survived`, or `outlasted` the time that it had."""
    killer: str | None = None

    @property
    def is_killed(self):
        return self.killer is not None


class Trials:
    def __init__(self, survey, patience):
        self._survey, self._patience, self._sound = survey, patience, set()

    def verdict(self, sandbox, mutant):
        statement = statement_at(mutant.file, mutant.original, mutant.line)
        reaching = self._survey.tests_for(mutant.where, statement)
        if not reaching:
            return Verdict(mutant, "unreached")
        tests = list(self._within_patience(reaching))
        with sandbox.mutated(mutant):
            kill = self._first_failure(sandbox, tests)
        if kill is None:
            return Verdict(mutant, "survived" if tests == reaching else "outlasted")
        # A test must owe its failure to the mutant, and not to the sandbox or to its neighbours.
        control = tests[0] if kill.test == IMPORTING else kill.test
        is_in_doubt = kill.test == IMPORTING or control not in self._sound
        if is_in_doubt and self._first_failure(sandbox, [control]):
            print(f"Not counted, as it also fails with no mutant: {control}")
            return Verdict(mutant, "outlasted")
        self._sound.add(control)
        self._survey.note_kill(mutant.where, control)
        return Verdict(mutant, kill.outcome, kill.test)

    def _within_patience(self, tests):
        left = self._patience
        for test in tests:
            if self._survey.seconds[test] <= left:
                left -= self._survey.seconds[test]
                yield test

    def _first_failure(self, sandbox, tests):
        # Batches double, since most mutants die before many files need to be imported.
        batches = [tests[2**n - 1 : 2 ** (n + 1) - 1] for n in range(len(tests).bit_length())]
        ends = sandbox.run(batches, lambda test: 20 + 10 * self._survey.seconds[test], "-x")
        return next((end for end in ends if end.outcome in ("failed", "hung")), None)
