"""Trying mutants against the tests that reach them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import NamedTuple

from mutation.generation import Mutant
from mutation.probes import statement_at
from mutation.runner import IMPORTING, Swap, Trial
from mutation.sandbox import Sandbox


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
    """Most mutants are swapped into a fork of a runner that has already imported every test.

    One that importing would run, such as a default or a closure, is imported afresh.
    """

    def __init__(self, survey, files, patience, runners: ExitStack):
        self._survey, self._files, self._patience = survey, files, patience
        self._runners, self._runner_of, self._sound = runners, {}, set()

    def verdict(self, sandbox, mutant):
        statement = statement_at(mutant.file, mutant.original, mutant.line)
        reaching = self._survey.tests_for(mutant.where, statement)
        if not reaching:
            return Verdict(mutant, "unreached")
        tests = list(self._within_patience(reaching))
        if sandbox not in self._runner_of:
            self._runner_of[sandbox] = self._runners.enter_context(sandbox.runner(self._files))
        runner = self._runner_of[sandbox]
        with sandbox.mutated(mutant):
            if mutant.is_in_a_signature or mutant.where in self._survey.on_import:
                kill = self._imported_afresh(sandbox, tests)
            else:
                swap = Swap(mutant.file, mutant.function, mutant.line)
                kill = self._first_failure(runner, Trial(tests, swap))
        if kill is None:
            return Verdict(mutant, "survived" if tests == reaching else "outlasted")
        # A test must owe its failure to the mutant, and not to the sandbox or to its neighbours.
        control = tests[0] if kill.test == IMPORTING else kill.test
        if control not in self._sound and self._first_failure(runner, Trial([control])):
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

    def _imported_afresh(self, sandbox, tests):
        # Most mutants die before many files need to be imported.
        for batch in filter(None, (tests[:3], tests[3:])):
            with sandbox.runner(sorted({test.partition("::")[0] for test in batch})) as runner:
                if kill := self._first_failure(runner, Trial(batch)):
                    return kill
        return None

    def _first_failure(self, runner, trial):
        ends = runner.run(trial, lambda test: 5 + 10 * self._survey.seconds[test])
        return next((end for end in ends if end.outcome in ("failed", "hung")), None)
