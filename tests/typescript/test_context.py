"""What a TypeScript method can do through its context."""

import json

import pytest
import yaml

from builders import assertion, expr, job, probe
from modules import TYPE, calling, define_model, install, needs_deno, of_model, raw_method
from outcomes import errors, files_holding, log_of, resume, run, values

pytestmark = needs_deno


def value_of(project, body, **keys):
    install(project, body, **keys)
    project.define(job("main", calling("a")))
    assert run(project) == "succeeded", errors(project)
    return values(project)["a"]


def metadata(project, name, version=1):
    (path,) = project.root.glob(f".swamp/data/@test/thing/*/{name}/{version}/metadata.yaml")
    return yaml.safe_load(path.read_text())


def test_it_knows_its_model(project):
    body = "return [ctx.definition, ctx.modelType, `${ctx.modelType}`, ctx.modelId, ctx.methodName, ctx.repoDir]"
    definition, *rest = value_of(project, body)
    assert definition == {"id": rest[2], "name": "a", "version": 1, "tags": {}}
    assert rest == [
        {"raw": TYPE, "normalized": TYPE},
        TYPE,
        definition["id"],
        "go",
        str(project.root),
    ]


def test_a_resource_is_stored_as_it_is_given_and_read_back(project):
    body = """const handle = await ctx.writeResource("out", "x", { z: 1, a: ["é\\ud800"] });
        await ctx.writeResource("out", "x", { later: true });
        const { name, specName, kind, version, size, attributes } = handle;
        return [{ name, specName, kind, version, size, attributes }, await ctx.readResource("x"),
                await ctx.readResource("x", 1), await ctx.readResource("none")]"""
    first = {"z": 1, "a": ["é\ufffd"]}
    handle = {"name": "x", "specName": "out", "kind": "resource", "version": 1, "size": 21}
    assert value_of(project, body) == [handle | {"attributes": first}, {"later": True}, first, None]


@pytest.mark.parametrize(
    ("filling", "content"),
    [
        ("await w.writeText('é')", "é".encode()),
        ("await w.writeAll(new Uint8Array([0, 255]))", b"\0\xff"),
        ("await w.writeStream(new Blob(['a', 'b']).stream())", b"ab"),
        ("await w.writeLine('a'); await w.writeLine('b'); await w.finalize()", b"a\nb\n"),
        ("await Deno.writeTextFile(await w.getFilePath(), 'x'); await w.finalize()", b"x"),
    ],
)
def test_a_file_writer_stores_one_version(project, filling, content):
    body = f"""const w = ctx.createFileWriter("page", "p", {{ contentType: "a/b" }}); {filling};
        return [[...await ctx.dataRepository.getContent(ctx.modelType, "a", "p")],
                await w.finalize().catch((error) => error.message)]"""
    stored, again = value_of(project, body)
    assert (bytes(stored), metadata(project, "p")["contentType"]) == (content, "a/b")
    assert "one version" in again


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("await ctx.writeResource('page', 'x', {})", 'declares no resource spec "page"'),
        ("ctx.createFileWriter('pgae', 'x')", 'did you mean "page"'),
        *(
            (f"await ctx.writeResource('out', '{name}', {{}})", "cannot name data")
            for name in ("", "latest", "a/b", "..")
        ),
        ("await ctx.writeResource('out', 'x', {}, { lifetime: 'long' })", "lifetime must be"),
        ("await ctx.writeResource('out', 'x', { n: 1n })", "BigInt"),
        ("ctx.createCelEnvironment()", "context.createCelEnvironment is not provided"),
        ("await ctx.dataRepository.findBySpec('a', 'b')", "findBySpec is not a function"),
        ("ctx.extensionFile('x')", "manifest.yaml"),
        ("throw 'just text'", "just text"),
    ],
)
def test_a_misuse_fails_the_step_by_name(project, body, error):
    install(project, body)
    project.define(job("main", calling("a")))
    run(project)
    assert error in errors(project)["a"]


def test_what_is_returned_decides_the_steps_artifacts(project):
    write = "const a = await ctx.writeResource('out', 'a', { n: 1 }), b = await ctx.writeResource('out', 'b', { n: 2 });"
    returns = {
        "some": "return { dataHandles: [b] }",
        "none": "return { dataHandles: [] }",
        "twice": "return { dataHandles: [a, a] }",
        "nothing": "",
        "unawaited": "return { dataHandles: [ctx.writeResource('out', 'c', {})] }",
        "throws": "throw new Error('late')",
    }
    install(
        project,
        "",
        methods="".join(raw_method(name, write + body) for name, body in returns.items()),
    )
    project.define(job("main", *(calling(name, method=name) for name in returns)))
    run(project)
    artifacts = {
        name: [each["name"] for each in step["dataArtifacts"]]
        for name, step in project.steps().items()
    }
    assert [artifacts[name] for name in ("some", "none", "throws")] == [
        ["b"],
        ["a", "b"],
        ["a", "b"],
    ]
    failed = errors(project)
    assert ("more than once" in failed["twice"], "must return an object" in failed["nothing"]) == (
        True,
        True,
    )
    assert ("await" in failed["unawaited"], failed["throws"]) == (True, "late")


def test_a_field_of_two_resources_is_ambiguous(project):
    install(project, "await ctx.writeResource('out', 'x', { value: 1, own: 2 }); return 3")
    reads = (
        probe(field, expr(f"steps.a.outputs.?{field}"), needs="a") for field in ("value", "own")
    )
    project.define(job("main", calling("a"), *reads))
    run(project)
    assert values(project) == {"own": 2}
    assert "ambiguous" in errors(project)["value"]


def test_later_tags_and_lifetimes_win(project):
    tags = {
        level: dict.fromkeys("abcde"[n:], level)
        for n, level in enumerate(("model", "spec", "call", "run", "step"))
    }
    resources = f"{{ out: {{ ...kept, tags: {json.dumps(tags['spec'])} }} }}"
    install(
        project,
        f"await ctx.writeResource('out', 'x', {{}}, {{ tags: {json.dumps(tags['call'])} }})",
        resources=resources,
    )
    define_model(
        project,
        "m",
        tags=tags["model"],
        resources={"out": {"lifetime": "1d", "garbageCollection": 7}},
    )
    override = {"specName": "out", "tags": tags["step"], "lifetime": "2w", "vary": ["host", "zone"]}
    reader = probe("read", expr("data.latest('m', 'x', ['web', 1]).name"), needs="a")
    project.define(
        job("main", of_model("a", "m", {"host": "web"}, dataOutputOverrides=[override]), reader)
    )
    run(project, inputs={"zone": 1}, tags=tags["run"])
    stored = metadata(project, "x-web-1")
    assert [stored["tags"][key] for key in "abcde"] == list(tags)
    assert (stored["lifetime"], stored["garbageCollection"], values(project)) == (
        "2w",
        7,
        {"read": "x-web-1"},
    )
    run(project)
    assert '"zone"' in errors(project)["a"]


def test_ephemeral_data_lasts_for_one_attempt_and_never_reaches_the_disk(project):
    install(
        project, "return 'fleet' + 'ing'", resources="{ out: { ...kept, lifetime: 'ephemeral' } }"
    )
    both = "steps.a.outputs.value == data.latest('a', 'out').attributes.value"
    project.define(
        job(
            "main",
            calling("a"),
            assertion("sees", both, needs="a"),
            probe("b", expr(both), needs="a"),
        )
    )
    project.failed_run("b")
    assert project.statuses()["sees"] == "succeeded"
    assert files_holding(project, "fleeting") == []
    resume(project)
    assert "gone" in errors(project)["b"]


def test_the_logger_fills_in_its_values(project):
    value_of(
        project,
        """ctx.logger.info("{s} {n} {none} {{s}}", { s: "x", n: [1] }); ctx.logger.warn`a ${"b"} ${2}`;
        ctx.logger.debug("quiet"); console.error("printed"); return 1""",
    )
    lines = [line.split(" ", 1)[1] for line in log_of(project).splitlines()[2:-2]]
    assert lines == [
        '[INF] main/a: "x" [ 1 ] undefined {s}',
        '[WRN] main/a: a "b" 2',
        "[DBG] main/a: quiet",
        "[INF] main/a (stderr): printed",
    ]
    assert ["quiet" in project.cli("run", "flow", *flag).stdout for flag in ([], ["-v"])] == [
        False,
        True,
    ]


def test_other_models_are_read_and_called(project):
    body = """if (args.n) return args.n;
        const ran = await ctx.runModel({ definition: "other", method: "go", arguments: { n: 7 } });
        const { type, definition } = await ctx.definitionRepository.findByNameGlobal("other");
        return [ran.ok, ran.resources[0].attributes, definition.name,
          (await ctx.runModel({ definition: "nobody", method: "go" })).ok,
          await ctx.definitionRepository.findByNameGlobal("nobody"),
          (await ctx.dataRepository.findAllForModel(type, definition.id)).map((each) => each.name),
          await ctx.dataRepository.listVersions(type, definition.id, "out"),
          (await ctx.readModelData("other", "out")).map((each) => each.attributes),
          await ctx.queryData('modelName == "other"', "content.value")]"""
    define_model(project, "other")
    found = value_of(project, body, arguments="z.object({ n: z.number().optional() })")
    assert found == [True, {"value": 7}, "other", False, None, ["out"], [1], [{"value": 7}], [7]]


def test_a_method_that_calls_itself_meets_a_limit(project):
    body = "const ran = await ctx.runModel({ definition: 'a', method: 'go' }); if (!ran.ok) throw ran.error.message"
    install(project, body)
    project.define(job("main", calling("a")))
    run(project)
    assert "limit" in errors(project)["a"]


def test_a_resource_can_be_erased(project):
    body = "await ctx.writeResource('out', 'x', {}); await ctx.deleteResource('x'); return await ctx.readResource('x')"
    assert value_of(project, body) is None
    assert [each["name"] for each in project.steps()["a"]["dataArtifacts"]] == ["out"]


def test_after_a_delete_there_is_nothing_to_read_until_something_is_made(project):
    methods = raw_method("destroy", "return {}") + raw_method(
        "look", "called('look'); return {}", more="kind: 'read',"
    )
    install(project, "return 1", methods=methods)
    marker = probe("marker", expr("data.latest('m', 'out').attributes"), needs="gone")
    project.define(
        job(
            "make",
            calling("made", model="m"),
            calling("gone", model="m", method="destroy", needs="made"),
            marker,
        ),
        job("look", calling("refused", model="m", method="look"), needs="make"),
        job(
            "again",
            calling("remade", model="m"),
            calling("seen", model="m", method="look", needs="remade"),
            needs={"look": "failed"},
        ),
    )
    run(project)
    assert values(project)["marker"].keys() == {"value", "deletedAt", "deletedByMethod"}
    assert metadata(project, "out", 2)["lifecycle"] == "deleted"
    assert (list(errors(project)), project.calls["look"]) == (["refused"], 1)


LOGIN = """{ out: { ...kept, schema: z.object({ value: z.object({ user: z.string(),
  password: z.string().meta({ sensitive: true }), pins: z.array(z.number().meta({ sensitive: true })) }) }) } }"""
ISSUE = "const password = 'pw-' + crypto.randomUUID(); called('issue'); return { user: `u ${password}`, password, pins: [48151623] }"


def test_a_sensitive_field_goes_to_the_vault_and_reaches_a_later_step_after_a_resume(project):
    project.keep_secrets()
    install(project, ISSUE, resources=LOGIN)
    source = "steps.a.outputs.value.password"
    same = f"{source} == data.latest('a', 'out').attributes.value.password && size({source}) == 39"
    project.define(
        job(
            "main",
            calling("a"),
            probe("b", expr(source), needs="a"),
            assertion("c", same, needs="b"),
        )
    )
    project.failed_run("b")
    assert resume(project) == "succeeded"
    assert (values(project)["b"], values(project)["a"]["user"]) == ("***", "u ***")
    assert files_holding(project, "pw-") == files_holding(project, "48151623") == []
    run(project)
    keys = project.ask("vault", "list-keys", "safe")["secretKeys"]
    assert [key[41:].partition("-go-")[2] for key in keys] == [
        f"out-out-value.{f}-{n}" for f in ("password", "pins.0") for n in (1, 2)
    ]


def test_with_no_vault_such_a_method_is_refused_before_it_acts(project):
    install(project, ISSUE, resources=LOGIN)
    project.define(job("main", calling("a")))
    run(project)
    assert "swamp vault create" in errors(project)["a"]
    assert not project.calls


@pytest.mark.parametrize(
    ("own", "expected"), [({}, "usual"), ({"out": {"vaultName": "special"}}, "special")]
)
def test_the_vault_is_the_definitions_else_the_default(project, own, expected):
    for name in ("another", "usual", "special"):
        project.keep_secrets(name)
    project.write(".swamp.yaml", "defaultVault: usual\n")
    install(project, "return { a: 1 }", resources="{ out: { ...kept, sensitiveOutput: true } }")
    define_model(project, "m", resources=own)
    stored = project.ask("model", "method", "run", "m", "go")["dataArtifacts"][0]["attributes"]
    assert stored["value"].startswith(f"${{{{ vault.get('{expected}', ")


CHECKS = """{
  policy: { labels: ["slow"], execute: (ctx) => (called("policy"), { pass: ctx.unresolvedMethodArgs.n === 1, errors: ["n is not 1"] }) },
  reach: { execute(ctx) { called("reach"); if (ctx.writeResource || ctx.globalArgs.down) throw new Error("unreachable"); return { pass: true }; } },
  other: { appliesTo: ["list"], execute: () => (called("other"), { pass: true }) },
}"""


def install_checks(project):
    install(
        project,
        "called('go')",
        arguments="z.object({ n: z.number() })",
        checks=CHECKS,
        methods=raw_method("list", "return {}"),
    )


def test_all_checks_run_and_one_error_lists_the_failures(project):
    install_checks(project)
    project.define(job("main", calling("a", {"n": 2, "down": True}), calling("b", method="list")))
    run(project)
    assert errors(project) == {
        "a": 'Pre-flight checks failed for "a" → go:\n  policy:\n    - n is not 1\n  reach:\n    - unreachable'
    }
    assert set(project.calls) == {"policy", "reach", "other"}


@pytest.mark.parametrize(
    ("flags", "own", "ran"),
    [
        ("--skip-checks", {}, set()),
        ("--skip-check reach", {}, {"policy"}),
        ("--skip-check-label slow", {}, {"reach"}),
        ("--skip-checks", {"require": ["reach"]}, {"reach"}),
        ("", {"skip": ["policy"]}, {"reach"}),
    ],
)
def test_the_definition_beats_the_options_that_skip_checks(project, flags, own, ran):
    install_checks(project)
    define_model(project, "m", checks=own)
    project.define(job("main", of_model("a", "m", {"n": 1})))
    project.cli("run", "flow", *flags.split())
    assert set(project.calls) == {"go", *ran}


def test_it_is_told_its_step_and_a_throw_is_tried_again_under_one_key(project):
    body = 'called(ctx.step.idempotencyKey); if (ctx.step.try < 2) throw new Error("503"); return ctx.step'
    install(project, body)
    retry = {
        "tries": 2,
        "delay": 0,
        "when": "error.exitCode == null && error.message.contains('503')",
    }
    project.define(job("main", calling("a", retry=retry)))
    assert run(project) == "succeeded"
    ((key, calls),) = project.calls.items()
    step = {"runId": project.record()["id"], "name": "a", "try": 2, "idempotencyKey": key}
    assert (values(project)["a"], calls) == (step, 2)
