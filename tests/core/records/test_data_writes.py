"""Under which name, tags and lifetime data is stored."""

import uuid

import pytest
from msgspec.structs import replace
from returns.result import Failure, Success
from run_records import at, key, run

from swamp_core.data.reports import report_versions, wanted_reports
from swamp_core.data.stored import DataKey, Metadata, Version
from swamp_core.data.writes import (
    NewVersion,
    Provenance,
    deletion_marker,
    find_spec,
    name_problem,
    own_provenance,
    plan_write,
    step_provenance,
)
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override, Spec
from swamp_core.definition.selection import Required, Selection, Skips

MODEL, KEY = Model("acme/vm", "m1", "web"), DataKey("acme/vm", "m1", "main")
OWNER = {"ownerType": "model-method", "ownerRef": "m1"}
PLAIN = NewVersion(
    key=KEY,
    content_type="application/json",
    lifetime="infinite",
    garbage_collection=10,
    tags={"type": "resource", "specName": "state", "modelName": "web"},
    owner=OWNER,
)


def planned(spec=None, defined=None, asked=None, of_step=None, model=MODEL, by=None):
    """Each layer is given as its fields."""
    model = replace(model, resources={"state": Override("state", **defined)} if defined else {})
    layers = Override("state", **asked or {}), of_step and Override("state", **of_step)
    return plan_write(model, Spec(**spec or {}), "main", *layers, by or Provenance())


def test_a_resource_is_json_that_its_model_owns():
    assert planned() == Success(PLAIN)


@pytest.mark.parametrize(
    ("layers", "lifetime", "kept"), [(1, "1d", 1), (2, "2d", 2), (3, "3d", 3), (4, "4d", 4)]
)
def test_retention_is_the_specs_then_the_definitions_the_methods_and_the_steps(
    layers, lifetime, kept
):
    given = [{"lifetime": f"{n}d", "garbage_collection": n} for n in range(1, layers + 1)]
    assert planned(*given) == Success(replace(PLAIN, lifetime=lifetime, garbage_collection=kept))


def test_of_two_tags_the_later_wins_from_the_models_to_the_steps():
    def tags(value, names):
        return {"tags": dict.fromkeys(names, value)}

    model, by = (
        replace(MODEL, **tags("model", "abcde")),
        Provenance(**tags("run", "de"), owner={"jobName": "j"}),
    )
    new = planned(tags("spec", "bcde"), None, tags("method", "cde"), tags("step", "e"), model, by)
    won = {"a": "model", "b": "spec", "c": "method", "d": "run", "e": "step"}
    assert new == Success(replace(PLAIN, tags=PLAIN.tags | won, owner=OWNER | {"jobName": "j"}))


@pytest.mark.parametrize(
    ("spec", "asked", "content_type", "streaming"),
    [
        ({}, {}, "text/plain", False),
        ({"content_type": "text/csv", "streaming": True}, {}, "text/csv", True),
        ({"content_type": "text/csv"}, {"content_type": "a/b", "streaming": True}, "a/b", True),
        ({"streaming": True}, {"streaming": False}, "text/plain", False),
    ],
)
def test_a_file_is_written_as_its_method_asks_else_as_its_spec_says(
    spec, asked, content_type, streaming
):
    new = planned(spec | {"kind": "file"}, asked=asked).unwrap()
    assert (new.content_type, new.streaming, new.tags["type"]) == (content_type, streaming, "file")


def test_the_values_that_a_step_varies_by_join_the_name():
    assert planned(of_step={"vary": ("web1", 2.0)}).unwrap().key.name == "main-web1-2"


@pytest.mark.parametrize(
    ("asked", "problem"),
    [
        ({"lifetime": "soon"}, "lifetime must be infinite, ephemeral, workflow, job"),
        ({"garbage_collection": -1}, "garbageCollection must be a count of versions above 0"),
    ],
)
def test_a_write_with_a_retention_that_means_nothing_is_refused(asked, problem):
    message = f'The data "main" cannot be stored: {problem}, or a number with m, h, d, w, mo or y'
    assert planned(asked=asked) == Failure(message)


@pytest.mark.parametrize("name", ["", "latest", "a/b", "a..b", "a\0b"])
def test_a_name_that_could_not_be_a_folder_of_its_own_is_refused(name):
    rule = 'a name is not empty or "latest", and has no "/" or ".."'
    assert name_problem(name) == f'"{name}" cannot name data: {rule}'


def test_a_name_may_have_dots_and_hyphens():
    assert name_problem("latest-v1.2") is None


SPECS = {"state": Spec(lifetime="1d"), "disk": Spec(), "log": Spec("file")}


def test_a_type_writes_under_the_specs_that_it_declares_or_under_any_if_it_has_none():
    assert find_spec(SPECS, "resource", "state") == Success(Spec(lifetime="1d"))
    assert find_spec(None, "resource", "any") == Success(Spec())
    assert find_spec(None, "file", "any") == Success(Spec("file", streaming=True))


@pytest.mark.parametrize(
    ("specs", "name", "hint"),
    [
        (SPECS, "stat", 'did you mean "state"?'),
        (SPECS, "log", "it has state, disk"),
        ({}, "log", "it has none"),
    ],
)
def test_an_undeclared_spec_is_refused_with_a_hint(specs, name, hint):
    message = f'The model type declares no resource spec "{name}" ({hint})'
    assert find_spec(specs, "resource", name) == Failure(message)


def test_a_steps_data_says_where_it_came_from_and_a_runs_tags_cannot_change_its_kind():
    record = run("running", initiated_by="ann", tags={"team": "ops", "type": "x", "specName": "x"})
    both = {"workflowId": "r1-flow-id", "workflowRunId": "r1", "source": "step-output"}
    assert step_provenance(record, key("a")) == Provenance(
        both
        | {"workflow": "r1-flow", "job": "main", "step": "a", "initiatedBy": "ann", "team": "ops"},
        both | {"workflowName": "r1-flow", "jobName": "main", "stepName": "a"},
    )
    assert own_provenance(None, {}) == Provenance()


def test_a_version_has_all_that_was_planned_and_the_id_of_its_name():
    new = replace(PLAIN, streaming=True, lifecycle="deleted")
    metadata = Metadata(
        id=str(uuid.uuid5(uuid.NAMESPACE_OID, "m1/main")),
        name="main",
        version=3,
        content_type="application/json",
        lifetime="infinite",
        garbage_collection=10,
        streaming=True,
        tags=PLAIN.tags,
        owner_definition=OWNER,
        created_at=at(9),
        size=12,
        checksum="abc",
        lifecycle="deleted",
    )
    assert new.as_version(3, at(9), 12, "abc") == Version(KEY, metadata)


@pytest.mark.parametrize(("content", "kept"), [({"ip": "x"}, {"ip": "x"}), (["a list"], {})])
def test_a_deletion_marker_has_the_last_content_and_belongs_to_whoever_deleted_it(content, kept):
    last = replace(PLAIN, tags=PLAIN.tags | {"step": "create"}).as_version(1, at(1), 2, "abc")
    by = Provenance({"initiatedBy": "ann"}, {"jobName": "j"})
    marker = replace(PLAIN, tags=PLAIN.tags | by.tags, owner=OWNER | by.owner, lifecycle="deleted")
    written = kept | {"deletedAt": at(9), "deletedByMethod": "destroy"}
    assert deletion_marker(last, content, "destroy", at(9), by) == (marker, written)


@pytest.mark.parametrize(
    ("method", "skips", "wanted"),
    [
        ("create", Skips(), ["cost", "audit", "drift"]),
        ("delete", Skips(), ["cost", "audit"]),
        ("create", Skips(skip_report_names=("audit",)), ["cost", "drift"]),
        ("delete", Skips(report_labels=("money",)), ["cost", "audit"]),
    ],
)
def test_the_reports_that_are_named_or_required_run_once_unless_skipped(method, skips, wanted):
    required = Selection((Required("audit"), Required("cost"), Required("drift", ("create",))))
    selections = [required, Selection(skip=("noise",))]
    assert wanted_reports(["cost", "noise"], selections, method, skips) == wanted


@pytest.mark.parametrize(
    ("iteration", "stem", "tags"),
    [(None, "report-acme-cost", {}), ("eu/1", "report-acme-cost-eu-1", {"varySuffix": "eu/1"})],
)
def test_a_report_is_stored_as_markdown_and_as_json(iteration, stem, tags):
    tags = {"type": "report", "reportName": "@acme/cost", "reportScope": "method"} | tags
    report = replace(PLAIN, lifetime="30d", garbage_collection=5, tags=tags)
    assert report_versions("@acme/cost", "method", "acme/vm", "m1", iteration) == (
        replace(report, key=replace(KEY, name=stem), content_type="text/markdown"),
        replace(report, key=replace(KEY, name=f"{stem}-json")),
    )
