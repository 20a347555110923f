"""Each limit is refused by name within 2 GB, and loud steps cost bounded memory."""

import json
import sys

import pytest

from builders import job, nested, shell, traced
from outcomes import words

MIB = 1024 * 1024
CAPPED = "ulimit -v 2000000; exec swamp workflow "
# A fresh parent, because a child's peak starts at that of the process that forked it.
PEAK_OF = (
    "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
    "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def alias_bomb():
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, 12))
    return "\n".join(["l0: &l0 [x]", *levels]) + "\n"


DOCUMENTS = {
    "size": (lambda: "text: " + "x" * 16 * MIB, "limit of 16 MiB"),
    "depth": (lambda: "deep: " + "[" * 101 + "]" * 101, "limit of 100 levels"),
    "great depth": (lambda: "deep: " + "[" * MIB + "]" * MIB, "limit of 100 levels"),
    "aliases": (alias_bomb, "limit of 1,000,000 nodes"),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("workflows/workflow-big.yaml", "run big"),
        ("inputs.yaml", "run flow --input-file inputs.yaml"),
        ("inputs.yaml", "run flow --stdin < inputs.yaml"),
    ],
    ids=["workflow", "input file", "stdin"],
)
def test_a_document_past_a_limit_is_refused_by_name(project, kind, path, words):
    content, limit = DOCUMENTS[kind]
    project.define(job("main", traced("work")))
    project.write(path, "name: big\n" + content())
    assert limit in project.sh(CAPPED + words, status=1).stderr
    assert project.record_paths() == []


@pytest.mark.parametrize("source", ["--input-file /dev/zero", "--input k=@/dev/zero"])
def test_an_endless_input_is_refused(project, source):
    project.define(job("main", traced("work")))
    assert "limit of 16 MiB" in project.sh(f"{CAPPED} run flow {source}", status=1).stderr


def test_a_workflow_with_too_many_steps_is_refused(project):
    jobs = "".join(f"- {{name: j{n}, steps: *steps}}\n" for n in range(100))
    task = "{type: manual_approval, prompt: x}"
    steps = ", ".join(f"{{name: s{n}, task: {task}}}" for n in range(1000))
    first = f"- {{name: first, steps: &steps [{steps}]}}\n"
    project.write("workflows/workflow-big.yaml", f"name: big\njobs:\n{first}{jobs}")
    assert "limit of 100,000 steps" in project.sh(CAPPED + "run big", status=1).stderr


def test_a_fan_out_past_the_step_limit_fails_before_any_iteration(project):
    project.define(job("main", traced("fan", each="inputs.items")))
    project.write("inputs.json", json.dumps({"items": list(range(100_001))}))
    failed = project.sh(CAPPED + "run flow --input-file inputs.json", status=1)
    assert "limit of 100,000 steps" in failed.stdout
    assert project.calls == {}


def test_workflows_that_nest_past_the_limit_are_refused(project):
    for level in range(12):
        project.define(job("main", nested("call", f"w{level + 1}")), name=f"w{level}")
    project.define(job("main", traced("work")), name="w12")
    assert "limit of 10" in project.sh(CAPPED + "run w0", status=1).stderr
    assert project.record_paths() == []


@pytest.mark.parametrize("source", ["yes | tr -d '\\n'", "yes a short line"])
def test_a_loud_step_is_kept_whole_in_less_memory_than_it_prints(project, source):
    size = 150 * MIB
    project.define(job("main", shell("loud", f"{source} | head -c {size}")))
    peak = project.sh([sys.executable, "-c", PEAK_OF, "swamp", "workflow", "run", "flow"]).stdout
    assert int(peak) < size

    (log,) = project.root.glob(".swamp/data/command/shell/*/log/1/raw")
    assert log.stat().st_size == len("[stdout]\n") + size
    result = project.library.outputs("flow").unwrap()["loud"]
    assert (result["exitCode"], "stdout" in result) == (0, False)
    refusal = words(project.library.logs("flow").failure())
    assert "limit of 64 MiB" in refusal
    assert len(project.library.logs("flow", tail=2).unwrap()) == 2
    for path in (log, project.record_paths()[0].with_suffix(".log")):
        path.unlink()  # pytest keeps its temporary folders.
