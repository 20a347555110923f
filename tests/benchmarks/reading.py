"""Workflows in which every step reads something that grows with the number of steps."""

import json
import subprocess

from workloads import SWAMP, timed

from builders import assertion, expr, job, nested, shell

EACH = "inputs.numbers"
ITEM = "string(self.item)"


def _echo(source, **keys):
    return shell("read", f"echo {expr(source)}", each=EACH, **keys)


def _after_a_fan_out(source):
    return [shell("build", "echo built", each=EACH), _echo(source, needs="build")]


def _after_a_listing(source):
    return [shell("list", "cat hosts.json"), _echo(source, needs="list")]


def _chain(count):
    def link(n):
        return shell(f"s{n}", f"echo {expr(f'steps.s{n - 1}.outputs.exitCode')}", needs=f"s{n - 1}")

    return [shell("s0", "true"), *map(link, range(1, count))]


TAGGED = {"dataOutputOverrides": [{"specName": "result", "tags": {"role": "seed"}}]}
SHAPES = {
    "a large input": lambda _: [_echo("inputs.hosts[self.item].name + string(size(inputs.hosts))")],
    "a fan-out's status": lambda _: _after_a_fan_out("steps.build.status"),
    "a fan-out's outputs": lambda _: _after_a_fan_out(
        f"steps.build.outputs['build-' + {ITEM}].stdout"
    ),
    "a large output": lambda _: _after_a_listing(
        "bytes(steps.list.outputs.stdout).json()[self.item].name"
    ),
    "large data": lambda _: _after_a_listing(
        "size(data.latest('list', 'result').attributes.stdout)"
    ),
    "the step before": _chain,
    "findByTag": lambda _: [
        shell("seed", "echo seed", **TAGGED),
        _echo("data.findByTag('role', 'seed')[0].attributes.stdout", needs="seed"),
    ],
    "one model's latest": lambda _: [
        shell("seed", "echo seed", model="one"),
        _echo("data.latest('one', 'result').version", needs="seed", model="one"),
    ],
    "a guard on absent data": lambda _: [
        shell("read", "true", each=EACH, guard=expr(f"data.latest('read-' + {ITEM}, 'result')"))
    ],
    "asserts": lambda _: [assertion("read", "inputs.hosts[self.item].up", each=EACH)],
    "children": lambda _: [nested("read", "child", {"n": expr("self.item")}, each=EACH)],
}


def run(folder, shape, count):
    subprocess.run([SWAMP, "repo", "init", "-q", folder], check=True)
    hosts = [{"name": f"host-{n}.example.com", "up": True, "port": n} for n in range(count)]
    child = job("main", shell("echo", f"echo {expr('inputs.n')}"))
    for path, document in {
        "workflows/workflow-bench.yaml": {
            "name": "bench",
            "concurrency": 2,
            "jobs": [job("main", *SHAPES[shape](count))],
        },
        "workflows/workflow-child.yaml": {"name": "child", "jobs": [child]},
        "inputs.json": {"hosts": hosts, "numbers": list(range(count))},
        "hosts.json": hosts,
    }.items():
        (folder / path).write_text(json.dumps(document))
    command = [SWAMP, "workflow", "run", "bench", "--input-file", "inputs.json"]
    return {"run": timed(command, folder, 0)}
