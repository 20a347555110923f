import inspect
import re
import tomllib
from typing import get_args

import pytest
import typer
from pages import CHECKOUT, DESIGN, FENCED, PAGES, README, blocks, rows, text_of

from swamp_core.run import journal
from swamp_core.run.lifecycle import TRANSITIONS
from swamp_shell import Event, Repository
from swamp_shell.cli import app
from swamp_shell.postgres.migrations import VERSION
from swamp_shell.store import history_file


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", text_of(page)))
    return [link for link in re.findall(r"\]\(([^)]+)\)", prose) if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {CHECKOUT / link for link in links(README)} == {README}


def state_diagram(subject):
    arrows = (
        f"    {current} --> {target}: {cause}"
        for current, targets in TRANSITIONS[subject].items()
        for target, cause in targets.items()
        if current != target
    )
    return "\n".join(["stateDiagram-v2", "    [*] --> pending", *arrows])


def test_the_state_diagrams_are_those_of_the_transition_table():
    drawn = [block.rstrip() for block in blocks(DESIGN / "architecture.md", "mermaid")]
    assert drawn == [state_diagram(subject) for subject in TRANSITIONS]


def test_the_changelog_has_the_journal_format():
    assert rows(DESIGN / "changelog.md", "Journal") == [["Journal", f"`format` {journal.FORMAT}"]]
    assert rows(DESIGN / "changelog.md", "History") == [
        ["History", f"`format` {history_file.FORMAT}"]
    ]


def test_the_changelog_has_the_datastores_schema():
    assert rows(DESIGN / "changelog.md", "Datastore") == [["Datastore", f"Schema {VERSION}"]]


def test_the_command_reference_has_exactly_the_commands_and_their_options():
    def commands(group, above):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from commands(command, [*above, name])
            elif not command.hidden:
                options = {o for p in command.params for o in p.opts if o.startswith("--")}
                yield " ".join([*above, name]), options

    page = DESIGN / "commands.md"
    shared = set(re.findall(r"--[a-z-]+", text_of(page).split("\n## ")[1]))
    documented = {
        re.match(r"`([a-z -]+)", usage)[1].strip(): set(re.findall(r"--[a-z-]+", options))
        for start in (
            "`repo",
            "`workflow",
            "`serve",
            "`model ",
            "`data ",
            "`vault ",
            "`report ",
            "`token ",
            "`datastore ",
            "`worker ",
            "`version",
        )
        for usage, _, options in rows(page, start)
    }
    real = commands(typer.main.get_command(app.commands_for([])), [])
    assert documented == {name: options - shared for name, options in real}


@pytest.mark.parametrize("name", [name for name in vars(Repository) if not name.startswith("_")])
def test_the_library_reference_has_each_method_with_its_keywords(name):
    ((_, keywords, _),) = rows(
        DESIGN / "library.md", "`Repository.open(path" if name == "open" else f"`{name}("
    )
    parameters = inspect.signature(getattr(Repository, name)).parameters.values()
    assert re.findall(r"`(\w+)`", keywords) == [
        p.name for p in parameters if p.kind is p.KEYWORD_ONLY
    ]


def test_the_library_reference_names_every_event():
    text = text_of(DESIGN / "library.md")
    assert [kind for kind in get_args(Event) if f"`{kind.__name__}`" not in text] == []


def test_the_tables_of_packages_are_the_layers_that_the_linter_holds():
    contracts = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["importlinter"][
        "contracts"
    ]
    held = [layer.split(" | ") for each in contracts for layer in each.get("layers", ())]
    section = text_of(DESIGN / "architecture.md").split("## Where things are")[1].split("\n## ")[0]
    cells = (line.split("|")[1] for line in section.splitlines() if line.startswith("| "))
    drawn = [re.findall(r"`(\w+)(?:/|\.py)`", cell) for cell in cells]
    assert [sorted(row) for row in drawn if row] == list(map(sorted, held))
