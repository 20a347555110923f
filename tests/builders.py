"""Workflow documents, built tersely. `needs` is a name, a list of names, or {name: condition}."""

PROBE_TYPE = "test/probe"


def workflow(*jobs, name="flow", **keys):
    return {"name": name, "jobs": list(jobs), **keys}


def job(name, *steps, needs=None, **keys):
    return {"name": name, "steps": list(steps), **_depends_on("job", needs), **keys}


def step(name, task, needs=None, each=None, **keys):
    """`each` is a bare expression for a collection, whose item is `self.item`."""
    fan_out = {"forEach": {"item": "item", "in": expr(each)}} if each else {}
    return {"name": name, "task": task, **_depends_on("step", needs), **fan_out, **keys}


def expr(source):
    return "${{ " + source + " }}"


def shell(name, run, arguments=None, model=None, **keys):
    """A step that runs exactly this script."""
    inputs = {"run": run, **(arguments or {})}
    return step(
        name, direct_task("command/shell", model or _label(name, keys), "execute", inputs), **keys
    )


def traced(name, then="true", **keys):
    """A real process that obeys `Project.sabotage` and `Project.block`, and is counted."""
    label = _label(name, keys)
    script = (
        f'me="{label}"; echo $$ > "$TRACE/$me.pid"; echo "$me" >> "$TRACE/calls"\n'
        'while [ -e "$TRACE/$me.blocked" ]; do sleep 0.02; done\n'
        'if [ -e "$TRACE/$me.sabotaged" ]; then echo "$me is sabotaged" >&2; exit 7; fi\n'
    )
    return shell(name, script + then, **keys)


def probe(name, value=None, **keys):
    """Like `traced` with no process, for `Project.library`. Its output `value` is its argument."""
    return step(
        name, direct_task(PROBE_TYPE, _label(name, keys), "touch", {"value": value}), **keys
    )


def gate(name, prompt="Go on?", timeout=None, **keys):
    task = {"type": "manual_approval", "prompt": prompt}
    return step(name, task | ({"timeout": timeout} if timeout else {}), **keys)


def assertion(name, source, message="it does not hold", severity="high", **keys):
    task = {"type": "assert", "expr": source, "message": message, "severity": severity}
    return step(name, task, **keys)


def nested(name, child, inputs=None, **keys):
    task = {"type": "workflow", "workflowIdOrName": child, "inputs": inputs or {}}
    return step(name, task, **keys)


def _label(name, keys):
    return f"{name}-{expr('self.item')}" if keys.get("each") and "${{" not in name else name


def direct_task(model_type, model, method, inputs):
    target = {"modelType": model_type, "modelName": model, "methodName": method}
    return {"type": "model_method", **target, "inputs": inputs}


def model_task(model, **keys):
    """Calls a model that a file defines."""
    return {"type": "model_method", "modelIdOrName": model, "methodName": "execute", **keys}


def _depends_on(kind, needs):
    if not needs:
        return {}
    if not isinstance(needs, dict):
        needs = dict.fromkeys([needs] if isinstance(needs, str) else needs, "succeeded")
    conditions = {name: {"type": c} if isinstance(c, str) else c for name, c in needs.items()}
    return {"dependsOn": [{kind: name, "condition": c} for name, c in conditions.items()]}
