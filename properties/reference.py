"""The documented behaviour, as a naive sequential interpreter of workflow documents.

It imports nothing from the product. It knows only the expressions that `workflows.py` writes.
Beside the stored statuses it has `allowed` and `rejected`, which are both stored as `failed`.
"""

import ast
import re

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
    return "failed" if status in ("allowed", "rejected") else status


class Reference:
    """One run. `steps` is {(job, template): {stored name: status}}."""

    def __init__(self, documents, fail_on, name="flow", who=""):
        self.documents, self.fail_on, self.who = documents, fail_on, who
        self.document = documents[name]
        self.status = "pending"
        self.jobs = {job["name"]: "pending" for job in self.document["jobs"]}
        self.steps = {key: {key[1]: "pending"} for key in templates(self.document)}
        self.children = {}

    def statuses(self):
        return {(j, name): s for (j, _), its in self.steps.items() for name, s in its.items()}

    def having(self, *statuses):
        return [key for key, status in self.statuses().items() if status in statuses]

    def templates_having(self, *statuses):
        return {key for key, its in self.steps.items() if set(its.values()) & set(statuses)}

    # Executing.

    def attempt(self, failing):
        """Goes as far as it can, and gives the labels of the methods that it called."""
        self.failing, self.calls = failing, []
        for level in levels(self.document["jobs"]):
            for job in level:
                self._job(job)
            if any(self.jobs[job["name"]] == "running" for job in level):
                self.status = "suspended"
                return self.calls
        self.status = "failed" if "failed" in self.jobs.values() else "succeeded"
        return self.calls

    def _job(self, job):
        name = job["name"]
        if self.jobs[name] not in UNFINISHED:
            return
        if not all(holds(condition, self.jobs[other]) for other, condition in needs(job).items()):
            self.jobs[name] = "skipped"
            self.steps |= {(name, s["name"]): {s["name"]: "skipped"} for s in job["steps"]}
            return
        self.jobs[name] = "running"
        for level in levels(job["steps"]):
            for step in level:
                self._template(name, step)
            if self.templates_having("waiting_approval") & {(name, s["name"]) for s in level}:
                return
        has_failed = any(its_job == name for its_job, _ in self.having(*FAILURES))
        self.jobs[name] = "failed" if has_failed else "succeeded"

    def _verdict(self, job, template):
        statuses = {stored(status) for status in self.steps[job, template].values()}
        if "failed" in statuses:
            return "failed"
        return "skipped" if statuses == {"skipped"} else "succeeded"

    def _template(self, job, step):
        key = (job, name := step["name"])
        before = self.steps[key]
        if "pending" not in before.values():
            return
        items = iterations(step) if "forEach" in step else {name: ""}
        if not all(holds(c, self._verdict(job, other)) for other, c in needs(step).items()):
            self.steps[key] = {name: "skipped"}
        elif not items:
            self.steps[key] = {name: _failure(step) if items is None else "skipped"}
        else:
            self.steps[key] = {
                each: "succeeded"
                if before.get(each) == "succeeded"
                else self._step(job, step, each, item)
                for each, item in items.items()
            }

    def _step(self, job, step, name, item):
        guard, task = bare(step.get("guard", "false")), step["task"]
        if guard == "inputs.missing":
            return _failure(step)
        if watched := re.fullmatch(r"steps\.(\w+)\.status == 'failed'", guard):
            if self._verdict(job, watched[1]) == "failed":
                return "skipped"
        elif guard in ("true", f"self.item == '{item}'"):
            return "skipped"
        if task["type"] == "manual_approval":
            return "waiting_approval"
        if task["type"] == "assert":
            if task["expr"] == "true":
                return "succeeded"
            is_minor = SEVERITIES.index(task["severity"]) < SEVERITIES.index(self.fail_on)
            return "allowed" if is_minor else _failure(step)
        if task["type"] == "workflow":
            who = task["inputs"]["who"].replace(ITEM, item)
            fresh = Reference(self.documents, self.fail_on, task["workflowIdOrName"], who)
            child = self.children.setdefault((job, step["name"], name), fresh)
            self.calls += child.attempt(self.failing)
            return "succeeded" if child.status == "succeeded" else _failure(step)
        label = task["modelName"].replace(ITEM, item).replace("${{ inputs.who }}", self.who)
        self.calls.append(label)
        return _failure(step) if label in self.failing else "succeeded"

    def decide(self, gate, approve):
        job, name = gate
        (its,) = (its for key, its in self.steps.items() if key[0] == job and name in its)
        its[name] = "succeeded" if approve else "rejected"
        if not approve:
            self.status = self.jobs[job] = "failed"

    # Resuming. `origin` is the (job, template) of `--from`.

    def accepts(self, origin=None):
        if self.status == "suspended":
            return origin is None and not self.having("waiting_approval")
        if self.status != "failed":
            return False
        if origin:
            return self.templates_having("rejected") <= self.reset_set(origin)
        is_finished = not self.having(*UNFINISHED) and "running" not in self.jobs.values()
        return is_finished and has_unique_names(self.document)

    def entries(self, origin=None):
        if self.status == "suspended":
            return set()
        return {origin} if origin else self.templates_having(*FAILURES)

    def reset_set(self, origin=None):
        return self.entries(origin) | dependents(self.document, self.entries(origin))

    def plan(self, origin=None, keep=False):
        """{(job, stored name): why it is reset, or None if it is kept}"""
        entries, chosen = self.entries(origin), self.reset_set(origin)
        keeping = self._keeping(origin, keep)

        def reason(key, name, status):
            if key in keeping and name != key[1] and status == "succeeded":
                return None
            reasons = {
                "selected": key == origin,
                "failed": key in chosen and status in FAILURES,
                "same-template": key in entries,
                "dependent": key in chosen,
                "pending": status in UNFINISHED,
            }
            return next((reason for reason, fits in reasons.items() if fits), None)

        return {
            (key[0], name): reason(key, name, status)
            for key, its in self.steps.items()
            for name, status in its.items()
        }

    def reset(self, origin=None, keep=False):
        plan, keeping = self.plan(origin, keep), self._keeping(origin, keep)
        for key in self.reset_set(origin):
            job, template = key
            kept = {name: s for name, s in self.steps[key].items() if plan[job, name] is None}
            self.steps[key] = kept | {template: "pending"}
            self.jobs[job] = "pending"
            for link, child in list(self.children.items()):
                if link[:2] == key and key in keeping and child.status == "failed":
                    child.reset(keep=True)
                    child.status = "pending"
                elif link[:2] == key:
                    del self.children[link]
        for job, _ in self.having(*UNFINISHED):
            if self.jobs[job] == "failed":
                self.jobs[job] = "pending"

    def _keeping(self, origin, keep):
        entries = self.entries(origin)
        return entries - dependents(self.document, entries) if keep else set()


def _failure(step):
    return "allowed" if step.get("allowFailure") else "failed"
