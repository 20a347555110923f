"""An operator does anything, in any order, by the real operations. The reference keeps count."""

from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from returns.pipeline import is_successful

import reference
from budget import examples
from simulation import expected_outcome, outcome
from site_in_memory import Site
from swamp_shell.operations.gates import Approve, Reject
from swamp_shell.operations.resume import Resume
from swamp_shell.operations.run import StartRun
from workflows import cases, labels

choices = st.integers(0, 59)


def chosen(options, choice):
    return list(options)[choice % len(options)]


class Operator(RuleBasedStateMachine):
    site = None

    @initialize(case=cases(gates=3, repeats=True))
    def open_a_repository(self, case):
        self.case, self.labels = case, labels(case.documents)
        self.site = Site(case.documents)
        self.site.failing = set(case.failing)
        self.models, self.expected_calls = {}, Counter()
        self.run()

    def teardown(self):
        if self.site:
            self.site.remove()

    def runs(self, *statuses):
        return [ref for ref, model in self.models.items() if model.status in statuses]

    def gates(self):
        suspended = self.runs("suspended")
        return [(ref, g) for ref in suspended for g in self.models[ref].having("waiting_approval")]

    def ask(self, request, is_accepted):
        before = None if is_accepted else self.site.traces()
        result = self.site.perform(request)
        assert is_successful(result) == is_accepted, result
        assert is_accepted or self.site.traces() == before

    @precondition(lambda self: len(self.runs("failed", "suspended")) < 2)
    @rule()
    def run(self):
        self.ask(StartRun("flow", {}, {}, self.case.fail_on), is_accepted=True)
        model = reference.Reference(self.case.documents, self.case.fail_on)
        self.models[self.site.saved[-1].ref] = model
        self.expected_calls.update(model.attempt(self.site.failing))

    @precondition(lambda self: self.labels)
    @rule(choice=choices)
    def fail(self, choice):
        self.site.failing.add(chosen(self.labels, choice))

    @precondition(lambda self: self.site.failing)
    @rule(choice=st.none() | choices)
    def mend(self, choice):
        failing = self.site.failing
        failing -= failing if choice is None else {chosen(sorted(failing), choice)}

    @precondition(lambda self: self.gates())
    @rule(choice=choices)
    def approve_all(self, choice):
        ref, _ = chosen(self.gates(), choice)
        for gate in self.models[ref].having("waiting_approval"):
            self.decide(ref, gate, approve=True)

    @precondition(lambda self: self.gates())
    @rule(choice=choices, approve=st.booleans())
    def approve_or_reject_one(self, choice, approve):
        self.decide(*chosen(self.gates(), choice), approve)

    def decide(self, ref, gate, approve):
        job, step = gate
        request = (Approve if approve else Reject)("flow", step, ref.run_id, None, job)
        self.ask(request, is_accepted=True)
        self.models[ref].decide(gate, approve)
        self.ask(request, is_accepted=False)

    @rule(keep=st.booleans(), choice=st.none() | choices)
    def resume(self, keep, choice):
        self.resume_among(self.runs("failed", "suspended"), choice, None, keep)

    @precondition(lambda self: self.runs("failed"))
    @rule(keep=st.booleans(), choice=st.none() | choices, step=choices)
    def resume_from(self, keep, choice, step):
        origin = chosen(reference.templates(self.case.flow), step)
        self.resume_among(self.runs("failed"), choice, origin, keep)

    def resume_among(self, candidates, choice, origin, keep):
        """With no choice, the run is not named, and so must be the only candidate."""
        named = None if choice is None else chosen(candidates or self.models, choice)
        refs = [named] if named else candidates
        is_accepted = len(refs) == 1 and self.models[refs[0]].accepts(origin)
        job, step = origin or (None, None)
        self.ask(Resume("flow", named and named.run_id, step, job, {}, keep), is_accepted)
        if is_accepted:
            self.models[refs[0]].reset(origin, keep)
            self.expected_calls.update(self.models[refs[0]].attempt(self.site.failing))

    @invariant()
    def calls_and_records_are_the_reference_models(self):
        assert Counter(self.site.calls) == self.expected_calls
        for ref, model in self.models.items():
            assert outcome(self.site.read(ref)) == expected_outcome(model)


TestAnyInterleavingCallsWhatTheReferenceModelCalls = Operator.TestCase
TestAnyInterleavingCallsWhatTheReferenceModelCalls.settings = examples(40, stateful_step_count=15)
