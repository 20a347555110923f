"""Times swamp beside its peers, and against itself at scale. Exits 1 if a "must" is missed.

python tests/benchmarks/compare.py [--rounds N] [PART ...]
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("", "hosts", "serve")]

import graphs
import reading
import served
import ways_in
import workloads

OLD_RUNS = 5000


class Row(NamedTuple):
    measure: str
    figures: str
    value: float
    must: float | None = None
    aim: float | None = None
    unit: str = "x"

    @property
    def verdict(self):
        if self.must is None:
            return ""
        return "MISSED" if self.value > self.must else "aim" if self.value <= self.aim else "must"

    def __str__(self):
        value = f"{self.value:.{2 if self.unit == 'x' else 0}f}{self.unit}"
        bounds = (f"{bound:g}{self.unit}" if bound else "" for bound in (self.must, self.aim))
        return f"| {' | '.join((self.measure, self.figures, value, *bounds, self.verdict))} |"


class Results:
    """Contenders take turns within each round, so that a change in load touches them alike."""

    def __init__(self, rounds, contenders):
        self.samples = defaultdict(list)
        for _ in range(rounds):
            for name, contender in contenders.items():
                for phase, sample in contender().items():
                    self.samples[name, phase].append(sample)

    def seconds(self, name, phase):
        return median(sample.seconds for sample in self.samples[name, phase])

    def ratio(self, measure, phase, ours, theirs, must=None, aim=None):
        a, b = (self.seconds(name, phase) for name in (ours, theirs))
        return Row(measure, f"{a:.3f} s against {b:.3f} s", a / b, must, aim)

    def peak_megabytes(self):
        return max(sample.megabytes for samples in self.samples.values() for sample in samples)


def fresh(scratch, workload, *arguments):
    """Folders stay until the end: a file system slows down while it recycles what was deleted."""
    return lambda: workload(Path(tempfile.mkdtemp(dir=scratch)), *arguments)


def peers(scratch, rounds):
    tools = {"swamp": workloads.swamp, "doit": workloads.doit, "xargs": workloads.floor}
    durable = tools | {"dbos": workloads.dbos}
    large = Results(rounds, {name: fresh(scratch, tool, 1000) for name, tool in durable.items()})
    yield large.ratio("run, 1,000 steps, to xargs", "run", "swamp", "xargs")
    yield large.ratio("run, 1,000 steps, to doit", "run", "swamp", "doit", 1.5, 1)
    yield large.ratio("run, 1,000 steps, to DBOS", "run", "swamp", "dbos", 0.5, 0.3)
    yield large.ratio("retry of 1 in 1,000, to doit", "retry", "swamp", "doit", 1.5, 1)
    small = Results(3 * rounds, {name: fresh(scratch, tool, 5) for name, tool in tools.items()})
    for phase in ("run", "retry", "refusal"):
        yield small.ratio(f"{phase}, 5 steps, to doit", phase, "swamp", "doit", 1.5, 1)


def scale(scratch, rounds):
    peak = 0
    for shape in workloads.SHAPES:
        sizes = {n: fresh(scratch, workloads.swamp, n, shape) for n in (1000, 10_000)}
        results = Results((rounds + 1) // 2, sizes)
        for phase in ("run", "retry"):
            yield results.ratio(f"{phase}, {shape}, 10,000 to 1,000", phase, 10_000, 1000, 12, 10)
        peak = max(peak, results.peak_megabytes())
    yield Row("peak memory, 10,000 steps", "the most of any shape", peak, 200, 120, " MB")


def reads(scratch, rounds):
    for shape in reading.SHAPES:
        sizes = {n: fresh(scratch, reading.run, shape, n) for n in (300, 3000)}
        results = Results((rounds + 1) // 2, sizes)
        yield results.ratio(f"reading {shape}, 3,000 steps to 300", "run", 3000, 300, 12, 10)


def dense(scratch, rounds):
    """The worst operation of each shape."""
    for shape in graphs.SHAPES:
        results = Results(
            (rounds + 1) // 2, {n: fresh(scratch, graphs.journey, shape, n) for n in (500, 5000)}
        )
        rows = (
            results.ratio(f"{shape}: {phase}, 5,000 steps to 500", phase, 5000, 500, 12, 10)
            for phase in ("run", "plan", "resume")
        )
        yield max(rows, key=lambda row: row.value)


def ways(scratch, rounds):
    folders = {count: Path(tempfile.mkdtemp(dir=scratch)) for count in (5, 5000)}
    for count, folder in folders.items():
        ways_in.prepare(folder, count)
    contenders = {count: partial(ways_in.every_way, folder) for count, folder in folders.items()}
    results = Results((rounds + 1) // 2, contenders)
    for count, (operation, way) in list(results.samples):
        if count == 5:
            yield results.ratio(f"{operation}, {way}, 5,000 steps to 5", (operation, way), 5000, 5)


def history(scratch, rounds):
    folders = {runs: Path(tempfile.mkdtemp(dir=scratch)) for runs in (0, OLD_RUNS)}
    first = {runs: workloads.make_history(folder, runs).seconds for runs, folder in folders.items()}
    contenders = {runs: partial(workloads.history, folder) for runs, folder in folders.items()}
    results = Results(3 * rounds, contenders)
    for phase in ("resume", "search"):
        yield results.ratio(f"{phase}, {OLD_RUNS:,} old runs to none", phase, OLD_RUNS, 0, 2, 1.2)
    figures = f"{first[OLD_RUNS]:.3f} s against {first[0]:.3f} s"
    yield Row("the one search that first meets them", figures, first[OLD_RUNS] / first[0])
    results = Results(rounds, {n: fresh(scratch, workloads.retried_often, n) for n in (2, 100)})
    yield results.ratio("resume, the 100th attempt to the 2nd", "resume", 100, 2, 1.2, 1.1)


def typescript(scratch, rounds):
    cases = {
        "shell 300": ("shell", 300),
        "typescript 300": ("typescript", 300),
        "shell 1": ("shell", 1),
        "typescript 1": ("typescript", 1),
        "among 500": ("typescript", 1, 500),
    }
    results = Results(
        2 * rounds,
        {name: fresh(scratch, workloads.trivial_steps, *case) for name, case in cases.items()},
    )
    yield results.ratio(
        "300 TypeScript steps, to shell steps", "run", "typescript 300", "shell 300", 2, 1
    )
    first, none = (results.seconds(name, "run") for name in ("typescript 1", "shell 1"))
    figures = f"{first:.3f} s against {none:.3f} s"
    yield Row(
        "what the first TypeScript step adds", figures, (first - none) * 1000, 300, 150, " ms"
    )
    yield results.ratio(
        "one TypeScript step, among 500 modules to alone",
        "run",
        "among 500",
        "typescript 1",
        1.5,
        1.1,
    )


def expressions(scratch, rounds):
    results = Results(
        rounds, {n: fresh(scratch, workloads.expression, n) for n in (10_000, 100_000)}
    )
    yield results.ratio("an expression, 100,000 items to 10,000", "run", 100_000, 10_000, 12, 10)


def dashboard(scratch, rounds):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    workloads.make_history(folder, OLD_RUNS)
    pages = {f"the list of {OLD_RUNS:,} runs": partial(served.opening, folder, "")}
    for shape in ("forEach", "flat"):
        path = served.large_run(folder := Path(tempfile.mkdtemp(dir=scratch)), 10_000, shape)
        pages[f"a run of 10,000 steps, {shape}"] = partial(served.opening, folder, path)
        pages[f"its plan, {shape}"] = partial(served.opening, folder, f"{path}/plan")
    results = Results(rounds, pages)
    for name in pages:
        first, again = (results.seconds(name, phase) for phase in ("first", "again"))
        bounds = (None, None) if "plan" in name else (1000, 500)
        yield Row(f"opening {name}", f"then {again:.3f} s again", first * 1000, *bounds, " ms")
    results = Results(rounds, {n: fresh(scratch, served.watched_run, n) for n in (0, 20)})
    yield results.ratio(
        "a served run of 3,000 steps, 20 open pages to none", "run", 20, 0, 1.1, 1.05
    )


def hosts(scratch, rounds):
    import on_a_database

    from database_server import running_server

    with running_server() as server:
        stores = {"database": server, "files": None}
        contenders = {
            k: fresh(scratch, on_a_database.local_steps, v, 1000) for k, v in stores.items()
        }
        results = Results(rounds, contenders)
        yield results.ratio("run, 1,000 steps, database to files", "run", *stores, 2, 1)
        yield results.ratio("retry of 1 in 1,000, database to files", "retry", *stores)

        def fan_out(count, script, is_placed):
            return fresh(
                scratch, partial(on_a_database.fan_out, is_placed=is_placed), server, count, script
            )

        results = Results(
            rounds, {placed: fan_out(1000, "true", placed) for placed in (True, False)}
        )
        away, home = (results.seconds(placed, "cpu") for placed in (True, False))
        figures = f"{away:.2f} s of CPU against {home:.2f} s"
        yield Row("what a worker adds to a step, of 1,000", figures, away - home, 10, 5, " ms")
        took = Results(rounds, {"": fan_out(400, "sleep 0.5", True)}).seconds("", "run")
        ideal = 400 * 0.5 / (on_a_database.WORKERS * on_a_database.SLOTS)
        figures = f"{took:.3f} s against {ideal:.3f} s"
        yield Row(
            "400 half-second steps on 4 x 8 slots, to the ideal", figures, took / ideal, 1.25, 1.1
        )
        most = fresh(scratch, on_a_database.most_connections, server, 50, 500)()
        yield Row(
            "connections: 50 live runs, 500 children, 4 workers", "the most seen", most, 97, 70, ""
        )


def main():
    parts = {
        part.__name__: part
        for part in (
            peers,
            scale,
            reads,
            dense,
            ways,
            history,
            typescript,
            expressions,
            dashboard,
            hosts,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}; by default, all")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    workloads.compile_like_an_install()
    print("| Measure | Medians | Result | Must | Aim | Met |\n|---|---|---|---|---|---|")
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts or parts:
            for row in parts[name](scratch, options.rounds):
                print(row, flush=True)
                verdicts.append(row.verdict)
    return int("MISSED" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
