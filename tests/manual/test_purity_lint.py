import subprocess
import sys

import pytest
from pages import CHECKOUT


def broken_rules(source, path):
    command = [
        "ruff",
        "check",
        "--ignore=I002",
        "--no-cache",
        "--output-format=concise",
        "--stdin-filename",
        path,
    ]
    return subprocess.run(
        [sys.executable, "-m", *command], cwd=CHECKOUT, input=source, capture_output=True, text=True
    ).stdout


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        ("import os\n\nHOME = os.environ\n", "TID251"),
        ("from time import time\n\nNOW = time()\n", "TID251"),
        ("from datetime import datetime\n\nNOW = datetime.now()\n", "TID251"),
        ("import uuid\n\nID = uuid.uuid4()\n", "TID251"),
        ("from swamp_shell.clock import now\n\nNOW = now()\n", "TID251"),
        ('with open("file") as file:\n    pass\n', "PTH123"),
        ('print("hello")\n', "T201"),
    ],
)
def test_what_touches_the_world_is_rejected_in_the_core_and_only_there(source, rule):
    assert rule in broken_rules(source, "core/swamp_core/retry/impure.py")
    assert broken_rules(source, "shell/swamp_shell/impure.py") == "All checks passed!\n"
