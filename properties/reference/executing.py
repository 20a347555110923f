"""One attempt at a run, and the decisions that are made between attempts."""

import re
from collections import Counter
from itertools import count
from typing import NamedTuple

from reference.documents import (
    ITEM,
    SEVERITIES,
    TAG,
    bare,
    default_inputs,
    holds,
    iterations,
    levels,
    needs,
    templates,
)

FAILURES = ("failed", "rejected")
UNFINISHED = ("pending", "running", "waiting_approval")
_HOLDS_UP_ITS_LEVEL = ("waiting_approval", "running", "rejected")


def stored(status):
    own = {"allowed": "failed", "rejected": "failed", "marked": "succeeded", "never": "skipped"}
    return own.get(status, status)


def fails(label, number, failing):
    """A label that is there with a question mark is flaky, and fails every other try."""
    return label in failing or (f"{label}?" in failing and number % 2 == 1)


class Call(NamedTuple):
    label: str
    number: int
    key: object
    """The idempotency key. Here it is a count of changes."""
    value: object
    """Its argument."""


class Executing:
    """One run. `steps` is {(job, template): {stored name: status}}."""

    def __init__(self, documents, fail_on, name="flow", key_changes=None):
        self.documents, self.fail_on = documents, fail_on
        self.document = documents[name]
        self.templates = templates(self.document)
        self.last = [job for job in self.document["jobs"] if job.get("finally")]
        self.status = "pending"
        self.inputs, self.withheld = default_inputs(self.document), set()
        self.jobs = {job["name"]: "pending" for job in self.document["jobs"]}
        self.steps = {key: {key[1]: "pending"} for key in self.templates}
        self.began, self.clock = {}, count()
        self.tries, self.labels, self.prompts, self.blocked = Counter(), {}, {}, set()
        self.key_changes = Counter() if key_changes is None else key_changes
        self.children = {}
        self.fate = None
        """Of a child whose step is pending: it is `retried`, `adopted` or `abandoned`."""

    def statuses(self):
        return {(j, name): s for (j, _), its in self.steps.items() for name, s in its.items()}

    def having(self, *statuses):
        return [key for key, status in self.statuses().items() if status in statuses]

    def templates_having(self, *statuses):
        return {key for key, its in self.steps.items() if set(its.values()) & set(statuses)}

    def template_of(self, step):
        job, name = step
        return next(key for key, its in self.steps.items() if key[0] == job and name in its)

    def set_status(self, step, status):
        self.steps[self.template_of(step)][step[1]] = status

    def awaited_children(self):
        statuses = self.statuses()
        return {
            step: child
            for step, child in self.children.items()
            if statuses[step] == "running" or child.fate == "adopted"
        }

    def rejected_below(self):
        """The steps that wait for a child in which a gate has been rejected."""
        awaited = self.awaited_children() if self.status != "failed" else {}
        return [step for step, child in awaited.items() if child.having("rejected")]

    def attempt(self, failing):
        """Goes as far as it can, and gives the calls that it made."""
        self.failing, self.calls, self.lapsed = failing, [], set()
        if rejected := self.rejected_below():
            for step in rejected:
                self.set_status(step, "rejected")
                self.children[step].fate = None
            return self._stop_at_a_rejection()
        for level in levels([job for job in self.document["jobs"] if job not in self.last]):
            for job in level:
                self._job(job)
            if self.having("rejected") and any(self.jobs[j["name"]] == "running" for j in level):
                return self._stop_at_a_rejection()
            if any(self.jobs[job["name"]] == "running" for job in level):
                self.status = "suspended"
                return self.calls
        return self._end("failed" if "failed" in self.jobs.values() else "succeeded")

    def _stop_at_a_rejection(self):
        for step, child in self.awaited_children().items():
            self.set_status(step, "pending")
            self.began.pop(step, None)
            child.fate = "abandoned" if child.status == "suspended" else "adopted"
        for job, _ in self.having("rejected"):
            self.jobs[job] = "failed" if self.jobs[job] == "running" else self.jobs[job]
        return self._end("failed")

    def _end(self, outcome):
        self.status = outcome
        for job in self.last:
            self._job(job)
        if outcome == "succeeded" and "failed" in self.jobs.values():
            self.status = "failed"
        return self.calls

    def _may_begin(self, node, own, others, status_of):
        """A kept success counts for nothing while a failure blocks it."""

        def seen(other):
            status = status_of(other)
            return "skipped" if status == "succeeded" and others(other) in self.lapsed else status

        unmet = [other for other, c in needs(node).items() if not holds(c, seen(other))]
        has_teardown = any(step.get("undoes") for job in self.last for step in job["steps"])
        if has_teardown and any(others(o) in self.lapsed or seen(o) == "failed" for o in unmet):
            self.lapsed.add(own)
        return not unmet

    def _job(self, job):
        name, own = job["name"], [(job["name"], step["name"]) for step in job["steps"]]
        may_begin = self._may_begin(job, name, lambda other: other, self.jobs.get)
        if self.jobs[name] not in UNFINISHED:
            return
        if self.jobs[name] == "pending" and not may_begin:
            for key in own:
                self._block(key)
            if all(stored(s) == "skipped" for key in own for s in self.steps[key].values()):
                self.jobs[name] = "skipped"
                return
        self.jobs[name] = "running"
        for level in levels(job["steps"]):
            for step in level:
                self._template(name, step)
            if self.templates_having(*_HOLDS_UP_ITS_LEVEL) & {(name, s["name"]) for s in level}:
                return
        has_failed = any(its_job == name for its_job, _ in self.having(*FAILURES))
        self.jobs[name] = "failed" if has_failed else "succeeded"

    def _block(self, key):
        for name, status in self.steps[key].items():
            if status == "pending":
                self.steps[key][name] = "skipped"
                self.blocked.add((key[0], name))
                self.children.pop((key[0], name), None)

    def verdict(self, job, template):
        statuses = {stored(status) for status in self.steps[job, template].values()}
        if statuses & set(UNFINISHED):
            return "running"
        if "failed" in statuses:
            return "failed"
        return "skipped" if statuses == {"skipped"} else "succeeded"

    def _template(self, job, step):
        key = (job, name := step["name"])
        may_begin = self._may_begin(step, key, lambda o: (job, o), lambda o: self.verdict(job, o))
        its, awaited = self.steps[key], self.awaited_children()
        under_way = [n for n, s in its.items() if s == "waiting_approval" or (job, n) in awaited]
        if not may_begin and not under_way:
            self._block(key)
            return
        items = iterations(step, self.inputs)
        if "forEach" in step and its.get(name) == "pending" and items is not None:
            its = self.steps[key] = self._expanded(key, items)
        lost = [
            n for n, s in its.items() if s == "pending" and n not in (*(items or ()), *under_way)
        ]
        for each in lost:
            its[each] = self._start((job, each)) or _failure(step)
        has_failed = bool(lost)
        for each, status in its.items():
            if (job, each) in awaited:
                its[each] = self._continue_child((job, each), step)
            elif status == "pending":
                is_stopped = has_failed and step.get("failFast")
                its[each] = "never" if is_stopped else self._step(job, step, each, items[each])
                has_failed |= its[each] == "failed"
            if stored(its[each]) == "skipped":
                self.children.pop((job, each), None)

    def _expanded(self, key, items):
        """A failed iteration that the reset has left stays, even if its item has gone."""
        carried = {name: status for name, status in self.steps[key].items() if name != key[1]}
        owed = {n: s for n, s in carried.items() if s == "pending" and n not in items}
        for name in carried.keys() - items.keys() - owed.keys():
            self.children.pop((key[0], name), None)
            self.began.pop((key[0], name), None)
        return {name: carried.get(name, "pending") for name in items} | owed or {key[1]: "skipped"}

    def _start(self, step):
        self.began[step] = next(self.clock)
        self.tries[step] += 1

    def _step(self, job, step, name, item):
        guard = bare(step.get("guard", "false"))
        watched = re.fullmatch(r"steps\.(\w+)\.status == 'failed'", guard)
        skips = ("true", f"self.item == '{item}'", f"run.outcome == '{self.status}'")
        if guard in skips or (watched and self.verdict(job, watched[1]) == "failed"):
            return "skipped"
        self._start((job, name))
        return _failure(step) if guard == "inputs.missing" else self._task(job, step, name, item)

    def _task(self, job, step, name, item):
        task = step["task"]
        if task["type"] == "manual_approval":
            self.prompts[job, name] = prompt_of(step, self.inputs)
            return "waiting_approval"
        if task["type"] == "assert":
            if task["expr"] == "true":
                return "succeeded"
            is_minor = SEVERITIES.index(task["severity"]) < SEVERITIES.index(self.fail_on)
            return "allowed" if is_minor else _failure(step)
        if task["type"] == "workflow":
            return self._start_child((job, name), step, item)
        label = task["modelName"].replace(ITEM, item)
        label = label.replace("${{ inputs.who }}", self.inputs.get("who", ""))
        value = self.inputs["tag"] if task["inputs"]["value"] == TAG else None
        self.labels[job, name], retry = label, step.get("retry", {})
        tries = 1 if retry.get("when") == "error.timedOut" else retry.get("tries", 1)
        for number in range(first := self.tries[job, name], first + tries):
            self.tries[job, name] = number
            self.calls.append(Call(label, number, self.key_changes[label], value))
            if not fails(label, number, self.failing):
                return "succeeded"
        return _failure(step)

    def _start_child(self, key, step, item):
        """One that is to be retried in place is, unless its inputs have changed since the plan."""
        child, given = self.children.get(key), child_inputs(step, item, self.inputs)
        if child and child.fate == "retried" and child.inputs == given:
            child.retry_in_place()
        else:
            name = step["task"]["workflowIdOrName"]
            child = type(self)(self.documents, self.fail_on, name, self.key_changes)
            child.inputs, self.children[key] = given, child
        return self._continue_child(key, step)

    def _continue_child(self, key, step):
        child = self.children[key]
        child.fate = None
        self.began.setdefault(key, next(self.clock))
        if child.status in ("pending", "suspended"):
            child.inputs |= {"tag": self.inputs["tag"]} if TAG in str(step["task"]) else {}
            self.calls += child.attempt(self.failing)
        if child.status == "failed":
            return "rejected" if child.having("rejected") else _failure(step)
        return "running" if child.status == "suspended" else "succeeded"

    # Deciding. Each gives the calls of the `finally` jobs that it leads to.

    def gates(self):
        """Those that wait, each as (the step that calls its run, if that is a child; the gate)."""
        runs = {None: self, **self.awaited_children()} if self.status == "suspended" else {}
        return [
            (caller, gate)
            for caller, run in runs.items()
            if run.status == "suspended"
            for gate in run.having("waiting_approval")
        ]

    def may_approve(self, caller):
        return caller is None or not self.rejected_below()

    def decide(self, caller, gate, approve, failing=()):
        if caller:
            return self.children[caller].decide(None, gate, approve, failing)
        self.set_status(gate, "succeeded" if approve else "rejected")
        self.failing, self.calls = failing, []
        return [] if approve else self._stop_at_a_rejection()

    def cancel(self, failing):
        self.failing, self.calls = failing, []
        if self.status == "failed":
            self.status = "closed"
            return []
        for step, child in self.awaited_children().items():
            if self.statuses()[step] == "running":
                self.set_status(step, "unknown")
                child.fate = "adopted"
        return self._end("cancelled")


def prompt_of(gate, inputs):
    return gate["task"]["prompt"].replace(TAG, inputs.get("tag", ""))


def child_inputs(step, item, inputs):
    return {
        name: text.replace(ITEM, item).replace(TAG, inputs.get("tag", ""))
        for name, text in step["task"]["inputs"].items()
    }


def _failure(step):
    return "allowed" if step.get("allowFailure") else "failed"
