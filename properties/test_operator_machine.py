"""An operator does anything, in any order, by the real operations. The reference keeps count."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from returns.pipeline import is_successful

from budget import examples
from reference import Reference
from simulation import expected_outcome, fields_of, outcome, tally
from site_in_memory import Site
from swamp_shell.operations.cancel import Cancel
from swamp_shell.operations.gates import Approve, Reject
from swamp_shell.operations.resume import Resume
from swamp_shell.operations.run import StartRun
from workflows import asks, cases, change_a_collection, labels

choices = st.integers(0, 59)


def chosen(options, choice):
    return list(options)[choice % len(options)]


class Operator(RuleBasedStateMachine):
    site = None

    @initialize(case=cases(gates=3, repeats=True, controls=True, inputs=True, inner_gates=1))
    def open_a_repository(self, case):
        self.case, self.labels = case, labels(case.documents)
        self.site = Site(case.documents)
        self.site.failing = set(case.failing)
        self.models, self.calls, self.expected_calls = {}, {}, {}
        self.run()

    def teardown(self):
        if self.site:
            self.site.remove()

    def runs(self, *statuses):
        return [ref for ref, model in self.models.items() if model.status in statuses]

    def gates(self):
        return [(ref, *gate) for ref, model in self.models.items() for gate in model.gates()]

    def is_excluded(self, ref=None):
        return self.case.flow.get("exclusive") and set(self.runs("suspended")) - {ref}

    def expect(self, ref, calls):
        """By run, since each has keys of its own."""
        self.expected_calls.setdefault(ref, []).extend(calls)
        self.calls.setdefault(ref, []).extend(self.site.calls)
        self.site.calls.clear()

    def ask(self, request, is_accepted):
        before = None if is_accepted else self.site.traces()
        result = self.site.perform(request)
        assert is_successful(result) == is_accepted, result
        assert is_accepted or self.site.traces() == before

    @precondition(lambda self: len(self.runs("failed", "suspended")) < 2)
    @rule()
    def run(self):
        self.ask(StartRun("flow", {}, {}, self.case.fail_on), not self.is_excluded())
        if not self.is_excluded():
            ref, model = self.site.saved[-1].root, Reference(self.case.documents, self.case.fail_on)
            self.models[ref] = model
            self.expect(ref, model.attempt(self.site.failing))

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
        ref, _, _ = chosen(self.gates(), choice)
        for caller, gate in self.models[ref].gates():
            self.decide(ref, caller, gate, approve=True)

    @precondition(lambda self: self.gates())
    @rule(choice=choices, approve=st.booleans())
    def approve_or_reject_one(self, choice, approve):
        self.decide(*chosen(self.gates(), choice), approve)

    def decide(self, ref, caller, gate, approve):
        (job, step), model = gate, self.models[ref]
        run = dict(self.site.read(ref).steps())[caller].child if caller else ref
        request = (Approve if approve else Reject)(run.workflow_name, step, run.run_id, None, job)
        if not approve or model.may_approve(caller):
            self.ask(request, is_accepted=True)
            self.expect(ref, model.decide(caller, gate, approve, self.site.failing))
        self.ask(request, is_accepted=False)

    @rule(data=st.data())
    def edit_a_collection(self, data):
        change_a_collection(data.draw, self.case.flow)
        self.site.define(self.case.documents)

    @rule(choice=choices)
    def cancel(self, choice):
        ref = chosen(self.models, choice)
        is_accepted = ref in self.runs("suspended", "failed")
        self.ask(Cancel("flow", ref.run_id), is_accepted)
        if is_accepted:
            self.expect(ref, self.models[ref].cancel(self.site.failing))

    @rule(choice=choices, is_named=st.booleans(), acknowledges=st.booleans(), data=st.data())
    def resume(self, choice, is_named, acknowledges, data):
        """A run that is not named must be the only candidate."""
        ref = chosen(self.runs("failed", "suspended", "cancelled") or self.models, choice)
        ask = data.draw(asks(self.models[ref]))._replace(acknowledges=acknowledges)
        is_for_failed = ask.origin or ask.only or (ask.mark and not acknowledges)
        candidates = self.runs("failed") if is_for_failed else self.runs("failed", "suspended")
        is_named = is_named or (len(candidates) == 1 and candidates != [ref])
        is_selected = is_named or candidates == [ref]
        is_accepted = is_selected and self.models[ref].accepts(ask) and not self.is_excluded(ref)
        self.ask(Resume("flow", ref.run_id if is_named else None, **fields_of(ask)), is_accepted)
        if is_accepted:
            self.models[ref].reset(ask)
            self.expect(ref, self.models[ref].attempt(self.site.failing))

    @invariant()
    def calls_and_records_are_the_reference_models(self):
        assert not self.site.calls
        for ref, model in self.models.items():
            assert tally(self.calls[ref]) == tally(self.expected_calls[ref])
            assert outcome(self.site.read(ref)) == expected_outcome(model)


TestAnyInterleavingCallsWhatTheReferenceModelCalls = Operator.TestCase
TestAnyInterleavingCallsWhatTheReferenceModelCalls.settings = examples(60, stateful_step_count=15)
