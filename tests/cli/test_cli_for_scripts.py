"""What swamp's own scripts and skill call."""

import jsonschema_rs
import pytest
import yaml
from pages import EXAMPLES

from builders import assertion, gate, job, nested, shell, workflow
from outcomes import LONG_AGO, run
from swamp_core.definition import parse
from swamp_core.definition.file_schema import workflow_schema
from swamp_core.definition.output import OVERRIDE_KEYS


def test_the_schema_has_exactly_the_keys_that_are_read():
    schema = workflow_schema()
    parts = schema["$defs"]
    assert [each["properties"].keys() for each in (schema, parts["job"], parts["step"])] == [
        parse.WORKFLOW_KEYS,
        parse.JOB_KEYS,
        parse.STEP_KEYS,
    ]
    tasks = (each["properties"] for each in parts["task"]["oneOf"])
    assert {each["type"]["const"]: each.keys() for each in tasks} == parse.TASK_KEYS
    assert (
        tuple(parts["step"]["properties"]["dataOutputOverrides"]["items"]["properties"])
        == OVERRIDE_KEYS
    )


def test_an_editor_can_check_a_file_with_the_schema(project):
    validator = jsonschema_rs.validator_for(project.json("schema", "get"))
    unless = {"type": "not", "condition": {"type": "failed"}}
    every_kind = workflow(
        job(
            "main",
            shell("a", "true"),
            gate("b", needs={"a": unless}),
            nested("c", "x"),
            assertion("d", "true"),
        )
    )
    examples = [yaml.safe_load(path.read_text()) for path in EXAMPLES.glob("*/workflows/*.yaml")]
    assert len(examples) > 2 and all(map(validator.is_valid, [every_kind, *examples]))
    assert not validator.is_valid(workflow(job("main", shell("a", "true", alowFailure=True))))


def test_the_graph_is_in_the_order_of_execution(project):
    either = {"type": "or", "conditions": [{"type": "failed"}, {"type": "skipped"}]}
    project.define(
        job("ship", gate("ok"), needs="build"),
        job(
            "build", shell("undo", "true", needs={"make": either}), nested("make", "x", each="[1]")
        ),
    )
    assert project.cli("get", "flow", "--graph").stdout.splitlines() == [
        "flow",
        "├── build",
        "│   ├── make  workflow x for each item",
        "│   └── undo  undo.execute  ← make (failed or skipped)",
        "└── ship  ← build succeeded",
        "    └── ok  gate",
    ]


def test_version_is_a_command_too(project):
    assert project.sh("swamp version").stdout == project.sh("swamp --version").stdout
    assert project.ask("version")["version"] in project.sh("swamp version").stdout


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("workflow run flow --timeout 1d", {"started"}),
        ("-v workflow run flow", {"started", "calls execute"}),
        ("--log-level debug workflow run flow", {"started", "calls execute"}),
        ("workflow run flow --log-level=error", set()),
    ],
)
def test_the_level_of_detail_is_chosen_before_or_after_the_command(project, command, lines):
    step = shell("a", "true")
    step["task"]["modelType"] = "@command/shell"
    project.define(job("main", step))
    shown = project.sh(f"swamp {command}").stdout
    assert {line for line in ("started", "calls execute") if line in shown} == lines
    assert (project.root / ".swamp/data/command/shell").is_dir()


def test_runs_are_searched_by_tag_and_by_age(project):
    project.define(job("main", assertion("a", "true")))
    for team in ("ops", "ops", "web"):
        run(project, tags={"team": team})
    old, recent, other = (record["id"] for record in project.records())
    with project.rewriting(old) as record:
        record["startedAt"] = LONG_AGO

    def found(*options):
        return [each["runId"] for each in project.json("history", "search", *options)["results"]]

    assert found("--tag", "team=ops") == [recent, old]
    assert found("--since", "1h") == found("--since", "2021-01-01") == [other, recent]
    assert found("--since", "1w", "--tag", "team=ops") == [recent]
    project.cli("history", "search", "--since", "lately", status=2)
