"""A secret stays one when it is reshaped, passed on or met again; and nothing else becomes one."""

import pytest

from builders import expr, job, nested, probe, shell
from modules import calling, install, needs_deno
from outcomes import (
    errors,
    files_holding,
    refusal_of,
    refused_resume,
    result_of,
    resume,
    run,
    words,
)
from swamp_core.secrecy.redactor import Redactor

SENSITIVE = "z.string().meta({ sensitive: true })"
HAS_A_KEY = f"{{ out: {{ schema: z.object({{ value: {SENSITIVE} }}), ...kept }} }}"


@pytest.mark.parametrize(
    ("source", "made"),
    [
        ("true ? bytes('bob:' + vault.get(safe, csv)).base64() : ''", "Ym9iOlpxN2FhYSxacTdiYmI="),
        ("bytes(vault.get(safe, js)).json().pass", "Zq7ccc"),
        ("vault.get(safe, js) + ' ' + vault.get(safe, csv).split(',')[0]", "Zq7aaa"),
        ("cel.bind(all, inputs, all.pw.upperAscii())", "ZQ7DDD"),
    ],
)
def test_text_that_is_made_of_a_secret_is_one(project, source, made):
    project.keep_secrets(csv="Zq7aaa,Zq7bbb", js='{"pass": "Zq7ccc"}')
    script = f'echo "{expr(source)}" | tee "$TRACE/got"'
    project.define(job("main", shell("a", script)), inputs={"pw": {"writeOnly": True}})
    assert run(project, inputs={"pw": "Zq7ddd"}) == "succeeded"
    assert made in (project.trace / "got").read_text()
    assert files_holding(project, made) == []


def test_the_parts_of_a_secret_name_no_iteration(project):
    project.keep_secrets(csv="Zq7aaa,Zq7bbb")
    project.define(
        job("main", shell("x", "true", model="m", each="vault.get(safe, csv).split(',')"))
    )
    assert (run(project), list(project.steps())) == ("succeeded", ["x-0", "x-1"])


def test_what_only_stands_beside_a_secret_is_not_masked(project):
    user = {"type": "object", "properties": {"pw": {"sensitive": True}}}
    source = "(self.item.name + '-db,' + self.item.pw).split(',')[0]"
    step = shell(
        "a", f"echo {expr(source)}", model=expr("'db-' + self.item.name"), each="inputs.users"
    )
    project.define(job("main", step), inputs={"users": {"type": "array", "items": user}})
    assert run(project, inputs={"users": [{"name": "alice", "pw": "Zq7aaa"}]}) == "succeeded"
    assert result_of(project, "a-0")["stdout"] == "alice-db"


def test_a_resume_masks_what_a_kept_step_had_read(project):
    project.keep_secrets(key="Zq7aaa")
    login = shell("login", f'echo {expr("vault.get(safe, key)")} > "$TRACE/token"')
    project.define(
        job("main", login, probe("b"), shell("use", 'cat "$TRACE/token"', needs=["login", "b"]))
    )
    project.failed_run("b")
    assert (resume(project), files_holding(project, "Zq7aaa")) == ("succeeded", [])


@pytest.mark.parametrize("escaped", ["p%40ss%20w0rd!(x)~", "p%40ss+w0rd%21%28x%29%7E"])
def test_javascripts_escapes_for_a_url_are_found(escaped):
    assert Redactor().knowing("p@ss w0rd!(x)~").text(f"<{escaped}>") == "<***>"


@pytest.mark.parametrize("mark", [{"writeonly": True}, {"sensitive": "true"}])
def test_a_slip_in_the_mark_is_refused(project, mark):
    project.define(job("main", probe("a")), inputs={"pw": {"type": "string", **mark}})
    assert f"inputs.pw.{min(mark)}" in words(refusal_of(project, "run", "flow"))


def test_a_lost_key_is_not_replaced_by_a_second(project):
    project.keep_secrets(key="Zq7aaa")
    next(project.root.glob(".swamp/secrets/*/safe/.key")).unlink()
    assert "key of the vault" in project.sh("swamp vault put safe other abc", status=1).stderr


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("""swamp vault create local_encryption v --config '{"keyfile": "k"}'""", "key_file"),
        ("swamp vault create local_encryption v && swamp vault put v k ''", "empty"),
        (
            """: > k; swamp vault create local_encryption v --config '{"ssh_key_path": "k"}' """
            "&& swamp vault put v k abc",
            "empty",
        ),
    ],
)
def test_a_vault_that_would_protect_nothing_is_refused(project, command, why):
    assert why in project.sh(command, status=1).stderr


@needs_deno
class TestInTypeScript:
    def test_a_sensitive_field_is_secret_when_reshaped_and_names_nothing(self, project):
        project.keep_secrets()
        install(project, 'return "Zq7" + "aaa";', resources=HAS_A_KEY)
        value = "steps.make.outputs.value"
        shout = shell("shout", f"echo {expr(value + '.upperAscii()')}", needs="make")
        named = shell("named", "true", model=f"m-{expr(value)}", needs="make")
        project.define(job("main", calling("make"), shout, named))
        assert run(project) == "failed" and list(errors(project)) == ["named"]
        assert files_holding(project, "Zq7aaa") + files_holding(project, "ZQ7AAA") == []

    def test_a_tag_is_masked_and_a_name_is_refused(self, project):
        project.keep_secrets(key="Zq7aaa-long")
        body = """await ctx.writeResource("out", "x", {}, { tags: { t: args.pw } });
            await ctx.writeResource("out", `n-${args.pw}`, {});"""
        install(project, body, arguments="z.object({ pw: z.string() })")
        project.define(job("main", calling("a", {"pw": expr("vault.get(safe, key)")})))
        assert run(project) == "failed" and "holds a secret" in errors(project)["a"]
        assert files_holding(project, "Zq7aaa") == []

    def test_arguments_are_secret_as_json_text_as_defaults_and_as_the_runs_inputs(self, project):
        arguments = f"""z.object({{ auth: z.object({{ p: {SENSITIVE} }}), given: {SENSITIVE},
            other: {SENSITIVE}.default("Zq7" + "ccc") }})"""
        install(project, "console.log(args.auth.p, args.given, args.other);", arguments=arguments)
        given = {"auth": '{"p": "Zq7aaa"}', "given": expr("inputs.pw")}
        project.define(job("main", calling("a", given)))
        assert run(project, inputs={"pw": "Zq7bbb"}) == "succeeded"
        assert [f for f in files_holding(project, "Zq7") if "cache/typescript" not in f] == []

    def test_fields_that_are_spelt_alike_keep_their_own_values(self, project):
        project.keep_secrets()
        body = """await ctx.writeResource("out", "bob@x", { value: "first" });
            await ctx.writeResource("out", "bobx", { value: "second" });
            const stored = await ctx.dataRepository.getContent(ctx.modelType, ctx.modelId, "bob@x");
            await ctx.writeResource("out", "bob@x", JSON.parse(new TextDecoder().decode(stored)));
            Deno.writeTextFileSync(trace("got"), (await ctx.readResource("bob@x")).value);"""
        install(project, body, resources=HAS_A_KEY)
        project.define(job("main", calling("a")))
        assert (run(project), (project.trace / "got").read_text()) == ("succeeded", "first")


def test_a_part_of_json_text_that_reaches_a_childs_secret_input_is_not_stored(project):
    pin = {"pin": {"type": "string", "writeOnly": True}}
    project.define(job("main", probe("a")), name="child", inputs=pin)
    passes = nested("call", "child", {"pin": expr("inputs.db.password")})
    project.define(job("main", passes), inputs={"db": {"type": "object"}})
    project.library.run("flow", inputs={"db": '{"password": "hunter2xyz", "port": 5}'}).unwrap()
    assert project.record()["inputs"] == {"db": {"port": 5}}
    stored = (path for path in project.root.rglob("*") if path.is_file())
    assert [path for path in stored if b"hunter2xyz" in path.read_bytes()] == []


@pytest.mark.parametrize(
    "passed",
    [
        {"pin": expr("inputs.user == 'root' ? 'x' : inputs.pin")},
        {"pin": expr("inputs['p' + 'in']")},
        expr("{'pin': inputs.pin}"),
    ],
)
def test_an_input_that_an_expression_makes_into_a_secret_is_given_again_to_a_resume(
    project, passed
):
    pin = {"pin": {"type": "string", "writeOnly": True}}
    project.define(job("main", probe("a")), name="child", inputs=pin)
    project.define(job("main", probe("first"), nested("call", "child", passed, needs="first")))
    given = {"user": "deploy", "pin": "hunter2xyz"}
    project.failed_run("first", inputs=given)
    assert "pin" in refused_resume(project).names
    assert resume(project, inputs=given) == "succeeded"
    assert files_holding(project, "hunter2xyz") == []


def test_a_name_that_is_joined_to_a_secret_is_not_masked_where_it_stands_alone(project):
    pin = {"pin": {"type": "string", "writeOnly": True}}
    project.define(job("main", probe("a")), name="child", inputs=pin)
    passes = nested("call", "child", {"pin": expr("inputs.user + ':' + env.HOME")})
    project.define(job("main", passes, probe("path", "/srv/" + expr("inputs.user"), needs="call")))
    run(project, inputs={"user": "deploy"})
    assert result_of(project, "path")["value"] == "/srv/deploy"


def test_a_list_whose_items_hold_a_secret_is_not_stored_and_its_other_parts_are_shown(project):
    pin = {"pin": {"type": "string", "writeOnly": True}}
    project.define(job("main", probe("a", expr("inputs.host"))), name="child", inputs=pin)
    given = {"pin": expr("self.item.password"), "host": expr("self.item.host")}
    project.define(job("main", nested("call", "child", given, each="inputs.hosts")))
    hosts = [{"host": "db-one", "password": "hunter2xyz"}]
    project.library.run("flow", inputs={"hosts": hosts}).unwrap()
    assert project.library.outputs("child").unwrap()["a"] == {"value": "db-one"}
    stored = (path for path in project.root.rglob("*") if path.is_file())
    assert [path for path in stored if b"hunter2xyz" in path.read_bytes()] == []
