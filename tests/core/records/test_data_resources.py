"""Resources in a step's output, and their sensitive fields in a vault."""

import hashlib

import pytest
from run_records import run

from swamp_core.data.resources import (
    Resource,
    child_output,
    method_output,
    resources_of,
    without_secrets,
)
from swamp_core.data.stored import DataKey
from swamp_core.data.vaulted import (
    masked,
    reference,
    references,
    sensitive_fields,
    spelt_as_key,
    vault_key,
    with_secrets,
)
from swamp_core.definition.output import Spec
from swamp_core.secrecy.redactor import Redactor

KEY = DataKey("@acme/vm", "m1", "main")
REDACTOR = Redactor().knowing("2026")


def resource(name, attributes=None):
    return Resource(name, 2, "@acme/vm", "m1", attributes)


def stored(name, **more):
    return {"name": name, "version": 2, "modelType": "@acme/vm", "modelId": "m1", **more}


def test_a_methods_output_lists_its_resources_by_spec_and_name():
    written = [
        ("vm", resource("main", {"ip": 1})),
        ("vm", resource("spare")),
        ("disk", resource("d")),
    ]
    vms = {"main": stored("main", attributes={"ip": 1}), "spare": stored("spare")}
    output = method_output("web", "create", written)
    assert output == {
        "type": "model_method",
        "model": "web",
        "method": "create",
        "resources": {"vm": vms, "disk": {"d": stored("d")}},
    }
    assert list(resources_of(output)) == [each for _, each in written]
    assert resource("main").key == KEY


def test_a_workflow_steps_output_names_its_child():
    names = {"workflow": "r1-flow", "workflowId": "r1-flow-id", "runId": "r1"}
    assert child_output(run("failed")) == {"type": "workflow", "status": "failed", **names}


def test_a_resource_that_holds_a_secret_is_recorded_without_its_attributes():
    plain = stored("b", attributes={"ip": 1})
    output = {
        "model": "web",
        "resources": {"vm": {"a": stored("a", attributes={"pin": ["2026"]}), "b": plain}},
    }
    safe = {"model": "web", "resources": {"vm": {"a": stored("a"), "b": plain}}}
    assert without_secrets(output, REDACTOR) == safe


def test_a_record_of_swamps_is_read_by_its_handles_which_hold_no_secret_in_clear():
    vms = {"odd": "text", "a": stored("a", attributes={"pin": "clear"}), "b": stored("b")}
    handles = ["odd", {"name": "b"}, {"name": "a", "attributes": {"pin": "reference"}}]
    found = resources_of({"resources": {"vm": vms}, "dataHandles": handles})
    assert list(found) == [resource("a", {"pin": "reference"}), resource("b")]


@pytest.mark.parametrize("output", [None, "text", {}, {"resources": [1], "dataHandles": 7}])
def test_an_output_of_another_shape_has_no_resources(output):
    assert list(resources_of(output)) == []


def test_a_vault_key_holds_nothing_that_a_path_or_a_quote_would_act_on():
    assert spelt_as_key("@A/b\\c\0d'e...f.g") == "A-b-c-d-e-f.g"


def test_a_fields_vault_key_is_swamps_with_the_version_after_it():
    made = vault_key(KEY, "create", "vm", ("users", 0, "pin"), 3)
    assert made == "acme-vm-m1-create-vm-main-users.0.pin-3"


@pytest.mark.parametrize(
    ("name", "field", "spelt"), [("a/b", "pin", "a-b"), ("main", "a.b", "main")]
)
def test_a_key_that_another_field_could_share_gets_a_digest(name, field, spelt):
    digest = hashlib.sha256(f'["",["create","vm","{name}",["{field}"]]]'.encode()).hexdigest()
    made = vault_key(DataKey("@acme/vm", "m1", name), "create", "vm", (field,), 3)
    assert made == f"acme-vm-m1-create-vm-{spelt}-{digest[:12]}-{field}-3"


def test_references_are_replaced_by_their_secrets_at_any_depth():
    ours, swamps = "acme-vm-m1-create-vm-main-users.0.pin-3", "acme-vm-m1-create-vm-main-token"
    assert reference("v1", swamps) == "${{ vault.get('v1', 'acme-vm-m1-create-vm-main-token') }}"
    content = {"users": [{"pin": reference("v1", ours)}], "token": reference("v2", swamps), "n": 1}
    read = with_secrets(content, KEY, lambda vault, key: f"{vault}:{key}")
    assert read == {"users": [{"pin": f"v1:{ours}"}], "token": f"v2:{swamps}", "n": 1}


@pytest.mark.parametrize(
    "text",
    [
        reference("v1", "root-password"),
        reference("v1", "acme-vm-m2-create-vm-main-pin-3"),
        reference("v1", "acme-vm-m1-create-vm-main-token-3"),
        "see " + reference("v1", "acme-vm-m1-create-vm-main-pin-3"),
    ],
)
def test_a_reference_that_was_not_made_for_its_field_is_only_text(text):
    assert list(references({"pin": text}, KEY)) == []


@pytest.mark.parametrize(
    ("spec", "content", "fields"),
    [
        (Spec(), {"pin": 1}, []),
        (
            Spec(schema={"properties": {"pin": {"sensitive": True}}}),
            {"pin": 1, "n": 2},
            [(("pin",), 1)],
        ),
        (Spec(sensitive_output=True), {"a": {"b": 1}, "unset": None}, [(("a",), {"b": 1})]),
    ],
)
def test_the_fields_that_a_spec_marks_are_sensitive(spec, content, fields):
    assert sensitive_fields(content, spec) == fields


def test_masking_a_resource_leaves_its_times_and_the_names_of_its_fields():
    nested = {"anyOf": [{"properties": {"in2026": {}}}]}
    spec = Spec(schema={"properties": {"at": {"format": "date-time"}, "totals": nested}})
    content = {"at": "2026-03-04", "totals": {"in2026": "2026", "by2026": 1}, "pin2026": "x 2026"}
    safe = {"at": "2026-03-04", "totals": {"in2026": "***", "by***": 1}, "pin2026": "x ***"}
    assert masked(content, spec, [("pin2026",)], REDACTOR) == safe
    assert masked(["2026"], spec, [], REDACTOR) == ["***"]
    assert masked(content, spec, [], Redactor()) == content
