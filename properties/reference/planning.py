"""What a resume would reset, keep and say, if it were accepted."""

import math
from typing import NamedTuple

from reference.documents import dependents, holds, iterations, needs
from reference.executing import FAILURES, UNFINISHED, child_inputs, stored


class Ask(NamedTuple):
    """A resume's options. `origin` is a (job, template); `only` and `mark` are a (job, name)."""

    origin: tuple | None = None
    keep: bool = False
    only: tuple | None = None
    mark: tuple | None = None
    acknowledges: bool = False
    inputs: dict = {}


BARE, IN_PLACE = Ask(), Ask(keep=True)


class Plan:
    """`reasons` is {(job, stored name): why it is reset, or None if it is kept}."""

    def __init__(self, run, ask):
        self.run, self.ask, self.inputs = run, ask, run.inputs | ask.inputs
        self.is_selected = bool(ask.origin or ask.only)
        self.statuses = run.statuses() | dict.fromkeys(run.having("unknown"), "pending")
        self.statuses |= {ask.mark: "marked"} if ask.mark else {}
        self.named = {run.template_of(step) for step in (ask.only, ask.mark) if step}
        self.entries = self._entries()
        self.undone = self._undone_by(run.document["jobs"])
        self.whole = self._whole()
        self.reset_set = self.entries | self.whole
        self.reasons = {
            (key[0], name): self._reason(key, name) for key in run.steps for name in run.steps[key]
        }
        self.to_run = self.reset_set | {run.template_of(s) for s, r in self.reasons.items() if r}

    def _entries(self):
        run, ask = self.run, self.ask
        if run.status != "failed" or ask.only:
            return set()
        if not ask.origin:
            return {run.template_of(step) for step in run.having(*FAILURES) if step != ask.mark}
        callers = {run.template_of(step) for step in run.having("rejected") if step in run.children}
        return callers if ask.origin in callers else {ask.origin}

    def _undone_by(self, jobs):
        run = self.run

        def starts(key):
            own = ((key[0], name) for name in run.steps[key])
            return [math.inf if s == self.ask.mark else run.began[s] for s in own if s in run.began]

        return {
            target
            for job in (jobs if run.status in ("failed", "cancelled") or self.ask.mark else ())
            for step in job["steps"]
            for target in run.templates
            if target[1] in step.get("undoes", ())
            and any(a < b for a in starts(target) for b in starts((job["name"], step["name"])))
        }

    def _unblocked(self):
        """Skipped by a condition, though all of their conditions hold."""
        run = self.run

        def verdict(key):
            own = {stored(self.statuses[key[0], name]) for name in run.steps[key]}
            is_mended = key in self.named and "failed" not in own and self.ask.mark
            return "succeeded" if is_mended else run.verdict(*key)

        return {
            (job["name"], step["name"])
            for job in (run.document["jobs"] if run.status == "failed" else ())
            if all(holds(c, run.jobs[other]) for other, c in needs(job).items())
            for step in job["steps"]
            if any((job["name"], n) in run.blocked for n in run.steps[job["name"], step["name"]])
            and all(holds(c, verdict((job["name"], other))) for other, c in needs(step).items())
        }

    def _whole(self):
        """The templates of which nothing is kept."""
        run, unblocked = self.run, self._unblocked()
        rolled_back = self._undone_by([j for j in run.document["jobs"] if j not in run.last])
        begun = (job["name"] for job in run.last if run.jobs[job["name"]] != "pending")
        return (
            dependents(run.document, self.entries | self.named | rolled_back | unblocked)
            | unblocked
            | self.undone
            | {key for name in begun for key in run.templates if key[0] == name}
        )

    def keeps(self, key, name):
        """Whether that iteration's success, or that step's child, outlives a reset."""
        step, status = self.run.templates[key], self.statuses[key[0], name]
        is_usual = step.get("keepSucceeded") or status == "marked"
        if key in self.whole or not (self.ask.keep or (is_usual and not self.is_selected)):
            return False
        if (items := iterations(step, self.inputs)) is None:
            return True
        if name not in items or stored(status) == "succeeded":
            return name in items
        return self.run.children[key[0], name].inputs == child_inputs(
            step, items[name], self.inputs
        )

    def retries_child(self, step):
        has_failed_child = stored(self.statuses[step]) == "failed" and step in self.run.children
        is_reset = self.reasons[step] is not None
        return has_failed_child and is_reset and self.keeps(self.run.template_of(step), step[1])

    def _reason(self, key, name):
        status, is_reset = self.statuses[key[0], name], key in self.reset_set
        if is_reset and name != key[1] and stored(status) == "succeeded" and self.keeps(key, name):
            return None
        reasons = {
            "selected": (self.ask.origin and key in self.entries)
            or (key[0], name) == self.ask.only,
            "failed": is_reset and status in FAILURES,
            "undone": key in self.undone,
            "same-template": key in self.entries
            or (key in self.named and not is_reset and status == "never"),
            "dependent": is_reset,
            "pending": status in UNFINISHED,
        }
        return next((reason for reason, fits in reasons.items() if fits), None)

    def is_reset(self, step):
        return self.reasons[step] not in (None, "pending")

    def children_going_on(self):
        """{step: the plan of its child}"""
        plans = {}
        for step in self.statuses:
            child = self.run.children.get(step)
            is_left = child is not None and not self.is_reset(step)
            if self.retries_child(step) or (is_left and child.fate == "retried"):
                plans[step] = Plan(child, IN_PLACE)
            elif is_left and step in self.run.awaited_children() and child.status == "suspended":
                plans[step] = Plan(child, BARE)
        return plans

    def replaced_children(self):
        """{step: the names of the succeeded steps of its child}"""
        return {
            step: tuple(name for _, name in child.having("succeeded"))
            for step, child in self.run.children.items()
            if (self.is_reset(step) and not self.retries_child(step)) or child.fate == "abandoned"
        }

    def repeats(self):
        own = sum(stored(self.statuses[s]) == "succeeded" for s in self.reasons if self.is_reset(s))
        in_replaced = sum(map(len, self.replaced_children().values()))
        return own + in_replaced + sum(plan.repeats() for plan in self.children_going_on().values())

    def undecided(self):
        for job in self.run.document["jobs"]:
            for step in job["steps"]:
                awaited = {key for key in self.run.templates if key[0] in needs(job)}
                awaited |= {(job["name"], other) for other in needs(step)}
                questions = {
                    "whether its conditions hold": awaited & self.to_run,
                    "which items its collection holds": "forEach" in step,
                    "whether its guard skips it": "guard" in step,
                }
                if (key := (job["name"], step["name"])) in self.to_run:
                    yield from ((*key, text) for text, is_open in questions.items() if is_open)

    def handlers(self):
        """Those that ran because of a failure or at the end, and do not say what they undo."""
        run = self.run

        def reacts(condition, status):
            return status == "failed" and not holds(condition, "succeeded")

        for job in run.document["jobs"] if run.status in ("failed", "cancelled") else ():
            name = job["name"]
            is_handler = job in run.last or any(
                reacts(c, run.jobs[o]) for o, c in needs(job).items()
            )
            for step in job["steps"]:
                speakers = job["steps"] if is_handler else [step]
                if (
                    (
                        is_handler
                        or any(reacts(c, run.verdict(name, o)) for o, c in needs(step).items())
                    )
                    and step["task"]["type"] in ("model_method", "workflow")
                    and any((name, each) in run.began for each in run.steps[name, step["name"]])
                    and not any("undoes" in each for each in speakers)
                ):
                    yield name, step["name"]
