"""Which tests reach which statements, and so which to try first against a mutant."""

import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path

from mutation.probes import function_of, insert_probes
from mutation.runner import Trial

_SECONDS_FOR_A_TEST = 600
_SECONDS_TO_START_A_TEST = 0.001
_SECONDS_FOR_A_TURN = 0.1


def survey_files(files, sandboxes, store):
    """`store` keeps what a file's tests reach for as long as that file is unchanged."""
    probed = {}

    def names_in(sandbox):
        if sandbox not in probed:
            probed[sandbox] = insert_probes(sandbox.checkout, sandbox.marks)
        return probed[sandbox]

    def on_import(sandbox, files):
        names = names_in(sandbox)
        with sandbox.runner(files) as runner:
            assert runner.collected, "The tests cannot be imported."
            return {function_of(names[number]) for number in runner.collected.marks}

    def survey(sandbox, file):
        text = (sandbox.checkout / file).read_bytes()
        kept = store / f"{Path(file).stem}-{hashlib.sha256(text).hexdigest()[:12]}.json"
        if kept.exists():
            return json.loads(kept.read_text())
        names, found = names_in(sandbox), {}
        with sandbox.runner([file]) as runner:
            tests, marks = runner.collected or ([], [])
            ends = runner.run(Trial(tests, stops_at_a_failure=False), lambda _: _SECONDS_FOR_A_TEST)
        for ended in ends:
            if ended.outcome == "passed":
                found[ended.test] = ended.seconds, [names[n] for n in {*marks, *ended.marks}]
            else:
                print(f"Left out, as it {ended.outcome} with no mutant: {file} {ended.test}")
        kept.write_text(json.dumps(found))
        return found

    store.mkdir(parents=True, exist_ok=True)
    (imported,) = sandboxes.map(on_import, [files])
    tests = {test: seen for found in sandboxes.map(survey, files) for test, seen in found.items()}
    return Survey(tests, imported)


class Survey:
    def __init__(self, tests, on_import):
        self.on_import = on_import
        """The functions that run when the core or the tests are imported."""
        self.seconds = {test: seconds for test, (seconds, _) in tests.items()}
        self._reaching = defaultdict(list)
        for test, (_, statements) in tests.items():
            for statement in statements:
                self._reaching[statement].append(test)
        # A test that reaches what few others do in a file is probably about that file.
        self._interest = defaultdict(Counter)
        for statement, reaching in self._reaching.items():
            for test in reaching:
                self._interest[_file_of(statement)][test] += 1 / len(reaching)
        self._kills = defaultdict(Counter)

    def note_kill(self, function, test):
        """It is likely to kill the next mutant of that function too, or of any."""
        for place in (function, _file_of(function), None):
            self._kills[place][test] += 1

    def tests_for(self, function, statement):
        """The most promising first. Tests of one file are alike, so files take turns."""
        file = _file_of(statement)

        def promise(test):
            kills = (1 + self._kills[function][test]) * (1 + self._kills[file][test])
            kills *= (1 + self._kills[None][test]) ** 0.5
            cost = self.seconds[test] + _SECONDS_TO_START_A_TEST
            return kills * self._interest[file][test] / cost

        taken, worth = Counter(), {}
        for rank, test in sorted(
            ((promise(t), t) for t in self._reaching[statement]), reverse=True
        ):
            worth[test] = rank / (1 + taken[_file_of(test)] / _SECONDS_FOR_A_TURN)
            taken[_file_of(test)] += self.seconds[test]
        return sorted(worth, key=worth.get, reverse=True)


def _file_of(name):
    return name.partition(":")[0]
