"""`data.*`, `file.contents`, `vault.get`, `model.<name>` and `env`."""

from evaluation_cases import OF_APP, assert_reads, content, fatal, key, version
from returns.result import Failure, Success

from swamp_core.cel.values import NoValue
from swamp_core.questions import (
    DataNumbers,
    DataPath,
    DataVersion,
    DataVersions,
    ModelNamed,
    ModelNames,
    VaultSecret,
)

DAMAGED = Failure("it is damaged")


def test_data_is_found_by_its_model_name_and_version():
    answers = {
        DataVersion(key("release")): Success(version("release", 3)),
        DataVersion(key("release"), 2): Success(version("release", 2)),
        DataNumbers(key("release")): Success((2, 3)),
        **content("release", b'{"tag": "v2"}', 2),
    }
    assert_reads(answers, {
        "data.latest('app', 'release').version": 3,
        "data.version('app', 'release', 2.0).attributes": {"tag": "v2"},
        "data.listVersions('app', 'release')": [2, 3],
    })  # fmt: skip


def test_vary_values_are_added_to_the_name():
    answers = {
        DataVersion(key("release-web-1")): Success(version("release-web-1", 3)),
        DataVersion(key("release-web-1"), 2): Success(version("release-web-1", 2)),
        DataNumbers(key("release-web-1")): Success((2, 3)),
    }
    assert_reads(answers, {
        "data.latest('app', 'release', ['web', 1]).version": 3,
        "data.version('app', 'release', ['web', 1], 2).version": 2,
        "data.listVersions('app', 'release', ['web', 1])": [2, 3],
    })  # fmt: skip


def test_current_records_are_found_by_spec_or_by_tag():
    answers = {
        DataVersions("current", OF_APP, ("specName", "host")): Success(
            [version("a"), version("b")]
        ),
        DataVersions("current", tag=("env", "prod")): Success([version("b")]),
        **content("b", b'{"up": true}'),
    }
    assert_reads(answers, {
        "data.findBySpec('app', 'host').map(r, r.name)": ["a", "b"],
        "data.findBySpec('app', 'host')[1].attributes": {"up": True},
        "data.findByTag('env', 'prod').map(r, r.attributes)": [{"up": True}],
    })  # fmt: skip


def test_file_contents_is_the_text_of_the_first_file_of_the_spec():
    files = [version("other"), *(version(name, tags={"specName": "log"}) for name in "ab")]
    answers = {DataVersions("newest", OF_APP): Success(files), **content("a", b"line\xff")}
    assert_reads(answers, {
        "file.contents('app', 'log')": "line\ufffd",
        "file.contents('app', 'none')": None,
    })  # fmt: skip


def test_absent_data_is_null_or_empty():
    assert_reads({DataVersion(key("x")): Success(None)}, {
        "[data.latest('app', 'x'), data.latest('nobody', 'x')]": [None, None],
        "[data.version('nobody', 'x', 1), file.contents('nobody', 'x')]": [None, None],
        "[data.listVersions('nobody', 'x'), data.findBySpec('nobody', 'x')]": [[], []],
        "has(model.nobody)": False,
    })  # fmt: skip


def test_data_that_cannot_be_read_is_never_taken_for_absent():
    asked = [
        *(DataVersion(key("x")), DataNumbers(key("x")), ModelNamed("broken")),
        *(DataVersions("newest", OF_APP), DataVersions("current", tag=("a", "b"))),
    ]
    sources = [
        *("data.latest('app', 'x')", "data.listVersions('app', 'x')", "data.findByTag('a', 'b')"),
        *("file.contents('app', 'x')", "data.latest('broken', 'x')", "model.?broken"),
        "model.app.?resource",
    ]
    table = {f"{source} == null || true": fatal("it is damaged") for source in sources}
    assert_reads(dict.fromkeys(asked, DAMAGED), table)


def test_arguments_of_the_wrong_type_are_named():
    assert_reads({}, {
        "data.latest('app', true)": NoValue("data.latest does not take string and bool"),
        "data.version('app', 'x', 1.5)":
            NoValue("data.version does not take string and string and double"),
    })  # fmt: skip


def test_a_model_has_its_definition_and_its_newest_data_by_spec_and_name():
    newest = [
        *(version(name, tags={"specName": "host"}) for name in "ab"),
        version("out", 4, "text/plain", {"specName": "log"}, size=12),
    ]
    answers = {
        ModelNames(): ["app"],
        DataVersions("newest", OF_APP): Success(newest),
        DataPath(key("out"), 4): "/data/out/4/raw",
        **content("b", b'{"up": true}'),
    }
    given = {"id": "app-id", "name": "app", "version": 3, "tags": {"team": "ops"}}
    given["globalArguments"] = {"region": "eu"}
    file = {"id": "out-id", "version": 4, "createdAt": "2026-03-04T05:06:07.000Z"}
    file |= {"path": "/data/out/4/raw", "size": 12, "contentType": "text/plain"}
    assert_reads(answers, {
        "model.map(name, name)": ["app"],
        "model.app.input": given,
        "model.app.definition": {**given, "inputs": {"type": "object"}},
        "model.app.resource.map(spec, [spec] + model.app.resource[spec].map(k, k))":
            [["host", "a", "b"]],
        "model.app.resource.host.b.attributes": {"up": True},
        "model.app.file": {"log": {"out": file}},
    })  # fmt: skip


def test_a_missing_secret_fails_the_expression_whatever_else_it_says():
    answers = {
        VaultSecret("ops", "a"): Success("hunter2"),
        VaultSecret("ops", "b"): Failure("no b"),
    }
    assert_reads(answers, {
        "vault.get(ops, a)": "hunter2",
        "vault.get(ops, b) == '' || true": NoValue("no b", ending="no secret"),
    })  # fmt: skip


def test_the_environment_is_sorted_and_is_always_valid_text():
    assert_reads({}, {
        "env": {"A": "", "B": "caf?"},
        "has(env.C)": False,
    }, environment={"B": "caf\udce9", "A": ""})  # fmt: skip
