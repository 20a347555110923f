"""What must hold before a method is called."""

import pytest
from msgspec.structs import replace

from swamp_core.data.stored import DataKey, Metadata, Version
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override, Spec
from swamp_core.definition.selection import Required, Selection, Skips
from swamp_core.execution.preconditions import (
    CheckScope,
    checks_failed,
    checks_to_run,
    vaults_needed,
    why_deleted,
)

VM = Model("cloud/vm", "id", "web")
CHECKS = {
    "quota": CheckScope(labels=("slow",)),
    "dns": CheckScope(),
    "login": CheckScope(applies_to=("get",)),
}


@pytest.mark.parametrize(
    ("method", "kind", "selection", "skips", "names"),
    [
        ("make", "create", Selection(), Skips(), ["quota", "dns"]),
        ("get", "read", Selection(), Skips(), ["login"]),
        ("find", "list", Selection(), Skips(), []),
        ("make", "create", Selection(skip=("dns",)), Skips(), ["quota"]),
        ("make", "create", Selection(), Skips(skip_check_names=("dns",)), ["quota"]),
        ("make", "create", Selection(), Skips(skip_check_labels=("slow",)), ["dns"]),
        (
            "make",
            "create",
            Selection((Required("dns", ("make",)),)),
            Skips(skip_all_checks=True),
            ["dns"],
        ),
    ],
)
def test_the_definition_beats_the_command_in_choosing_checks(method, kind, selection, skips, names):
    assert checks_to_run(CHECKS, replace(VM, checks=selection), method, kind, skips) == names


def test_each_failed_check_is_listed_with_its_errors():
    assert checks_failed(VM, "make", {"quota": ["too many", "too big"], "dns": []}).split("\n") == [
        'Pre-flight checks failed for "web" → make:',
        *("  quota:", "    - too many", "    - too big"),
        *("  dns:", "    - it did not pass"),
    ]


@pytest.mark.parametrize(("kind", "vaults"), [("create", ["models", "specs", None]), ("read", [])])
def test_a_sensitive_output_needs_the_models_vault_else_the_specs_else_the_default(kind, vaults):
    named = Spec(sensitive_output=True, vault_name="specs")
    specs = {"a": named, "b": named, "c": Spec(sensitive_output=True), "plain": Spec()}
    model = replace(VM, resources={"a": Override("a", vault_name="models"), "b": Override("b")})
    assert vaults_needed(model, specs, kind) == vaults


def version(kind, lifecycle=None):
    usual = {"id": "id", "name": "a", "version": 1, "content_type": "", "lifetime": "infinite"}
    usual |= {"garbage_collection": 1, "streaming": False, "owner_definition": {}, "created_at": ""}
    metadata = Metadata(tags={"type": kind}, lifecycle=lifecycle, **usual)
    return Version(DataKey("cloud/vm", "id", "a"), metadata)


DELETED = version("resource", "deleted")


@pytest.mark.parametrize(
    ("kind", "latest", "is_refused"),
    [
        ("read", [DELETED, version("file")], True),
        ("update", [DELETED], True),
        ("create", [DELETED], False),
        ("read", [DELETED, version("resource")], False),
        ("read", [], False),
    ],
)
def test_a_read_or_an_update_is_refused_once_every_resource_is_deleted(kind, latest, is_refused):
    why = 'The resources of "web" have been deleted, so sync has nothing to act on'
    assert why_deleted(VM, "sync", kind, lambda: latest) == (why if is_refused else None)
