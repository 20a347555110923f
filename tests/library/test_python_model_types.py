import hashlib
import json
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import msgspec
import pytest

from builders import direct_task, expr, job, shell, step
from outcomes import files_holding, printed_in_log
from project import eventually
from swamp_core import explain, refusals
from swamp_shell import MethodFailed, MethodStopped, ModelType, Output, Repository, Spec, method

EXAMPLE = Path(__file__).parents[2] / "design/examples/model_type"


class Size(msgspec.Struct):
    cores: int


class Arguments(msgspec.Struct, rename="camel"):
    host_count: int
    size: Size | None = None


def call(inputs, model_type="test/fleet", method_name="scale"):
    return step("scale", direct_task(model_type, "fleet", method_name, inputs))


def library_with(project, body):
    fleet = ModelType("test/fleet", {"scale": method(Arguments, body)})
    return Repository.open(project.root, model_types=[fleet]).unwrap()


def raising(error):
    def body(arguments, context):
        raise error

    return body


def test_a_method_gets_typed_arguments_and_its_context(project):
    seen = []

    def body(arguments, context):
        seen.append((arguments, context.root, context.model_name, context.environment["TRACE"]))
        context.log("scaled")
        return Output()

    project.define(job("main", call({"hostCount": expr("inputs.n * 2"), "size": {"cores": "4"}})))
    library_with(project, body).run("flow", inputs={"n": 3}).unwrap()
    assert seen == [(Arguments(6, Size(4)), project.root, "fleet", str(project.trace))]
    assert printed_in_log(project) == ["scaled"]


def test_resources_and_files_reach_later_steps(project):
    output = Output(resources={"size": Size(4), "state": {"up": True}}, files={"notes": b"fine"})
    reads = expr("[steps.scale.outputs, file.contents('fleet', 'notes')]")
    project.define(
        job("main", call({"hostCount": 1}), shell("read", f"echo '{reads}'", needs="scale"))
    )
    library_with(project, lambda *_: output).run("flow").unwrap()
    read = project.library.outputs("flow").unwrap()["read"]["stdout"]
    assert json.loads(read) == [{"cores": 4, "up": True}, "fine"]


@pytest.mark.parametrize(
    ("task", "complaint"),
    [
        (call({"hostCount": "many"}), "inputs.hostCount: Expected `int`"),
        (call({}), 'needs the argument "hostCount"'),
        (call({}, method_name="grow"), 'has no method "grow"; it has scale'),
        (call({}, model_type="test/flete"), 'did you mean "test/fleet"'),
    ],
)
def test_a_call_that_cannot_work_is_refused_before_the_run(project, task, complaint):
    project.define(job("main", task))
    with project.untouched():
        refusal = library_with(project, lambda *_: Output()).run("flow").failure()
    assert isinstance(refusal, refusals.InvalidDefinition)
    assert complaint in explain(refusal).message


def test_a_computed_argument_of_the_wrong_type_fails_the_step(project):
    project.define(job("main", call({"hostCount": expr("'many'")})))
    (failure,) = library_with(project, lambda *_: Output()).run("flow").unwrap().failures
    assert "Expected `int`, got `str` - at `$.hostCount`" in failure.error


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (raising(MethodFailed("no capacity")), "no capacity"),
        (raising(KeyError("zone")), "KeyError: 'zone'"),
        (raising(OSError("unreachable")), "OSError: unreachable"),
        (raising(SystemExit(3)), "SystemExit: 3"),
        (lambda *_: None, "must return an Output, not NoneType"),
        (lambda *_: Output(resources={"r": {"x": object()}}), "TypeError"),
        (lambda *_: Output(files={"f": "text"}), 'The file "f" must be bytes'),
        (lambda *_: Output(files={"f": (bytes(1 // n) for n in (1, 0))}), "ZeroDivisionError"),
    ],
)
def test_a_method_that_goes_wrong_is_a_failed_step_that_can_be_retried(project, body, error):
    project.define(job("main", call({"hostCount": 1}), shell("other", "true")))
    (failure,) = library_with(project, body).run("flow").unwrap().failures
    assert error in failure.error
    assert project.statuses() == {"scale": "failed", "other": "succeeded"}
    mended = library_with(project, lambda *_: Output())
    assert mended.resume("flow").unwrap().run.status == "succeeded"


def test_the_log_says_where_an_exception_came_from(project):
    project.define(job("main", call({"hostCount": 1})))
    library_with(project, raising(KeyError("zone"))).run("flow").unwrap()
    assert Path(__file__).name in "\n".join(project.library.logs("flow").unwrap())


def test_a_method_that_stops_with_the_run_has_an_unknown_outcome(project):
    def body(arguments, context):
        pool.submit(project.library.cancel, "flow")
        eventually(lambda: context.is_stopping)
        raise MethodStopped

    project.define(job("main", call({"hostCount": 1})))
    with ThreadPoolExecutor() as pool:
        run = library_with(project, body).run("flow").unwrap().run
    assert (run.status, run.jobs[0].steps[0].status) == ("cancelled", "unknown")


@pytest.fixture
def install(project, tmp_path):
    """Installs the example for the command, with its own entry points and any others."""

    def install(**others):
        site = tmp_path / "site"
        info = site / "example-0.1.dist-info"
        info.mkdir(parents=True)
        shutil.copy(EXAMPLE / "checksum.py", site)
        shutil.copytree(EXAMPLE / "workflows", project.root / "workflows", dirs_exist_ok=True)
        declared = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        ((group, entries),) = declared["entry-points"].items()
        lines = [f"{name} = {target}" for name, target in (others | entries).items()]
        (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
        (info / "METADATA").write_text("Name: example\nVersion: 0.1\n")
        project.env["PYTHONPATH"] = str(site)

    return install


def test_the_command_finds_the_example_by_its_entry_point(project, install):
    install()
    failed = project.cli("run", "verify", "--input", "file=app.tar", status=1)
    assert "There is no file app.tar" in failed.stdout
    project.write("app.tar", "content")
    project.cli("resume", "verify")
    assert project.library.outputs("verify").unwrap()["digest"] == {
        "hex": hashlib.sha256(b"content").hexdigest(),
        "size": 7,
    }


def test_a_file_that_a_plug_in_leaves_open_is_flushed_as_the_command_ends(project, install):
    install(audit="audit:TYPE")
    audit = "from swamp_shell import ModelType\nTYPE = ModelType('acme/audit', {})\n"
    audit += "LOG = open('audit.log', 'w')\nLOG.write('loaded')\n"
    (Path(project.env["PYTHONPATH"]) / "audit.py").write_text(audit)
    project.cli("validate", "verify")
    assert (project.root / "audit.log").read_text() == "loaded"


def test_a_broken_plug_in_is_named_and_spoils_no_other(project, install):
    install(missing="no_such_module:TYPE", wrong="checksum:compute")
    project.cli("validate", "verify")
    project.define(job("main", call({})))
    message = project.cli("run", "flow", status=1).stderr
    assert "no_such_module:TYPE failed to load" in message
    assert "checksum:compute failed to load: it is not a ModelType" in message


def test_a_method_reads_its_own_data_and_what_it_wrote_stays_when_it_fails(project):
    def body(arguments, context):
        tries = (context.read_resource("tries") or {"n": 0})["n"] + 1
        context.write_resource("tries", "tries", {"n": tries})
        if tries == 1:
            raise MethodFailed("once")
        return Output(resources={"done": {"ok": True}})

    project.define(job("main", call({"hostCount": 1})))
    library = library_with(project, body)
    library.run("flow").unwrap()
    assert [each["name"] for each in project.steps()["scale"]["dataArtifacts"]] == ["tries"]
    library.resume("flow").unwrap()
    assert library.outputs("flow").unwrap()["scale"] == {"n": 2, "ok": True}


def test_a_method_can_declare_what_is_secret(project):
    class Login(msgspec.Struct):
        key: Annotated[str, msgspec.Meta(extra_json_schema={"sensitive": True})]

    def body(arguments, context):
        context.keep_secret("minted-value")
        context.log(f"{arguments.key} minted-value")
        return Output(resources={"session": {"cookie": "cookie-value"}})

    specs = {"session": Spec(sensitive_output=True)}
    fleet = ModelType("test/fleet", {"scale": method(Login, body)}, specs=specs)
    project.keep_secrets()
    project.define(job("main", call({"key": expr("'given' + '-value'")})))
    report = Repository.open(project.root, model_types=[fleet]).unwrap().run("flow").unwrap()
    assert report.run.status == "succeeded"
    assert printed_in_log(project)[0].endswith("*** ***")
    assert files_holding(project, "-value") == []
