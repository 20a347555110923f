"""Graphs that are hard on the scheduler and the planner. Their steps are asserts."""

import json
import subprocess

from workloads import SWAMP, timed

from builders import assertion, gate, job

IS_MENDED = "inputs.isMended"


def _steps(count, source="true", prefix="s", **keys):
    return [assertion(f"{prefix}{n}", source, **keys) for n in range(count)]


def _names(count, prefix="s"):
    return [f"{prefix}{n}" for n in range(count)]


def _failing(name="bad", **keys):
    return assertion(name, IS_MENDED, **keys)


def _ladder(count):
    def rung(n):
        return assertion(f"s{n}", "true", needs=[f"s{n - 1}", f"s{n - 2}"])

    return [job("main", _failing("s0"), _failing("s1"), *map(rung, range(2, count)))]


def _chain_of_jobs(count):
    later = (job(f"j{n}", assertion(f"s{n}", "true"), needs=f"j{n - 1}") for n in range(1, count))
    return [job("j0", _failing()), *later]


def _with_handlers(count, undoes):
    def handler(n):
        keys = {"undoes": [f"s{n}"]} if undoes else {}
        return assertion(f"undo{n}", "true", needs={"bad": "failed"}, **keys)

    half = count // 2
    return [job("main", *_steps(half), _failing(needs=_names(half)), *map(handler, range(half)))]


def _fan_out(name, source, **keys):
    return assertion(name, source, **{"each": "inputs.numbers", **keys})


SHAPES = {
    "every step fails": lambda n: [job("main", *_steps(n, IS_MENDED))],
    "every job fails": lambda n: [job(f"j{i}", _failing(f"s{i}")) for i in range(n)],
    "every iteration fails": lambda _: [job("main", _fan_out("s", IS_MENDED))],
    "all after one": lambda n: [job("main", _failing(), *_steps(n, needs="bad"))],
    "one after all": lambda n: [
        job("main", *_steps(n, IS_MENDED), assertion("last", "true", needs=_names(n)))
    ],
    "a job after all jobs": lambda n: [
        *(job(f"j{i}", _failing(f"s{i}")) for i in range(n)),
        job("last", assertion("last", "true"), needs=_names(n, "j")),
    ],
    "a ladder": _ladder,
    "a chain of jobs": _chain_of_jobs,
    "all after a fan-out": lambda n: [job("main", _fan_out("f", IS_MENDED), *_steps(n, needs="f"))],
    "many small fan-outs": lambda n: [job("main", *_steps(n // 2, IS_MENDED, each="[1, 2]"))],
    "a fan-out in each job": lambda n: [
        job(f"j{i}", _fan_out(f"s{i}", IS_MENDED, each="[1, 2]")) for i in range(n // 2)
    ],
    "each reads another job": lambda n: [
        job("first", _failing(), *_steps(n // 2)),
        *(
            job(f"j{i}", _fan_out(f"r{i}", f"steps.s{i}.status != ''", each="[1]"), needs="first")
            for i in range(n // 2)
        ),
    ],
    "a fan-out that fails fast": lambda _: [job("main", _fan_out("s", IS_MENDED, failFast=True))],
    "many handlers": lambda n: _with_handlers(n, undoes=False),
    "many rollbacks": lambda n: _with_handlers(n, undoes=True),
    "many finally jobs": lambda n: [
        job("main", _failing()),
        *(job(f"j{i}", assertion(f"s{i}", "true"), **{"finally": True}) for i in range(n)),
    ],
    "many gates": lambda n: [
        job("main", _failing(), *(gate(f"g{i}", needs="bad") for i in range(n)))
    ],
}


def journey(folder, shape, count):
    """From a failed run to its retry."""
    subprocess.run([SWAMP, "repo", "init", "-q", folder], check=True)
    for path, document in {
        "workflows/workflow-bench.yaml": {"name": "bench", "jobs": SHAPES[shape](count)},
        "inputs.json": {"isMended": False, "numbers": list(range(count))},
    }.items():
        (folder / path).write_text(json.dumps(document))
    run = [SWAMP, "workflow", "run", "bench", "--input-file", "inputs.json"]
    resume = [SWAMP, "workflow", "resume", "bench", "--input", "isMended:json=true"]
    return {
        "run": timed(run, folder, 1),
        "plan": timed([*resume, "--dry-run"], folder, 0),
        "resume": timed(resume, folder, 0),
    }
