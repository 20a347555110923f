"""The documented behaviour, as a naive sequential interpreter of workflow documents.

It imports nothing from the product. It knows only the expressions that `workflows.py` writes.
Beside the stored statuses it has `allowed` and `rejected`, which are stored as `failed`; `marked`,
as `succeeded`; and `never`, for an iteration that `failFast` skipped.
"""

import ast
import math
import re
from collections import Counter
from itertools import count
from typing import NamedTuple

ITEM = "${{ self.item }}"
FAILURES = ("failed", "rejected")
UNFINISHED = ("pending", "running", "waiting_approval")
SEVERITIES = ["low", "medium", "high"]


def needs(node):
    return {d.get("job") or d["step"]: d["condition"] for d in node.get("dependsOn", ())}


def holds(condition, status):
    operands = [holds(operand, status) for operand in condition.get("conditions", ())]
    if condition["type"] == "not":
        return not holds(condition["condition"], status)
    return {
        "always": True,
        "succeeded": status == "succeeded",
        "failed": status == "failed",
        "skipped": status == "skipped",
        "completed": status != "skipped",
        "and": all(operands),
        "or": any(operands),
    }[condition["type"]]


def depth(nodes, name):
    (node,) = (node for node in nodes if node["name"] == name)
    return max((1 + depth(nodes, other) for other in needs(node)), default=0)


def levels(nodes):
    return [[n for n in nodes if depth(nodes, n["name"]) == level] for level in range(len(nodes))]


def depends(nodes, name, on):
    (node,) = (node for node in nodes if node["name"] == name)
    return any(other == on or depends(nodes, other, on) for other in needs(node))


def templates(document):
    return {(j["name"], s["name"]): s for j in document["jobs"] for s in j["steps"]}


def dependents(document, entries):
    """The steps that depend on an entry in its job, and all steps of the jobs that need its job."""
    jobs = document["jobs"]
    return {
        (job["name"], step["name"])
        for entry_job, entry in entries
        for job in jobs
        for step in job["steps"]
        if depends(jobs, job["name"], entry_job)
        or (job["name"] == entry_job and depends(job["steps"], step["name"], entry))
    }


def has_unique_names(document):
    names = [name for _, name in templates(document)]
    return len(names) == len(set(names))


def iterations(step):
    """{stored name: item, or an object's index}, or None if the collection gives an error."""
    source = bare(step["forEach"]["in"])
    if source == "inputs.missing":
        return None
    numbered = enumerate(ast.literal_eval(source))
    items = [str(index) if isinstance(item, dict) else item for index, item in numbered]
    pattern = step["name"] if ITEM in step["name"] else f"{step['name']}-{ITEM}"
    named = {pattern.replace(ITEM, item): item for item in items}
    return named if len(named) == len(items) else None


def bare(expression):
    return expression.removeprefix("${{ ").removesuffix(" }}")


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


class Ask(NamedTuple):
    """A resume's options. `origin` is a (job, template); `only` and `mark` are a (job, name)."""

    origin: tuple | None = None
    keep: bool = False
    only: tuple | None = None
    mark: tuple | None = None
    acknowledges: bool = False


BARE = Ask()


class Reference:
    """One run. `steps` is {(job, template): {stored name: status}}."""

    def __init__(self, documents, fail_on, name="flow", who="", key_changes=None):
        self.documents, self.fail_on, self.who = documents, fail_on, who
        self.document = documents[name]
        self.templates = templates(self.document)
        self.last = [job for job in self.document["jobs"] if job.get("finally")]
        self.status = "pending"
        self.jobs = {job["name"]: "pending" for job in self.document["jobs"]}
        self.steps = {key: {key[1]: "pending"} for key in self.templates}
        self.children, self.began, self.clock = {}, {}, count()
        self.tries, self.labels = Counter(), {}
        self.key_changes = Counter() if key_changes is None else key_changes

    def statuses(self):
        return {(j, name): s for (j, _), its in self.steps.items() for name, s in its.items()}

    def having(self, *statuses):
        return [key for key, status in self.statuses().items() if status in statuses]

    def templates_having(self, *statuses):
        return {key for key, its in self.steps.items() if set(its.values()) & set(statuses)}

    def template_of(self, step):
        job, name = step
        return next(key for key, its in self.steps.items() if key[0] == job and name in its)

    # Executing.

    def attempt(self, failing):
        """Goes as far as it can, and gives the calls that it made."""
        self.failing, self.calls, self.lapsed = failing, [], set()
        for level in levels([job for job in self.document["jobs"] if job not in self.last]):
            for job in level:
                self._job(job)
            if any(self.jobs[job["name"]] == "running" for job in level):
                self.status = "suspended"
                return self.calls
        return self._end("failed" if "failed" in self.jobs.values() else "succeeded")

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
                self._skip(key)
            if all(stored(s) == "skipped" for key in own for s in self.steps[key].values()):
                self.jobs[name] = "skipped"
                return
        self.jobs[name] = "running"
        for level in levels(job["steps"]):
            for step in level:
                self._template(name, step)
            if self.templates_having("waiting_approval") & {(name, s["name"]) for s in level}:
                return
        has_failed = any(its_job == name for its_job, _ in self.having(*FAILURES))
        self.jobs[name] = "failed" if has_failed else "succeeded"

    def _skip(self, key):
        self.steps[key] = {
            n: "skipped" if s == "pending" else s for n, s in self.steps[key].items()
        }

    def _verdict(self, job, template):
        statuses = {stored(status) for status in self.steps[job, template].values()}
        if "failed" in statuses:
            return "failed"
        return "skipped" if statuses == {"skipped"} else "succeeded"

    def _template(self, job, step):
        key = (job, name := step["name"])
        may_begin = self._may_begin(step, key, lambda o: (job, o), lambda o: self._verdict(job, o))
        before = self.steps[key]
        if "pending" not in before.values():
            return
        items = iterations(step) if "forEach" in step else {name: ""}
        if not may_begin and "waiting_approval" not in before.values():
            self._skip(key)
        elif not items:
            self.steps[key] = {name: _failure(step) if items is None else "skipped"}
            if items is None:
                self.began[key] = next(self.clock)
        else:
            self.steps[key], has_failed = {}, False
            for each, item in items.items():
                status = before.get(each, "pending")
                if status == "pending":
                    is_stopped = has_failed and step.get("failFast")
                    status = "never" if is_stopped else self._step(job, step, each, item)
                    has_failed |= status == "failed"
                self.steps[key][each] = status

    def _step(self, job, step, name, item):
        guard = bare(step.get("guard", "false"))
        watched = re.fullmatch(r"steps\.(\w+)\.status == 'failed'", guard)
        skips = ("true", f"self.item == '{item}'", f"run.outcome == '{self.status}'")
        if guard in skips or (watched and self._verdict(job, watched[1]) == "failed"):
            return "skipped"
        self.began[job, name] = next(self.clock)
        self.tries[job, name] += 1
        return _failure(step) if guard == "inputs.missing" else self._task(job, step, name, item)

    def _task(self, job, step, name, item):
        task = step["task"]
        if task["type"] == "manual_approval":
            return "waiting_approval"
        if task["type"] == "assert":
            if task["expr"] == "true":
                return "succeeded"
            is_minor = SEVERITIES.index(task["severity"]) < SEVERITIES.index(self.fail_on)
            return "allowed" if is_minor else _failure(step)
        if task["type"] == "workflow":
            who = task["inputs"]["who"].replace(ITEM, item)
            fresh = Reference(
                self.documents, self.fail_on, task["workflowIdOrName"], who, self.key_changes
            )
            child = self.children.setdefault((job, name), fresh)
            self.calls += child.attempt(self.failing)
            return "succeeded" if child.status == "succeeded" else _failure(step)
        label = task["modelName"].replace(ITEM, item).replace("${{ inputs.who }}", self.who)
        self.labels[job, name], retry = label, step.get("retry", {})
        tries = 1 if retry.get("when") == "error.timedOut" else retry.get("tries", 1)
        for number in range(first := self.tries[job, name], first + tries):
            self.tries[job, name] = number
            self.calls.append(Call(label, number, self.key_changes[label]))
            if not fails(label, number, self.failing):
                return "succeeded"
        return _failure(step)

    # Deciding. Each gives the calls of the `finally` jobs that it leads to.

    def decide(self, gate, approve, failing=()):
        self.steps[self.template_of(gate)][gate[1]] = "succeeded" if approve else "rejected"
        if approve:
            return []
        self.jobs[gate[0]] = "failed"
        self.failing, self.calls = failing, []
        return self._end("failed")

    def cancel(self, failing):
        self.failing, self.calls = failing, []
        if self.status == "failed":
            self.status = "closed"
            return []
        return self._end("cancelled")

    # Resuming.

    def accepts(self, ask=BARE):
        if self.status == "cancelled" and ask.acknowledges and not (ask.origin or ask.only):
            return not ask.mark or self._may_mark(ask)
        if self.status == "suspended":
            is_plain = not (ask.origin or ask.only or (ask.mark and not ask.acknowledges))
            plan = self.plan(ask)
            is_decided = all(plan[gate] != "pending" for gate in self.having("waiting_approval"))
            return is_plain and is_decided and (not ask.mark or self._may_mark(ask))
        if self.status != "failed" or (ask.only and self.template_of(ask.only) == ask.only):
            return False
        if ask.origin or ask.only:
            plan = self.plan(ask)
            return all(plan[gate] for gate in self.having("rejected"))
        is_finished = not self.having(*UNFINISHED) and "running" not in self.jobs.values()
        is_eligible = is_finished and has_unique_names(self.document)
        return is_eligible and (not ask.mark or self._may_mark(ask))

    def _may_mark(self, ask):
        key = self.template_of(ask.mark)
        return (
            self.statuses()[ask.mark] == "failed"
            and self.templates[key]["task"]["type"] == "model_method"
            and key not in self._whole(ask)
        )

    def entries(self, ask=BARE):
        if self.status != "failed" or ask.only:
            return set()
        failed = (step for step in self.having(*FAILURES) if step != ask.mark)
        return {ask.origin} if ask.origin else set(map(self.template_of, failed))

    def undone(self, ask, jobs):
        """By the steps of those jobs."""

        def starts(key):
            own = ((key[0], name) for name in self.steps[key])
            return [math.inf if s == ask.mark else self.began[s] for s in own if s in self.began]

        return {
            target
            for job in (jobs if self.status in ("failed", "cancelled") else ())
            for step in job["steps"]
            for target in self.templates
            if target[1] in step.get("undoes", ())
            and any(a < b for a in starts(target) for b in starts((job["name"], step["name"])))
        }

    def _whole(self, ask):
        """The templates of which nothing is kept."""
        rolled_back = self.undone(ask, [j for j in self.document["jobs"] if j not in self.last])
        named = {self.template_of(step) for step in (ask.only, ask.mark) if step}
        begun = (job["name"] for job in self.last if self.jobs[job["name"]] != "pending")
        return (
            dependents(self.document, self.entries(ask) | named | rolled_back)
            | self.undone(ask, self.document["jobs"])
            | {key for name in begun for key in self.templates if key[0] == name}
        )

    def reset_set(self, ask=BARE):
        return self.entries(ask) | self._whole(ask)

    def _keeps(self, key, ask):
        is_usual = self.templates[key].get("keepSucceeded") and not (ask.origin or ask.only)
        return (ask.keep or is_usual) and key not in self._whole(ask)

    def plan(self, ask=BARE):
        """{(job, stored name): why it is reset, or None if it is kept}"""
        entries, whole = self.entries(ask), self._whole(ask)
        undone = self.undone(ask, self.document["jobs"])
        named = {self.template_of(step) for step in (ask.only, ask.mark) if step}

        def reason(key, name, status):
            status = "marked" if (key[0], name) == ask.mark else status
            if key in entries and key not in whole and name != key[1]:
                is_by_hand = status == "marked" and not ask.origin
                if is_by_hand or (stored(status) == "succeeded" and self._keeps(key, ask)):
                    return None
            reasons = {
                "selected": key == ask.origin or (key[0], name) == ask.only,
                "failed": key in entries | whole and status in FAILURES,
                "undone": key in undone,
                "same-template": key in entries
                or (key in named and key not in whole and status == "never"),
                "dependent": key in whole,
                "pending": status in UNFINISHED,
            }
            return next((reason for reason, fits in reasons.items() if fits), None)

        return {
            (key[0], name): reason(key, name, status)
            for key, its in self.steps.items()
            for name, status in its.items()
        }

    def reset(self, ask=BARE):
        plan, chosen, whole = self.plan(ask), self.reset_set(ask), self._whole(ask)
        undone = self.undone(ask, self.document["jobs"])
        keeping = {key for key in self.steps if self._keeps(key, ask)}
        if ask.mark:
            self.steps[self.template_of(ask.mark)][ask.mark[1]] = "marked"
            self.began[ask.mark] = next(self.clock)
            if self.jobs[ask.mark[0]] != "running":
                self.jobs[ask.mark[0]] = "pending"
        for key, its in self.steps.items():
            for name, status in list(its.items()):
                if plan[step := (key[0], name)] in (None, "pending"):
                    continue
                is_anew = bool(ask.origin or ask.only) or key in whole
                goes_on = key in keeping and stored(status) == "failed" and step in self.children
                self._forget(step, status, key in undone, is_anew, goes_on)
                is_owed = status in FAILURES and not is_anew
                if key in chosen and not (goes_on or is_owed):
                    del its[name]
                else:
                    its[name] = "pending"
                self.jobs[key[0]] = "pending"
            if key in chosen:
                its[key[1]] = "pending"
        for job, _ in self.having(*UNFINISHED):
            if self.jobs[job] == "failed":
                self.jobs[job] = "pending"
        self.status = "pending"

    def _forget(self, step, status, is_undone, is_anew, child_goes_on=False):
        self.began.pop(step, None)
        if child_goes_on:
            self.children[step].reset(Ask(keep=True))
        elif child := self.children.pop(step, None):
            for inner, its_status in child.statuses().items():
                child._forget(inner, its_status, is_undone, is_anew)
        elif step in self.labels and (is_undone or (is_anew and stored(status) == "succeeded")):
            self.key_changes[self.labels[step]] += 1


def _failure(step):
    return "allowed" if step.get("allowFailure") else "failed"
