"""What a workflow document says."""

import ast

ITEM, TAG, HOSTS = "${{ self.item }}", "${{ inputs.tag }}", "${{ inputs.hosts }}"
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
        "completed": status in ("succeeded", "failed"),
        "and": all(operands),
        "or": any(operands),
    }[condition["type"]]


def depth(nodes, name):
    (node,) = (node for node in nodes if node["name"] == name)
    return max((1 + depth(nodes, other) for other in needs(node)), default=0)


def levels(nodes):
    depths = [depth(nodes, node["name"]) for node in nodes]
    return [
        [node for node, its in zip(nodes, depths, strict=True) if its == level]
        for level in sorted(set(depths))
    ]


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


def default_inputs(document):
    return {name: schema.get("default") for name, schema in document.get("inputs", {}).items()}


def inputs_read(step):
    return {name for name, text in (("tag", TAG), ("hosts", HOSTS)) if text in str(step)}


def iterations(step, inputs):
    """{stored name: item, or an object's index}, or None if the collection gives an error."""
    if "forEach" not in step:
        return {step["name"]: ""}
    source = step["forEach"]["in"]
    if bare(source) == "inputs.missing":
        return None
    numbered = enumerate(inputs["hosts"] if source == HOSTS else ast.literal_eval(bare(source)))
    items = [str(index) if isinstance(item, dict) else item for index, item in numbered]
    pattern = step["name"] if ITEM in step["name"] else f"{step['name']}-{ITEM}"
    named = {pattern.replace(ITEM, item): item for item in items}
    return named if len(named) == len(items) else None


def bare(expression):
    return expression.removeprefix("${{ ").removesuffix(" }}")
