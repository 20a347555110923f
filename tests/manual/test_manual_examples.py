"""What the manual shows is run, and must give what the manual says."""

import doctest
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from pages import DESIGN, EXAMPLES, FENCED, README, blocks, file_name, files, rows

from builders import gate, job, probe, traced
from modules import needs_deno


def follow(project, page, folder):
    """Saves the page's files and runs its commands, which must print what it shows."""
    for language, block in FENCED.findall((DESIGN / page).read_text(encoding="utf-8")):
        if language == "yaml" and block.startswith("# "):
            (folder / file_name(block)).write_text(block)
        exchanges = re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
        for exchange in exchanges if language == "console" else ():
            command, _, shown = exchange.partition("\n")
            has_failed = re.search(r"^Run \.\.\. of \w+ failed\.", shown, re.MULTILINE)
            result = project.sh(command, cwd=folder, status=int(bool(has_failed)))
            printed = result.stdout + result.stderr
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def test_the_tutorial_prints_what_it_shows(project, tmp_path):
    folder = tmp_path / "tutorial"
    folder.mkdir()
    follow(project, "tutorial.md", folder)
    assert len(list(folder.glob(".swamp/workflow-runs/*/*.yaml"))) == 3


def test_the_recipes_print_what_they_show(project):
    follow(project, "recipes.md", project.root)
    assert [
        project.record(name)["status"] for name in ("charge", "rollout", "migrate", "deploy")
    ] == ["succeeded"] * 4


@needs_deno
def test_the_typescript_example_prints_what_the_page_shows(project, tmp_path):
    folder = shutil.copytree(EXAMPLES / "certificates", tmp_path / "certificates")
    follow(project, "extensions.md", folder)
    stored = b"".join(path.read_bytes() for path in folder.glob(".swamp/**/*") if path.is_file())
    assert b"new-shop" in stored and b"not-a-real-token" not in stored


def test_the_demo_fails_then_retries_and_leaves_nothing_behind(project, tmp_path):
    checkout, scratch, venv = (tmp_path / name for name in ("a clone", "scratch", "venv"))
    shutil.copytree(EXAMPLES, checkout / "design/examples")
    (checkout / "pyproject.toml").touch()
    scratch.mkdir()
    # An environment that is up to date, so that nothing is installed.
    venv.mkdir()
    (venv / "bin").symlink_to(Path(sys.executable).parent)
    (venv / "installed-plain").write_text(f"{checkout}\n")
    project.env |= {"SWAMP_VENV": str(venv), "TMPDIR": str(scratch)}
    project.env["SWAMP_REPO_DIR"] = str(project.root)
    before = sorted(checkout.rglob("*"))

    with project.untouched():
        shown = project.sh(blocks(README, "sh")[0].splitlines()[0], cwd=checkout).stdout

    run, retry = shown.split("$ swamp workflow resume release\n")
    assert sorted(re.findall(r"✗ (\S+) failed", run)) == ["packages/upload", "site/publish"]
    assert sorted(re.findall(r"✓ \w+/(\w+)", retry)) == ["announce", "publish", "upload"]
    assert "of release succeeded" in retry
    assert sorted(checkout.rglob("*")) == before
    assert list(scratch.iterdir()) == []


def test_the_readme_program_resumes_a_failed_run(project):
    project.write("retry.py", blocks(README, "python")[0])
    program = [sys.executable, "retry.py", "flow"]
    project.define(job("main", traced("good"), traced("bad")))
    assert "has no runs" in project.sh(program, status=1).stderr

    run_id = project.failed_run("bad")
    project.sabotage("bad")
    assert "main/bad: Command exited with code 7" in project.sh(program, status=1).stdout

    project.repair()
    assert project.sh(program).stdout == f"running main/bad\nrun {run_id} succeeded\n"
    assert project.calls == {"good": 1, "bad": 3}


def test_the_library_page_previews_a_retry(project):
    project.write("preview.py", files(DESIGN / "library.md", "python")["preview.py"])
    program = [sys.executable, "preview.py", "flow"]
    project.define(job("main", traced("a"), traced("b", needs="a")))
    assert project.sh(program).stdout == "nothing to retry\n"
    project.failed_run("a")
    assert project.sh(program).stdout == "a failed\nb dependent\n"


def test_the_library_page_plans_with_the_core_alone(project):
    program = files(DESIGN / "library.md", "python")["plan.py"]
    program += "import sys; print({'swamp_shell', 'yaml'} & sys.modules.keys())"
    assert project.sh([sys.executable, "-c", program]).stdout == "upload failed\nset()\n"


def test_the_files_in_the_workflow_reference_run(project):
    for name, content in files(DESIGN / "workflow-files.md", "yaml").items():
        project.write(name, content)
    project.library.run("greet").unwrap()
    assert project.statuses("greet") == {
        "hello-ada": "succeeded",
        "hello-alan": "skipped",
        "check": "succeeded",
    }


@pytest.mark.parametrize(
    ("written", "gives"),
    [
        (written.strip("`"), gives.strip("`"))
        for written, gives in rows(DESIGN / "expressions.md", "`")
        if re.fullmatch(r"`[^`]*\$\{\{.*`", written) and re.fullmatch("`[^`]*`", gives)
    ],
)
def test_an_expression_gives_what_the_reference_says(project, written, gives):
    project.define(job("main", probe("show", written)))
    project.library.run("flow", inputs={"n": 7, "name": "Ada", "zones": ["a", "b"]}).unwrap()
    assert project.library.outputs("flow").unwrap() == {"show": {"value": json.loads(gives)}}


def test_the_commands_of_the_agent_skill_retry_a_failed_run(project):
    project.define(job("main", traced("a"), gate("ok", needs="a")))
    run_id = project.failed_run("a")
    steps = (DESIGN / "SKILL.md").read_text(encoding="utf-8").partition("\n|")[0]
    for command in re.findall(r"`(swamp [^`]+)`", steps):
        result = project.sh(command.replace(" W", " flow").replace(" ID", f" {run_id}"))
    assert json.loads(result.stdout)["status"] == "suspended"
    assert project.calls == {"a": 2}
