"""A run that can be resumed."""

from reference.documents import inputs_read
from reference.executing import FAILURES, UNFINISHED, Executing, stored
from reference.planning import BARE, IN_PLACE, Plan
from reference.refusing import refusals


class Reference(Executing):
    def plan(self, ask=BARE):
        return Plan(self, ask)

    def refusal(self, ask=BARE):
        return next(refusals(self.plan(ask)), None)

    def accepts(self, ask=BARE):
        return self.refusal(ask) is None

    def retry_in_place(self):
        self.reset(IN_PLACE)

    def reset(self, ask=BARE):
        for step in self.having("unknown"):
            self.set_status(step, "pending")
            del self.began[step]
        plan = self.plan(ask)
        self.inputs = plan.inputs
        self.withheld |= ask.inputs.keys()
        if self.rejected_below():  # All that the attempt will do is to record that.
            return
        if ask.mark:
            self.set_status(ask.mark, "marked")
            self.began[ask.mark] = next(self.clock)
            if self.jobs[ask.mark[0]] != "running":
                self.jobs[ask.mark[0]] = "pending"
        for key in self.steps:
            self._reset_template(key, plan)
        for job, _ in self.having(*UNFINISHED):
            if self.jobs[job] == "failed":
                self.jobs[job] = "pending"
        self.status = "pending"

    def _reset_template(self, key, plan):
        its, template = self.steps[key], self.templates[key]
        is_anew = plan.is_selected or key in plan.whole
        new_inputs = inputs_read(template) & plan.ask.inputs.keys()
        for name, status in list(its.items()):
            if not plan.is_reset(step := (key[0], name)):
                if status == "waiting_approval" and new_inputs:
                    its[name] = "pending"
                    del self.began[step]
                continue
            if goes_on := plan.retries_child(step):
                self.children[step].fate = "retried"
            else:
                self._renew_keys(step, status, key in plan.undone, is_anew)
            self.began.pop(step, None)
            self.blocked.discard(step)
            is_owed = status in FAILURES and not is_anew and "hosts" not in new_inputs
            if key in plan.reset_set and not (goes_on or is_owed):
                del its[name]
            else:
                its[name] = "pending"
            self.jobs[key[0]] = "pending"
        if key in plan.reset_set:
            self.steps[key] = {key[1]: "pending"} | its
            self.jobs[key[0]] = "pending"

    def _renew_keys(self, step, status, is_undone, is_anew):
        if child := self.children.pop(step, None):
            for inner, its_status in child.statuses().items():
                child._renew_keys(inner, its_status, is_undone, is_anew)
        elif step in self.labels and (is_undone or (is_anew and stored(status) == "succeeded")):
            self.key_changes[self.labels[step]] += 1
