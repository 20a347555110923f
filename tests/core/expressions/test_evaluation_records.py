"""A version of data as an expression sees it, and queries over all of them."""

import pytest
from cel_cases import STOPPED, assert_each
from evaluation_cases import (
    PASSWORD,
    REFERENCE,
    assert_reads,
    content,
    decided,
    fatal,
    key,
    known,
    version,
)
from returns.result import Failure, Success

from swamp_core.cel.values import NoValue
from swamp_core.data.stored import JSON, DataKey
from swamp_core.evaluation.no_lookups import NoLookups
from swamp_core.evaluation.query import parse_query, rows
from swamp_core.evaluation.records import as_read, record
from swamp_core.questions import DataAddress, DataContent, DataVersion, DataVersions, LatestNumber
from swamp_core.world import Facts, consult

MIB = 1024 * 1024
LOGIN = f'{{"user": "ada", "password": "{REFERENCE}"}}'.encode()


def assert_record(stored, answers, table):
    latest = {DataVersion(key("x")): Success(stored)}
    sources = {f"cel.bind(r, data.latest('app', 'x'), {each})": table[each] for each in table}
    assert_reads(latest | answers, sources)


def test_a_record_has_every_field_that_the_manual_lists():
    owner = {"ownerType": "step", "ownerRef": "ref", "workflowRunId": "run-1"}
    owner |= {"workflowName": "flow", "jobName": "main", "stepName": "ship", "source": "cli"}
    tags = {"modelName": "app", "specName": "release", "type": "resource"}
    answers = {LatestNumber(key("x")): Success(2), **content("x", b'{"a": 1}', 2)}
    assert_record(version("x", 2, tags=tags, size=8, owner=owner), answers, {
        "r": {
            "id": "x-id", "name": "x", "version": 2, "isLatest": True,
            "createdAt": "2026-03-04T05:06:07.000Z", "namespace": "",
            "attributes": {"a": 1}, "content": {"a": 1}, "tags": tags,
            "modelName": "app", "modelId": "app-id", "modelType": "acme/app",
            "specName": "release", "dataType": "resource", "contentType": JSON,
            "lifetime": "7d", "streaming": False, "size": 8, **owner,
        },
    })  # fmt: skip


def test_a_record_takes_its_model_and_spec_from_its_tags():
    stored = version("x", tags={"modelName": "app", "specName": "release"})
    assert_record(stored, {}, {"[r.modelName, r.specName]": ["app", "release"]})


def test_a_file_that_is_not_json_has_no_attributes_and_is_not_read_to_find_that_out():
    assert_record(version("x", 1, "image/png"), {}, {"r.attributes": {}})


def test_a_record_without_tags_has_empty_fields_and_its_content_is_not_read_unasked():
    assert_record(version("x"), {LatestNumber(key("x")): Success(2)}, {
        "[r.modelName, r.specName, r.dataType, r.stepName]": ["", "", "", ""],
        "[r.isLatest, has(r.colour)]": [False, False],
    })  # fmt: skip


@pytest.mark.parametrize(
    ("content_type", "kind", "raw", "attributes", "read"),
    [
        (JSON, "resource", b"[1]", {}, [1]),
        (JSON, "file", b'{"a": 1}', {"a": 1}, {"a": 1}),
        (JSON, "file", b"{oops", {}, "{oops"),
        ("text/plain", "resource", b'{"a": 1}', {}, '{"a": 1}'),
        ("text/plain", "file", b"a\0\xff", {}, "a\0\ufffd"),
        ("application/yaml", "file", b"a: 1", {}, "a: 1"),
        ("image/png", "file", b"a\0", {}, ""),
        ("image/png", "file", b"a\xff", {}, ""),
    ],
)
def test_content_is_json_or_text_and_is_empty_if_binary(content_type, kind, raw, attributes, read):
    stored = version("x", 1, content_type, {"type": kind})
    assert_record(stored, content("x", raw), {"[r.attributes, r.content]": [attributes, read]})


def test_a_damaged_resource_is_named_by_its_address():
    answers = {DataAddress(key("x"), 2): "data/x/2", **content("x", b"{", 2)}
    damaged = fatal("data/x/2 is damaged: Input data was truncated")
    assert_record(version("x", 2), answers, {"r.attributes": damaged, "r.content": damaged})


@pytest.mark.parametrize("content_type", [JSON, "image/png"])
def test_a_file_is_read_up_to_the_limit(content_type):
    def file(size):
        return version("x", 1, content_type, {"type": "file"}, size)

    assert_record(file(16 * MIB), content("x", b"text"), {"r.content": "text"})
    too_large = fatal('the file "x" is larger than the limit of 16 MiB')
    assert_record(file(16 * MIB + 1), {}, {"r.content": too_large})


@pytest.mark.parametrize("padding", [b"", b" " * 5000], ids=["small", "large"])
def test_a_sensitive_field_comes_from_its_vault_only_when_it_is_read(padding):
    stored = content("x", LOGIN + padding)
    assert_record(version("x"), stored, {"[r.attributes.user, has(r.content.y)]": ["ada", False]})
    assert_record(version("x"), stored | {PASSWORD: Success("hunter2")}, {
        "r.attributes": {"user": "ada", "password": "hunter2"},
    })  # fmt: skip


def test_a_record_for_showing_has_references_and_masked_files():
    answers = content("x", LOGIN, is_masked=True) | content("log", b"is ***", is_masked=True)

    def shown(stored):
        return decided(lambda w: record(stored, w, resolves_secrets=False)["content"], answers)

    assert shown(version("x")) == {"user": "ada", "password": REFERENCE}
    assert shown(version("log", 1, "text/plain")) == "is ***"


def test_a_stream_that_was_too_large_to_keep_does_not_pass_for_an_empty_one():
    def read(attributes, model_type="command/shell"):
        return decided(lambda world: as_read(attributes, DataKey(model_type, "id", "r"), world))

    why = "is larger than the limit of 16 MiB, so it is only in the file log"
    assert read({"exitCode": 0, "stderr": ""}) == {
        **{"exitCode": 0, "stderr": ""},
        "stdout": fatal(f"stdout {why}"),
    }
    assert read({"exitCode": 0, "stdout": "a"})["stderr"] == fatal(f"stderr {why}")
    assert read({"exitCode": 0}, "acme/app") == {"exitCode": 0}
    assert read({"other": 0}) == {"other": 0}


STORED = {
    DataVersions("current"): Success([version("a", 2), version("b")]),
    DataVersions("every"): Success([version("a"), version("a", 2), version("b")]),
    LatestNumber(key("a")): Success(2),
    LatestNumber(key("b")): Success(1),
    **content("a", b'{"n": 5}', 2),
    **content("b", b"{}"),
}


def test_a_query_gives_the_current_records_that_fit_or_what_is_selected_of_each():
    assert_reads(STORED, {
        """data.query('name == "b"').map(r, r.id)""": ["b-id"],
        """data.query('ns == ""', '[name, version]')""": [["a", 2], ["b", 1]],
        """data.query('name.upperAscii() == "B"', 'name.upperAscii()')""": ["B"],
        "data.query('name')": [],
    })  # fmt: skip


def test_a_query_that_mentions_versions_sees_them_all():
    assert_reads(STORED, {
        "data.query('version > 0', '[name, version]')": [["a", 1], ["a", 2], ["b", 1]],
        "data.query('!isLatest', '[name, version]')": [["a", 1]],
    })  # fmt: skip


def test_a_row_with_no_verdict_is_left_out_and_a_selection_with_no_value_is_null():
    assert_reads(STORED, {
        "data.query('attributes.n > 1', 'name')": ["a"],
        "data.query('true', 'attributes.n')": [5, None],
    })  # fmt: skip


def test_unreadable_data_fails_a_query():
    gone = fatal("it is gone")
    assert_reads(STORED | {DataContent(key("b"), 1): Failure("it is gone")}, {
        "size(data.query('attributes.n > 1'))": gone,
        "size(data.query('true', 'attributes.n'))": gone,
    })  # fmt: skip
    assert_reads({DataVersions("current"): Failure("it is gone")}, {"data.query('true')": gone})


def test_a_flawed_query_is_refused_without_quoting_a_secret():
    assert_each(lambda sources: parse_query(*sources).failure(), {
        ("(true",): 'the query does not parse: it ends where ")" should be',
        ("true", "zzz"): 'the query uses the name "zzz", which does not exist',
        ("vault.get(a, b)",): "the query calls vault.get, which works only elsewhere",
    })  # fmt: skip
    assert_reads({}, {
        "data.query('hunter2')": NoValue('the query uses the name "***", which does not exist'),
    }, secrets=known(resume_input="hunter2"))  # fmt: skip


def test_a_query_reaches_nothing_beyond_its_row():
    refusal = decided(lambda world: NoLookups(world).call("data.latest", ["app", "x"]))
    assert refusal == NoValue("data.latest does not work in a query")


def test_a_query_for_showing_leaves_references_as_they_are():
    query = parse_query("true", "attributes.password").unwrap()
    answers = {DataVersions("current"): Success([version("x")]), PASSWORD: Success("hunter2")}
    answers |= content("x", LOGIN) | content("x", LOGIN, is_masked=True)
    assert decided(lambda w: list(rows(query, w)), answers) == ["hunter2"]
    assert decided(lambda w: list(rows(query, w, resolves_secrets=False)), answers) == [REFERENCE]


def test_a_stop_ends_a_query_after_the_row_in_hand():
    query = parse_query("true", "name").unwrap()
    outcome = consult(Facts(STORED), lambda world: list(rows(query, world)), lambda: True)
    assert outcome.value == ["a", STOPPED]
