"""Tries mutmut's mutants of the core against the tests, in temporary copies of the checkout."""

import argparse
import math
import os
import random
import re
import sys
import tempfile
import time
import tomllib
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

from mutation.generation import mutants_of
from mutation.sandbox import copy_checkout
from mutation.survey import survey_files
from mutation.trials import Sandboxes, Trials

CHECKOUT = Path(__file__).resolve().parent.parent
HARMLESS = "properties/mutation/harmless.toml"


class Group(NamedTuple):
    sources: tuple
    tests: tuple
    threshold: float
    explains_survivors: bool


GROUPS = {
    "planning": Group(("retry/*.py", "control/selection.py"), ("properties",), 0.95, True),
    "core": Group(("**/*.py",), ("tests", "properties"), 0.90, False),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--group", choices=GROUPS, help="only this group; by default, both")
    add("--sample", type=int, default=200, metavar="N", help="of the core's mutants; 0 for all")
    add("--seed", type=int, default=0, help="of that sample")
    add("--only", default="", metavar="REGEX", help="the mutants whose file:function matches")
    add(
        "--patience",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="of tests for each mutant, after which it counts as a survivor",
    )
    add("--jobs", type=int, default=os.cpu_count(), help="mutants at once")
    add("--survey", type=Path, metavar="DIR", help="keeps what each test reaches, for next time")
    add("--kills", type=Path, metavar="FILE", help="lists the killed, and spares them next time")
    return parser.parse_args()


def wilson_interval(successes, trials):
    """At 95%."""
    z = NormalDist().inv_cdf(0.975)
    spread = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return tuple((successes + z * z / 2 + each) / (trials + z * z) for each in (-spread, spread))


def harmless_in(checkout):
    entries = tomllib.loads((checkout / HARMLESS).read_text()).get("harmless", ())
    return {(each["in"], each["was"], now) for each in entries for now in each["now"]}


def verdicts_on(mutants, group, checkout, options):
    files = [
        str(path.relative_to(checkout))
        for folder in group.tests
        for path in sorted((checkout / folder).rglob("test_*.py"))
    ]
    with tempfile.TemporaryDirectory() as name, ExitStack() as runners:
        folder = Path(name)
        probed = Sandboxes(checkout, folder / "probed", options.jobs)
        survey = survey_files(files, probed, options.survey or checkout.parent / "survey")
        sandboxes = Sandboxes(checkout, folder, options.jobs)
        yield from sandboxes.map(Trials(survey, files, options.patience, runners).verdict, mutants)


def check(name, checkout, options):
    """Whether the group passes."""
    group, began = GROUPS[name], time.monotonic()
    every = mutants_of(checkout, group.sources, options.only)
    is_sampled = not group.explains_survivors and 0 < options.sample < len(every)
    mutants = random.Random(options.seed).sample(every, options.sample) if is_sampled else every
    if not mutants:
        print(f"{name}: no mutant's file:function matches {options.only!r}")
        return False

    kills = options.kills or checkout.parent / f"{name}.kills"
    kills.touch()
    earlier = set(kills.read_text().split())
    to_try = [mutant for mutant in mutants if mutant.key not in earlier]
    outcomes, survivors = +Counter({"killed earlier": len(mutants) - len(to_try)}), []
    with kills.open("a", buffering=1) as killed_so_far:
        for number, verdict in enumerate(verdicts_on(to_try, group, checkout, options), 1):
            mutant, outcome, killer = verdict
            outcomes[outcome] += 1
            print(f"{number}/{len(to_try)} {outcome} {mutant.where} {killer or ''}")
            if verdict.is_killed:
                print(mutant.key, file=killed_so_far)
            else:
                survivors.append(mutant.name)
                print("    - {1}\n    + {2}".format(*mutant.name))

    killed = len(mutants) - len(survivors)
    print(
        f"{name}: {killed} of {len(mutants)} killed, {killed / len(mutants):.1%},"
        f" where {group.threshold:.0%} is needed; {dict(outcomes)};"
        f" {time.monotonic() - began:.0f} s"
    )
    if is_sampled:
        low, high = wilson_interval(killed, len(mutants))
        print(f"Drawn from {len(every)}, seed {options.seed}; 95% interval {low:.1%} to {high:.1%}")
    is_explained = not group.explains_survivors or are_listed(survivors, checkout, options.only)
    return killed >= group.threshold * len(mutants) and is_explained


def are_listed(survivors, checkout, only):
    listed = {name for name in harmless_in(checkout) if re.search(only, name[0])}
    for complaint, names in (
        (f"Survives, and is not in {HARMLESS}", set(survivors) - listed),
        (f"Is in {HARMLESS}, and is no survivor", listed - set(survivors)),
    ):
        for where, was, now in sorted(names):
            print(f"{complaint}: {where}\n    - {was}\n    + {now}")
    return listed == set(survivors)


def main():
    options = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    os.environ["PYTHONHASHSEED"] = "0"  # The order of a set can decide whether a mutant shows.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False  # Or each trial would compile the whole product.
    with tempfile.TemporaryDirectory() as folder:
        checkout = copy_checkout(CHECKOUT, Path(folder) / "checkout")
        names = [options.group] if options.group else GROUPS
        passes = [check(name, checkout, options) for name in names]
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
