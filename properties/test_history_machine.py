"""Over any mix of run, fail, resume, decide, cancel, crash and recover, nothing is ever erased."""

from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from returns.pipeline import is_successful

import reference
from budget import examples
from site_in_memory import Site
from swamp_core.run.attempts import timeline_of
from swamp_core.run.changes import Adopted
from swamp_core.run.history import fold
from swamp_core.run.observation import without_its_owner
from swamp_shell.operations.cancel import Cancel
from swamp_shell.operations.gates import Approve, Reject
from swamp_shell.operations.recover import Recover
from swamp_shell.operations.resume import Resume
from swamp_shell.operations.run import StartRun
from workflows import cases, labels

choices = st.integers(0, 59)
crashes = st.none() | st.integers(0, 14)
"""How many writes the owner lives to make."""


def chosen(options, choice):
    return list(options)[choice % len(options)]


class Operator(RuleBasedStateMachine):
    site, on_disk = None, False

    @initialize(case=cases(gates=3, controls=True, inner_gates=1), crash=crashes)
    def open_a_repository(self, case, crash):
        self.case, self.labels = case, labels(case.documents)
        self.site = Site(case.documents, self.on_disk)
        self.site.failing = set(case.failing)
        self.histories, self.decided = {}, {}
        self.run(crash)

    def teardown(self):
        if self.site:
            self.site.remove()

    def runs(self, *statuses):
        """Children too, in an order that does not depend on their random ids."""
        refs = dict.fromkeys(run.ref for run in self.site.saved)
        runs = sorted(map(self.site.read, refs), key=lambda run: run.workflow_name)
        return [run for run in runs if run.status in statuses or not statuses]

    def ask(self, request, crash, action=None, run=None):
        self.site.writes_left = crash
        if is_successful(self.site.perform(request)) and action:
            self.decided.setdefault(run.id, Counter())[action] += 1

    def on_one(self, choice, *statuses):
        return [chosen(runs, choice)] if (runs := self.runs(*statuses)) else []

    @rule(crash=crashes)
    def run(self, crash):
        if len(self.runs("failed", "suspended", "interrupted")) < 2:
            self.ask(StartRun("flow", {}, {}, self.case.fail_on), crash)

    @precondition(lambda self: self.labels)
    @rule(choice=choices)
    def fail_or_mend(self, choice):
        self.site.failing ^= {chosen(self.labels, choice)}

    @rule(choice=choices, keep=st.booleans(), origin=st.none() | choices, crash=crashes)
    def resume(self, choice, keep, origin, crash):
        for run in self.on_one(choice, "failed", "suspended"):
            templates = reference.templates(self.case.documents[run.workflow_name])
            is_bare = origin is None or run.status == "suspended"
            job, step = (None, None) if is_bare else chosen(templates, origin)
            self.ask(Resume(run.workflow_name, run.id, step, job, {}, keep), crash)

    @rule(choice=choices, marks=st.booleans(), crash=crashes)
    def resume_whatever_its_status(self, choice, marks, crash):
        for run in self.on_one(choice, "interrupted", "cancelled", "failed"):
            names = [key.step for key, _ in run.steps_in("failed", "unknown")][: int(marks)]
            marking = {"mark_done": tuple(names), "reason": "by hand"} if names else {}
            request = Resume(run.workflow_name, run.id, acknowledge_unknown=True, **marking)
            self.ask(request, crash, "mark-done" if names else None, run)

    @rule(choice=choices, approve=st.booleans(), crash=crashes)
    def decide(self, choice, approve, crash):
        for run in self.on_one(choice, "suspended"):
            request, action = (Approve, "approve") if approve else (Reject, "reject")
            for key, _ in run.steps_in("waiting_approval"):
                self.ask(
                    request(run.workflow_name, key.step, run.id, "why", key.job), crash, action, run
                )

    @rule(choice=choices, crash=crashes)
    def cancel(self, choice, crash):
        for run in self.on_one(choice, "suspended", "interrupted", "failed"):
            self.ask(Cancel(run.workflow_name, run.id), crash, "cancel", run)

    @rule(choice=choices, crash=crashes)
    def recover(self, choice, crash):
        for run in self.on_one(choice, "interrupted", "cancelled"):
            self.ask(Recover(run.workflow_name, run.id, False, True), crash, "recover", run)

    @invariant()
    def a_run_is_the_fold_of_a_history_that_only_grows(self):
        for run in self.runs():
            history = self.site.runs.history(run.ref).unwrap()
            changes, earlier = history.changes, self.histories.get(run.id, [])
            assert history.is_whole and changes[: len(earlier)] == earlier
            self.histories[run.id] = changes
            assert [type(change) for change in changes].count(Adopted) == 1
            folded = fold(changes)
            assert (without_its_owner(folded) if run.status == "interrupted" else folded) == run

    @invariant()
    def the_timeline_has_every_attempt_call_and_decision(self):
        tried, unknown = Counter(), Counter()
        for run in self.runs():
            timeline = timeline_of(self.site.runs.history(run.ref).unwrap().changes, run)
            opened = [
                each for each in self.site.saved if (each.id, each.status) == (run.id, "running")
            ]
            assert len(timeline.attempts) == len({each.attempts for each in opened}) == run.attempts
            assert "running" not in [attempt.status for attempt in timeline.attempts]
            assert Counter(made.action for made in timeline.decisions) >= self.decided.get(
                run.id, Counter()
            )
            numbers = {}
            for each in (
                each for attempt in timeline.attempts for each in attempt.steps if each.number
            ):
                numbers.setdefault((each.job, each.step), set()).add(each.number)
                if run.workflow_name == "flow":
                    (unknown if each.status == "unknown" else tried)[each.step] += 1
            assert all(found == set(range(1, len(found) + 1)) for found in numbers.values())
        for label, calls in Counter(call.label for call in self.site.calls).items():
            if label in tried or label in unknown:
                assert tried[label] <= calls <= tried[label] + unknown[label]


class OperatorOnDisk(Operator):
    on_disk = True


TestInMemory = Operator.TestCase
TestInMemory.settings = examples(50, stateful_step_count=20)
TestOnDisk = OperatorOnDisk.TestCase
TestOnDisk.settings = examples(15, stateful_step_count=15)
