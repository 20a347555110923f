"""A model's file, how its data is kept, and which checks and reports run."""

import pytest
from definition_cases import AN_ID, MODEL_FILE, TEXT, error, filed, methods

from swamp_core.definition.model import (
    Model,
    automatic_document,
    automatic_model,
    is_namespaced,
    normalised_type,
    parse_model,
)
from swamp_core.definition.output import Override, retention_problem, seconds_in
from swamp_core.definition.selection import Required, Selection, Skips

SPAN = "a number with m, h, d, w, mo or y"
LIFETIME = f"lifetime must be infinite, ephemeral, workflow, job, or {SPAN}"
KEPT = f"garbageCollection must be a count of versions above 0, or {SPAN}"


def test_a_model_needs_only_a_type_and_a_name_and_other_keys_are_left_alone():
    assert filed(notes="ours") == Model(
        "acme/db", "43705592-7f90-5b15-b79d-ba0ee3f9bd35", "db", version=1, file=MODEL_FILE
    )


def test_every_key_of_a_model_is_read():
    state = {"lifetime": "job", "garbageCollection": 3, "tags": {"a": "b"}, "vaultName": "ops"}
    model = filed(
        id=AN_ID,
        version=4,
        typeVersion="2026.01.02.1",
        tags={"team": "ops"},
        globalArguments={"region": "eu"},
        inputs={"who": TEXT},
        methods=methods(backup={"copies": 2}),
        checks={"skip": ["quota"]},
        reports={"require": ["cost"]},
        resources={"state": state, "log": {"garbageCollection": "2w", "vary": ["host"]}},
    )
    assert model == Model(
        "acme/db",
        AN_ID,
        "db",
        version=4,
        tags={"team": "ops"},
        global_arguments={"region": "eu"},
        inputs={"properties": {"who": TEXT}},
        methods={"backup": {"arguments": {"copies": 2}}},
        file=MODEL_FILE,
        type_version="2026.01.02.1",
        checks=Selection(skip=("quota",)),
        reports=Selection(require=(Required("cost"),)),
        resources={
            "state": Override("state", "job", 3, {"a": "b"}, vault_name="ops"),
            "log": Override("log", garbage_collection="2w", vary=("host",)),
        },
    )
    assert (model.arguments("backup"), model.arguments("restore")) == ({"copies": 2}, {})
    assert model.identity == {"id": AN_ID, "name": "db", "version": 4, "tags": {"team": "ops"}}


@pytest.mark.parametrize(
    ("keys", "path", "message"),
    [
        ({"type": None}, "type", "is missing"),
        ({"metods": {}}, "metods", 'unknown key "metods" (did you mean "methods"?)'),
        ({"globalArgs": {}}, "globalArgs", 'is a step\'s key: in a model, write "globalArguments"'),
        ({"resources": {"state": {"lifetime": "ever"}}}, "resources.state", LIFETIME),
        ({"resources": {"state": {"garbageCollection": 1.5}}}, "resources.state", KEPT),
    ],
)
def test_a_bad_key_of_a_model_is_an_error(keys, path, message):
    _, problems = parse_model({"type": "acme/db", "name": "db"} | keys, MODEL_FILE)
    assert problems == [error(path, message, MODEL_FILE)]


def test_a_model_that_a_step_defines_has_the_same_id_in_every_process():
    assert automatic_model("acme/db", "db") == Model(
        "acme/db", "31f89854-5b8b-5511-b4e8-631edf690636", "db"
    )


def test_an_upgraded_model_is_stored_in_swamps_shape_with_its_new_globals():
    old = Model("acme/db", AN_ID, "db", global_arguments={"zone": "eu"}, type_version="1")
    new = old.upgraded_to("2", {"region": "eu"})
    assert (old.is_upgraded, new.is_upgraded) == (False, True)
    assert automatic_document(new) == {
        "type": "acme/db",
        "typeVersion": "2",
        "id": AN_ID,
        "name": "db",
        "version": 1,
        "tags": {},
        "globalArguments": {"region": "eu"},
        "methods": {},
    }


def test_a_type_is_spelt_in_lower_case_with_slashes():
    spelt = {"AWS::EC2::Instance": "aws/ec2/instance", " Acme.db//X ": "acme/db/x"}
    spelt |= {"@acme/db": "@acme/db", "@Command/Shell": "command/shell"}
    assert {written: normalised_type(written) for written in spelt} == spelt


def test_a_name_with_a_port_or_a_time_in_it_has_no_namespace():
    names = ["team-1:db", "*:DB", "ops:@db", "web:80", "at-12:30", "Ops:db", "db"]
    assert list(filter(is_namespaced, names)) == ["team-1:db", "*:DB", "ops:@db"]


def test_a_span_is_a_whole_number_with_a_unit():
    spans = {"5m": 300, "2h": 7200, "10d": 864_000, "1w": 604_800, "1mo": 2_592_000}
    spans |= {"1y": 31_536_000, "5": None, "5s": None, "1.5h": None, "5D": None}
    assert {span: seconds_in(span) for span in spans} == spans


@pytest.mark.parametrize(
    ("lifetime", "kept", "problem"),
    [
        (None, None, None),
        ("ephemeral", 1, None),
        ("90d", "1mo", None),
        ("90", 1, LIFETIME),
        ("job", 0, KEPT),
        (None, "0d", KEPT),
        (None, True, KEPT),
    ],
)
def test_how_long_data_may_be_kept(lifetime, kept, problem):
    assert retention_problem(lifetime, kept) == problem


def test_a_report_is_required_for_the_methods_that_it_names_or_else_for_all():
    selection = Selection((Required("cost"), Required("drift", ("sync", "plan"))))
    required = [selection.required(method) for method in ("sync", "get", None)]
    assert required == [["cost", "drift"], ["cost"], ["cost"]]


@pytest.mark.parametrize(
    ("options", "is_skipped"),
    [
        ({}, False),
        ({"skip_all_checks": True}, True),
        ({"skip_check_names": ("quota",)}, True),
        ({"skip_check_labels": ("slow",)}, True),
        ({"skip_check_names": ("slow",), "skip_check_labels": ("quota",)}, False),
        ({"skip_all_reports": True}, False),
    ],
)
def test_a_check_is_skipped_by_name_or_label(options, is_skipped):
    assert Skips(**options).skips_check("quota", ["live", "slow"]) is is_skipped


@pytest.mark.parametrize(
    ("options", "before_loading", "once_loaded"),
    [
        ({}, False, False),
        ({"skip_all_reports": True}, True, True),
        ({"skip_report_names": ("cost",)}, True, True),
        ({"skip_report_labels": ("slow",)}, False, True),
        ({"skip_report_names": ("other",), "skip_report_labels": ("other",)}, False, False),
        ({"report_names": ("cost",)}, False, False),
        ({"report_names": ("other",)}, True, True),
        ({"report_labels": ("slow",)}, False, False),
        ({"report_labels": ("other",)}, False, True),
        ({"report_names": ("cost",), "skip_report_labels": ("slow",)}, False, True),
    ],
)
def test_a_report_is_loaded_while_its_labels_may_choose_it(options, before_loading, once_loaded):
    skips = Skips(**options)
    assert skips.skips_report("cost", None) is before_loading
    assert skips.skips_report("cost", ["live", "slow"]) is once_loaded


def test_a_slip_in_how_a_resource_is_kept_is_refused():
    document = {"type": "t", "name": "db", "resources": {"s": {"vaultname": "ops", "own": 1}}}
    assert parse_model(document, "db.yaml")[1] == [
        error(
            "resources.s.vaultname",
            'unknown key "vaultname" (did you mean "vaultName"?)',
            "db.yaml",
        )
    ]
