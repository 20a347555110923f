"""The command on a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios
from contextlib import contextmanager, suppress

import pytest

from builders import job, shell, traced
from project import eventually

COLOUR = r"\x1b\[[\d;]*m"
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Screen:
    def __init__(self, descriptor, process):
        self._descriptor, self._process, self._received = descriptor, process, b""

    @property
    def raw(self):
        with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
            while select.select([self._descriptor], [], [], 0)[0]:
                if not (chunk := os.read(self._descriptor, 65536)):
                    break
                self._received += chunk
        return self._received.decode(errors="replace")

    @property
    def text(self):
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]|\r", "", self.raw)

    def finish(self):
        eventually(lambda: self.raw is not None and self._process.poll() is not None)
        return self._process.returncode


@contextmanager
def on_a_terminal(project, *words, **environment):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    unset = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES")
    inherited = {name: value for name, value in project.env.items() if name not in unset}
    with subprocess.Popen(
        ["swamp", "workflow", *words],
        cwd=project.root,
        env=inherited | {"TERM": "xterm"} | environment,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        try:
            yield Screen(ours, process)
        finally:
            process.terminate()
            os.close(ours)


def test_a_live_tree_shows_progress_and_gives_way_to_the_summary(project):
    project.define(
        job("build", traced("compile")),
        job("deploy", traced("push", each="['eu', 'us']"), needs="build"),
    )
    project.block("push-us")
    frame = (
        "flow\n├── ✓ build .*1/1.*\n└── ▸ deploy .*1/2.*\n.*✓ push-eu.*\n.*▸ push-us.*\n.*2/3 steps"
    )
    with on_a_terminal(project, "run", "flow") as screen:
        eventually(lambda: re.search(frame, screen.text))
        project.repair()
        assert screen.finish() == 0
        assert "✓ deploy/push-us succeeded" in screen.text
        assert "of flow succeeded" in screen.text.splitlines()[-1]
        assert re.search(COLOUR, screen.raw)
        assert screen.raw.rindex(SHOW_CURSOR) > screen.raw.rindex(HIDE_CURSOR)


def test_the_tree_counts_down_to_the_next_try(project):
    project.define(job("main", shell("a", "false", retry={"tries": 3, "delay": 40})))
    with on_a_terminal(project, "run", "flow") as screen:
        eventually(lambda: len(set(re.findall(r"▸ a  try 2 of 3 in ([\d.]+) s", screen.text))) > 1)
        project.cli("cancel", "flow")
        assert screen.finish() == 1


def test_the_tree_of_a_resume_counts_the_kept_steps(project):
    project.define(job("main", traced("a"), traced("b"), traced("bad")))
    project.failed_run("bad")
    project.block("bad")
    with on_a_terminal(project, "resume", "flow") as screen:
        eventually(lambda: "2/3 steps" in screen.text)
        project.repair()
        assert screen.finish() == 0


def test_a_step_s_output_is_never_markup_or_a_control_code(project):
    project.define(job("main", shell("a", r"printf '[bold]x[/bold] :smile: \033[2J\n'")))
    with on_a_terminal(project, "run", "flow") as screen:
        assert screen.finish() == 0
        assert r"[bold]x[/bold] :smile: \x1b[2J" in screen.text


@pytest.mark.parametrize(
    ("words", "environment", "has_colour", "has_tree"),
    [
        ([], {"NO_COLOR": "1"}, False, True),
        (["--no-color"], {}, False, True),
        (["--log"], {}, True, False),
        (["--json"], {}, False, False),
        ([], {"TERM": "dumb"}, False, False),
    ],
)
def test_colour_and_the_tree_can_each_be_turned_off(
    project, words, environment, has_colour, has_tree
):
    project.define(job("main", shell("a", "exit 1")))
    with on_a_terminal(project, "run", "flow", *words, **environment) as screen:
        assert screen.finish() == 1
        assert "To retry failed steps" in screen.text
        assert bool(re.search(COLOUR, screen.raw)) is has_colour
        assert ("/1 steps" in screen.text) is has_tree
