"""Damaged files, names that look like paths, and text that would steer a terminal."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from builders import expr, gate, job, probe, shell
from swamp_core.refusals import UnreadableRecord

DAMAGE = {
    "empty": lambda _: b"",
    "cut short": lambda whole: whole[: len(whole) // 2],
    "zeroed": lambda whole: bytes(len(whole)),
    "not UTF-8": lambda whole: whole.replace(b"work", b"w\xffrk"),
    "a list": lambda _: b"- id\n",
    "an unknown status": lambda whole: whole.replace(b'"failed"', b'"flailed"'),
    "a merge conflict": lambda whole: b"<<<<<<< HEAD\n%s=======\n%s>>>>>>> b\n" % (whole, whole),
    "too deep": lambda _: b"[" * 100_000 + b"]" * 100_000,
    "of another run": lambda whole: whole.replace(b'"id": "', b'"id": "0'),
}
# A new title, a cleared screen, a return, a backspace, an 8-bit escape and a change of direction.
STEERING = "\x1b]0;title\x07\x1b[2J\rover\x08\x9b2J\u202eend"
RAW = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_record_is_named_and_stops_neither_history_nor_other_runs(project, kind):
    project.define(job("main", probe("work")))
    damaged, sound = project.failed_run("work"), project.failed_run("work")
    path = project.record_path(damaged)
    path.write_bytes(content := DAMAGE[kind](path.read_bytes()))
    library = project.library

    with project.untouched():
        results = [library.resume("flow"), library.resume("flow", run_id=damaged)]
        for result in (*results, library.get_run(damaged), library.recover("flow")):
            assert isinstance(result.failure(), UnreadableRecord)
            assert project.root / result.failure().path == path
    assert [run.run_id for run in library.history().unwrap()] == [sound]
    assert library.resume("flow", run_id=sound).unwrap().run.status == "succeeded"
    assert library.run("flow").unwrap().run.status == "succeeded"
    assert path.read_bytes() == content


def test_the_command_line_names_a_damaged_record_and_says_what_to_do(project):
    project.define(job("main", probe("work")))
    damaged, sound = project.failed_run("work"), project.failed_run("work")
    (path := project.record_path(damaged)).write_text("{")
    listed = project.cli("history", "search", "--json")
    assert [run["runId"] for run in json.loads(listed.stdout)["results"]] == [sound]
    assert path.name in listed.stderr
    refusal = project.cli("recover", "flow", status=1).stderr
    assert path.name in refusal
    assert "--run" in refusal


@pytest.mark.parametrize("content", [b"", b"\xff\0", b'["torn', b"[1]\n"])
def test_a_damaged_cache_changes_no_answer(project, content):
    project.define(job("main", probe("work")))
    run_id = project.failed_run("work")
    (cache,) = project.root.glob(".swamp/cache/*.summaries")
    cache.write_bytes(content)
    assert project.library.resume("flow").unwrap().run.id == run_id


@pytest.mark.parametrize("name", ["../x", "a/b", "../../../../../x", "..", "n" * 300])
def test_a_name_never_becomes_a_path(project, name):
    named = shell(expr("self.item"), "echo ran", each="[inputs.name]")
    project.define(job("main", named))
    before = set(project.root.parent.rglob("*"))
    report = project.library.run("flow", inputs={"name": name}).unwrap()
    assert report.run.status == "succeeded"
    assert project.library.outputs("flow").unwrap()[name]["stdout"] == "ran"
    created = set(project.root.parent.rglob("*")) - before
    assert all(path.is_relative_to(project.root / ".swamp") for path in created)
    (definition,) = (
        path for path in created if "auto-definitions" in path.parts and path.is_file()
    )
    assert definition.parent == project.root / ".swamp/auto-definitions/command/shell"


@pytest.fixture
def steering(project):
    say = f'printf "%s\\n" "{expr("inputs.text")}"'
    project.define(
        job(
            "main",
            shell(expr("self.item"), "exit 1", each="[inputs.text]", model="named"),
            shell("quiet", say),
            shell("loud", f"{say}; {say} >&2; printf '\\377\\000\\n'; exit 3"),
        ),
    )
    project.define(job("main", gate("ask", expr("inputs.text"))), name="gated")
    project.write("inputs.json", json.dumps({"text": STEERING}))


@pytest.mark.parametrize("mode", [[], ["--json"]], ids=["log", "json"])
@pytest.mark.usefixtures("steering")
def test_no_command_prints_a_control_character_raw(project, mode):
    for words in (
        ["run", "flow", "--input-file", "inputs.json"],
        ["resume", "flow", "--dry-run"],
        ["run", "gated", "--input-file", "inputs.json"],
        ["approvals"],
        ["history", "search"],
        *(["history", verb, "flow"] for verb in ("get", "logs", "outputs")),
    ):
        command = ["swamp", "workflow", *words, *mode]
        done = subprocess.run(command, cwd=project.root, env=project.env, capture_output=True)
        shown = (done.stdout + done.stderr).decode()
        assert "0;title" in shown, words
        assert RAW.findall(shown) == [], words
    assert project.library.outputs("flow").unwrap()["quiet"]["stdout"] == STEERING


@pytest.mark.usefixtures("steering")
def test_the_live_tree_on_a_terminal_spells_control_characters_out(project):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["swamp", "workflow", "run", "flow", "--input-file", "inputs.json"],
        cwd=project.root,
        env=project.env | {"TERM": "xterm"},
        stdout=theirs,
        stderr=theirs,
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    text = shown.decode()
    assert r"\x1b]0;title\x07" in text
    assert [raw for raw in ("\x1b]", "\x1b[2J", "\rover", *"\0\a\b\x9b\u202e") if raw in text] == []
