"""Users' programs, checked as a user would: outside the checkout, and with no plugin."""

import subprocess
import sys
from typing import get_args

from pages import DESIGN, EXAMPLES, README, blocks, files, text_of

from swamp_core import Refusal

EVERY_METHOD = """
from typing import assert_type

from swamp_core import Preview, Refusal, RunSummary, RunView
from swamp_shell import Report, Repository

repo = Repository.open(".").unwrap()
assert_type(repo.run("w", inputs={"n": 1}, tags={"a": "b"}, fail_on="high").unwrap(), Report)
assert_type(repo.resume("w", from_step="s", timeout=1.5).failure(), Refusal)
assert_type(repo.plan_resume("w", keep_succeeded=True).unwrap(), Preview)
assert_type(repo.decide("w", "s", approve=True).unwrap().approved, bool)
assert_type(repo.cancel("w").unwrap().cancelled[0].run_id, str)
assert_type(repo.recover("w").unwrap().unknown_steps[0].step, str)
assert_type(repo.history(status="failed").unwrap()[0], RunSummary)
assert_type(repo.get_run("w").unwrap(), RunView)
assert_type(repo.get_run("w").unwrap().inputs["n"], object)
assert_type(repo.outputs("w").unwrap()["s"], object)
assert_type(repo.logs("w", tail=1).unwrap(), list[str])
"""


def matching(kinds):
    cases = "".join(f"        case refusals.{k.__name__}():\n            return\n" for k in kinds)
    return (
        "from typing import assert_never\n"
        "from swamp_core import Refusal, refusals\n"
        "def handle(refusal: Refusal) -> None:\n"
        f"    match refusal:\n{cases}"
        "        case _:\n"
        "            assert_never(refusal)\n"
    )


FIRST_REFUSAL, *OTHER_REFUSALS = get_args(Refusal)
SOUND = {
    "retry.py": blocks(README, "python")[0],
    **files(DESIGN / "library.md", "python"),
    "checksum.py": text_of(EXAMPLES / "model_type/checksum.py"),
    "every_method.py": EVERY_METHOD,
    "every_refusal.py": matching([FIRST_REFUSAL, *OTHER_REFUSALS]),
}
UNSOUND = {
    "missing_refusal.py": matching(OTHER_REFUSALS),
    "wrong_status.py": EVERY_METHOD.replace('"failed"', '"broken"'),
}


# One test, because mypy takes seconds to start and each worker would repeat a shared fixture.
def test_strict_mypy_finds_no_any_and_only_the_planted_mistakes(tmp_path):
    for name, source in (SOUND | UNSOUND).items():
        (tmp_path / name).write_text(source, encoding="utf-8")
    flags = ["--strict", "--disallow-any-expr", "--disallow-any-unimported", "--config-file="]
    result = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, *SOUND, *UNSOUND],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    errors = sorted(line for line in result.stdout.splitlines() if ": error: " in line)
    assert [line.partition(":")[0] for line in errors] == list(UNSOUND), result.stdout
    assert f'"assert_never" has incompatible type "{FIRST_REFUSAL.__name__}"' in errors[0]
    assert 'Argument "status"' in errors[1]
