"""Kills owners and workers at random, and checks what ran. Exits 1 if a guarantee was broken.

python tests/hosts/soak.py [--kills N] [--seed N]
"""

import argparse
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from fleet import ON_GPU, Fleet
from returns.pipeline import is_successful

from builders import job, shell
from database_server import running_server
from project import eventually
from swamp_shell import Repository

CHAINS, LINKS = 4, 6
# It prints its pid, so that an output says which of a step's calls it came from.
SCRIPT = 'echo "$SWAMP_RUN_ID $SWAMP_STEP $SWAMP_TRY $$" >> "$TRACE/calls"; sleep 0.15; echo $$'


class Soak:
    def __init__(self, fleet, seed):
        self.fleet, self.random = fleet, random.Random(seed)
        self.library = Repository.open(fleet.a.root).unwrap()
        self.owners, self.workers = {}, {}
        self.is_over = threading.Event()
        self.finished = {}
        """The output of each step, as it was first seen to have succeeded."""
        self.acknowledged, self.counts = Counter(), Counter()

    def keep_running(self, name):
        """One run after another, each recovered and resumed, on any host, until it succeeds."""
        while not self.is_over.is_set():
            run, earlier = None, self.latest(name)
            while not (run and run.status == "succeeded"):
                words = ("resume", name, "--run", run.run_id) if run else ("run", name)
                owner = self.owners[name] = self.random.choice(self.fleet.hosts).run(*words, "-q")
                owner.wait()
                run = None if (found := self.settled(name)) == earlier else found
                if run:
                    self.note_outputs(run.run_id)
                if run and run.status == "interrupted":
                    self.recover(name, run.run_id)
                assert not run or run.status != "failed", owner.output.read_text()
            self.counts["runs"] += 1

    def latest(self, name):
        return next(iter(self.library.history(name, limit=1).unwrap()), None)

    def settled(self, name):
        eventually(lambda: not (run := self.latest(name)) or run.status != "running")
        return self.latest(name)

    def note_outputs(self, run_id):
        outputs = {
            (run_id, k): v["stdout"] for k, v in self.library.outputs(run_id).unwrap().items()
        }
        known = (key for key in list(self.finished) if key[0] == run_id)
        self.counts["finished steps lost"] += sum(outputs.get(k) != self.finished[k] for k in known)
        self.finished.update({k: v for k, v in outputs.items() if k not in self.finished})

    def recover(self, name, run_id):
        def once_its_scripts_have_ended():
            result = self.library.recover(name, run_id=run_id, acknowledge_unknown=True)
            return is_successful(result) and result.unwrap()

        for step in eventually(once_its_scripts_have_ended).unknown_steps:
            self.acknowledged[run_id, step.step] += step.needs_acknowledgement
            self.counts["steps recovered with no acknowledgement"] += step.will_be_adopted
        self.counts["recoveries"] += 1

    def kill(self, kills):
        """Only one that has connected, or most would die while Python starts."""
        while self.counts["owners killed"] + self.counts["workers killed"] < kills:
            for name, host in zip(("w1", "w2"), self.fleet.hosts[1:], strict=True):
                if name not in self.workers:
                    self.workers[name] = host.worker(name)
            time.sleep(self.random.uniform(0, 0.6))
            if self.random.random() < 0.4:
                victim, kind = self.workers.pop(self.random.choice(("w1", "w2"))), "workers"
            else:
                name = self.random.choice(list(self.owners))
                victim, kind = self.owners[name], "owners"
                if not ((run := self.latest(name)) and run.status == "running"):
                    continue
            if victim.poll() is None:
                victim.kill()
                victim.wait()
                self.counts[f"{kind} killed"] += 1

    def judge(self):
        lines = (self.fleet.a.trace / "calls").read_text().splitlines()
        calls = [tuple(line.split()) for line in lines]
        by_step, last_pid = Counter(call[:2] for call in calls), {c[:2]: c[3] for c in calls}
        self.counts["steps"], self.counts["calls"] = len(by_step), len(calls)
        self.counts["acknowledged as unknown"] = self.acknowledged.total()
        self.counts["finished steps lost"] += self.counts["runs"] * CHAINS * LINKS - len(by_step)
        return {
            "finished steps lost": self.counts.pop("finished steps lost"),
            "finished steps repeated": sum(self.finished[k] != pid for k, pid in last_pid.items()),
            "repeats that nobody acknowledged": sum(
                max(0, count - 1 - self.acknowledged[key]) for key, count in by_step.items()
            ),
            "tries delivered twice": len(calls) - len({call[:3] for call in calls}),
        }


def define(fleet, name):
    def link(chain, n):
        keys = {"needs": n and f"s{chain}-{n - 1}"} | (ON_GPU if (chain + n) % 3 else {})
        return shell(f"s{chain}-{n}", SCRIPT, **keys)

    chains = (job(f"j{c}", *(link(c, n) for n in range(LINKS))) for c in range(CHAINS))
    fleet.define(*chains, name=name)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options, names, began = parser.parse_args(), ("left", "right"), time.monotonic()
    with (
        running_server() as server,
        tempfile.TemporaryDirectory() as folder,
        closing(Fleet(Path(folder), server)) as fleet,
        ThreadPoolExecutor() as pool,
    ):
        os.environ |= fleet.a.env
        soak = Soak(fleet, options.seed)
        for name in names:
            define(fleet, name)
        lanes = [pool.submit(soak.keep_running, name) for name in names]
        try:
            eventually(lambda: len(soak.owners) == len(names))
            soak.kill(options.kills)
        finally:
            soak.is_over.set()
        for lane in lanes:
            lane.result()
        faults = soak.judge()
    for name, count in (*soak.counts.items(), *faults.items()):
        print(f"{name}: {count:,}")
    print(f"seconds: {time.monotonic() - began:.0f}")
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
