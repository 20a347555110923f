"""Help, completion, and the spellings that scripts rely on."""

import json
import re
import shlex
from importlib.metadata import version

import pytest

from builders import job, traced
from swamp_shell.cli.app import run

WORKFLOW_COMMANDS = [
    *("run", "resume", "approve", "reject", "approvals", "cancel", "recover"),
    *("validate", "create", "get", "search"),
    *("history get", "history logs", "history outputs", "history search"),
]
COMMANDS = ["repo init", "serve", *(f"workflow {name}" for name in WORKFLOW_COMMANDS)]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_the_shared_options_and_examples_that_use_real_options(command, capsys):
    assert run([*command.split(), "--help"]) == 0
    reference, examples = capsys.readouterr().out.split("Examples:\n")
    options = set(re.findall(r"(?<= )--?[a-z-]+", reference))
    assert {"--json", "--repo-dir", "-q", "--no-color"} <= options
    assert examples.strip()
    for example in examples.strip().splitlines():
        assert example.strip().startswith(f"swamp {command}")
        assert {word for word in shlex.split(example) if word.startswith("-")} <= options


def test_the_help_of_resume_says_that_from_is_optional(capsys):
    run(["workflow", "resume", "--help"])
    assert (
        "Select the retry step in a failed run. By default, resume retries all failed steps."
        in " ".join(capsys.readouterr().out.split())
    )


def test_version_names_this_product(project):
    assert project.sh("swamp --version").stdout == f"swamp-workflows {version('swamp-workflows')}\n"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "Usage: swamp workflow"),
        ("run", "WORKFLOW"),
        ("resum flow", "resume"),
        ("resume flow --dryrun", "--dry-run"),
        ("run flow --timeout soon", "--timeout takes a time"),
        ("run flow --fail-on severe", "--fail-on"),
        ("run flow --out report.xml", "--out needs --junit"),
        ("history search --limit -1", "--limit"),
        ("cancel", "name a workflow"),
    ],
)
def test_wrong_usage_exits_2_and_does_nothing(project, words, complaint):
    project.define(job("main", traced("a")))
    with project.untouched():
        result = project.cli(*words.split(), status=2)
    assert complaint in result.stderr
    assert result.stdout == ""


def test_wrong_usage_is_json_too(project):
    result = project.cli("run", "flow", "--junit", "--json", status=2)
    assert "add --out" in json.loads(result.stderr)["error"]


@pytest.mark.parametrize(
    "command",
    [
        "swamp --json --no-telemetry workflow run flow",
        "swamp workflow --no-color --json run flow",
        "swamp workflow run --json flow --log --no-telemetry",
        "swamp --json workflow run -- flow",
    ],
)
def test_global_flags_go_anywhere(project, command):
    project.define(job("main", traced("a")))
    assert json.loads(project.sh(command).stdout)["status"] == "succeeded"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("swamp workflow res", ["resume"]), ("swamp workflow resume flow --dr", ["--dry-run"])],
)
def test_the_shell_completes_commands_and_options(project, typed, offered):
    position = str(typed.count(" "))
    project.env |= {"_SWAMP_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": position}
    assert project.sh(["swamp"]).stdout.split() == offered
