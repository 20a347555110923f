"""The arguments and results of `command/shell`."""

import os
import signal

import psutil
import pytest

from builders import expr, job, shell
from outcomes import result_of, run
from project import eventually


def execute(project, script, **arguments):
    project.define(job("main", shell("it", script, arguments)))
    return run(project)


def stored_log(project):
    (path,) = project.root.glob(".swamp/data/command/shell/*/log/1/raw")
    return path.read_bytes()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_success_writes_a_result_whose_streams_lose_one_newline(project):
    script = r"printf 'out\n\n'; printf ' err\n' >&2"
    execute(project, script)
    result = dict(result_of(project, "it"))
    assert result.pop("executedAt").endswith("Z")
    assert isinstance(result.pop("durationMs"), int)
    assert result == {"exitCode": 0, "command": script, "stdout": "out\n", "stderr": " err"}
    assert b"out" in stored_log(project)
    assert b" err" in stored_log(project)


@pytest.mark.parametrize(("script", "code"), [("exit 3", 3), ("kill -9 $$", 137), ("if", 2)])
def test_failure_writes_no_data_and_gives_the_code(project, script, code):
    assert execute(project, script) == "failed"
    assert project.steps()["it"]["error"] == f"Command exited with code {code}"
    assert not list(project.root.glob(".swamp/data/**/raw"))


def test_an_ignored_exit_code_is_kept_in_the_result(project):
    assert execute(project, "exit 3", ignoreExitCode=True) == "succeeded"
    assert result_of(project, "it")["exitCode"] == 3


@pytest.mark.parametrize("folder", [None, "sub dir", "sub dir/.."])
def test_the_working_folder_is_taken_from_the_root(project, folder, monkeypatch):
    (project.root / "sub dir").mkdir()
    monkeypatch.chdir(project.trace)
    execute(project, "pwd -P", **({"workingDir": folder} if folder else {}))
    assert result_of(project, "it")["stdout"] == str((project.root / (folder or "")).resolve())


def test_a_missing_working_folder_is_named(project):
    assert execute(project, "true", workingDir="no-such-folder") == "failed"
    assert "no-such-folder" in project.steps()["it"]["error"]


def test_env_is_laid_over_the_inherited_environment(project, monkeypatch):
    monkeypatch.setenv("KEPT", "kept")
    monkeypatch.setenv("BEATEN", "old")
    env = {"BEATEN": "a $b", "N": 3, "FLAG": True, "HALF": expr("1.0 / 2.0"), "PATH": "/nowhere"}
    execute(project, 'echo "$KEPT|$BEATEN|$N|$FLAG|$HALF"', env=env)
    assert result_of(project, "it")["stdout"] == "kept|a $b|3|true|0.5"


def test_standard_input_is_empty_and_there_are_no_arguments(project):
    execute(project, 'cat; echo "$#"; test -c /dev/stdin && echo device')
    assert result_of(project, "it")["stdout"] == "0\ndevice"


def test_a_timeout_ends_the_whole_group_even_if_exit_codes_are_ignored(project):
    script = 'sleep 600 & echo $! > "$TRACE/child"; echo so far; wait'
    assert execute(project, script, timeout=700, ignoreExitCode=True) == "failed"
    assert "timed out" in project.steps()["it"]["error"]
    assert "-1" in project.steps()["it"]["error"]
    assert eventually(lambda: has_ended(int((project.trace / "child").read_text())))
    assert any("so far" in line for line in project.library.logs("flow").unwrap())


def test_a_step_ends_with_its_shell_though_a_child_holds_the_pipes(project):
    assert execute(project, "sleep 600 & echo $!") == "succeeded"
    child = int(result_of(project, "it")["stdout"])
    assert not has_ended(child)
    os.kill(child, signal.SIGKILL)


def test_a_stream_past_the_limit_is_left_out_of_the_result_and_kept_in_the_log(project):
    size = 16 * 1024 * 1024 + 1
    execute(project, f"head -c {size} /dev/zero | tr '\\0' x; echo small >&2")
    result = result_of(project, "it")
    assert ("stdout" in result, result["stderr"]) == (False, "small")
    assert stored_log(project).count(b"x") == size


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"timeout": expr("'soon'")}, "timeout"),
        ({"env": expr("[1]")}, "env"),
        ({"env": {"A=B": "c"}}, "env"),
        ({"run": expr("1")}, "run"),
        ({"ignoreExitCode": expr("'maybe'")}, "ignoreExitCode"),
    ],
)
def test_a_computed_argument_of_the_wrong_kind_fails_the_step_by_name(project, arguments, named):
    assert execute(project, "true", **arguments) == "failed"
    assert named in project.steps()["it"]["error"]
