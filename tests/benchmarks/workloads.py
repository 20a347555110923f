"""The same work for each contender: N one-line shell steps, two at a time, of which one fails."""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from swamp_shell import Repository

SCRIPTS = Path(sys.executable).parent
SWAMP = str(SCRIPTS / "swamp")
SHAPES = ("flat", "chain", "forEach", "jobs")

_DODO = """\
from doit.tools import run_once

def task_step():
    for n in range({count}):
        action = {script!r}.replace("@", str(n))
        yield {{"name": str(n), "actions": [action], "uptodate": [run_once]}}
"""


# Two workflows of plain steps, which is quicker than its queues.
_DBOS = """\
import subprocess
from dbos import DBOS

DBOS(config={{"name": "bench", "system_database_url": "sqlite:///dbos.sqlite"}})

@DBOS.step()
def step(n):
    script = {script!r}.replace("@", str(n))
    done = subprocess.run(script, shell=True, capture_output=True, check=True)
    return done.stdout, done.stderr

@DBOS.workflow()
def lane(first):
    for n in range(first, {count}, 2):
        step(n)

DBOS.launch()
try:
    for handle in [DBOS.start_workflow(lane, first) for first in (0, 1)]:
        handle.get_result()
finally:
    DBOS.destroy()
"""


class Sample(NamedTuple):
    seconds: float
    megabytes: float


def timed(command, folder, status, stdin=None):
    """One whole process, from before its start until it has been reaped."""
    os.sync()  # What the last contender wrote is not this one's to flush.
    with open(stdin or os.devnull) as source, open(folder / "output", "w") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=source, stdout=output, stderr=output)
        _, waited, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(waited)
    assert process.returncode == status, (folder / "output").read_text()[-2000:]
    return Sample(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def compile_like_an_install():
    """An editable install has no bytecode yet, and may be set never to write any."""
    for package in ("swamp_core", "swamp_shell"):
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=1)


def script(count):
    """The last step fails, so that a chain too has exactly one step to retry."""
    return f"echo @ >> calls; test @ != {count - 1} -o -e mended"


def check_calls(folder, count, retries):
    expected = Counter(map(str, range(count))) + Counter({str(count - 1): retries})
    assert Counter((folder / "calls").read_text().split()) == expected


def floor(folder, count):
    lines = (script(count).replace("@", str(n)) for n in range(count))
    (folder / "scripts").write_text("\0".join(lines))
    command = ["xargs", "-0", "-n1", "-P2", "sh", "-c"]
    run = timed(command, folder, 1 if sys.platform == "darwin" else 123, stdin=folder / "scripts")
    check_calls(folder, count, retries=0)
    return {"run": run}


def doit(folder, count):
    (folder / "dodo.py").write_text(_DODO.format(count=count, script=script(count)))
    command = [str(SCRIPTS / "doit"), "run", "-n", "2", "-P", "thread", "--continue"]
    run = timed(command, folder, 2)
    (folder / "mended").touch()
    retry, nothing_to_do = timed(command, folder, 0), timed(command, folder, 0)
    check_calls(folder, count, retries=1)
    return {"run": run, "retry": retry, "refusal": nothing_to_do}


def dbos(folder, count):
    (folder / "flow.py").write_text(_DBOS.format(count=count, script=script(count)))
    run = timed([sys.executable, "flow.py"], folder, 1)
    check_calls(folder, count, retries=0)
    return {"run": run}


def swamp(folder, count, shape="flat"):
    make_repository(folder, count, shape)
    run = timed([SWAMP, "workflow", "run", "bench"], folder, 1)
    (folder / "mended").touch()
    # A bare resume repeats every iteration of a forEach, by design.
    resume = [SWAMP, "workflow", "resume", "bench", *["--keep-succeeded"] * (shape == "forEach")]
    retry, refusal = timed(resume, folder, 0), timed(resume, folder, 1)
    check_calls(folder, count, retries=1)
    return {"run": run, "retry": retry, "refusal": refusal}


def history(folder):
    """In a repository from `make_history`: fails a run, then times finding and retrying it."""
    (folder / "mended").unlink()
    timed([SWAMP, "workflow", "run", "bench"], folder, 1)
    (folder / "mended").touch()
    return {
        "resume": timed([SWAMP, "workflow", "resume", "bench"], folder, 0),
        "search": timed([SWAMP, "workflow", "history", "search", "--limit", "20"], folder, 0),
    }


def make_history(folder, old_runs):
    """Returns the time of the first search, which finds none of the old runs in its cache."""
    swamp(folder, 5)
    (record,) = folder.glob(".swamp/workflow-runs/*/*.yaml")
    text, run_id = record.read_text(), record.stem.removeprefix("workflow-run-")
    for new_id in (str(uuid.uuid4()) for _ in range(old_runs)):
        copy = record.with_name(record.name.replace(run_id, new_id))
        copy.write_text(text.replace(run_id, new_id))
        shutil.copy(record.with_suffix(".log"), copy.with_suffix(".log"))
    return timed([SWAMP, "workflow", "history", "search", "--limit", "20"], folder, 0)


def retried_often(folder, attempts):
    """Times the resume that ends a run of 50 steps, half of which fail in every attempt before."""
    make_repository(folder, 50, "flat")
    path = folder / "workflows/workflow-bench.yaml"
    path.write_text(re.sub(r"test (\d+) != 49", r"test \1 -lt 25", path.read_text()))
    repository = Repository.open(folder).unwrap()
    repository.run("bench").unwrap()
    for _ in range(attempts - 2):
        repository.resume("bench").unwrap()
    (folder / "mended").touch()
    resume = timed([SWAMP, "workflow", "resume", "bench"], folder, 0)
    assert repository.get_run("bench").unwrap().attempts == attempts
    return {"resume": resume}


def make_repository(folder, count, shape):
    subprocess.run([SWAMP, "repo", "init", "-q", folder], check=True)
    with open(folder / "workflows/workflow-bench.yaml", "w") as file:
        file.writelines(_workflow_lines(count, shape))


def _workflow_lines(count, shape):
    yield "name: bench\nconcurrency: 2\njobs:\n"
    for n in ["${{ self.n }}"] if shape == "forEach" else range(count):
        if shape in ("jobs", "forEach") or n == 0:
            yield f"  - name: job-{0 if shape == 'forEach' else n}\n    steps:\n"
        yield f"      - name: step-{n}\n"
        if shape == "forEach":
            yield f"        forEach: {{item: n, in: {list(range(count))}}}\n"
        if shape == "chain" and n:
            yield f"        dependsOn:\n          - step: step-{n - 1}\n"
            yield "            condition:\n              type: succeeded\n"
        yield (
            "        task:\n"
            "          type: model_method\n"
            "          modelType: command/shell\n"
            f"          modelName: model-{n}\n"
            "          methodName: execute\n"
            "          inputs:\n"
            f"            run: {script(count).replace('@', str(n))}\n"
        )


_MODULE = """\
import {{ z }} from "npm:zod@4";
const out = {{ schema: z.object({{}}), lifetime: "infinite", garbageCollection: 1 }};
export const model = {{
  type: "@bench/type-{n}",
  version: "2026.01.01.1",
  resources: {{ out }},
  methods: {{
    go: {{
      description: "Stores one small resource",
      arguments: z.object({{}}),
      execute: async (_, ctx) => ({{ dataHandles: [await ctx.writeResource("out", "out", {{}})] }}),
    }},
  }},
}};
"""
_TASKS = {
    "shell": "modelType: command/shell, methodName: execute, inputs: {run: 'true'}",
    "typescript": "modelType: '@bench/type-0', methodName: go",
}


def trivial_steps(folder, language, count, modules=1):
    """As many at once as the defaults allow. A first run warms the caches, and is not timed."""
    subprocess.run([SWAMP, "repo", "init", "-q", folder], check=True)
    (folder / "extensions/models").mkdir(parents=True)
    for n in range(modules):
        (folder / f"extensions/models/type-{n}.ts").write_text(_MODULE.format(n=n))
    for name, size in (("warm", 1), ("bench", count)):
        tasks = (
            f"{{type: model_method, modelName: {name}-{n}, {_TASKS[language]}}}"
            for n in range(size)
        )
        steps = "".join(f"      - {{name: s{n}, task: {task}}}\n" for n, task in enumerate(tasks))
        text = f"name: {name}\njobs:\n  - name: main\n    steps:\n{steps}"
        (folder / f"workflows/workflow-{name}.yaml").write_text(text)
        sample = timed([SWAMP, "workflow", "run", name], folder, 0)
    return {"run": sample}


def expression(folder, size):
    """One assert that maps, filters and searches a list of that size."""
    subprocess.run([SWAMP, "repo", "init", "-q", folder], check=True)
    source = "inputs.hosts.filter(h, h.up).map(h, h.name + ':' + string(h.port)).all(a, a != '')"
    step = {"name": "check", "task": {"type": "assert", "expr": source}}
    workflow = {"name": "bench", "jobs": [{"name": "main", "steps": [step]}]}
    hosts = [{"name": f"host-{n}", "up": n % 3 > 0, "port": n} for n in range(size)]
    (folder / "workflows/workflow-bench.yaml").write_text(json.dumps(workflow))
    (folder / "inputs.json").write_text(json.dumps({"hosts": hosts}))
    return {
        "run": timed([SWAMP, "workflow", "run", "bench", "--input-file", "inputs.json"], folder, 0)
    }
