"""The `model`, `data` and `report` commands."""

import json

import pytest
import yaml

from builders import gate, job, shell
from modules import TYPE, calling, install, install_report, needs_deno
from outcomes import LONG_AGO, files_holding, run

GLOBALS = """z.object({ region: z.string(), size: z.number().default(2),
                        token: z.string().meta({ sensitive: true }).optional() })"""


@pytest.fixture
def typed(project):
    body = """ctx.logger.info('with {t}', { t: ctx.globalArgs.token });
              if (args.n < 0) throw 'below zero'; return args.n"""
    install(project, body, arguments="z.object({ n: z.number() })", globalArguments=GLOBALS)
    return project


def refusal(project, command):
    return json.loads(project.sh(f"swamp {command} --json", status=1).stderr)


@needs_deno
def test_a_model_is_created_with_its_defaults_and_found(typed):
    made = typed.ask("model", "create", TYPE, "m", "--global-arg", "region=09")
    stored = yaml.safe_load((typed.root / made["path"]).read_text())
    assert (stored["globalArguments"], stored["typeVersion"]) == (
        {"region": "09", "size": 2},
        "2026.01.01.1",
    )
    assert typed.ask("model", "search", "thing")["results"] == [
        {"id": made["id"], "name": "m", "type": TYPE}
    ]
    assert [each["raw"] for each in typed.ask("model", "type", "search")["results"]] == [
        TYPE,
        "command/shell",
    ]
    assert "n  number, required" in typed.sh("swamp model get m").stdout
    assert "token  string, sensitive" in typed.sh(f"swamp model type describe {TYPE}").stdout
    assert typed.ask("model", "type", "describe", TYPE, "--compact")["dataOutputSpecs"] == [
        "out",
        "page",
    ]
    assert refusal(typed, f"model create {TYPE} m")["code"] == "exists"


@needs_deno
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("m --global-arg size=1", 'needs the global argument "region"'),
        ("m --global-arg region=a --global-arg size=big", "must be a number"),
        ("m --global-arg region=a --global-arg token=plain", "is sensitive"),
        ("m --global-arg regoin=a", 'did you mean "region"'),
        ("../m", "cannot be the name of a file"),
    ],
)
def test_a_model_that_would_not_work_is_not_created(typed, options, complaint):
    assert complaint in refusal(typed, f"model create {TYPE} {options}")["error"]
    assert not list(typed.root.glob("models/**/*.yaml"))


@needs_deno
def test_a_method_is_run_by_itself_as_a_step_would_be(typed):
    typed.write(
        "models/m.yaml", f"{{type: '{TYPE}', name: m, globalArguments: {{token: by-hand-secret}}}}"
    )
    install_report(
        typed, "said", "method", "return { markdown: ctx.methodName, json: ctx.globalArgs }"
    )
    done = typed.ask("model", "method", "run", "m", "go", "--input", "n=3", "--tag", "team=ops")
    assert (done["dataArtifacts"][0]["attributes"], done["globalArguments"]) == (
        {"value": 3},
        {"token": "***"},
    )
    assert (typed.root / done["logFile"]).read_text().endswith('with "***"\n')
    assert typed.ask("data", "get", "m", "out")["tags"]["team"] == "ops"
    assert typed.ask("model", "get", "m")["globalArguments"] == {"token": "***"}
    assert files_holding(typed, "by-hand-secret") == []
    failed = refusal(typed, "model method run m go --input n=-1")
    assert failed == {"error": "below zero", "code": "method_execution_failed"}
    assert 'no argument "nn"' in refusal(typed, "model method run m go --input nn=1")["error"]


@needs_deno
def test_a_type_and_a_name_need_no_file_and_each_item_of_stdin_is_a_call(typed):
    items = '{"n": 1, "region": "far"}\n{"n": 2}\n'
    lines = typed.sh(f"swamp model method run {TYPE} go far --stdin --json", stdin=items).stdout
    assert [json.loads(line)["globalArguments"] for line in lines.splitlines()] == [
        {"region": "far"}
    ] * 2
    assert [
        each["version"] for each in typed.ask("data", "versions", "far", "out")["versions"]
    ] == [2, 1]


def test_a_timeout_ends_a_method_and_says_that_its_outcome_is_unknown(project):
    failed = refusal(
        project, "model method run @command/shell execute m --input 'run=sleep 600' --timeout 200ms"
    )
    assert "timed out" in failed["error"] and "unknown" in failed["error"]


def test_data_is_read_by_model_by_run_and_by_query(project):
    project.define(job("main", shell("a", "echo ${{ inputs.n }}"), shell("b", "true")))
    run(project, inputs={"n": 1})
    run(project, inputs={"n": 2})
    first = project.records()[0]["id"]

    def stdout(*words):
        return project.ask("data", "get", *words)["content"]["stdout"]

    assert [
        stdout("a", "result", *more) for more in ([], ["--version", "1"], ["--run", first])
    ] == ["2", "1", "1"]
    assert "content" not in project.ask("data", "get", "a", "log", "--no-content")
    assert refusal(project, "data get --workflow flow result")["code"] == "ambiguous_data"
    assert 'did you mean "result"' in refusal(project, "data get a reslut")["error"]
    (group,) = project.ask("data", "list", "--run", first, "--type", "file")["groups"]
    assert [(each["stepName"], each["version"]) for each in group["items"]] == [("a", 1), ("b", 1)]
    found = project.ask(
        "data",
        "query",
        'modelName == "a" && version > 0',
        "--select",
        "[name, version]",
        "--limit",
        "3",
    )
    assert found == {
        "results": [["log", 1], ["log", 2], ["result", 1]],
        "total": 3,
        "limited": True,
    }
    assert refusal(project, "data query modelId")["code"] == "invalid_query"


def age(project, name):
    for path in project.root.glob(f".swamp/data/**/{name}/*/metadata.yaml"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"createdAt": LONG_AGO}))


def kept(project, name):
    return sorted(
        int(path.parent.name) for path in project.root.glob(f".swamp/data/**/{name}/*/raw")
    )


def test_gc_enforces_counts_and_lifetimes_but_spares_unfinished_runs(project):
    overrides = [
        {"specName": "result", "garbageCollection": 2},
        {"specName": "log", "lifetime": "1d"},
    ]
    waits = gate("ok", guard="${{ !inputs.waits }}")
    project.define(job("main", shell("a", "echo hi", dataOutputOverrides=overrides), waits))
    for n in range(5):
        run(project, inputs={"waits": n == 1})
    age(project, "log")
    with project.untouched():
        assert project.ask("data", "gc", "--dry-run")["versionsDeleted"] == 2
        assert "--yes" in project.sh("swamp data gc", status=1).stderr
    project.sh("swamp data gc --yes")
    assert (kept(project, "result"), kept(project, "log")) == ([2, 4, 5], [1, 2, 3, 4, 5])
    project.cli("cancel", "flow")
    assert project.ask("data", "gc")["dataEntriesExpired"] == 1
    assert (kept(project, "result"), kept(project, "log")) == ([4, 5], [])


def test_data_that_lasts_as_long_as_its_run_goes_with_the_record(project):
    project.write(".swamp.yaml", "autoGc: true\n")
    project.define(
        job(
            "main",
            shell("a", "true", dataOutputOverrides=[{"specName": "log", "lifetime": "workflow"}]),
        )
    )
    project.define(
        job("main", shell("b", "true", dataOutputOverrides=[{"specName": "log", "vary": ["run"]}])),
        name="other",
    )
    project.cli("run", "flow")
    assert kept(project, "log") == [1]
    project.record_path(project.record()["id"]).unlink()
    project.cli("run", "other")
    assert (kept(project, "log"), kept(project, "log-true")) == ([], [1])


@needs_deno
def test_a_report_is_read_back(project):
    install_report(
        project, "@t/said", "method", "return { markdown: `# ${ctx.definition.name}`, json: [1] }"
    )
    install(project, "", reports="['@t/said']")
    project.define(job("main", calling("a"), calling("b")))
    run(project)
    assert project.sh("swamp report get @t/said --model b").stdout == "# b\n"
    assert project.ask("report", "get", "@t/said", "--model", "a")["json"] == [1]
    assert "--model" in refusal(project, "report get @t/said")["error"]
