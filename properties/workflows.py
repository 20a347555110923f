"""Generated workflows. Each method step has a label of its own, by which it is made to fail."""

from typing import NamedTuple

from hypothesis import strategies as st

import reference
from builders import assertion, expr, gate, job, nested, probe, workflow
from reference import HOSTS, ITEM, TAG

seeds = st.integers(0, 999)


class Case(NamedTuple):
    documents: dict
    """The workflow `flow`, and the `child` that it may call."""
    failing: frozenset
    fail_on: str

    @property
    def flow(self):
        return self.documents["flow"]


def _mostly(usual, *others, times=None):
    return st.sampled_from([usual] * (times or 2 * len(others)) + list(others))


_simple = st.sampled_from(["succeeded", "completed", "always", "failed", "skipped"]).map(
    lambda kind: {"type": kind}
)
_compound = st.recursive(
    _simple,
    lambda inner: (
        inner.map(lambda operand: {"type": "not", "condition": operand})
        | st.fixed_dictionaries(
            {
                "type": st.sampled_from(["and", "or"]),
                "conditions": st.lists(inner, min_size=2, max_size=2),
            }
        )
    ),
    max_leaves=3,
)
conditions = st.sampled_from(["succeeded", "completed", "always"]) | _simple | _compound

_XY, _XYZ = "['x', 'y']", "['z', 'x', 'y']"
_collections = _mostly(None, _XY, _XY, _XY, _XYZ, _XYZ, "[]", "['x', 'x']", "inputs.missing")
_OTHER_COLLECTIONS = [["x"], ["y", "z"], ["y", "x"], ["x", "y", "z"], ["z"], [], ["x", "x"]]
_INPUTS = {
    "tag": {"type": "string", "default": "t0"},
    "hosts": {"type": "array", "default": ["x", "y"]},
}
_caps, _weights = _mostly(0, 1, 2, times=2), _mostly(0, -1, 1, times=2)
_coin, _rarely = st.booleans(), _mostly(False, True, times=5)


def _needs(draw, earlier):
    return {name: draw(conditions) for name in earlier if draw(_coin)}


def _with_controls(draw, step, has_gated_child):
    kind = step["task"]["type"]
    if kind == "model_method" and draw(_coin):
        when = draw(_mostly({}, {"when": "error.timedOut"}, {"when": "error.exitCode == null"}))
        step["retry"] = {"tries": draw(st.integers(1, 3)), "delay": 0, **when}
    if ("forEach" in step or kind == "workflow") and draw(_coin):
        step["keepSucceeded"] = True
    may_wait = kind == "manual_approval" or (kind == "workflow" and has_gated_child)
    may_fail_fast = "forEach" in step and not may_wait and "allowFailure" not in step
    if may_fail_fast and draw(_coin):
        step |= {"failFast": True, "concurrency": 1}  # With more, timing decides which start.


def _with_handlers(draw, flow):
    """A step undoes only what must have ended before it, since otherwise timing decides."""
    every = list(reference.templates(flow))
    if draw(_coin):
        steps = [_step(draw, name, "Z", [], _mostly("method", "assert")) for name in "yz"]
        steps[1]["guard"] = expr(draw(_mostly("false", "run.outcome == 'failed'")))
        flow["jobs"].append(job("Z", *steps, **{"finally": True}))
    for key, step in reference.templates(flow).items():
        before = [t for t in every if key[0] == "Z" or key in reference.dependents(flow, [t])]
        if before and reference.has_unique_names(flow) and draw(_coin):
            step["undoes"] = [] if draw(_rarely) else [draw(st.sampled_from(before))[1]]
    flow["exclusive"] = draw(_rarely)


def _with_inputs(draw, documents):
    """Methods, prompts and children read `tag`, and collections read `hosts`."""
    flow, child = documents["flow"], documents.get("child")
    flow["inputs"], passes_tag = _INPUTS, bool(child) and draw(_coin)
    # A `finally` job that a decision starts has no resume's inputs.
    for step in (s for j in flow["jobs"] if not j.get("finally") for s in j["steps"]):
        task = step["task"]
        if task["type"] == "workflow" and passes_tag:
            task["inputs"]["tag"] = TAG
        elif task["type"] == "manual_approval" and draw(_coin):
            task["prompt"] = f"Ship {TAG}?"
        elif task["type"] == "model_method":
            task["inputs"]["value"] = draw(_mostly(None, TAG))
            if "forEach" in step and draw(_coin):
                step["forEach"]["in"] = HOSTS
    for step in reference.templates(child).values() if passes_tag else ():
        if step["task"]["type"] == "model_method":
            step["task"]["inputs"]["value"] = TAG


def _step(draw, name, prefix, earlier, kinds):
    each = draw(_collections)
    label = f"{prefix}.{name}" + (f"-{ITEM}" if each else "")
    if each and draw(_rarely):
        name = f"{name}_{ITEM}"
    needs = _needs(draw, earlier)
    keys = {"needs": needs, "each": each, "weight": draw(_weights)}
    if each:
        keys["concurrency"] = draw(_caps)
    if draw(_rarely):
        keys["allowFailure"] = True
    if draw(_rarely):
        watching = [f"steps.{other}.status == 'failed'" for other in needs if ITEM not in other]
        own = ["self.item == 'x'"] * 2 if each else []
        guards = [*own, *watching, "true", "false", "inputs.missing"]
        keys["guard"] = expr(draw(st.sampled_from(guards)))
    match draw(kinds):
        case "gate":
            return gate(name, **keys)
        case "child":
            return nested(name, "child", {"who": label}, **keys)
        case "assert":
            severity = draw(st.sampled_from(reference.SEVERITIES))
            return assertion(name, str(draw(_coin)).lower(), severity=severity, **keys)
        case _:
            built = probe(name, **keys)
            built["task"]["modelName"] = label
            return built


def _workflow(draw, name, prefix, shape, kinds, repeats):
    """Names and file order are shuffled, so that neither follows the dependencies."""
    letters = iter(draw(st.permutations("abcdefghijklmnop"[: sum(shape)])))
    jobs = []
    for job_name, size in zip(draw(st.permutations("JKLM"[: len(shape)])), shape, strict=True):
        steps = []
        for index in range(size):
            step_name = "abcd"[index] if repeats else next(letters)
            earlier = [step["name"] for step in steps]
            steps.append(_step(draw, step_name, prefix + job_name, earlier, kinds))
        needs = _needs(draw, [earlier["name"] for earlier in jobs])
        keys = {"needs": needs, "weight": draw(_weights), "concurrency": draw(_caps)}
        jobs.append(job(job_name, *draw(st.permutations(steps)), **keys))
    return workflow(*draw(st.permutations(jobs)), name=name, concurrency=draw(_caps))


def labels(documents, name="flow", who=""):
    """Of every method that could be called, whatever the collections come to hold."""
    found = []
    for step in reference.templates(documents[name]).values():
        task = step["task"]
        for item in "xyz" if "forEach" in step else [""]:
            if task["type"] == "workflow":
                found += labels(documents, "child", task["inputs"]["who"].replace(ITEM, item))
            elif task["type"] == "model_method":
                found.append(task["modelName"].replace(ITEM, item).replace(expr("inputs.who"), who))
    return found


_SHAPES = [(2, 2), (3,), (1, 1, 1), (4, 1), (2, 1, 2), (3, 3), (1, 2, 1, 2), (2, 3, 2), (1,)]


@st.composite
def cases(draw, gates=1, repeats=False, controls=False, inputs=False, children=1, inner_gates=0):
    """`gates` and `children` say how likely those steps are, against 6 for a method.

    `inner_gates` is that for a gate in the child, against 2. `repeats` allows repeated names.
    With `controls`, most cases have `retry`, `failFast`, `undoes`, `finally` and their like.
    With `inputs`, steps read inputs that a resume can override.
    """
    kinds = _mostly("method", "assert", *["child"] * children, *["gate"] * gates, times=6)
    shape = draw(st.sampled_from(_SHAPES))
    documents = {"flow": _workflow(draw, "flow", "", shape, kinds, repeats and draw(_rarely))}
    steps = reference.templates(documents["flow"]).values()
    if any(step["task"]["type"] == "workflow" for step in steps):
        shape = draw(st.sampled_from([(2,), (1, 1)]))
        prefix = expr("inputs.who") + "."
        kinds = _mostly("method", *["gate"] * inner_gates, times=2)
        documents["child"] = _workflow(draw, "child", prefix, shape, kinds, False)
    flaky = frozenset()
    if controls and not draw(_rarely):
        _with_handlers(draw, documents["flow"])
        for document in documents.values():
            for step in reference.templates(document).values():
                _with_controls(draw, step, "manual_approval" in str(documents.get("child")))
        flaky = frozenset(f"{label}?" for label in labels(documents) if draw(_rarely))
    if inputs:
        _with_inputs(draw, documents)
    fails = _mostly(False, True, times=2)
    failing = frozenset(label for label in labels(documents) if draw(fails))
    return Case(documents, failing | flaky, draw(st.sampled_from(reference.SEVERITIES)))


def _fails(case):
    model = reference.Reference(case.documents, case.fail_on)
    model.attempt(case.failing)
    while gates := model.gates():
        for caller, waiting in gates:
            model.decide(caller, waiting, approve=True)
        model.attempt(case.failing)
    return model.status == "failed"


def failing_cases(**options):
    """Those that fail once every gate is approved."""
    return cases(**options).filter(_fails)


def asks(model):
    """Any options of a resume, whether or not the run can take them."""
    stored = list(model.statuses())
    iterations = [step for step in stored if model.template_of(step) != step]
    return st.builds(
        lambda choice, keep, inputs: reference.Ask(keep=keep, inputs=inputs, **choice),
        st.one_of(
            st.just({}),
            st.fixed_dictionaries({"origin": st.sampled_from(list(model.templates))}),
            st.fixed_dictionaries({"only": st.sampled_from(iterations or stored)}),
            st.fixed_dictionaries({"mark": st.sampled_from(model.having("failed") or stored)}),
        ),
        _coin,
        overrides(model),
    )


def overrides(model):
    """Mostly with those that an earlier resume gave, which may be needed again."""
    if "tag" not in model.inputs:
        return st.just({})
    values = {"tag": _mostly(model.inputs["tag"], "t0", "t1", "t2", times=1)}
    values["hosts"] = st.sampled_from(_OTHER_COLLECTIONS)
    again = {name: values[name] for name in sorted(model.withheld)}
    others = {name: values[name] for name in values if name not in again}
    return st.one_of(
        st.fixed_dictionaries(again),
        st.fixed_dictionaries(again, optional=others),
        st.fixed_dictionaries({}, optional=values),
    )


def change_a_collection(draw, flow):
    """In place, as an edit to the file would."""
    steps = reference.templates(flow).values()
    if written := [s["forEach"] for s in steps if s.get("forEach", {"in": HOSTS})["in"] != HOSTS]:
        draw(st.sampled_from(written))["in"] = expr(str(draw(st.sampled_from(_OTHER_COLLECTIONS))))


def drop_a_dependency(draw, flow):
    """Not where a guard or `undoes` counts on the order that it gives."""
    steps = reference.templates(flow).values()
    nodes = [node for node in (*flow["jobs"], *steps) if node.get("dependsOn")]
    if not any(step.get("undoes") for step in steps) and (
        nodes := [node for node in nodes if "steps." not in node.get("guard", "")]
    ):
        draw(st.sampled_from(nodes))["dependsOn"].pop()
